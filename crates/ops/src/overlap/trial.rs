//! Letting git merge the pairs that may conflict.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_git::{Conflict, Taken};
use agent_board_host::parallel::side_by_side;
use agent_board_host::{Oid, Result};

use super::survey::{Pair, Survey};
use crate::trials::is_board_file_or_setting;
use crate::work::Changes;

/// Why a pair needs a trial merge.
pub(super) struct Doubt<'s> {
    pub pair: Pair,
    /// The paths that both change, and that are not known to merge.
    pub paths: BTreeSet<&'s str>,
    /// Whether a merge could fail at a path that only one of them changes.
    pub is_at_any_path: bool,
    /// Whether what has landed bears on those paths. Each side is then put on top of the default branch first, so that
    /// neither is blamed for what it has only from there.
    needs_default: bool,
}

/// A side as commits.
#[derive(Clone, Copy)]
struct Version {
    own: Oid,
    on_default: Oid,
}

impl Survey<'_> {
    /// `None` where the pair is known to merge.
    pub fn doubt(&self, pair: &Pair) -> Option<Doubt<'_>> {
        let paths: BTreeSet<&str> =
            self.shared(pair).into_iter().filter(|path| !self.surely_merges(pair, path)).collect();
        let [one, other] = pair.spans.map(|span| &self.work(span).changes);
        let landed = self.landed_for(pair);
        // One side may edit a file that has been renamed since, and the other that file under its new name.
        let is_renamed_between = |old: &Changes, new: &Changes, landed: &Changes| {
            let has_any = |own: &Changes, how| own.shared(landed).any(|path| landed.paths[path] == how);
            has_any(old, 'D') && has_any(new, 'A')
        };
        let lines = pair.spans.map(|span| self.lines.get(&span.side));
        // To git's own merge, new commits on top of squashed ones bring those along again.
        let brings_squashed = matches!(lines, [Some(own), None] if own.is_after_squash && own.has_commits());
        let is_at_any_path = brings_squashed
            || one.may_clash_in_layout(other)
            || landed.iter().any(|landed| {
                is_renamed_between(one, other, landed) || is_renamed_between(other, one, landed)
            });
        let bears_on_it = |landed: &&Changes| {
            (is_at_any_path && !landed.paths.is_empty()) || paths.iter().any(|path| landed.has(path))
        };
        let is_after_squash = lines.iter().flatten().any(|line| line.is_after_squash);
        let needs_default = landed.iter().any(|landed| is_after_squash || bears_on_it(landed));
        (is_at_any_path || !paths.is_empty()).then_some(Doubt {
            pair: *pair,
            paths,
            is_at_any_path,
            needs_default,
        })
    }

    /// What the default branch has gained since each side left it. Neither that branch nor a stack is compared through it.
    fn landed_for(&self, pair: &Pair) -> Vec<&Changes> {
        match pair.spans.map(|span| self.landed(span.side)) {
            [Some(one), Some(other)] if !pair.is_stacked => vec![&one.changes, &other.changes],
            _ => Vec::new(),
        }
    }

    /// The conflicts of each of these pairs.
    pub async fn try_merges(&self, doubts: &[&Doubt<'_>]) -> Vec<Result<Vec<Conflict>>> {
        let mut needed: BTreeMap<usize, BTreeMap<&str, Taken>> = BTreeMap::new();
        let mut moved = BTreeSet::new();
        for doubt in doubts {
            let [one, other] = doubt.pair.spans;
            for (span, against) in [(one, other), (other, one)] {
                let mut others = vec![&self.work(against).changes];
                if doubt.needs_default {
                    others.extend(self.landed_for(&doubt.pair));
                    moved.insert(span.side);
                }
                let files = needed.entry(span.side).or_default();
                for changes in others {
                    for (path, taken) in self.work(span).changes.needed(self.place(span.side), changes) {
                        files.entry(path).and_modify(|known| *known = taken.max(*known)).or_insert(taken);
                    }
                }
            }
        }
        let make = |(side, files)| self.version(side, files, moved.contains(&side));
        let sides: Vec<usize> = needed.keys().copied().collect();
        let versions = side_by_side(needed.into_iter().map(make)).await;
        let versions: BTreeMap<usize, Result<Version>> = sides.into_iter().zip(versions).collect();
        side_by_side(doubts.iter().map(|doubt| self.try_merge(doubt, &versions))).await
    }

    async fn version(&self, side: usize, files: BTreeMap<&str, Taken>, is_moved: bool) -> Result<Version> {
        let place = self.place(side);
        let own = self
            .comparer
            .snapshot(place, files.into_iter().filter(|(path, _)| !place.is_filtered(path)))
            .await?;
        let default = self.default_tip();
        let on_default = match self.lines.get(&side) {
            Some(line) if is_moved && line.base != default => {
                self.comparer.trials()?.put_on_top(default, [line.base, own]).await?
            }
            _ => own,
        };
        Ok(Version { own, on_default })
    }

    async fn try_merge(
        &self,
        doubt: &Doubt<'_>,
        versions: &BTreeMap<usize, Result<Version>>,
    ) -> Result<Vec<Conflict>> {
        let trials = self.comparer.trials()?;
        let spans = doubt.pair.spans;
        let both = [versions[&spans[0].side].clone()?, versions[&spans[1].side].clone()?];
        let merged = both.map(|version| if doubt.needs_default { version.on_default } else { version.own });
        let mut renames = Vec::new();
        let mut changes = spans.iter().map(|span| &self.work(*span).changes);
        if doubt.is_at_any_path
            || changes.any(|changes| changes.with('D').any(|path| doubt.paths.contains(path)))
            || doubt.needs_default
        {
            for (span, tip) in spans.into_iter().zip(merged) {
                renames.extend(trials.renames(span.base, tip).await?);
            }
        }
        let mut conflicts = trials.conflicts(both[0].own, merged, self.default_tip(), &renames).await?;
        let is_own = |conflict: &Conflict| {
            let mut names = conflict.aliases.iter().chain([&conflict.path]);
            doubt.is_at_any_path || names.any(|name| doubt.paths.contains(name.as_str()))
        };
        conflicts.retain(|conflict| !is_board_file_or_setting(&conflict.path) && is_own(conflict));
        Ok(conflicts)
    }
}
