//! What a three-way merge of two commits would give.

use std::collections::BTreeMap;

use agent_board_host::Oid;

use super::patch::{LEAST_CONTEXT, Patch, patches};
use super::{Trials, attribute, split};
use crate::Git;
use crate::fault::Outcome;

/// Only so many files of a merge get their lines.
const MOST_WITH_LINES: usize = 50;

#[derive(Debug, Clone, Default)]
pub struct Conflict {
    pub path: String,
    /// The first and last line of each conflict, in our version of the file. There are none for a binary file,
    /// a deletion or a clash of names.
    pub lines: Vec<[u32; 2]>,
    /// The functions or headings that those lines are in.
    pub headings: Vec<String>,
    /// The names that a rename on either side gives the same file.
    pub aliases: Vec<String>,
}

/// How git merges a file that two sides have edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    /// It keeps both sides' lines, or leaves the file to a driver of the user's.
    WithoutConflict,
    /// Any two versions that differ conflict.
    Never,
}

impl Git<'_> {
    /// The merged tree, with conflict markers in it, and the paths that conflict. It touches no worktree.
    /// The attributes are those of `onto`, where the result would land.
    pub(crate) async fn merge_trees(
        &self,
        [ours, theirs]: [Oid; 2],
        onto: Oid,
    ) -> Outcome<(Oid, Vec<String>)> {
        let (ours, theirs) = (ours.to_string(), theirs.to_string());
        // With a conflict it exits 1, and still prints the tree.
        let git = self.clone().with_attributes_of(onto).await?;
        let merged = git
            .run(&["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours, &theirs], b"")
            .await?;
        let mut listed = split(&merged.stdout).into_iter();
        let tree = listed.next().and_then(|tree| Oid::parse(&tree));
        let tree = tree.ok_or_else(|| self.fault_of(&merged))?;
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
    /// The merged tree, and the paths that conflict. The attributes are those of `default`, where both would land.
    pub async fn merge(&self, [ours, theirs]: [Oid; 2], default: Oid) -> Outcome<(Oid, Vec<String>)> {
        self.check_version().await?;
        let mut git = self.writing(self.comparing());
        if !self.drivers.is_empty() {
            // Git puts a driver's temporary files into the folder that it runs in.
            git = git.in_scratch(&self.scratch.folder, self.repo);
        }
        git.merge_trees([ours, theirs], default).await
    }

    /// Those of these paths that git does not merge line by line, by the attributes of `default`.
    pub async fn unusual_merging(&self, paths: &[&str], default: Oid) -> Outcome<BTreeMap<String, Merging>> {
        let given = attribute(&self.comparing().with_attributes_of(default).await?, "merge", paths).await?;
        let merging = |path: &&str| {
            let driver = given.get(*path).or(self.default_driver.as_ref())?;
            let merging = match driver.as_str() {
                _ if self.drivers.contains(driver) => Merging::WithoutConflict,
                "union" => Merging::WithoutConflict,
                "unset" | "binary" => Merging::Never,
                _ => return None,
            };
            Some((path.to_string(), merging))
        };
        Ok(paths.iter().filter_map(merging).collect())
    }

    /// The conflicts of merging `ours` with `theirs`. Their lines are those of `own`, the commit that `ours` was made of.
    /// `renames` has the old and the new name of each file that either side has renamed.
    pub async fn conflicts(
        &self,
        own: Oid,
        [ours, theirs]: [Oid; 2],
        default: Oid,
        renames: &[[String; 2]],
    ) -> Outcome<Vec<Conflict>> {
        let (tree, paths) = self.merge([ours, theirs], default).await?;
        let with_aliases = |path: String| {
            let names = renames.iter().filter(|names| names.contains(&path)).flatten();
            let aliases = names.filter(|name| **name != path).cloned().collect();
            Conflict { path, aliases, ..Conflict::default() }
        };
        let mut conflicts: Vec<Conflict> = paths.into_iter().map(with_aliases).collect();
        let first = conflicts.iter().take(MOST_WITH_LINES);
        let names: Vec<&str> =
            first.flat_map(|found| found.aliases.iter().chain([&found.path])).map(String::as_str).collect();
        let command = ["diff-tree", "-r", "-M10%", LEAST_CONTEXT, &own.to_string(), &tree.to_string()];
        let marked = patches(self.with_headings(), &command, &names).await?;
        for conflict in &mut conflicts {
            if let Some(patch) = marked.get(&conflict.path) {
                conflict.locate(patch, ours);
            }
        }
        Ok(conflicts)
    }

    /// The old and the new name of each file that was renamed between two commits.
    pub async fn renames(&self, from: Oid, to: Oid) -> Outcome<Vec<[String; 2]>> {
        let (from, to) = (from.to_string(), to.to_string());
        let arguments = ["diff-tree", "-r", "-M", "--name-status", "--diff-filter=R", "-z", &from, &to];
        let listed = self.names(&arguments).await?;
        Ok(listed.as_chunks().0.iter().map(|[_, old, new]| [old.clone(), new.clone()]).collect())
    }
}

impl Conflict {
    /// The markers are lines that the merge adds to our file, so `marked` tells where in that file they fall. Those of
    /// this merge name `ours`, and any others come from an earlier one.
    fn locate(&mut self, marked: &Patch, ours: Oid) {
        let opening = format!("<<<<<<< {ours}");
        let mut first = None;
        for hunk in &marked.hunks {
            for line in &hunk.added {
                if line.starts_with('<') && line.contains(&opening) {
                    first = Some(hunk.old.end + 1);
                } else if line.starts_with("=======")
                    && let Some(first) = first.take()
                {
                    self.lines.push([first, hunk.old.end.max(first)]);
                    let heading = hunk.headings.first().filter(|name| !self.headings.contains(name));
                    self.headings.extend(heading.cloned());
                }
            }
        }
    }
}
