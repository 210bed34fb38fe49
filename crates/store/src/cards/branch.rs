//! Whether a commit has the changes of a card's branch, by a merge, a squash or a rebase.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_core::layout;
use agent_board_git::{Cause, Git};
use agent_board_host::{Access, Error, ErrorKind, Oid, Patience, Result, paths};

use crate::Workspace;

const PATIENCE: Patience = Patience { idle_ms: 20_000, total_ms: 60_000 };
/// The commit that brought a branch's changes is looked for among so many that touch its files.
const MOST_CANDIDATES: usize = 100;
/// That commit touches all of those files, so a few of them find it.
const MOST_PATHS: usize = 50;

/// Remembers where the branches are, so that a landing which is tried again asks the remote only once.
pub(super) struct WorkBranches<'a> {
    workspace: &'a Workspace<'a>,
    tips: RefCell<BTreeMap<String, Option<Oid>>>,
}

impl<'a> WorkBranches<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Self {
        WorkBranches { workspace, tips: RefCell::default() }
    }

    /// Refuses where the branch can be seen and `commit` lacks its changes. Gives a warning where that
    /// cannot be told. A branch that is nowhere was deleted after its merge, or never made.
    pub async fn check_in(&self, name: &str, commit: Oid, default: &str) -> Result<Option<String>> {
        let doubt =
            |why: &str| Ok(Some(format!("the branch {name} was not compared with the commit: {why}")));
        let git = self.workspace.git.git().offline();
        let has_commit = match git.commit_of(&commit.to_string()).await {
            _ if self.workspace.repo().is_none() => return Ok(None),
            Err(fault) if fault.cause == Cause::NoGit => return doubt("git is not installed"),
            found => found?.is_some(),
        };
        let Some(tip) = self.tip(name).await else { return Ok(None) };
        if !has_commit {
            self.fetch(default).await;
        }
        match self.has_changes(&git, commit, tip).await {
            None => doubt("this clone lacks their history, or git is older than 2.38"),
            Some(true) => Ok(None),
            Some(false) => {
                let message =
                    format!("commit {:.10} lacks the changes of the branch {name}", commit.to_string());
                let hint = format!(
                    "merge {name} into {default} and push that; or delete the branch, if it is out of date"
                );
                Err(Error::refused(ErrorKind::NotMerged, message, hint))
            }
        }
    }

    /// The remote's tip, unless this clone's own branch has gone further or the remote has none.
    async fn tip(&self, name: &str) -> Option<Oid> {
        if let Some(known) = self.tips.borrow().get(name) {
            return *known;
        }
        let local = self.workspace.git.reference(&format!("refs/heads/{name}"));
        let git = self.workspace.git.git().offline();
        let tip = match (self.remote_tip(name).await, local) {
            (Some(remote), Some(local)) if git.check_ancestor(remote, local).await.is_ok() => Some(local),
            (remote, local) => remote.or(local),
        };
        self.tips.borrow_mut().insert(name.to_owned(), tip);
        tip
    }

    async fn remote_tip(&self, name: &str) -> Option<Oid> {
        let home = self.workspace.home_remote()?.name?;
        let reference = format!("refs/heads/{name}");
        let Ok(listed) = self.online().read_line(&["ls-remote", "--", &home, &reference]).await else {
            return self.workspace.git.reference(&format!("refs/remotes/{home}/{name}"));
        };
        let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
        let tip = Oid::parse(refs.find(|(_, found)| *found == reference)?.0)?;
        if !self.workspace.git.objects().has(tip).await {
            self.fetch(name).await;
        }
        Some(tip)
    }

    /// Brings objects, and moves no ref. A failure shows later, as history that is missing.
    async fn fetch(&self, name: &str) {
        let quiet = [
            "fetch",
            "--progress",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--refmap=",
        ];
        let _ = self
            .online()
            .read_line(
                &[&quiet[..], &["--", self.workspace.home_name(), &format!("refs/heads/{name}")]].concat(),
            )
            .await;
    }

    fn online(&self) -> Git<'_> {
        let mut git = self.workspace.git.git();
        git.patience = PATIENCE;
        git
    }

    /// A squash or a rebase leaves a commit into which merging the branch changes nothing. Later commits may have
    /// changed the same lines again, so those before `commit` are tried too.
    async fn has_changes(&self, git: &Git<'_>, commit: Oid, tip: Oid) -> Option<bool> {
        let (commit, tip) = (commit.to_string(), tip.to_string());
        let base = git.read_line(&["merge-base", &commit, &tip]).await.ok()?;
        let changed = changed_paths(git, &base, &tip).await?;
        if changed.is_empty() {
            return Some(true);
        }
        let since = format!("{base}..{commit}");
        let mut arguments = vec!["--literal-pathspecs", "rev-list", "--reverse", &since, "--"];
        arguments.extend(changed.iter().take(MOST_PATHS).map(String::as_str));
        let touching = git.read_line(&arguments).await.ok()?;
        if touching.is_empty() {
            return Some(false);
        }

        // A trial merge writes objects, which must not go into the user's clone.
        let host = self.workspace.host;
        let scratch = self.workspace.state().cache(&format!("merge-{:08x}", host.clock.random()));
        host.files.make_folders(&scratch, Access::Owner).ok()?;
        let own_objects = paths::join(&self.workspace.repo()?.common_dir, "objects");
        let git = (git.clone().variable("GIT_OBJECT_DIRECTORY", Some(&scratch)))
            .variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", Some(&format!("\"{own_objects}\"")));
        let mut verdict = Some(false);
        for candidate in [commit.as_str()].into_iter().chain(touching.lines().take(MOST_CANDIDATES)) {
            verdict = adds_nothing(&git, candidate, &tip).await;
            if verdict != Some(false) {
                break;
            }
        }
        host.remove_tree(&scratch);
        verdict
    }
}

async fn adds_nothing(git: &Git<'_>, commit: &str, tip: &str) -> Option<bool> {
    // With a conflict it exits 1, and still prints the tree.
    let merged = git.run(&["merge-tree", "--write-tree", "--no-messages", commit, tip], b"").await.ok()?;
    let tree = Oid::parse(String::from_utf8_lossy(&merged.stdout).lines().next()?)?;
    let conflicts = String::from_utf8_lossy(&merged.stdout).into_owned();
    let mut conflicts = conflicts.lines().filter_map(|line| Some(line.split_once('\t')?.1));
    Some(conflicts.all(is_a_note) && changed_paths(git, commit, &tree.to_string()).await?.is_empty())
}

/// Notes that travel on a branch are no part of its work.
async fn changed_paths(git: &Git<'_>, from: &str, to: &str) -> Option<Vec<String>> {
    let listed =
        git.read(&["diff-tree", "-r", "--name-only", "--no-renames", "-z", from, to], b"").await.ok()?;
    let listed = String::from_utf8_lossy(&listed).into_owned();
    Some(listed.split_terminator('\0').filter(|path| !is_a_note(path)).map(String::from).collect())
}

fn is_a_note(path: &str) -> bool {
    let folders = [layout::ENTRIES, agent_board_identity::SIGNATURES];
    path == layout::DIGEST || folders.iter().any(|folder| paths::inside(folder, path).is_some())
}
