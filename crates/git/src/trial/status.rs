//! What a worktree has checked out, and what is uncommitted there.

use agent_board_host::disk::Keep;
use agent_board_host::{Oid, paths, short_hash};

use super::Trials;
use crate::fault::Outcome;
use crate::{Git, Repo};

pub struct Status {
    pub head: Oid,
    /// `None` on a detached head.
    pub branch: Option<String>,
    /// The tracked paths that differ from `head`, staged or not.
    pub changed: Vec<String>,
    /// The paths that are neither tracked nor ignored.
    pub untracked: Vec<String>,
}

impl<'a> Trials<'a> {
    /// `None` for a worktree that is gone, or has no commit yet.
    pub async fn status(&self, root: &str) -> Outcome<Option<Status>> {
        // Without its filter, an untouched file can pass for changed. But no filter may run from outside a sandbox.
        let git = if self.host.project.is_some() { self.git.clone() } else { self.client.git() };
        let Some((_, git)) = self.git_in(root, git) else { return Ok(None) };
        let submodules = if self.host.project.is_some() { "dirty" } else { "none" };
        let Some(listing) = Listing::read(&git, &format!("--ignore-submodules={submodules}")).await? else {
            return Ok(None);
        };
        let mut changed = Vec::new();
        let mut untracked = Vec::new();
        for (path, is_present) in listing.changes() {
            let list = if is_present.is_some() { &mut changed } else { &mut untracked };
            list.push(String::from_utf8_lossy(path).into_owned());
        }
        Ok(Some(Status { head: listing.head, branch: listing.branch, changed, untracked }))
    }

    /// The git folder of one of the clone's worktrees, and `git` set to work there.
    pub(super) fn git_in(&self, root: &str, git: Git<'a>) -> Option<(String, Git<'a>)> {
        let host = self.host;
        let other = (root != self.repo.root).then(|| Repo::discover(host, root, false));
        let repo = other.as_ref().map_or(Some(self.repo), Option::as_ref)?;
        if repo.root != root || !repo.is_worktree_of(self.repo) {
            return None;
        }
        let trusted = host.project.and_then(|project| project.git.as_ref());
        let is_trusted = trusted.is_none_or(|git| [&git.own, &git.common].contains(&&repo.git_dir));
        if is_trusted || !self.repo.settings.is_on("extensions.worktreeconfig") {
            return Some((repo.git_dir.clone(), git.in_worktree(repo).offline()));
        }
        // An agent can write the settings of a worktree that it has added, and a filter there would run. So from
        // outside its sandbox, a folder of ours stands in for that worktree's git folder.
        let stand_in = format!("{}/worktree-{}", self.folder, short_hash(&repo.git_dir));
        let head = host.read_text(&paths::join(&repo.git_dir, "HEAD")).unwrap_or_default();
        for (name, text) in [("HEAD", &head), ("commondir", &repo.common_dir)] {
            // Git says what is wrong where one of them is missing.
            let _ = host.replace(&paths::join(&stand_in, name), text.as_bytes(), Keep::Disposable);
        }
        let index = paths::join(&repo.git_dir, "index");
        let git = git.on_files(&repo.root, &stand_in).variable("GIT_INDEX_FILE", Some(&index));
        Some((repo.git_dir.clone(), git.offline()))
    }
}

/// What `git status` printed.
pub(super) struct Listing {
    pub head: Oid,
    pub branch: Option<String>,
    records: Vec<u8>,
}

impl Listing {
    /// `None` before the first commit. `submodules` is git's option for those.
    pub async fn read(git: &Git<'_>, submodules: &str) -> Outcome<Option<Listing>> {
        let format = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
        let records = git.read(&[&format[..], &["--untracked-files=all", submodules]].concat(), b"").await?;
        let header = |name: &str| {
            records
                .split(|byte| *byte == 0)
                .find_map(|record| str::from_utf8(record).ok()?.strip_prefix(name))
        };
        let Some(head) = header("# branch.oid ").and_then(Oid::parse) else { return Ok(None) };
        let branch = header("# branch.head ").filter(|name| *name != "(detached)").map(String::from);
        Ok(Some(Listing { head, branch, records }))
    }

    /// Each path, and whether the working tree has it. That is `None` for an untracked file.
    pub fn changes(&self) -> impl Iterator<Item = (&[u8], Option<bool>)> {
        self.records.split(|byte| *byte == 0).filter_map(change)
    }
}

fn change(record: &[u8]) -> Option<(&[u8], Option<bool>)> {
    let (fields, worktree_mode) = match record.first()? {
        b'?' => return Some((record.get(2..)?, None)),
        b'1' => (9, 5),
        b'u' => (11, 6),
        _ => return None,
    };
    let fields: Vec<&[u8]> = record.splitn(fields, |byte| *byte == b' ').collect();
    Some((fields.last()?, Some(*fields.get(worktree_mode)? != b"000000")))
}
