//! What becomes of each queued note, given the commit that it would land on.

use std::collections::BTreeMap;

use agent_board_core::limits::RETRY_WINDOW;
use agent_board_core::posting::{self, Plan};
use agent_board_core::{Entry, Problem, archive, id, layout, parse_entry_with};

use crate::git::Edit;
use crate::identity::{self, Asked};
use crate::queue::{Queue, Queued};
use crate::remote::Fetched;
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
    pub rewritten: Vec<Edit>,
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
                if there.entry.is_copy_of(&candidate)
                    && (there.entry.is_redacted() || !candidate.is_redacted())
                {
                    self.held.push((note, there.entry));
                    return Ok(());
                }
                if candidate.is_redacted() && candidate.is_copy_of(&there.entry) {
                    self.redact_in_archive(tip, &there.path, &candidate).await?;
                    break;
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
        let is_related = |other: &&Entry| other.agent == entry.agent || posting::needs_blockers(&entry);
        let before: Vec<Entry> =
            self.fresh.iter().map(|(_, other)| other).filter(is_related).cloned().collect();
        let known = crate::posting::known(&view.clone().with_entries(Source::Landing, &before)?, &entry)?;
        let settled = match posting::plan(&entry, &known) {
            Plan::Retry(earlier)
                if earlier.ts.unix().abs_diff(entry.ts.unix()) <= RETRY_WINDOW.unsigned_abs() =>
            {
                return Ok((note, earlier));
            }
            Plan::New(settled) if settled.ts != entry.ts && leeway == Leeway::Any => settled,
            _ => return Ok((note, entry)),
        };
        let queue = Queue::open(context);
        let _lock = queue.lock_agent(&note.id).await;
        let moved = note.holding(&settled);
        let may_move =
            queue.read(&note.file).is_some_and(|current| !current.is_announced && current.text == note.text);
        Ok(if may_move && queue.rewrite(&moved).is_ok() { (moved, settled) } else { (note, entry) })
    }

    async fn redact_in_archive(&mut self, tip: &Fetched<'_>, path: &str, redacted: &Entry) -> Result {
        if layout::is_archived(path) {
            let earlier = self.rewritten.iter().position(|(rewritten, _)| rewritten == path);
            let content = match earlier {
                Some(place) => self.rewritten.remove(place).1,
                None => tip.file(path).await?,
            };
            let content =
                archive::with_entry(path, &content.unwrap_or_default(), &redacted.id, &redacted.render());
            self.rewritten.push((path.to_owned(), Some(content)));
            if tip.file(&layout::entry_path(&redacted.id)).await?.is_none() {
                self.archived.push(redacted.id.clone());
            }
        }
        Ok(())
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
