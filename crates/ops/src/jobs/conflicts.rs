//! Conflicts with the default branch. The job merges that in and commits the result, so an agent resolves them by editing
//! files, even where it may not write `.git`. Any job on any machine can tell from that commit what is still to resolve.

use agent_board_host::{Oid, Result};

use super::JobWorktree;

const SUBJECT: &str = "Bring in the default branch, with conflicts to resolve";

impl JobWorktree<'_> {
    /// `answers` is how many answers the task has had so far.
    pub async fn bring_in_default(&self, answers: usize) -> Result {
        let git = &self.workspace.git;
        git.begin_merge(self.default_tip).await?;
        git.stage(self.here().await?.uncommitted.values()).await?;
        Ok(git.commit_regardless(&format!("{SUBJECT}\n\n{}", answers_line(answers))).await?)
    }

    /// The files whose conflicts are not resolved. Some have no markers, as when a file is binary or one side has deleted
    /// it. Such a file must have changed since, unless a person has answered since, and so has let it stand.
    pub async fn unresolved(&self, answers: usize) -> Result<Vec<String>> {
        let git = &self.workspace.git;
        let range = format!("{}..HEAD", self.default_tip);
        let latest_with = async |line: &str| {
            let search =
                ["-1", "--merges", "--parents", "--fixed-strings", &format!("--grep={line}"), &range];
            git.git().read_line(&[&["rev-list"], &search[..]].concat()).await
        };
        // Other work may well add lines like markers, as to a page about git.
        if latest_with(SUBJECT).await?.is_empty() {
            return Ok(Vec::new());
        }
        let head = self.head().await?;
        let mut paths = git.marked_paths(self.comparer.base(self.default_tip, head).await?).await?;
        let listed = latest_with(&answers_line(answers)).await?;
        if let [_, ours, theirs] = listed.split(' ').filter_map(Oid::parse).collect::<Vec<_>>()[..] {
            let (as_merged, conflicts) = self.comparer.trials()?.merge([ours, theirs], theirs).await?;
            let changed = self.comparer.differing(as_merged, head).await?;
            paths.extend(conflicts.into_iter().filter(|path| !changed.contains(path)));
        }
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }
}

fn answers_line(answers: usize) -> String {
    format!("Answers before these conflicts: {answers}.")
}
