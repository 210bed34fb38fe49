//! Walking git's history for every change to an entry or a signature that had landed.

mod commits;

use std::collections::BTreeMap;

use agent_board_core::change::Surroundings;
use agent_board_core::{Class, Code, Leaks, Timestamp, archive, id, layout, parse_entry_with};
use agent_board_git::ObjectStore;
use agent_board_host::{Oid, Result};
use agent_board_identity::{Payload, SIGNATURES, SIGNERS, accepted, signed_id};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::commits::{Diff, Step};
use crate::context::Context;

/// What a commit did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum What {
    /// An entry was changed beyond whitespace.
    Altered,
    /// An entry was deleted.
    Removed,
    /// A signature was replaced or deleted, outside a redaction.
    SignatureChanged,
    /// An entry that was altered or removed got its first text back.
    Restored,
    /// An entry was redacted.
    Redacted,
    /// An entry with a content problem was altered or deleted, which the format allows.
    Repaired,
    /// The signers file or an accepted list was changed.
    TrustChanged,
}

impl What {
    pub fn is_tampering(self) -> bool {
        matches!(self, What::Altered | What::Removed | What::SignatureChanged)
    }
}

/// Something that history shows.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// What happened.
    pub what: What,
    /// The entry's id, or for `trust-changed` the file's path.
    pub id: String,
    /// The commit that did it.
    pub commit: String,
    /// That commit's date, which whoever made it could choose.
    pub ts: Timestamp,
    /// The entry's work items, before the change.
    #[serde(skip)]
    pub packages: Vec<String>,
}

/// The events from after `since` up to `tip`, oldest first, and how many commits that is.
pub async fn walk(
    context: &Context<'_>,
    store: &ObjectStore<'_>,
    (since, tip): (Option<Oid>, Oid),
    leaks: &Leaks,
) -> Result<(Vec<Event>, usize)> {
    let paths = [layout::ENTRIES, layout::ARCHIVE, SIGNATURES, SIGNERS, accepted::FOLDER];
    let (steps, commits) = commits::steps(store, since, tip, &paths).await?;
    let blobs = read_blobs(store, &steps).await?;
    let mut walk = Walk {
        context,
        leaks,
        blobs: &blobs,
        copies: FxHashMap::default(),
        first: FxHashMap::default(),
        reported: FxHashSet::default(),
        events: Vec::new(),
    };
    steps.iter().for_each(|step| walk.take(step));
    Ok((walk.events, commits))
}

fn holds_notes(diff: &&Diff) -> bool {
    layout::is_archived(&diff.path) || diff.path.starts_with(layout::ENTRIES)
}

/// The file of an entry that was written once and never touched has nothing to tell, and is not read.
async fn read_blobs(store: &ObjectStore<'_>, steps: &[Step]) -> Result<FxHashMap<Oid, Vec<u8>>> {
    let diffs = || steps.iter().flat_map(|step| &step.diffs).filter(holds_notes);
    let (mut blobs, mut names) = (FxHashMap::default(), FxHashSet::default());
    for is_archive in [true, false] {
        let wanted = |diff: &&Diff| {
            layout::is_archived(&diff.path) == is_archive
                && (is_archive || names.contains(layout::file_name(&diff.path)))
        };
        let oids: FxHashSet<Oid> =
            diffs().filter(wanted).flat_map(|diff| [diff.before, diff.after]).flatten().collect();
        let (oids, limit) = (Vec::from_iter(oids), archive::size_limit(&format!("{}/", layout::ARCHIVE)));
        blobs.extend(oids.iter().copied().zip(store.read(&oids, limit).await?));
        if is_archive {
            let path = format!("{}/file", layout::ARCHIVE);
            names.extend(
                blobs
                    .values()
                    .flat_map(|file: &Vec<u8>| archive::notes_in(&path, file))
                    .map(|note| note.name().to_owned()),
            );
            names.extend(
                diffs()
                    .filter(|diff| diff.before.is_some())
                    .map(|diff| layout::file_name(&diff.path).to_owned()),
            );
        }
    }
    Ok(blobs)
}

/// An entry's bytes in each file that holds it, by path.
type Copies<'a> = BTreeMap<&'a str, Vec<u8>>;

struct Walk<'a> {
    context: &'a Context<'a>,
    leaks: &'a Leaks,
    blobs: &'a FxHashMap<Oid, Vec<u8>>,
    copies: FxHashMap<String, Copies<'a>>,
    /// What each entry said before it was first tampered with.
    first: FxHashMap<String, Payload>,
    /// A merge shows a change again.
    reported: FxHashSet<(What, String, [Option<String>; 2])>,
    events: Vec<Event>,
}

impl<'a> Walk<'a> {
    fn take(&mut self, step: &'a Step) {
        let mut changed = BTreeMap::<String, [Copies; 2]>::new();
        for diff in step.diffs.iter().filter(holds_notes) {
            for (side, oid) in [diff.before, diff.after].into_iter().enumerate() {
                let Some(file) = oid.and_then(|oid| self.blobs.get(&oid)) else { continue };
                for note in archive::notes_in(&diff.path, file) {
                    let Some(id) = id::from_file_name(note.name()) else { continue };
                    // A second record in one archive must not pass unseen, so the two count as one text.
                    changed.entry(id.to_owned()).or_default()[side]
                        .entry(&diff.path)
                        .or_default()
                        .extend(&*note.content);
                }
            }
        }
        let mut excused = FxHashSet::default();
        for (id, [before, after]) in changed {
            let copies = self.copies.entry(id.clone()).or_default();
            let was = before.values().chain(copies.values()).next().cloned();
            copies.retain(|path, _| !before.contains_key(path));
            copies.extend(after.clone());
            let mut now: Vec<_> = after.into_values().map(Some).collect();
            if now.is_empty() {
                now.push(copies.values().next().cloned());
            }
            for now in now {
                if self
                    .compare(step, &id, was.as_deref(), now.as_deref())
                    .is_some_and(|what| !what.is_tampering())
                {
                    excused.insert(id.clone());
                }
            }
        }
        for diff in step.diffs.iter().filter(|diff| !holds_notes(diff)) {
            let versions = [diff.before, diff.after].map(|oid| oid.map(|oid| oid.to_string()));
            match signed_id(&diff.path).filter(|id| id::parse(id).is_some()) {
                Some(id) if diff.before.is_some() && !excused.contains(id) => {
                    self.tell(step, What::SignatureChanged, id, versions, Vec::new());
                }
                None if step.is_main_line && !diff.path.starts_with(SIGNATURES) => {
                    self.tell(step, What::TrustChanged, &diff.path, versions, Vec::new());
                }
                _ => {}
            }
        }
    }

    fn compare(&mut self, step: &Step, id: &str, was: Option<&[u8]>, now: Option<&[u8]>) -> Option<What> {
        let payloads = [was, now].map(|content| content.map(|content| Payload::of(id, content)));
        let name = format!("{id}.md");
        if payloads[0] == payloads[1] {
            // Whitespace can break an entry, which would then excuse any edit as a repair.
            let is_broken = |content: Option<&[u8]>| {
                parse_entry_with(&name, content.unwrap_or_default(), self.leaks).has(Class::Content)
            };
            let breaks = was != now && is_broken(now) && !is_broken(was);
            return breaks
                .then(|| self.tell(step, What::Altered, id, [None, None], Vec::new()))
                .map(|()| What::Altered);
        }
        let entry = |content: Option<&[u8]>| parse_entry_with(&name, content?, self.leaks).entry;
        // The commit's own date is anyone's to choose, so a stamp is in the future only if it still is.
        let rules = Surroundings { leaks: self.leaks, now: self.context.now(), exists: &|_| true };
        let is_restored = now.is_some() && self.first.get(id) == payloads[1].as_ref();
        let what = match was.map(|was| rules.edit_problem(&name, was, now)) {
            _ if is_restored => What::Restored,
            Some(Some(problem)) if problem.code == Code::EntryDeleted => What::Removed,
            Some(Some(_)) => What::Altered,
            _ if entry(now).is_some_and(|now| now.is_redacted()) && was.is_some() => What::Redacted,
            Some(None) => What::Repaired,
            None if self.first.contains_key(id) => What::Altered,
            None => return None,
        };
        let packages = entry(was).or_else(|| entry(now)).map(|entry| entry.packages).unwrap_or_default();
        if let Some(payload) = payloads[0].clone().filter(|_| what.is_tampering()) {
            self.first.entry(id.to_owned()).or_insert(payload);
        }
        self.tell(step, what, id, payloads.map(|payload| payload.map(|payload| payload.hash())), packages);
        Some(what)
    }

    fn tell(
        &mut self,
        step: &Step,
        what: What,
        id: &str,
        versions: [Option<String>; 2],
        packages: Vec<String>,
    ) {
        if self.reported.insert((what, id.to_owned(), versions)) || !step.is_merge {
            self.events.push(Event {
                what,
                id: id.to_owned(),
                commit: step.commit.to_string(),
                ts: step.ts,
                packages,
            });
        }
    }
}
