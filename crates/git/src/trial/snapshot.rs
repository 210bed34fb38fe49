//! A working tree as a commit, with its uncommitted and untracked files.

use agent_board_host::{FileKind, Oid, paths};

use super::Trials;
use super::status::Listing;
use crate::Git;
use crate::fault::Outcome;

const LARGEST_UNTRACKED_BYTES: u64 = 16 << 20;
/// Some file systems keep times this coarsely, so a file that changed this lately can change again unnoticed.
const UNSETTLED_MS: i64 = 2000;
/// The same files must give the same commit, so that answers about it can be remembered.
const SIGNATURE: [(&str, &str); 3] =
    [("NAME", "agent-board"), ("EMAIL", "agent-board@invalid"), ("DATE", "2000-01-01T00:00:00Z")];

pub struct Snapshot {
    /// `None` on a detached head.
    pub branch: Option<String>,
    /// The commit that stands for its history: its `HEAD`, except in the middle of a merge.
    pub head: Oid,
    pub commit: Oid,
    /// The untracked files that were too large to take.
    pub skipped: Vec<String>,
}

impl Trials<'_> {
    /// `None` for a worktree that is gone, or has no commit yet. Changes to `is_left_out` paths are not taken.
    pub async fn snapshot(&self, root: &str, is_left_out: fn(&str) -> bool) -> Outcome<Option<Snapshot>> {
        let host = self.host;
        let Some((git_dir, git)) = self.git_in(root, self.git.clone()) else { return Ok(None) };
        let Some(listing) = Listing::read(&git, "--ignore-submodules=dirty").await? else { return Ok(None) };
        let head = listing.head;
        let merging =
            host.read_text(&paths::join(&git_dir, "MERGE_HEAD")).and_then(|text| Oid::parse(text.trim()));

        let (mut removed, mut written, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        let (mut state, mut is_settled) = (format!("snapshot {root} {head} {merging:?}"), true);
        for (path, is_present) in listing.changes() {
            let name = String::from_utf8_lossy(path);
            // A name that ends in a slash is another repository.
            if is_left_out(&name) || name.ends_with('/') {
                continue;
            }
            let stat = host.files.stat(&paths::join(root, &name)).ok();
            if is_present.is_none() && stat.is_some_and(|stat| stat.size > LARGEST_UNTRACKED_BYTES) {
                skipped.push(name.into_owned());
                continue;
            }
            state += &format!("\0{name} {is_present:?} {:?}", stat.map(|stat| (stat.size, stat.changed_ms)));
            is_settled &= is_present == Some(false)
                || stat.is_some_and(|stat| {
                    stat.kind != FileKind::Folder && host.clock.now_ms() - stat.changed_ms > UNSETTLED_MS
                });
            if is_present == Some(false) { &mut removed } else { &mut written }
                .extend([path, b"\0"].concat());
        }
        let parents: Vec<Oid> = [head].into_iter().chain(merging).collect();
        let work = self.commit(git, &parents, &removed, &written);
        let commit = match is_settled {
            _ if removed.is_empty() && written.is_empty() && merging.is_none() => head,
            true => self.remember(&state, work).await?,
            false => work.await?,
        };
        let branch = listing.branch;
        Ok(Some(Snapshot { branch, head: if merging.is_some() { commit } else { head }, commit, skipped }))
    }

    /// Goes through an index of its own. The lists of paths are in git's `-z` form.
    async fn commit(&self, git: Git<'_>, parents: &[Oid], removed: &[u8], written: &[u8]) -> Outcome<Oid> {
        let index = format!("{}/index-{:08x}", self.folder, self.host.clock.random());
        let mut git = git.variable("GIT_INDEX_FILE", Some(&index)).setting("core.sparseCheckout", "false");
        for (role, (part, value)) in
            ["AUTHOR", "COMMITTER"].into_iter().flat_map(|role| SIGNATURE.map(|part| (role, part)))
        {
            git = git.variable(&format!("GIT_{role}_{part}"), Some(value));
        }
        let parents: Vec<String> = parents.iter().map(Oid::to_string).collect();
        let made = async {
            git.read(&["read-tree", &parents[0]], b"").await?;
            for (how, paths) in [("--force-remove", removed), ("--remove", written)] {
                if !paths.is_empty() {
                    git.read(&["update-index", "--add", "--replace", how, "-z", "--stdin"], paths).await?;
                }
            }
            let tree = git.read_line(&["write-tree", "--missing-ok"]).await?;
            let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", &tree];
            arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
            git.read_oid(&arguments, b"").await
        };
        let made = made.await;
        let _ = self.host.files.remove_file(&index);
        made
    }
}
