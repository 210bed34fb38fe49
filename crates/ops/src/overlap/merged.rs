//! Taking from each side what the default branch has already, as after a squash.

use agent_board_git::Merging;
use agent_board_host::parallel::side_by_side;
use agent_board_host::{Oid, Result};

use super::hunks;
use super::survey::{Pair, Span, Survey};

/// So many of a side's newest commits are tried for the last one that has been merged.
const MOST_COMMITS: usize = 20;

impl Survey<'_> {
    /// What was squashed may have been changed again since. It then looks like a conflict, and only the history shows that
    /// it has landed. Such a side starts at its last merged commit.
    pub async fn skip_merged_commits(&mut self) {
        let may_conflict = |spans: &[Span; 2]| {
            let pair = Pair { spans: *spans, is_stacked: false };
            self.shared(&pair).iter().any(|path| !self.surely_merges(&pair, path))
        };
        let doubtful: Vec<[Span; 2]> = self.each_with_default().filter(may_conflict).collect();
        let found = side_by_side(doubtful.iter().map(|spans| self.last_merged(*spans))).await;
        for ([own, _], merged) in doubtful.into_iter().zip(found) {
            match (merged, self.lines.get_mut(&own.side)) {
                (Ok(Some(commit)), Some(line)) => self.lineage.skip_to(line, commit),
                (Err(why), _) => self.leave_out(own, why),
                _ => {}
            }
        }
    }

    async fn last_merged(&self, [own, landed]: [Span; 2]) -> Result<Option<Oid>> {
        let landed = &self.work(landed).changes;
        let tip = self.place(own.side).tip;
        for commit in self.lineage.commits_of(&self.lines[&own.side]).take(MOST_COMMITS) {
            // A squash touches each file of what it merges. That spares most commits a trial merge.
            let paths = self.comparer.differing(own.base, commit).await?;
            let is_likely = !paths.is_empty() && (commit == tip || paths.iter().all(|path| landed.has(path)));
            if is_likely && self.comparer.has_changes(self.default_tip(), commit).await? {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// Removes each hunk and each file that the default branch has alike.
    pub fn remove_landed_changes(&mut self) {
        for [own, landed] in self.each_with_default().collect::<Vec<_>>() {
            let Some(mut work) = self.works.remove(&own) else { continue };
            let landed = self.work(landed);
            for (path, patch) in &mut work.patches {
                let Some(other) = landed.patches.get(path) else { continue };
                let is_edit = [&work.changes, &landed.changes]
                    .iter()
                    .all(|changes| changes.paths.get(path) == Some(&'M'));
                let is_text =
                    is_edit && !patch.hunks.is_empty() && self.merging.get(path) != Some(&Merging::Never);
                if is_text {
                    hunks::remove_landed(patch, other);
                }
                if patch.ends_like(other) || (is_text && patch.hunks.is_empty()) {
                    work.changes.paths.remove(path);
                }
            }
            self.works.insert(own, work);
        }
    }
}
