//! What becomes of each queued note, given the commit that it would land on.

use std::collections::BTreeMap;

use agent_board_core::limits::{MINUTE, RETRY_WINDOW};
use agent_board_core::posting::{self, Plan};
use agent_board_core::{Entry, Problem, archive, id, layout, parse_entry_with};

use crate::git::Edit;
use crate::identity::{self, Asked};
use crate::queue::{Queue, Queued};
use crate::remote::Fetched;
use crate::snapshot::Snapshot;
use crate::view::{Source, View};
use crate::{Context, Error, Result, checkout};

#[derive(Default)]
pub(super) struct Batch {
    /// Already on the remote.
    pub held: Vec<(Queued, Entry)>,
    /// To land now.
    pub fresh: Vec<(Queued, Entry)>,
    pub stuck: Vec<(Queued, Error)>,
    /// Archive files that a redaction rewrites.
    pub rewritten: BTreeMap<String, Option<Vec<u8>>>,
    /// The ids of the fresh notes that have no file of their own, as they redact an archived entry.
    pub archived: Vec<String>,
    /// By the id of the note.
    pub signatures: BTreeMap<String, Vec<Edit>>,
}

/// How far a queued note's id may still change.
#[derive(Clone, Copy, PartialEq)]
enum Leeway {
    /// Nobody has been told it.
    Any,
    /// Only to that of a note that it repeats: a second copy would be worse than a second id.
    ToRetry,
    /// Another queued note resolves it.
    None,
}

impl Leeway {
    /// For the first of these notes.
    fn of(from_here: &[Queued], view: &View) -> Leeway {
        let [note, ..] = from_here else { return Leeway::None };
        let agent = |note: &Queued| id::parse(&note.id).map(|parts| parts.slug.to_owned());
        let mut later = from_here.iter().filter(|later| later.text.contains(&note.id));
        if later.any(|later| later.entry(view.leaks()).is_some_and(|entry| entry.resolves.contains(&note.id)))
        {
            Leeway::None
        // A later note of the same agent whose id is known must stay the later one.
        } else if from_here.iter().any(|later| later.is_announced && agent(later) == agent(note)) {
            Leeway::ToRetry
        } else {
            Leeway::Any
        }
    }
}

impl Batch {
    pub fn entries(&self) -> Vec<Entry> {
        self.fresh.iter().map(|(_, entry)| entry.clone()).collect()
    }

    pub async fn gather(context: &Context<'_>, tip: &Fetched<'_>, view: &View<'_>) -> Result<Batch> {
        let (waiting, mut batch) = (Queue::open(context).waiting(), Batch::default());
        for (place, note) in waiting.iter().enumerate() {
            match fit_to_land(context, note, &waiting, view) {
                Ok(entry) => {
                    let leeway = Leeway::of(&waiting[place..], view);
                    batch.place(context, tip, view, note.clone(), entry, leeway).await?;
                }
                Err(error) => batch.stuck.push((note.clone(), error)),
            }
        }
        batch.sign(context, view).await;
        batch.set_aside_dangling(view)?;
        Ok(batch)
    }

    /// Each note is signed as its writer asked. Where that key is gone, the lander's may stand in, if it
    /// is one that the board trusts for the note.
    async fn sign(&mut self, context: &Context<'_>, view: &View<'_>) {
        for (note, entry) in std::mem::take(&mut self.fresh) {
            let sign = async |asked| {
                identity::signatures(context, view.policy(), std::slice::from_ref(&entry), asked).await
            };
            let (mut signed, ours) = (sign(&note.asked).await, Asked::now(context));
            if signed.is_err() && ours != note.asked && view.policy().is_some_and(|policy| policy.is_required)
            {
                signed = sign(&ours).await.or(signed);
            }
            match signed {
                Ok(edits) => {
                    self.signatures.insert(entry.id.clone(), edits);
                    self.fresh.push((note, entry));
                }
                Err(error) => self.stuck.push((note, error)),
            }
        }
    }

    async fn place(
        &mut self,
        context: &Context<'_>,
        tip: &Fetched<'_>,
        view: &View<'_>,
        mut note: Queued,
        mut entry: Entry,
        leeway: Leeway,
    ) -> Result {
        let is_there = view.get(&entry.id)?.is_some_and(|there| there.entry.is_copy_of(&entry));
        if leeway != Leeway::None && !is_there && !entry.is_redacted() {
            (note, entry) = self.restamp(context, view, note, entry, leeway).await?;
        }
        let mut candidate = entry.clone();
        for draw in 1.. {
            if let Some((_, twin)) = self.fresh.iter().find(|(_, other)| other.id == candidate.id) {
                if twin.is_copy_of(&candidate) {
                    candidate = twin.clone();
                    break;
                }
            } else if let Some(there) = view.get(&candidate.id)? {
                if candidate.is_redacted()
                    && candidate.is_copy_of(&there.entry)
                    && self.redact_copies(tip, view, &candidate).await?
                {
                    break;
                }
                if there.entry.is_copy_of(&candidate) {
                    self.held.push((note, there.entry));
                    return Ok(());
                }
            } else if !is_taken(tip, view, &candidate.id).await? {
                break;
            }
            candidate = entry.clone().with_drawn_id(draw);
        }
        self.fresh.push((note, candidate));
        Ok(())
    }

    /// The note was stamped before the fetch, so only now do we know all that it must follow.
    async fn restamp(
        &self,
        context: &Context<'_>,
        view: &View<'_>,
        note: Queued,
        entry: Entry,
        leeway: Leeway,
    ) -> Result<(Queued, Entry)> {
        let is_related = |other: &&Entry| {
            other.agent == entry.agent || posting::needs_blockers(&entry) || posting::needs_done(&entry)
        };
        let before: Vec<Entry> =
            self.fresh.iter().map(|(_, other)| other).filter(is_related).cloned().collect();
        let known = crate::posting::known(&view.clone().with_entries(Source::Landing, &before)?, &entry)?;
        // What has landed since an older note was written really is later: an old `done` must not close it.
        let is_fresh = entry.ts.age_at(context.now()).0 <= MINUTE;
        let settled = match posting::plan(&entry, &known) {
            Plan::Retry(earlier)
                if note.follows.as_ref() < Some(&earlier.id)
                    && earlier.ts.unix().abs_diff(entry.ts.unix()) <= RETRY_WINDOW.unsigned_abs() =>
            {
                return Ok((note, earlier));
            }
            Plan::New(settled) if settled.ts != entry.ts && leeway == Leeway::Any && is_fresh => settled,
            _ => return Ok((note, entry)),
        };
        let queue = Queue::open(context);
        let _lock = queue.lock_agent(&note.id).await;
        let moved = note.holding(&settled);
        let may_move =
            queue.read(&note.file).is_some_and(|current| !current.is_announced && current.text == note.text);
        Ok(if may_move && queue.rewrite(&moved).is_ok() { (moved, settled) } else { (note, entry) })
    }

    /// Rewrites the archives that hold the text, and gives whether any file at all still does. A stale
    /// branch can bring a copy back beside a redacted one.
    async fn redact_copies(&mut self, tip: &Fetched<'_>, view: &View<'_>, redacted: &Entry) -> Result<bool> {
        let (name, own_path) = (redacted.file_name(), layout::entry_path(&redacted.id));
        let holds_text = |path: &str, content: &[u8]| {
            let is_redacted = |note: &archive::Note| {
                parse_entry_with(&name, &note.content, view.leaks())
                    .entry
                    .is_some_and(|copy| copy.is_redacted())
            };
            archive::notes_in(path, content).iter().any(|note| note.name() == name && !is_redacted(note))
        };
        let own_file = tip.file(&own_path).await?;
        let mut is_needed = own_file.as_ref().is_some_and(|content| holds_text(&own_path, content));
        for listed in
            Snapshot::of_tip(tip).list().await?.into_iter().filter(|listed| layout::is_archived(&listed.path))
        {
            let content = match self.rewritten.get(&listed.path) {
                Some(rewritten) => rewritten.clone(),
                None => tip.file(&listed.path).await?,
            };
            if let Some(content) = content.filter(|content| holds_text(&listed.path, content)) {
                let content = archive::with_entry(&listed.path, &content, &redacted.id, &redacted.render());
                self.rewritten.insert(listed.path, Some(content));
                is_needed = true;
            }
        }
        self.archived.extend(own_file.is_none().then(|| redacted.id.clone()));
        Ok(is_needed)
    }

    /// `resolves` must name an entry that is on the remote or in the same push.
    fn set_aside_dangling(&mut self, view: &View) -> Result {
        let mut place = 0;
        while let Some((_, entry)) = self.fresh.get(place) {
            let mut missing = None;
            for id in entry.resolves.iter().filter(|_| !entry.is_redacted()) {
                let is_there =
                    view.find(id)?.is_some() || self.fresh.iter().any(|(_, other)| other.id == *id);
                missing = missing.or((!is_there).then(|| id.clone()));
            }
            place += 1;
            if let Some(id) = missing {
                let message = format!("`resolves` names {id}, which is not on the remote's board");
                let error =
                    Error::refused("unknown-resolves", message, "land that note first, or correct the id");
                self.stuck.push((self.fresh.remove(place - 1).0, error));
                place = 0;
            }
        }
        Ok(())
    }
}

/// A file that does not parse is in no view, and still must not be overwritten.
pub(super) async fn is_taken(tip: &Fetched<'_>, view: &View<'_>, id: &str) -> Result<bool> {
    let Some(commit) = tip.commit.filter(|_| view.has_skipped_files()) else { return Ok(false) };
    Ok(tip.store.find(commit, &layout::entry_path(id)).await?.is_some())
}

/// The entry to land: the note as it was queued, or a redacted copy where this machine has one.
fn fit_to_land(context: &Context, note: &Queued, waiting: &[Queued], view: &View) -> Result<Entry> {
    let leaks = view.leaks();
    let parsed = parse_entry_with(&layout::entry_path(&note.id), &note.text, leaks);
    let refusal =
        |problem: &Problem| Error::refused(problem.code.as_str(), problem.message.clone(), problem.fix);
    let Some(entry) = parsed.entry else {
        return Err(parsed.problems.first().map_or_else(crate::index::outdated, refusal));
    };
    let copies = waiting.iter().filter(|other| other.id == note.id).filter_map(|other| other.entry(leaks));
    let mut copies = copies.chain(checkout::entry(context, &note.id, leaks));
    if let Some(redacted) = copies.find(|copy| copy.is_redacted() && copy.is_copy_of(&entry)) {
        return Ok(redacted);
    }
    // The configuration may have gained a pattern since. A note that is there already is no news.
    let problem = parsed.problems.into_iter().chain(leaks.denied(&note.text)).find(Problem::is_failure);
    match problem {
        Some(problem) if view.find(&note.id)?.is_none() => Err(refusal(&problem)),
        _ => Ok(entry),
    }
}
