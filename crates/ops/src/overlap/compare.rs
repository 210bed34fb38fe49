//! From a survey to the overlaps in it.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::leaks::mask_secrets;
use agent_board_git::Conflict;
use agent_board_host::{Error, Result};

use super::found::{Level, Next, Overlap};
use super::survey::{Pair, Span, Survey};
use super::trial::Doubt;

/// An overlap, with the numbers of its sides.
pub(super) struct Finding {
    pub sides: [usize; 2],
    pub overlap: Overlap,
    /// The other names that a rename gives its file.
    pub aliases: Vec<String>,
}

/// What a comparison has found so far.
pub(super) struct Findings<'s> {
    survey: &'s Survey<'s>,
    pub all: Vec<Finding>,
    pub gaps: Vec<Error>,
    /// The sides and each name of each file in `all`.
    known: BTreeSet<([usize; 2], String)>,
}

impl<'s> Findings<'s> {
    pub fn new(survey: &'s Survey<'s>) -> Self {
        Findings { survey, all: Vec::new(), gaps: Vec::new(), known: BTreeSet::new() }
    }

    /// Adds an overlap, unless these sides have a more serious one in that file. Those must be added first.
    pub fn add(&mut self, sides: [usize; 2], path: &str, level: Level) {
        if self.known.insert((sides, path.to_owned())) {
            let overlap = Overlap::between(sides.map(|side| &self.survey.sides[side].party), path, level);
            self.all.push(Finding { sides, overlap, aliases: Vec::new() });
        }
    }

    /// Every conflict of every pair.
    pub async fn add_conflicts(&mut self) {
        let doubts = self.doubts();
        self.try_merges(&Vec::from_iter(&doubts)).await;
    }

    /// One conflict for each file that has any. Fifty sides that edit one file are over a thousand pairs, so a pair is
    /// merged only while one of its files has no conflict yet.
    pub async fn add_first_conflicts(&mut self) {
        let doubts = self.doubts();
        let mut waiting: Vec<&Doubt> = doubts.iter().collect();
        while !waiting.is_empty() && self.gaps.is_empty() {
            let mut tried = BTreeSet::new();
            let is_next = |doubt: &mut &'_ Doubt<'s>| {
                let is_next = doubt.is_at_any_path || doubt.paths.iter().any(|path| !tried.contains(path));
                tried.extend(doubt.paths.iter().copied().filter(|_| is_next));
                is_next
            };
            let round: Vec<&Doubt> = waiting.extract_if(.., is_next).collect();
            self.try_merges(&round).await;
            let settled: BTreeSet<&str> = self.known.iter().map(|(_, path)| path.as_str()).collect();
            waiting.retain(|doubt| doubt.paths.iter().any(|path| !settled.contains(path)));
        }
        let mut seen = BTreeSet::new();
        self.all.retain(|found| seen.insert(found.overlap.path.clone()));
        for Finding { sides, overlap, .. } in &mut self.all {
            let others = self.survey.sides.iter().enumerate().filter(|(side, _)| {
                !sides.contains(side) && self.survey.own(*side).is_some_and(|own| own.has(&overlap.path))
            });
            overlap.also = others.map(|(_, side)| side.party.clone()).collect();
        }
    }

    /// The files that both of a pair change.
    pub fn add_shared_files(&mut self) {
        for pair in &self.survey.pairs {
            for path in self.survey.shared(pair) {
                self.add(pair.sides(), path, Level::SameFile);
            }
        }
    }

    fn doubts(&self) -> Vec<Doubt<'s>> {
        let survey = self.survey;
        survey.pairs.iter().filter_map(|pair| survey.doubt(pair)).collect()
    }

    async fn try_merges(&mut self, doubts: &[&Doubt<'_>]) {
        for (doubt, conflicts) in doubts.iter().zip(self.survey.try_merges(doubts).await) {
            match conflicts {
                Ok(conflicts) => {
                    conflicts.into_iter().for_each(|found| self.add_conflict(&doubt.pair, found))
                }
                Err(why) => self.gaps.push(self.survey.sides[doubt.pair.spans[1].side].gap(why)),
            }
        }
    }

    fn add_conflict(&mut self, pair: &Pair, conflict: Conflict) {
        let Conflict { path, lines, headings, aliases } = conflict;
        let sides = pair.sides();
        let [ours, theirs] = sides.map(|side| &self.survey.sides[side]);
        let next = if sides[1] == self.survey.default_side() {
            Next::Rebase
        } else if ours.goes_before(theirs) {
            Next::GoOn
        } else {
            Next::Follow
        };
        let deletes = |span: &Span| {
            aliases.is_empty() && self.survey.work(*span).changes.paths.get(&path) == Some(&'D')
        };
        let deleted_by = pair
            .spans
            .into_iter()
            .find(deletes)
            .map(|span| self.survey.sides[span.side].party.name().to_owned());
        let overlap = Overlap {
            lines,
            headings: headings.iter().map(|heading| mask_secrets(heading)).collect(),
            deleted_by,
            next: Some(next),
            ..Overlap::between([&ours.party, &theirs.party], &path, Level::Conflict)
        };
        self.known.extend(aliases.iter().chain([&path]).map(|name| (sides, name.clone())));
        self.all.push(Finding { sides, overlap, aliases });
    }

    /// Where two sides have the same commits, as a stacked branch and the one below it have, an overlap with those commits is
    /// kept for one of them. This checkout keeps all of its own.
    pub async fn remove_copies(&mut self) -> Result {
        // For each side and file: the sides that it overlaps with there, and in which finding.
        let mut rivals: BTreeMap<(usize, &str), Vec<(usize, usize)>> = BTreeMap::new();
        for (number, found) in self.all.iter().enumerate() {
            for [one, other] in [found.sides, [found.sides[1], found.sides[0]]] {
                rivals.entry((one, &found.overlap.path)).or_default().push((other, number));
            }
        }
        let mut copies = BTreeSet::new();
        for ((_, path), rivals) in &rivals {
            for &(side, number) in rivals.iter().filter(|(side, _)| *side != 0) {
                for &(owner, kept) in rivals.iter().filter(|(owner, _)| *owner != side) {
                    let is_as_serious = self.all[kept].overlap.level <= self.all[number].overlap.level;
                    let are_both_left = !copies.contains(&number) && !copies.contains(&kept);
                    if is_as_serious && are_both_left && self.survey.has_only_from(side, owner, path).await? {
                        copies.insert(number);
                    }
                }
            }
        }
        let mut numbers = 0..;
        self.all.retain(|_| numbers.next().is_some_and(|number| !copies.contains(&number)));
        Ok(())
    }
}

impl Survey<'_> {
    /// Whether all of a side's changes to a path are commits that belong to `owner`. Commits belong to the side that holds
    /// work on the board, and else to the lower one.
    async fn has_only_from(&self, side: usize, owner: usize, path: &str) -> Result<bool> {
        let [is_held, is_owner_held] = [side, owner].map(|side| !self.sides[side].intents.is_empty());
        let is_above = self.is_built_on(side, owner);
        let is_below = self.is_built_on(owner, side);
        let belongs_to_owner = match (is_above, is_below) {
            (true, true) => self.sides[owner].goes_before(&self.sides[side]),
            (true, false) => is_owner_held || !is_held,
            (false, true) => is_owner_held && !is_held,
            (false, false) => false,
        };
        if !belongs_to_owner {
            return Ok(false);
        }
        let place = self.place(side);
        let last_shared = if is_below { place.tip } else { self.place(owner).tip };
        Ok(!self.comparer.changes_since(last_shared, place).await?.has(path))
    }
}
