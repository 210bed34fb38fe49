//! What a three-way merge of two commits would give.

use agent_board_host::Oid;
use serde::{Deserialize, Serialize};

use super::{Trials, split};
use crate::fault::Outcome;
use crate::{Cause, Fault, Git};

/// Finding a file's lines starts git once, so only so many files of a merge get them.
const MOST_WITH_LINES: usize = 50;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Conflict {
    pub path: String,
    /// The first and last line of each conflict, in our version of the file. There are none for a binary file,
    /// a deletion or a clash of names.
    pub lines: Vec<[u32; 2]>,
    /// The names that a rename on either side gives the same file.
    pub aliases: Vec<String>,
}

impl Git<'_> {
    /// The merged tree, with conflict markers in it, and the paths that conflict. It touches no worktree.
    pub(crate) async fn merge_trees(&self, ours: Oid, theirs: Oid) -> Outcome<(Oid, Vec<String>)> {
        let (ours, theirs) = (ours.to_string(), theirs.to_string());
        // With a conflict it exits 1, and still prints the tree.
        let merged = self
            .run(&["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours, &theirs], b"")
            .await?;
        let mut listed = split(&merged.stdout).into_iter();
        let tree = listed.next().and_then(|tree| Oid::parse(&tree));
        let tree =
            tree.ok_or_else(|| Fault::new(Cause::Other, merged.stderr.lines().last().unwrap_or_default()))?;
        // Git moves a file that is in the way of a folder to `NAME~COMMIT`.
        let unmoved = |path: String| path.replace(&format!("~{ours}"), "").replace(&format!("~{theirs}"), "");
        let mut paths: Vec<String> = listed.map(unmoved).collect();
        // Some conflicts, such as a folder that was renamed in two ways, are those of no path.
        if paths.is_empty() && merged.status != Some(0) {
            paths.push(".".to_owned());
        }
        paths.sort();
        paths.dedup();
        Ok((tree, paths))
    }
}

impl Trials<'_> {
    /// The merged tree, and the paths that conflict.
    pub async fn merge(&self, ours: Oid, theirs: Oid) -> Outcome<(Oid, Vec<String>)> {
        self.check_version().await?;
        let mut git = self.comparing();
        if self.has_drivers {
            // Git puts a driver's temporary files into the folder that it runs in.
            git =
                git.in_scratch(&self.folder, self.repo).variable("GIT_ATTR_SOURCE", Some(&ours.to_string()));
        }
        git.merge_trees(ours, theirs).await
    }

    /// `base` is where the two part.
    pub async fn conflicts(&self, base: Oid, ours: Oid, theirs: Oid) -> Outcome<Vec<Conflict>> {
        let work = async {
            let (tree, paths) = self.merge(ours, theirs).await?;
            let (mut conflicts, mut renames) = (Vec::new(), Vec::new());
            for side in [ours, theirs].into_iter().filter(|_| !paths.is_empty()) {
                renames.extend(self.renames(base, side).await?);
            }
            for (place, path) in paths.into_iter().enumerate() {
                let aliases = renames.iter().filter(|names| names.contains(&path)).flatten();
                let aliases: Vec<String> = aliases.filter(|name| **name != path).cloned().collect();
                let lines = if place < MOST_WITH_LINES {
                    self.marked_lines(ours, tree, &path, &aliases).await?
                } else {
                    Vec::new()
                };
                conflicts.push(Conflict { path, lines, aliases });
            }
            Ok(conflicts)
        };
        self.remember(&format!("conflicts {ours} {theirs}"), work).await
    }

    async fn renames(&self, from: Oid, to: Oid) -> Outcome<Vec<[String; 2]>> {
        if self.changes(from, to).await?.iter().all(|(_, how)| *how != 'D') {
            return Ok(Vec::new());
        }
        let (from, to) = (from.to_string(), to.to_string());
        let listed = self
            .names(&["diff-tree", "-r", "-M", "--name-status", "--diff-filter=R", "-z", &from, &to])
            .await?;
        Ok(listed.as_chunks().0.iter().map(|[_, old, new]| [old.clone(), new.clone()]).collect())
    }

    /// The markers are lines that the merge adds to our file, so a diff tells where in that file they fall.
    async fn marked_lines(
        &self,
        ours: Oid,
        tree: Oid,
        path: &str,
        aliases: &[String],
    ) -> Outcome<Vec<[u32; 2]>> {
        let (ours, tree) = (ours.to_string(), tree.to_string());
        let mut arguments = vec![
            "diff-tree",
            "-p",
            "-M10%",
            "-U0",
            "--no-ext-diff",
            "--no-textconv",
            &ours,
            &tree,
            "--",
            path,
        ];
        arguments.extend(aliases.iter().map(String::as_str));
        let patch = self.git.clone().offline().read_line(&arguments).await?;
        let (mut ranges, mut before, mut first) = (Vec::new(), 0, None);
        for line in patch.lines() {
            if let Some(old) = line.strip_prefix("@@ -").and_then(|rest| rest.split(' ').next()) {
                let (start, count) = old.split_once(',').unwrap_or((old, "1"));
                before = start.parse().unwrap_or(0) + count.parse().unwrap_or(0u32).saturating_sub(1);
            } else if line.starts_with("+<<<<<<< ") {
                first = Some(before + 1);
            } else if line.starts_with("+=======") {
                ranges.extend(first.take().map(|first| [first, before.max(first)]));
            }
        }
        Ok(ranges)
    }
}
