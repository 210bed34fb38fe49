//! What each side has changed, and in which lines where another side changes the same file.
//!
//! A side is its own changes: what it has that the default branch lacks.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_git::{Case, Fault, Merging, Patch};
use agent_board_host::parallel::side_by_side;
use agent_board_host::{Error, ErrorKind, FileKind, ObjectKind, Oid, Result, paths};

use super::found::Scope;
use super::hunks::{self, Edit};
use super::lineage::{Line, Lineage};
use super::sides::Side;
use crate::trials::is_board_file_or_setting;
use crate::work::{Changes, Comparer, Place};

/// A larger untracked file is left for git to read.
const MOST_HASHED_BYTES: u64 = 4 << 20;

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

pub(super) struct Survey<'s> {
    pub comparer: &'s Comparer<'s>,
    pub sides: &'s [Side],
    /// The pairs to compare. The second of a pair may be the default branch, and the first never is.
    pub pairs: Vec<Pair>,
    pub gaps: Vec<Error>,
    lineage: Lineage,
    /// That of each side whose changes are known.
    lines: BTreeMap<usize, Line>,
    works: BTreeMap<Span, Work>,
    merging: BTreeMap<String, Merging>,
    deadline_ms: i64,
}

impl<'s> Survey<'s> {
    /// The last of the sides is the default branch, whose tip is `default`. Without one, no side has a commit.
    pub async fn take(
        comparer: &'s Comparer<'s>,
        sides: &'s [Side],
        default: Option<Oid>,
        (scope, deadline_ms): (Scope, i64),
    ) -> Result<Survey<'s>> {
        let tips: Vec<Oid> = sides.iter().filter_map(|side| Some(side.place.as_ref()?.tip)).collect();
        let mut survey = Survey {
            comparer,
            sides,
            pairs: Vec::new(),
            gaps: Vec::new(),
            lineage: match default {
                Some(default) => Lineage::read(comparer, default, &tips).await?,
                None => Lineage::default(),
            },
            lines: BTreeMap::new(),
            works: BTreeMap::new(),
            merging: BTreeMap::new(),
            deadline_ms,
        };
        survey.trace_lines().await;
        survey.choose_pairs(scope);
        survey.read_changes().await;
        survey.read_patches().await?;
        survey.remove_landed().await;
        Ok(survey)
    }

    pub fn default_side(&self) -> usize {
        self.sides.len() - 1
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

    /// A side's own changes, if they are known.
    pub fn own(&self, side: usize) -> Option<&Changes> {
        self.with_default(side).map(|[own, _]| &self.work(own).changes)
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
        // A file that both have deleted may live on under two names.
        if own.new.is_some() && own.new == theirs.new && !letters.contains(&'D') {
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

    async fn trace_lines(&mut self) {
        let workspace = self.comparer.workspace;
        let is_shallow = workspace.repo().is_some_and(|repo| repo.is_shallow(workspace.host));
        for (number, side) in self.sides[..self.default_side()].iter().enumerate() {
            let Some(place) = &side.place else { continue };
            match self.lineage.line_of(self.comparer, self.place(self.default_side()).tip, place.tip).await {
                Ok(line) => drop(self.lines.insert(number, line)),
                // A branch with a history of its own, such as that of a web site, is never merged.
                Err(why) if why.kind == ErrorKind::NoBase && !is_shallow => {}
                Err(why) => self.gaps.push(side.gap(why)),
            }
        }
    }

    fn choose_pairs(&mut self, scope: Scope) {
        let is_asked = |side: usize| side == 0 || scope != Scope::Checkout;
        // The default branch comes first, since a conflict with it is the one to act on now.
        let with_default =
            self.lines.keys().filter(|side| is_asked(**side)).filter_map(|side| self.with_default(*side));
        let mut pairs: Vec<Pair> = with_default.map(|spans| Pair { spans, is_stacked: false }).collect();
        for (&one, line) in self.lines.iter().filter(|(side, _)| is_asked(**side)) {
            for (&other, other_line) in self.lines.range(one + 1..) {
                let shared = self.lineage.shared(line, other_line);
                let span = |side, line: &Line| Span { side, base: shared.unwrap_or(line.base) };
                pairs.push(Pair {
                    spans: [span(one, line), span(other, other_line)],
                    is_stacked: shared.is_some(),
                });
            }
        }
        self.pairs = pairs;
    }

    /// The pairs to compare, and each side with the default branch.
    fn all_spans(&self) -> impl Iterator<Item = [Span; 2]> {
        let with_default = self.lines.keys().filter_map(|side| self.with_default(*side));
        self.pairs.iter().map(|pair| pair.spans).chain(with_default)
    }

    async fn read_changes(&mut self) {
        let spans: BTreeSet<Span> = self.all_spans().flatten().collect();
        let read = |span: &Span| self.comparer.changes_since(span.base, self.place(span.side));
        let found = side_by_side(spans.iter().map(read)).await;
        for (span, changes) in spans.into_iter().zip(found) {
            match changes {
                Ok(mut changes) => {
                    changes.paths.retain(|path, _| !is_board_file_or_setting(path));
                    self.works.insert(span, Work { changes, ..Work::default() });
                }
                Err(why) => self.leave_out(span, why),
            }
        }
    }

    /// Gives up the sides that cannot be compared without this span.
    fn leave_out(&mut self, span: Span, why: Error) {
        self.gaps.push(self.sides[span.side].gap(why));
        let is_default = span.side == self.default_side();
        self.lines.retain(|side, line| if is_default { line.base != span.base } else { *side != span.side });
        let (lines, default) = (&self.lines, self.sides.len() - 1);
        self.pairs.retain(|pair| {
            pair.spans.iter().all(|span| span.side == default || lines.contains_key(&span.side))
        });
    }

    async fn read_patches(&mut self) -> Result {
        let mut wanted: BTreeMap<Span, BTreeSet<&str>> = BTreeMap::new();
        for spans in self.all_spans() {
            let [one, other] = spans.map(|span| &self.work(span).changes);
            for path in one.shared(other) {
                for span in spans {
                    wanted.entry(span).or_default().insert(path);
                }
            }
        }
        let all: BTreeSet<&str> = wanted.values().flatten().copied().collect();
        let merging = self.comparer.trials()?.unusual_merging(&Vec::from_iter(all)).await?;
        let found = side_by_side(wanted.iter().map(|(span, paths)| self.patches(*span, paths))).await;
        let spans: Vec<Span> = wanted.into_keys().collect();
        self.merging = merging;
        for (span, patches) in spans.into_iter().zip(found) {
            match patches {
                Ok(patches) => self.works.entry(span).or_default().patches = patches,
                Err(why) => self.leave_out(span, why),
            }
        }
        Ok(())
    }

    /// A path with no patch is left to a trial merge.
    async fn patches(&self, span: Span, paths: &BTreeSet<&str>) -> Result<BTreeMap<String, Patch>> {
        let trials = self.comparer.trials()?;
        let place = self.place(span.side);
        let root = place.worktree.as_deref().unwrap_or_default();
        let mut patches = BTreeMap::new();
        let mut committed = Vec::new();
        let mut edited = Vec::new();
        for &path in paths {
            match place.uncommitted.get(path) {
                None => committed.push(path),
                Some(change) if change.is_filtered => {}
                Some(change) if change.is_untracked => {
                    let new = self.blob_of(&paths::join(root, path), place.tip)?;
                    patches.insert(path.to_owned(), Patch { new, ..Patch::default() });
                }
                Some(_) => edited.push(path),
            }
        }
        patches.extend(trials.patches((&span.base.to_string(), place.tip), &committed, 1).await?);
        patches.extend(trials.patches_in(root, [span.base, place.tip], &edited).await?);
        Ok(patches)
    }

    /// The name that git would give a file. Set-up scripts often put the same untracked file into every worktree.
    fn blob_of(&self, file: &str, like: Oid) -> Result<Option<Oid>> {
        let host = self.comparer.workspace.host;
        if host.clock.now_ms() > self.deadline_ms {
            return Err(Fault::of(Case::OUT_OF_TIME, "").into());
        }
        let stat = host.files.stat(file).ok();
        if !stat.is_some_and(|stat| stat.kind == FileKind::File && stat.size <= MOST_HASHED_BYTES) {
            return Ok(None);
        }
        let content = host.files.read(file, usize::MAX).ok();
        Ok(content.map(|content| Oid::of(ObjectKind::Blob, &content, like.is_sha256())))
    }

    /// Takes from each side what the default branch has already, as after a squash.
    async fn remove_landed(&mut self) {
        let mut doubtful = Vec::new();
        for spans in self.lines.keys().filter_map(|side| self.with_default(*side)).collect::<Vec<_>>() {
            let has_lost_any = self.remove_same_changes(spans);
            let pair = Pair { spans, is_stacked: false };
            let may_conflict = self.shared(&pair).iter().any(|path| !self.surely_merges(&pair, path));
            let own = spans[0];
            let is_left = !self.work(own).changes.paths.is_empty();
            if (has_lost_any || may_conflict) && is_left && self.lines[&own.side].has_commits() {
                doubtful.push(own);
            }
        }
        // What was squashed may have been changed again since, and then only the history shows that it has landed.
        let ask = |own: &Span| {
            self.comparer.has_changes(self.place(self.default_side()).tip, self.place(own.side).tip)
        };
        let answers = side_by_side(doubtful.iter().map(ask)).await;
        for (own, is_merged) in doubtful.into_iter().zip(answers) {
            let uncommitted = &self.place(own.side).uncommitted;
            match is_merged {
                Ok(true) => self
                    .works
                    .entry(own)
                    .or_default()
                    .changes
                    .paths
                    .retain(|path, _| uncommitted.contains_key(path)),
                Ok(false) => {}
                Err(why) => self.leave_out(own, why),
            }
        }
    }

    /// Gives whether there were any.
    fn remove_same_changes(&mut self, [own, landed]: [Span; 2]) -> bool {
        let Some(mut work) = self.works.remove(&own) else { return false };
        let landed = self.work(landed);
        let mut has_lost_any = false;
        for (path, patch) in &mut work.patches {
            let Some(other) = landed.patches.get(path) else { continue };
            let letters = [work.changes.paths[path], landed.changes.paths[path]];
            let is_same = patch.new.is_some() && patch.new == other.new && !letters.contains(&'D');
            let is_text = letters == ['M', 'M'] && self.merging.get(path) != Some(&Merging::Never);
            if is_same || (is_text && hunks::remove_landed(patch, other)) {
                has_lost_any = true;
                if is_same || patch.hunks.is_empty() {
                    work.changes.paths.remove(path);
                }
            }
        }
        self.works.insert(own, work);
        has_lost_any
    }
}
