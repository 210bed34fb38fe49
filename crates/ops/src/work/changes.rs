//! The paths that some work changes, and where they meet those of other work. No file is read to tell that.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use agent_board_core::layout;
use agent_board_git::Taken;
use agent_board_host::{Host, paths};

use super::places::Place;
use crate::trials::is_board_file;

/// Among more untracked files than this, only one with the same name is taken for a deleted file in a new place.
const MOST_LOOKALIKES: usize = 100;

#[derive(Debug, Clone, Default)]
pub(crate) struct Changes {
    /// Git's letter for what became of each path: `A`, `D`, `M` or `T`.
    pub paths: BTreeMap<String, char>,
    /// The folders that it may have renamed: it has deleted files in them, and added others.
    left_folders: BTreeSet<String>,
    /// Those of them that have no file left in its worktree.
    emptied_folders: BTreeSet<String>,
}

impl Changes {
    /// What a place has committed since some commit, with what is uncommitted there, apart from the board's own files.
    pub fn of(host: Host, committed: Vec<(String, char)>, place: &Place) -> Changes {
        let mut paths = BTreeMap::from_iter(committed);
        paths.retain(|path, _| !is_board_file(path));
        // A name that ends in a slash is another repository.
        for (path, change) in place.uncommitted.iter().filter(|(path, _)| !path.ends_with('/')) {
            let how = match (paths.remove(path), change.how) {
                (Some('A'), 'D') => continue,
                (Some('A'), _) => 'A',
                (None | Some('M'), how) | (_, how @ 'D') => how,
                _ => 'T',
            };
            paths.insert(path.clone(), how);
        }
        let mut changes = Changes { paths, ..Changes::default() };
        if changes.with('A').next().is_some() {
            changes.left_folders = changes.with('D').flat_map(folders_above).map(String::from).collect();
        }
        if let Some(root) = &place.worktree {
            let is_empty = |folder: &&String| host.names_in(&paths::join(root, folder)).is_empty();
            changes.emptied_folders = changes.left_folders.iter().filter(is_empty).cloned().collect();
        }
        changes
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains_key(path)
    }

    pub fn with(&self, how: char) -> impl Iterator<Item = &str> {
        self.paths.iter().filter(move |(_, own)| **own == how).map(|(path, _)| path.as_str())
    }

    /// The paths that both change.
    pub fn shared<'c>(&'c self, other: &'c Changes) -> impl Iterator<Item = &'c str> {
        let (fewer, more) = if self.paths.len() <= other.paths.len() { (self, other) } else { (other, self) };
        fewer.paths.keys().map(String::as_str).filter(|path| more.has(path))
    }

    /// Whether a merge could fail over where files are: one has a file where the other has a folder, or adds a file to a
    /// folder that the other may have renamed.
    pub fn may_clash_in_layout(&self, other: &Changes) -> bool {
        let (fewer, more) = if self.paths.len() <= other.paths.len() { (self, other) } else { (other, self) };
        fewer.paths.keys().any(|path| more.is_in_the_way_of(path))
            || self.left_folders.iter().any(|folder| other.adds_to(folder))
            || other.left_folders.iter().any(|folder| self.adds_to(folder))
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = char> {
        // In the order of bytes, `0` follows `/`.
        let range = (Bound::Excluded(format!("{folder}/")), Bound::Excluded(format!("{folder}0")));
        self.paths.range(range).map(|(_, how)| *how)
    }

    fn adds_to(&self, folder: &str) -> bool {
        self.below(folder).any(|how| how == 'A')
    }

    fn is_in_the_way_of(&self, path: &str) -> bool {
        folders_above(path).any(|folder| self.has(folder)) || self.below(path).next().is_some()
    }

    /// What a merge with `other` needs of the files that are uncommitted at `place`, whose changes these are. A file is
    /// read only where both change its path, or where it may be such a file under a new name.
    pub fn needed<'p>(&self, place: &'p Place, other: &Changes) -> Vec<(&'p str, Taken)> {
        let uncommitted = || place.uncommitted.iter().filter(|(path, _)| !path.ends_with('/'));
        let is_contested =
            |path: &&str| other.has(path) || folders_above(path).any(|folder| other.adds_to(folder));
        let stems: BTreeSet<&str> = self.with('D').filter(is_contested).map(stem).collect();
        let is_surely_contested = self.with('D').any(|path| other.has(path))
            || self.emptied_folders.iter().any(|folder| other.adds_to(folder));
        let may_have_any_name = is_surely_contested
            && uncommitted().filter(|(_, change)| change.is_untracked).nth(MOST_LOOKALIKES).is_none();
        let mut needed = Vec::new();
        for (path, change) in uncommitted() {
            let is_new = self.paths.get(path) == Some(&'A') || change.how == 'A';
            // A hidden file, such as `.env.local`, is hardly ever another one under a new name.
            let looks_alike = stems.contains(stem(path))
                || (may_have_any_name && !layout::file_name(path).starts_with('.'));
            let may_be_renamed = is_new && !stems.is_empty() && (!change.is_untracked || looks_alike);
            let may_be_misplaced =
                is_new && folders_above(path).any(|folder| other.left_folders.contains(folder));
            if change.how == 'D' || other.has(path) || may_be_renamed {
                needed.push((path.as_str(), Taken::Content));
            } else if may_be_misplaced || other.is_in_the_way_of(path) {
                needed.push((path.as_str(), Taken::Name));
            }
        }
        needed
    }
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

/// A file's name without its extension.
fn stem(path: &str) -> &str {
    let name = layout::file_name(path);
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}
