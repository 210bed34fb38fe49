//! Where each side has left the default branch, and which sides are built on the same commits.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_host::{Oid, Result};

use crate::work::Comparer;

/// The commits that the default branch lacks. One run of git lists them for all sides.
#[derive(Default)]
pub(super) struct Lineage {
    /// Each with its parents, children first.
    commits: Vec<(Oid, Vec<Oid>)>,
    positions: BTreeMap<Oid, usize>,
}

/// One side's part of the [`Lineage`].
pub(super) struct Line {
    /// Its newest commit whose changes the default branch has.
    pub base: Oid,
    /// Whether the default branch has that commit only by a squash, which git's own merge does not know of.
    pub is_after_squash: bool,
    positions: BTreeSet<usize>,
}

impl Lineage {
    pub async fn read(comparer: &Comparer<'_>, default: Oid, tips: &[Oid]) -> Result<Lineage> {
        let commits = comparer.trials()?.commits_beyond(default, tips).await?;
        let positions =
            commits.iter().enumerate().map(|(position, (commit, _))| (*commit, position)).collect();
        Ok(Lineage { commits, positions })
    }

    /// Fails where `tip` has no history in common with the default branch.
    pub async fn line_of(&self, comparer: &Comparer<'_>, default: Oid, tip: Oid) -> Result<Line> {
        let (positions, forks) = self.walk(tip);
        // A branch that has merged the default branch meets it more than once.
        let base = match forks.first() {
            Some(fork) if forks.len() == 1 => *fork,
            _ => comparer.base(default, tip).await?,
        };
        Ok(Line { base, is_after_squash: false, positions })
    }

    /// The positions of a commit and its ancestors, and the commits of the default branch that they are built on.
    fn walk(&self, tip: Oid) -> (BTreeSet<usize>, BTreeSet<Oid>) {
        let mut positions = BTreeSet::new();
        let mut forks = BTreeSet::new();
        let mut waiting = vec![tip];
        while let Some(commit) = waiting.pop() {
            match self.positions.get(&commit) {
                Some(&position) if positions.insert(position) => waiting.extend(&self.commits[position].1),
                Some(_) => {}
                None => forks.extend([commit]),
            }
        }
        (positions, forks)
    }

    /// The newest first.
    pub fn commits_of(&self, line: &Line) -> impl Iterator<Item = Oid> {
        line.positions.iter().map(|position| self.commits[*position].0)
    }

    /// Lets a line start at one of its own commits, which has been merged by a squash.
    pub fn skip_to(&self, line: &mut Line, commit: Oid) {
        *line =
            Line { base: commit, is_after_squash: true, positions: &line.positions - &self.walk(commit).0 };
    }

    /// The newest commit that both have and the default branch lacks, as where one branch is stacked on the other.
    pub fn shared(&self, one: &Line, other: &Line) -> Option<Oid> {
        one.positions.intersection(&other.positions).next().map(|position| self.commits[*position].0)
    }
}

impl Line {
    pub fn has_commits(&self) -> bool {
        !self.positions.is_empty()
    }
}
