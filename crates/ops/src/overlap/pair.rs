//! Comparing two pieces of work.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_git::{Conflict, Fault, Trials};
use agent_board_host::{Oid, paths};

use super::found::{Level, Overlap};
use super::sides::Side;
use crate::trials::is_board_file_or_setting;

/// Git's letter for what became of each path.
type Changes = BTreeMap<String, char>;

pub(super) struct Comparison<'a> {
    pub trials: &'a Trials<'a>,
    pub default: Option<Oid>,
    pub wanted: &'a [String],
}

impl Comparison<'_> {
    /// Unless `is_even`, the wanted paths count as changed by `ours`.
    pub async fn of(&self, ours: &Side, theirs: &Side, is_even: bool) -> Result<Vec<Overlap>, Fault> {
        let mut our_work = self.own_work(ours).await?;
        let mut their_work = self.own_work(theirs).await?;
        let mut found = BTreeMap::new();
        let mut renamed = BTreeSet::new();
        let overlap = |path: &String, level| Overlap {
            path: path.clone(),
            level,
            with: theirs.party.clone(),
            lines: Vec::new(),
            other: None,
            is_inherited: false,
        };

        if let Some(((our_head, our_commit), (their_head, their_commit))) = ours.commits.zip(theirs.commits) {
            let bases = self.trials.merge_bases(our_head, their_head).await?;
            let by_us = self.changes(bases[0], our_commit).await?;
            let by_them = self.changes(bases[0], their_commit).await?;
            if bases.len() > 1 || may_conflict(&by_us, &by_them) || may_conflict(&by_them, &by_us) {
                for Conflict { path, lines, aliases } in
                    self.trials.conflicts(bases[0], our_commit, their_commit).await?
                {
                    if !is_board_file_or_setting(&path)
                        && aliases.iter().chain([&path]).any(|name| self.is_wanted(name))
                    {
                        let inherits = |all: &Changes, own: &Changes| {
                            all.contains_key(&path) && !own.contains_key(&path)
                        };
                        let is_inherited = !theirs.is_default
                            && (inherits(&by_us, &our_work) || inherits(&by_them, &their_work));
                        found.insert(
                            path.clone(),
                            Overlap { lines, is_inherited, ..overlap(&path, Level::Conflict) },
                        );
                        renamed.extend(aliases);
                    }
                }
            }
            // What a stacked branch shares with the one below it is the work of that one alone.
            our_work.retain(|path, _| by_us.contains_key(path));
            their_work.retain(|path, _| by_them.contains_key(path));
            if theirs.is_default {
                their_work = by_them;
            }
        }

        let planned = if is_even { &[][..] } else { self.wanted };
        let declares = |side: &Side, path: &str| side.intents.iter().any(|intent| intent.covers(path));
        let mut add = |path: &String, level| {
            if self.is_wanted(path) && !renamed.contains(path) {
                found.entry(path.clone()).or_insert_with(|| overlap(path, level));
            }
        };
        for path in their_work.keys() {
            if our_work.contains_key(path) || !planned.is_empty() {
                add(path, Level::SameFile);
            } else if !theirs.is_default && declares(ours, path) {
                add(path, Level::Declared);
            }
        }
        let linked =
            |side: &'_ Side| side.intents.iter().flat_map(|intent| intent.paths.clone()).collect::<Vec<_>>();
        for path in our_work.keys().chain(planned).chain(&linked(ours)).filter(|path| declares(theirs, path))
        {
            add(path, Level::Declared);
        }
        for path in linked(theirs)
            .iter()
            .filter(|path| ours.intents.iter().flat_map(|intent| &intent.owns).any(|glob| glob.matches(path)))
        {
            add(path, Level::Declared);
        }
        Ok(found.into_values().collect())
    }

    fn is_wanted(&self, path: &str) -> bool {
        self.wanted.is_empty()
            || self
                .wanted
                .iter()
                .any(|wanted| wanted.is_empty() || wanted == path || paths::inside(wanted, path).is_some())
    }

    async fn changes(&self, from: Oid, to: Oid) -> Result<Changes, Fault> {
        Ok(self
            .trials
            .changes(from, to)
            .await?
            .into_iter()
            .filter(|(path, _)| !is_board_file_or_setting(path))
            .collect())
    }

    /// What a side has changed since it left the default branch.
    async fn own_work(&self, side: &Side) -> Result<Changes, Fault> {
        let Some((head, commit)) = side.commits else { return Ok(Changes::new()) };
        let bases = self.trials.merge_bases(head, self.default.unwrap_or(head)).await;
        self.changes(bases.map_or(head, |bases| bases[0]), commit).await
    }
}

/// Whether a merge needs trying: both change one path, one has a file where the other has a folder, or one adds a
/// file while the other may have renamed its folder.
fn may_conflict(a: &Changes, b: &Changes) -> bool {
    let is_in_the_way =
        |path: &String| path.match_indices('/').any(|(slash, _)| b.contains_key(&path[..slash]));
    let has = |changes: &Changes, how| changes.values().any(|own| *own == how);
    a.keys().any(|path| b.contains_key(path) || is_in_the_way(path))
        || (has(a, 'A') && has(b, 'A') && has(b, 'D'))
}
