//! What each side has changed, and in which lines where another side changes the same file.
//!
//! A side is its own changes: what it has that the default branch lacks.

use std::collections::BTreeMap;

use agent_board_git::{Merging, Patch};
use agent_board_host::{Error, Oid};

use super::hunks::{self, Edit};
use super::lineage::{Line, Lineage};
use super::sides::Side;
use crate::work::{Changes, Comparer, Place};

/// A side, by its number, since one of its commits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub side: usize,
    pub base: Oid,
}

#[derive(Default)]
pub(super) struct Work {
    pub changes: Changes,
    /// Only for paths that other work changes too.
    pub patches: BTreeMap<String, Patch>,
}

/// Two sides, each since the commit from which it is compared with the other.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub spans: [Span; 2],
    /// Whether they share commits that have not landed, as a stacked branch does with the one below it.
    pub is_stacked: bool,
}

impl Pair {
    pub fn sides(&self) -> [usize; 2] {
        self.spans.map(|span| span.side)
    }
}

pub(super) struct Survey<'s> {
    pub comparer: &'s Comparer<'s>,
    pub sides: &'s [Side],
    /// The pairs to compare. The second of a pair may be the default branch, and the first never is.
    pub pairs: Vec<Pair>,
    pub gaps: Vec<Error>,
    pub lineage: Lineage,
    /// That of each side whose changes are known.
    pub lines: BTreeMap<usize, Line>,
    pub works: BTreeMap<Span, Work>,
    pub merging: BTreeMap<String, Merging>,
}

impl<'s> Survey<'s> {
    pub fn default_side(&self) -> usize {
        self.sides.len() - 1
    }

    pub fn default_tip(&self) -> Oid {
        self.place(self.default_side()).tip
    }

    /// Only a side that has a place is in a span.
    pub fn place(&self, side: usize) -> &'s Place {
        self.sides[side].place.as_ref().expect("the side of a span has a place")
    }

    pub fn work(&self, span: Span) -> &Work {
        &self.works[&span]
    }

    /// A side's own changes, and what the default branch has gained since that side left it.
    pub fn with_default(&self, side: usize) -> Option<[Span; 2]> {
        let base = self.lines.get(&side)?.base;
        Some([Span { side, base }, Span { side: self.default_side(), base }])
    }

    pub fn each_with_default(&self) -> impl Iterator<Item = [Span; 2]> {
        self.lines.keys().filter_map(|side| self.with_default(*side))
    }

    pub fn own_span(&self, side: usize) -> Option<Span> {
        self.with_default(side).map(|[own, _]| own)
    }

    /// The paths that a side has changed in a span, apart from what it has only from the default branch.
    pub fn own_paths(&self, span: Span) -> impl Iterator<Item = &String> {
        let own = self.own(span.side);
        self.work(span).changes.paths.keys().filter(move |path| own.is_none_or(|own| own.has(path)))
    }

    /// A side's own changes, if they are known.
    pub fn own(&self, side: usize) -> Option<&Changes> {
        self.own_span(side).map(|own| &self.work(own).changes)
    }

    /// What the default branch has gained since a side left it. For that branch itself, there is nothing.
    pub fn landed(&self, side: usize) -> Option<&Work> {
        self.with_default(side).map(|[_, landed]| self.work(landed))
    }

    /// Whether one side has all the commits of another, and those have not landed.
    pub fn is_built_on(&self, upper: usize, lower: usize) -> bool {
        let lines = self.lines.get(&upper).zip(self.lines.get(&lower));
        lines.is_some_and(|(one, other)| self.lineage.shared(one, other) == Some(self.place(lower).tip))
    }

    /// The paths that are among the own changes of both.
    pub fn shared(&self, pair: &Pair) -> Vec<&str> {
        let [one, other] = pair.spans.map(|span| &self.work(span).changes);
        let is_own =
            |path: &&str| pair.spans.iter().all(|span| self.own(span.side).is_none_or(|own| own.has(path)));
        one.shared(other).filter(is_own).collect()
    }

    /// Whether the pair's changes to a path that both change are known to merge.
    pub fn surely_merges(&self, pair: &Pair, path: &str) -> bool {
        let [one, other] = pair.spans.map(|span| self.work(span));
        let Some((own, theirs)) = one.patches.get(path).zip(other.patches.get(path)) else { return false };
        let letters = [one, other].map(|work| work.changes.paths[path]);
        if own.ends_like(theirs) {
            return true;
        }
        if letters != ['M', 'M'] {
            return false;
        }
        match self.merging.get(path) {
            Some(Merging::WithoutConflict) => !own.hunks.is_empty() && !theirs.hunks.is_empty(),
            Some(Merging::Never) => false,
            None => match pair.spans.map(|span| self.edit(span, path)) {
                [Some(one), Some(other)] => hunks::surely_merge(one, other),
                _ => false,
            },
        }
    }

    /// `None` where the lines are not known.
    fn edit(&self, span: Span, path: &str) -> Option<Edit<'_>> {
        let landed = match self.landed(span.side).filter(|landed| landed.changes.has(path)) {
            Some(landed) => Some(landed.patches.get(path)?),
            None => None,
        };
        Some(Edit { own: self.work(span).patches.get(path)?, landed })
    }
}
