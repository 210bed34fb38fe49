//! The repository that finished work goes to: the home remote, or with none the clone itself. It is reached from the
//! user's own clone, and always through the `git` program.

use agent_board_host::{Oid, Patience, Spawn, Update};

use super::Transports;
use crate::fault::Outcome;
use crate::{Case, Fault, Git};

/// What git calls the clone itself, in the place of a remote.
const THIS_CLONE: &str = ".";
const PATIENCE: Patience = Patience::new(20_000, 600_000);
/// How git's message starts where it will not push a commit whose submodule's commit is on no remote.
const UNPUSHED_SUBMODULE: &str = "The following submodule paths contain changes that can";

pub struct Upstream<'a> {
    name: String,
    git: Git<'a>,
    with_hooks: Git<'a>,
}

/// How a push of the user's own work ended.
#[derive(Debug)]
pub enum Pushed {
    Accepted,
    /// The clone's `pre-push` hook said no, or git did because of a submodule.
    Declined,
    Failed(Fault),
}

impl<'a> Transports<'a> {
    pub async fn upstream(&self) -> Outcome<Upstream<'a>> {
        if let Some(home) = &self.home
            && self.open(home).await?.pushes_home == Some(false)
        {
            return Err(Fault::of(Case::PUSHES_ELSEWHERE, ""));
        }
        let name = self.home.as_ref().and_then(|home| home.name.clone());
        let mut git = self.logged_in(self.client.git()).await?;
        git.patience = PATIENCE;
        let with_hooks = self.logged_in(self.client.git_with_hooks()).await?;
        // A hook may take long, so only git can tell that the connection has gone silent.
        let with_hooks = with_hooks.setting("http.lowSpeedLimit", "1").setting("http.lowSpeedTime", "60");
        let has_own_rule = self.client.usable_settings().await?.get("push.recursesubmodules").is_some();
        let with_hooks = if has_own_rule || name.is_none() {
            with_hooks
        } else {
            with_hooks.setting("push.recurseSubmodules", "check")
        };
        Ok(Upstream { name: name.unwrap_or(THIS_CLONE.to_owned()), git, with_hooks })
    }
}

impl Upstream<'_> {
    /// Its refs whose whole names start with this.
    pub async fn refs(&self, start: &str) -> Outcome<Vec<(String, Oid)>> {
        let mut refs = self.git.remote_refs(&["--", &self.name, &format!("{start}*")]).await?;
        refs.retain(|(name, _)| name.starts_with(start));
        Ok(refs)
    }

    /// Moves one of our own refs there, with no hook of the user's.
    pub async fn update(&self, update: &Update) -> Outcome {
        let text = |oid: Option<Oid>| oid.map(|oid| oid.to_string()).unwrap_or_default();
        let lease = format!("--force-with-lease={}:{}", update.name, text(update.from));
        let refspec = format!("{}:{}", text(update.to), update.name);
        let options = ["--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", &lease];
        self.git.read(&[&["push"], &options[..], &["--", &self.name, &refspec]].concat(), b"").await.map(drop)
    }

    /// Brings a branch's objects into the clone, and moves no ref.
    pub async fn fetch(&self, branch: &str) -> Outcome {
        self.git.fetch_objects(&self.name, &[format!("refs/heads/{branch}")]).await
    }

    /// Moves the clone's tracking branch, as `git fetch` would. Another worktree may be doing the same.
    pub async fn track(&self, branch: &str, commit: Oid) {
        if self.name != THIS_CLONE {
            let tracking = format!("refs/remotes/{}/{branch}", self.name);
            let _ = self
                .git
                .read_line(&["update-ref", "-m", "agent-board merge", &tracking, &commit.to_string()])
                .await;
        }
    }

    /// How to push a commit to a branch, with the user's hooks. Only with `replacing` can that take commits off the
    /// branch, and then only while the branch is at that very commit. [`Pushed::read`] reads what it prints.
    pub async fn push(&self, commit: Oid, branch: &str, replacing: Option<Oid>) -> Outcome<Spawn> {
        let lease = replacing.map(|old| format!("--force-with-lease=refs/heads/{branch}:{old}"));
        let refspec = format!("{commit}:refs/heads/{branch}");
        let mut arguments = vec!["push", "--porcelain", "--progress", "--no-follow-tags"];
        arguments.extend(lease.as_deref());
        arguments.extend(["--", &self.name, &refspec]);
        self.with_hooks.spawn(&arguments).await
    }
}

impl Pushed {
    /// A hook's output comes before git's own, and may hold any words.
    pub fn read(has_succeeded: bool, output: &str) -> Pushed {
        if has_succeeded {
            return Pushed::Accepted;
        }
        let lines: Vec<&str> = output.split(['\n', '\r']).collect();
        let is_status = |line: &&str| line.starts_with("!\t");
        // Git counts what it sends once the `pre-push` hook has let it go on.
        let is_count = |line: &&str| line.starts_with("Total ") && line.contains(" (delta ");
        let own = lines.iter().rposition(is_count).or(lines.iter().rposition(is_status));
        match own {
            None if output.contains("error: failed to push some refs")
                || output.contains(UNPUSHED_SUBMODULE) =>
            {
                Pushed::Declined
            }
            _ => Pushed::Failed(Fault::from_text(&lines[own.unwrap_or(0)..].join("\n"))),
        }
    }
}
