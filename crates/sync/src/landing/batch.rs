//! What becomes of each queued note, given the commit that it would land on.

use std::collections::BTreeMap;

use agent_board_core::items::{Written, is_landed_as, known, may_be_overtaken};
use agent_board_core::limits::{MINUTE, RETRY_WINDOW};
use agent_board_core::{Entry, Kind, Problem, id, layout, parse_entry_with};
use agent_board_git::Edit;
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_index::{Reader, Source, Tree, outdated, redaction};

use crate::identity;
use crate::identity::SigningOptions;
use crate::queue::Queued;
use crate::workspace::Workspace;

#[derive(Default)]
pub(super) struct Batch {
    /// Already on the remote.
    pub held: Vec<(Queued, Entry)>,
    /// To land now.
    pub fresh: Vec<(Queued, Entry)>,
    pub stuck: Vec<(Queued, Error)>,
    /// What lands with each fresh note, by its id.
    pub companions: BTreeMap<String, Companions>,
}

#[derive(Default)]
pub(super) struct Companions {
    /// The card actions that the note stands for.
    pub actions: Vec<Entry>,
    /// Those of the note and of its actions.
    pub signatures: Vec<Edit>,
    /// What its writer is to be told.
    pub warnings: Vec<String>,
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
    fn of(from_here: &[Queued], reader: &Reader) -> Leeway {
        let [note, ..] = from_here else { return Leeway::None };
        let agent = |note: &Queued| id::parse(&note.id).map(|parts| parts.slug.to_owned());
        let mut later = from_here.iter().filter(|later| later.text.contains(&note.id));
        if later
            .any(|later| later.entry(reader.leaks()).is_some_and(|entry| entry.resolves.contains(&note.id)))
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
        let actions = self.fresh_companions().flat_map(|companions| &companions.actions);
        self.fresh.iter().map(|(_, entry)| entry).chain(actions).cloned().collect()
    }

    pub fn fresh_companions(&self) -> impl Iterator<Item = &Companions> {
        self.fresh.iter().filter_map(|(_, entry)| self.companions.get(&entry.id))
    }

    pub async fn gather(
        workspace: &Workspace<'_>,
        tree: &Tree<'_>,
        reader: &Reader<'_>,
        waiting: &[Queued],
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        for (place, note) in waiting.iter().enumerate() {
            match fit_to_land(workspace, note, waiting, reader) {
                Ok(entry) => {
                    let leeway = Leeway::of(&waiting[place..], reader);
                    batch.place(workspace, tree, reader, note.clone(), entry, leeway).await?;
                }
                Err(error) => batch.stuck.push((note.clone(), error)),
            }
        }
        // A note that cannot be signed can strand one that resolves it, and with that the actions after it.
        loop {
            batch.set_aside_dangling(reader)?;
            let count = batch.fresh.len();
            batch.settle(workspace, reader).await?;
            if batch.fresh.len() == count {
                return Ok(batch);
            }
        }
    }

    /// Judges each note on the board that the notes before it leave, and signs what lands for it.
    async fn settle(&mut self, workspace: &Workspace<'_>, reader: &Reader<'_>) -> Result {
        let has_cards = reader.has_cards()?;
        self.companions.clear();
        for (note, entry) in std::mem::take(&mut self.fresh) {
            let may_move_cards = has_cards && (entry.kind != Kind::Finding || !entry.resolves.is_empty());
            let twin = self.fresh.iter().map(|(_, twin)| twin).find(|twin| twin.id == entry.id);
            if let Some(twin) = twin {
                self.fresh.push((note, twin.clone()));
                continue;
            }
            let (entry, mut entries, warnings) =
                if (may_move_cards || may_be_overtaken(&entry)) && reader.find(&entry.id)?.is_none() {
                    let before = reader.clone().with_entries(Source::Landing, &self.entries())?;
                    let Written { result, entries, warnings, .. } =
                        before.items().await?.settle(&entry, &note.basis)?;
                    (result, entries, warnings)
                } else {
                    (entry.clone(), vec![entry], Vec::new())
                };
            match sign(workspace, reader, &note, &entries).await {
                Ok(signatures) => {
                    let actions = entries.split_off(1);
                    self.companions.insert(entry.id.clone(), Companions { actions, signatures, warnings });
                    self.fresh.push((note, entry));
                }
                Err(error) => self.stuck.push((note, error)),
            }
        }
        Ok(())
    }

    async fn place(
        &mut self,
        workspace: &Workspace<'_>,
        tree: &Tree<'_>,
        reader: &Reader<'_>,
        mut note: Queued,
        mut entry: Entry,
        leeway: Leeway,
    ) -> Result {
        let is_there = reader.get(&entry.id)?.is_some_and(|there| is_landed_as(&entry, &there.entry));
        if leeway != Leeway::None && !is_there && !entry.is_redacted() {
            (note, entry) = self.restamp(workspace, reader, note, entry, leeway).await?;
        }
        let in_batch = |id: &str| self.fresh.iter().map(|(_, other)| other).find(|other| other.id == id);
        let entry = entry.with_free_id(|candidate| match in_batch(&candidate.id) {
            Some(twin) => Ok(!twin.is_copy_of(candidate)),
            None => reader.holds_another(candidate),
        })?;
        match (in_batch(&entry.id).cloned(), reader.get(&entry.id)?) {
            (None, Some(there)) if !has_text_to_redact(tree, reader, &entry).await? => {
                self.held.push((note, there.entry))
            }
            // A redaction keeps the kind under which its note has landed.
            (None, Some(there)) => self.fresh.push((note, there.entry.redacted())),
            (twin, None) | (twin @ Some(_), _) => self.fresh.push((note, twin.unwrap_or(entry))),
        }
        Ok(())
    }

    /// The note was stamped before the fetch, so only now do we know all that it must follow.
    async fn restamp(
        &self,
        workspace: &Workspace<'_>,
        reader: &Reader<'_>,
        note: Queued,
        entry: Entry,
        leeway: Leeway,
    ) -> Result<(Queued, Entry)> {
        let is_related = |other: &&Entry| {
            other.agent == entry.agent
                || entry.resolves.contains(&other.id)
                || entry.packages.iter().any(|package| other.has_package(package))
        };
        let before: Vec<Entry> =
            self.fresh.iter().map(|(_, other)| other).filter(is_related).cloned().collect();
        let known = known(&reader.clone().with_entries(Source::Landing, &before)?, &entry, &[])?;
        let settled = known.stamp(&entry);
        if let Some(earlier) = known.repeated {
            let is_near = earlier.ts.unix().abs_diff(entry.ts.unix()) <= RETRY_WINDOW.unsigned_abs();
            let is_retry = is_near && note.follows.as_ref() < Some(&earlier.id);
            return Ok((note, if is_retry { earlier } else { entry }));
        }
        // What has landed since an older note was written really is later: an old `done` must not close it.
        let is_fresh = entry.ts.age_at(workspace.now()).0 <= MINUTE;
        if settled.ts == entry.ts || leeway != Leeway::Any || !is_fresh {
            return Ok((note, entry));
        }
        let queue = workspace.queue();
        let _lock = queue.lock_agent(&note.id).await;
        let moved = note.holding(&settled);
        let may_move =
            queue.read(&note.file).is_some_and(|current| !current.is_announced && current.text == note.text);
        Ok(if may_move && queue.rewrite(&moved).is_ok() { (moved, settled) } else { (note, entry) })
    }

    /// `resolves` must name an entry that is on the remote or in the same push.
    fn set_aside_dangling(&mut self, reader: &Reader) -> Result {
        let mut place = 0;
        while let Some((_, entry)) = self.fresh.get(place) {
            let mut missing = None;
            let resolved = if entry.is_redacted() { &[] } else { entry.resolves.as_slice() };
            for id in resolved {
                let is_there =
                    reader.find(id)?.is_some() || self.fresh.iter().any(|(_, other)| other.id == *id);
                missing = missing.or((!is_there).then(|| id.clone()));
            }
            place += 1;
            if let Some(id) = missing {
                let message = format!("`resolves` names {id}, which is not on the remote's board");
                let error = Error::refused(
                    ErrorKind::UnknownResolves,
                    message,
                    "land that note first, or correct the id",
                );
                self.stuck.push((self.fresh.remove(place - 1).0, error));
                place = 0;
            }
        }
        Ok(())
    }
}

/// Each note is signed as its writer asked. Where that key is gone, the lander's may stand in, if it
/// is one that the board trusts for the note.
async fn sign(
    workspace: &Workspace<'_>,
    reader: &Reader<'_>,
    note: &Queued,
    entries: &[Entry],
) -> Result<Vec<Edit>> {
    let signed = identity::signatures(workspace, reader.policy(), entries, &note.signing).await;
    let ours = SigningOptions::now(workspace);
    if signed.is_err() && ours != note.signing && reader.policy().is_some_and(|policy| policy.is_required) {
        return identity::signatures(workspace, reader.policy(), entries, &ours).await.or(signed);
    }
    signed
}

/// The entry to land: the note as it was queued, or a redacted copy where this machine has one.
fn fit_to_land(workspace: &Workspace, note: &Queued, waiting: &[Queued], reader: &Reader) -> Result<Entry> {
    let leaks = reader.leaks();
    let parsed = parse_entry_with(&layout::entry_path(&note.id), &note.text, leaks);

    let Some(entry) = parsed.entry else {
        return Err(parsed.problems.into_iter().next().map_or_else(outdated, Error::from));
    };
    let copies = waiting.iter().filter(|other| other.id == note.id).filter_map(|other| other.entry(leaks));
    let mut copies = copies.chain(workspace.checkout().entry(&note.id, leaks));
    if let Some(redacted) = copies.find(|copy| copy.redacts(&entry)) {
        return Ok(redacted);
    }
    // The configuration may have gained a pattern since. A note that is there already is no news.
    let problem = parsed.problems.into_iter().chain(leaks.denied(&note.text)).find(Problem::is_failure);
    match problem {
        Some(problem) if reader.find(&note.id)?.is_none() => Err(problem.into()),
        _ => Ok(entry),
    }
}

async fn has_text_to_redact(tree: &Tree<'_>, reader: &Reader<'_>, entry: &Entry) -> Result<bool> {
    let mut files = BTreeMap::new();
    if entry.is_redacted() {
        redaction::replace_copies(tree, entry, reader.leaks(), &mut files).await?;
    }
    Ok(!files.is_empty())
}
