//! What a worktree has checked out, and what is uncommitted there.

use std::collections::BTreeMap;

use agent_board_core::layout;
use agent_board_host::disk::Keep;
use agent_board_host::{Oid, paths};

use super::{PATHS_AT_ONCE, Trials, attribute};
use crate::fault::Outcome;
use crate::{Git, Repo};

pub struct Status {
    pub head: Oid,
    /// `None` on a detached head.
    pub branch: Option<String>,
    /// Each path that differs from `head`, staged or not, or that is neither tracked nor ignored.
    pub uncommitted: BTreeMap<String, Uncommitted>,
}

#[derive(Debug, Clone)]
pub struct Uncommitted {
    /// Its name as git has it, which need not be UTF-8.
    pub(crate) path: Vec<u8>,
    /// Git's letter for how it differs: `A`, `D`, `M` or `T`.
    pub how: char,
    pub is_untracked: bool,
    is_staged: bool,
    /// Whether only a filter that has not run, such as that of Git LFS, could make of it what git would store.
    pub is_filtered: bool,
}

/// Whether the user's filters may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filters {
    /// As in `git status`, unless this program acts from outside a sandbox.
    AsUsual,
    Off,
}

impl<'a> Trials<'a> {
    /// `None` for a worktree that is gone, or has no commit yet.
    pub async fn status(&self, root: &str, filters: Filters) -> Outcome<Option<Status>> {
        let runs_filters = filters == Filters::AsUsual && self.host.project.is_none();
        let git = if runs_filters { self.client.git().offline() } else { self.git.clone() };
        let Some(git) = self.git_in(root, git) else { return Ok(None) };
        let format = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
        // A submodule has filters of its own.
        let submodules = if runs_filters { "--ignore-submodules=none" } else { "--ignore-submodules=dirty" };
        // Notes are nobody's work, and may be most of the files.
        let notes = format!(":(exclude){}", layout::ENTRIES);
        let arguments = [&format[..], &["--untracked-files=all", submodules, "--", &notes]].concat();
        let listing = git.clone().variable("GIT_LITERAL_PATHSPECS", None).read(&arguments, b"").await?;
        let Some(mut status) = parse(&listing) else { return Ok(None) };
        if !runs_filters && !self.filters.is_empty() {
            let paths: Vec<&str> = status.uncommitted.keys().map(String::as_str).collect();
            let named = attribute(&git, "filter", &paths).await?;
            for (path, change) in &mut status.uncommitted {
                change.is_filtered =
                    change.how != 'D' && named.get(path).is_some_and(|name| self.filters.contains(name));
            }
            self.drop_untouched(&git, root, &mut status).await?;
        }
        Ok(Some(status))
    }

    /// Without its filter, git can take a file for changed that nobody has touched since it was checked out. Such a file
    /// still has the size and the time that the index has for it.
    async fn drop_untouched(&self, git: &Git<'_>, root: &str, status: &mut Status) -> Outcome {
        let is_doubtful = |change: &Uncommitted| change.is_filtered && change.how == 'M' && !change.is_staged;
        let doubtful = status.uncommitted.iter().filter(|(_, change)| is_doubtful(change));
        let doubtful: Vec<String> = doubtful.map(|(path, _)| path.clone()).collect();
        for some in doubtful.chunks(PATHS_AT_ONCE) {
            let mut arguments = vec!["ls-files", "--debug", "-z", "--"];
            arguments.extend(some.iter().map(String::as_str));
            let listed = git.read_line(&arguments).await?;
            for path in some {
                let stat = self.host.files.stat(&paths::join(root, path)).ok();
                if let Some((stat, (size, changed_ms))) = stat.zip(indexed_stat(&listed, path))
                    && stat.size as u32 == size
                    && stat.changed_ms <= changed_ms
                {
                    status.uncommitted.remove(path);
                }
            }
        }
        Ok(())
    }

    /// The branch and the last commit of a worktree whose files are not its own work, since a rebase or a merge has stopped
    /// there half-way.
    pub fn stopped_at(&self, root: &str) -> Option<Status> {
        let repo = Repo::discover(self.host, root, false).filter(|repo| repo.is_worktree_of(self.repo))?;
        let read =
            |name: &str| Some(self.host.read_text(&paths::join(&repo.git_dir, name))?.trim().to_owned());
        let rebasing = |folder: &str| {
            let branch = read(&format!("{folder}/head-name"))?.strip_prefix("refs/heads/").map(str::to_owned);
            Some((branch, read(&format!("{folder}/orig-head"))?))
        };
        let merging = || read("MERGE_HEAD").and(read("ORIG_HEAD")).map(|head| (repo.branch(self.host), head));
        let (branch, head) =
            ["rebase-merge", "rebase-apply"].into_iter().find_map(rebasing).or_else(merging)?;
        Some(Status { head: Oid::parse(&head)?, branch, uncommitted: BTreeMap::new() })
    }

    /// `git`, set to work in one of the clone's worktrees.
    pub(super) fn git_in(&self, root: &str, git: Git<'a>) -> Option<Git<'a>> {
        let host = self.host;
        let other = (root != self.repo.root).then(|| Repo::discover(host, root, false));
        let repo = other.as_ref().map_or(Some(self.repo), Option::as_ref)?;
        if repo.root != root || !repo.is_worktree_of(self.repo) {
            return None;
        }
        let trusted = host.project.and_then(|project| project.git.as_ref());
        let is_trusted = trusted.is_none_or(|git| [&git.own, &git.common].contains(&&repo.git_dir));
        if is_trusted || !self.repo.settings.is_on("extensions.worktreeconfig") {
            return Some(git.in_worktree(repo));
        }
        // An agent can write the settings of a worktree that it has added, and a filter there would run. So from
        // outside its sandbox, a folder of ours stands in for that worktree's git folder.
        let stand_in = self.scratch.new_path();
        let head = host.read_text(&paths::join(&repo.git_dir, "HEAD")).unwrap_or_default();
        for (name, text) in [("HEAD", &head), ("commondir", &repo.common_dir)] {
            // Git says what is wrong where one of them is missing.
            let _ = host.replace(&paths::join(&stand_in, name), text.as_bytes(), Keep::Disposable);
        }
        let index = paths::join(&repo.git_dir, "index");
        Some(git.on_files(&repo.root, &stand_in).variable("GIT_INDEX_FILE", Some(&index)))
    }
}

/// `None` before the first commit.
fn parse(listing: &[u8]) -> Option<Status> {
    let records = || listing.split(|byte| *byte == 0);
    let header = |name: &str| records().find_map(|record| str::from_utf8(record).ok()?.strip_prefix(name));
    let mut uncommitted = BTreeMap::new();
    for change in records().filter_map(change) {
        // After `git rm --cached`, a file is listed as deleted, and again as untracked.
        (uncommitted.entry(String::from_utf8_lossy(&change.path).into_owned()))
            .and_modify(|deleted: &mut Uncommitted| deleted.how = 'T')
            .or_insert(change);
    }
    Some(Status {
        head: Oid::parse(header("# branch.oid ")?)?,
        branch: header("# branch.head ").filter(|name| *name != "(detached)").map(String::from),
        uncommitted,
    })
}

fn change(record: &[u8]) -> Option<Uncommitted> {
    let new = |path: &[u8], how, is_untracked, is_staged| {
        Some(Uncommitted { path: path.to_vec(), how, is_untracked, is_staged, is_filtered: false })
    };
    // The number of fields, and which have the file's mode in the last commit and in the working tree.
    let (count, before, after) = match record.first()? {
        b'?' => return new(record.get(2..)?, 'A', true, false),
        b'1' => (9, 3, 5),
        b'u' => (11, 4, 6),
        _ => return None,
    };
    let fields: Vec<&[u8]> = record.splitn(count, |byte| *byte == b' ').collect();
    let how = match (fields.get(before)?.get(..3)?, fields.get(after)?.get(..3)?) {
        (_, b"000") => 'D',
        (b"000", _) => 'A',
        (before, after) if before == after => 'M',
        _ => 'T',
    };
    new(fields.last()?, how, false, !fields[1].starts_with(b"."))
}

/// The size and the later of the two times that `git ls-files --debug -z` gives for a path. The time is rounded up.
fn indexed_stat(listed: &str, path: &str) -> Option<(u32, i64)> {
    let name = format!("{path}\0");
    let is_whole_name = |(at, _): &(usize, &str)| *at == 0 || listed[..*at].ends_with('\n');
    let details = &listed[listed.match_indices(&name).find(is_whole_name)?.0..];
    let value = |key: &str| details.split_once(key)?.1.split_whitespace().next();
    let time_ms = |key: &str| {
        let (seconds, nanoseconds) = value(key)?.split_once(':')?;
        Some(seconds.parse::<i64>().ok()? * 1000 + nanoseconds.parse::<i64>().ok()? / 1_000_000 + 1)
    };
    Some((value(" size: ")?.parse().ok()?, time_ms(" ctime: ")?.max(time_ms(" mtime: ")?)))
}
