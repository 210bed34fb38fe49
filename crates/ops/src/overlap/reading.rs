//! Taking a survey: asking git what each side has changed.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_git::Patch;
use agent_board_host::parallel::side_by_side;
use agent_board_host::{Error, ErrorKind, FileKind, ObjectKind, Oid, Result, paths};

use super::found::Scope;
use super::lineage::{Line, Lineage};
use super::sides::Side;
use super::survey::{Pair, Span, Survey, Work};
use crate::trials::is_board_file_or_setting;
use crate::work::{Changes, Comparer};

/// A larger untracked file is left for git to read.
const MOST_HASHED_BYTES: u64 = 4 << 20;

impl<'s> Survey<'s> {
    /// The last of the sides is the default branch. It has a place if any side has.
    pub async fn take(comparer: &'s Comparer<'s>, sides: &'s [Side], scope: Scope) -> Result<Survey<'s>> {
        let mut survey = Survey {
            comparer,
            sides,
            pairs: Vec::new(),
            gaps: Vec::new(),
            lineage: Lineage::default(),
            lines: BTreeMap::new(),
            works: BTreeMap::new(),
            merging: BTreeMap::new(),
        };
        survey.trace_lines().await?;
        survey.read().await?;
        survey.skip_merged_commits().await;
        survey.choose_pairs(scope);
        survey.read().await?;
        survey.remove_landed_changes();
        Ok(survey)
    }

    async fn trace_lines(&mut self) -> Result {
        let tips: Vec<Oid> = self.sides.iter().filter_map(|side| Some(side.place.as_ref()?.tip)).collect();
        if tips.is_empty() {
            return Ok(());
        }
        self.lineage = Lineage::read(self.comparer, self.default_tip(), &tips).await?;
        let workspace = self.comparer.workspace;
        let is_shallow = workspace.repo().is_some_and(|repo| repo.is_shallow(workspace.host));
        for (number, side) in self.sides[..self.default_side()].iter().enumerate() {
            let Some(place) = &side.place else { continue };
            match self.lineage.line_of(self.comparer, self.default_tip(), place.tip).await {
                Ok(line) => self.lines.extend([(number, line)]),
                // A branch with a history of its own, such as that of a web site, is never merged.
                Err(why) if why.kind == ErrorKind::NoBase && !is_shallow => {}
                Err(why) => self.gaps.push(side.gap(why)),
            }
        }
        Ok(())
    }

    fn choose_pairs(&mut self, scope: Scope) {
        let is_asked = |side: usize| side == 0 || scope != Scope::Checkout;
        // The default branch comes first, since a conflict with it is the one to act on now.
        let with_default = self.each_with_default().filter(|[own, _]| is_asked(own.side));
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
        self.pairs.iter().map(|pair| pair.spans).chain(self.each_with_default())
    }

    /// Reads what is not known yet of those.
    async fn read(&mut self) -> Result {
        self.read_changes().await?;
        self.read_patches().await
    }

    async fn read_changes(&mut self) -> Result {
        let spans: BTreeSet<Span> =
            self.all_spans().flatten().filter(|span| !self.works.contains_key(span)).collect();
        let ranges: Vec<[Oid; 2]> = spans.iter().map(|span| [span.base, self.place(span.side).tip]).collect();
        let committed = self.comparer.trials()?.changes_of_each(&ranges).await?;
        for (span, committed) in spans.into_iter().zip(committed) {
            let mut changes = Changes::of(self.comparer.workspace.host, committed, self.place(span.side));
            changes.paths.retain(|path, _| !is_board_file_or_setting(path));
            self.works.insert(span, Work { changes, ..Work::default() });
        }
        Ok(())
    }

    /// Gives up the sides that cannot be compared without this span.
    pub fn leave_out(&mut self, span: Span, why: Error) {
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
                for span in spans.into_iter().filter(|span| !self.work(*span).patches.contains_key(path)) {
                    wanted.entry(span).or_default().insert(path);
                }
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let all: BTreeSet<&str> = wanted.values().flatten().copied().collect();
        let merging =
            self.comparer.trials()?.unusual_merging(&Vec::from_iter(all), self.default_tip()).await?;
        let found = side_by_side(wanted.iter().map(|(span, paths)| self.patches(*span, paths))).await;
        let spans: Vec<Span> = wanted.into_keys().collect();
        self.merging.extend(merging);
        for (span, patches) in spans.into_iter().zip(found) {
            match patches {
                Ok(patches) => self.works.entry(span).or_default().patches.extend(patches),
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
        self.comparer.trials()?.check_deadline()?;
        let stat = host.files.stat(file).ok();
        if !stat.is_some_and(|stat| stat.kind == FileKind::File && stat.size <= MOST_HASHED_BYTES) {
            return Ok(None);
        }
        let content = host.files.read(file, usize::MAX).ok();
        // Git alone can tell whether a script may be run, and two that differ in that conflict.
        let content = content.filter(|content| !content.starts_with(b"#!"));
        Ok(content.map(|content| Oid::of(ObjectKind::Blob, &content, like.is_sha256())))
    }
}
