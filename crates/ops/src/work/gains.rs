//! Whose work the default branch has gained.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::items::MergedItem;
use agent_board_git::Git;
use agent_board_host::parallel::side_by_side;
use agent_board_host::{Oid, Result};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Workspace};

use super::{list_at_most, list_paths};

/// Finding who changed a path starts git once, so the rest are only counted.
const MOST_PATHS: usize = 20;
/// The newest of the work items that have been merged are named, up to so many.
const MOST_ITEMS: usize = 20;

/// What the default branch has gained between two of its commits.
pub(crate) struct Gains<'a> {
    git: Git<'a>,
    range: String,
    /// The newest first.
    items: Vec<MergedItem>,
}

impl<'a> Gains<'a> {
    /// `git` must have both commits.
    pub async fn between(workspace: &Workspace<'_>, git: Git<'a>, from: Oid, to: Oid) -> Result<Gains<'a>> {
        let range = format!("{from}..{to}");
        let commits: Vec<String> = git.commits(&[&range]).await?.iter().map(Oid::to_string).collect();
        let all = BTreeSet::from_iter(commits.iter().cloned());
        let mut items = workspace
            .read(Freshness::Silent, async |reader: &Reader| reader.items().await?.merged_at(&all))
            .await?;
        items.sort_by_cached_key(|item| commits.iter().position(|commit| *commit == item.commit));
        Ok(Gains { git, range, items })
    }

    /// A line that names the work items, unless there are none.
    pub fn items_line(&self) -> String {
        if self.items.is_empty() {
            return String::new();
        }
        let ids: Vec<&str> = self.items.iter().map(|item| item.package.as_str()).collect();
        format!("\nMerged since this work began: {}.", list_at_most(MOST_ITEMS, &ids))
    }

    /// A line for each path, with the work items that changed it, or the commits that belong to none.
    pub async fn path_lines(&self, paths: &[String]) -> Result<String> {
        let owners = self.owners().await;
        let mut lines = String::new();
        for path in paths.iter().take(MOST_PATHS) {
            let mut names = Vec::new();
            for commit in
                self.git.commits(&["--no-merges", &self.range, "--", &format!(":(literal){path}")]).await?
            {
                let name =
                    owners.get(&commit).map_or(format!("commit {}", commit.short()), |id| id.to_string());
                if !names.contains(&name) {
                    names.push(name);
                }
            }
            let by =
                if names.is_empty() { String::new() } else { format!(", changed by {}", list_paths(&names)) };
            lines += &format!("\n  {}{by}", list_paths(&[path]));
        }
        if paths.len() > MOST_PATHS {
            lines += &format!("\n  and {} more", paths.len() - MOST_PATHS);
        }
        Ok(lines)
    }

    /// The work item of each commit. Of an item that was merged by hand, only the last commit is known.
    pub async fn owners(&self) -> BTreeMap<Oid, &str> {
        let commits_of = async |item: &MergedItem| match item.base.as_deref().and_then(Oid::parse) {
            // Anyone can write a note, so its base may be no commit.
            Some(base) => {
                let range = format!("{base}..{}", item.commit);
                self.git.clone().offline().commits(&[&range]).await.unwrap_or_default()
            }
            None => Vec::from_iter(Oid::parse(&item.commit)),
        };
        let commits = side_by_side(self.items.iter().map(commits_of)).await;
        let mut owners = BTreeMap::new();
        // A card that is finished by hand may name another item's commit.
        let (merged, by_hand): (Vec<_>, Vec<_>) =
            self.items.iter().zip(commits).partition(|(item, _)| item.base.is_some());
        for (item, commits) in by_hand.into_iter().chain(merged) {
            owners.extend(commits.into_iter().map(|commit| (commit, item.package.as_str())));
        }
        owners
    }
}
