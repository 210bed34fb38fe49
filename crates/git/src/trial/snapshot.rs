//! A working tree as a commit, with its uncommitted and untracked files.

use agent_board_host::disk::Keep;
use agent_board_host::{FileKind, Oid, paths, short_hash};

use super::Trials;
use crate::fault::Outcome;
use crate::{Cause, Fault, Git, Repo};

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
        let other = (root != self.repo.root).then(|| Repo::discover(host, root, false));
        let repo = other.as_ref().map_or(Some(self.repo), Option::as_ref);
        let is_worktree = |repo: &&Repo| {
            let is_bare = repo.git_dir == repo.common_dir && repo.settings.is_on("core.bare");
            repo.root == root && repo.common_dir == self.repo.common_dir && !is_bare
        };
        let Some(repo) = repo.filter(is_worktree) else { return Ok(None) };
        let git = self.git_in(repo).offline();
        let arguments = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=dirty",
        ];
        let status = git.read(&arguments, b"").await?;
        let records = || status.split(|byte| *byte == 0);
        let header =
            |name: &str| records().find_map(|record| str::from_utf8(record).ok()?.strip_prefix(name));
        let Some(head) = header("# branch.oid ").and_then(Oid::parse) else { return Ok(None) };
        let merging = host
            .read_text(&paths::join(&repo.git_dir, "MERGE_HEAD"))
            .and_then(|text| Oid::parse(text.trim()));

        let (mut removed, mut written, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        let (mut state, mut is_settled) = (format!("snapshot {root} {head} {merging:?}"), true);
        for (path, is_present) in records().filter_map(change) {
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
        let branch = header("# branch.head ").filter(|name| *name != "(detached)").map(String::from);
        Ok(Some(Snapshot { branch, head: if merging.is_some() { commit } else { head }, commit, skipped }))
    }

    /// An agent can write the settings of a worktree that it has added, and a filter there would run. So from outside
    /// its sandbox, a folder of ours stands in for that worktree's git folder.
    fn git_in(&self, repo: &Repo) -> Git<'_> {
        let host = self.host;
        let trusted = host.project.and_then(|project| project.git.as_ref());
        let is_trusted = trusted.is_none_or(|git| [&git.own, &git.common].contains(&&repo.git_dir));
        if is_trusted || !self.repo.settings.is_on("extensions.worktreeconfig") {
            return self.git.clone().in_worktree(repo);
        }
        let stand_in = format!("{}/worktree-{}", self.folder, short_hash(&repo.git_dir));
        let head = host.read_text(&paths::join(&repo.git_dir, "HEAD")).unwrap_or_default();
        for (name, text) in [("HEAD", &head), ("commondir", &repo.common_dir)] {
            // Git says what is wrong where one of them is missing.
            let _ = host.replace(&paths::join(&stand_in, name), text.as_bytes(), Keep::Disposable);
        }
        let index = paths::join(&repo.git_dir, "index");
        self.git.clone().on_files(&repo.root, &stand_in).variable("GIT_INDEX_FILE", Some(&index))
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
            git.read_line(&arguments).await
        };
        let made = made.await;
        let _ = self.host.files.remove_file(&index);
        Oid::parse(&made?).ok_or_else(|| Fault::new(Cause::Other, "git made no commit"))
    }
}

/// The path of a status record, and whether the working tree has it. That is `None` for an untracked file.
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
