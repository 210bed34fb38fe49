//! Whose work is behind a conflict or a failed check.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::items::MergedItem;
use agent_board_host::{Oid, Result};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Workspace};

use crate::work::{list_at_most, list_paths};

/// Finding who changed a path starts git once, so the rest are only counted.
const MOST_PATHS: usize = 20;
/// The newest of the work items that have been merged are named, up to so many.
const MOST_ITEMS: usize = 20;

/// What the default branch has gained between two of its commits.
pub(super) struct Gains<'a> {
    workspace: &'a Workspace<'a>,
    range: String,
    /// The newest first.
    items: Vec<MergedItem>,
}

impl<'a> Gains<'a> {
    pub async fn between(workspace: &'a Workspace<'a>, from: Oid, to: Oid) -> Result<Gains<'a>> {
        let range = format!("{from}..{to}");
        let commits: Vec<String> =
            workspace.git.git().commits(&[&range]).await?.iter().map(Oid::to_string).collect();
        let all = BTreeSet::from_iter(commits.iter().cloned());
        let mut items = workspace
            .read(Freshness::Silent, async |reader: &Reader| reader.items().await?.merged_at(&all))
            .await?;
        items.sort_by_cached_key(|item| commits.iter().position(|commit| *commit == item.commit));
        Ok(Gains { workspace, range, items })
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
        let git = self.workspace.git.git();
        let owners = self.owners().await?;
        let mut lines = String::new();
        for path in paths.iter().take(MOST_PATHS) {
            let mut names = Vec::new();
            for commit in
                git.commits(&["--no-merges", &self.range, "--", &format!(":(literal){path}")]).await?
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
    async fn owners(&self) -> Result<BTreeMap<Oid, &str>> {
        let git = self.workspace.git.git().offline();
        let mut owners = BTreeMap::new();
        let by_hand = self.items.iter().filter(|item| item.base.is_none());
        owners.extend(by_hand.filter_map(|item| Some((Oid::parse(&item.commit)?, item.package.as_str()))));
        for item in &self.items {
            let Some(base) = item.base.as_deref().and_then(Oid::parse) else { continue };
            // Anyone can write a note, so its base may be no commit.
            let own = git.commits(&[&format!("{base}..{}", item.commit)]).await.unwrap_or_default();
            owners.extend(own.into_iter().map(|commit| (commit, item.package.as_str())));
        }
        Ok(owners)
    }
}
