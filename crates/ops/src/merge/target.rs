//! The default branch as one round of a merge finds it, with the settings that it has there.

use agent_board_core::config::Config;
use agent_board_core::layout;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::{Freshness, Workspace};

use crate::work::{DefaultBranch, bring_into_clone};

#[derive(Clone)]
pub(super) struct Target {
    pub name: String,
    pub tip: Oid,
    /// The project's check.
    pub check: String,
    pub squash: bool,
    pub timeout_seconds: u32,
}

impl Target {
    /// Fetches the board, and brings the default branch's commits into the clone.
    pub async fn fetch(workspace: &Workspace<'_>) -> Result<Target> {
        Target::fetch_after(workspace, None).await
    }

    /// The same, but where the branch is as `earlier` has it, its settings are not read again.
    pub async fn fetch_after(workspace: &Workspace<'_>, earlier: Option<&Target>) -> Result<Target> {
        workspace.freshen(Freshness::Required).await?;
        let git = workspace.git.git().offline();
        let DefaultBranch { name, mut tip } = DefaultBranch::known(workspace).await;
        if workspace.home_remote().is_none() {
            // Where only git can read the clone's refs, our copy of them is as old as this command.
            tip = git.commit_of(&format!("refs/heads/{name}")).await?;
        }
        let Some(tip) = tip else {
            let hint = format!("commit {} to it first", layout::CONFIG);
            return Err(Error::failed(
                ErrorKind::NoBase,
                format!("the default branch {name} has no commits"),
                hint,
            ));
        };
        if let Some(same) =
            earlier.filter(|earlier| earlier.tip == tip && earlier.name == name && !workspace.is_private())
        {
            return Ok(same.clone());
        }
        bring_into_clone(workspace, tip, &name).await?;
        let settings = settings_at(workspace, &name, tip).await?.merge;
        let check = settings.check.ok_or_else(|| no_check(workspace, &name))?;
        Ok(Target {
            name,
            tip,
            check,
            squash: settings.squash,
            timeout_seconds: settings.timeout_seconds.get(),
        })
    }

    /// Whether the commit is its tip, or comes before that.
    pub async fn has(&self, workspace: &Workspace<'_>, commit: Oid) -> bool {
        workspace.git.git().offline().check_ancestor(commit, self.tip).await.is_ok()
    }

    pub fn branch(&self) -> DefaultBranch {
        DefaultBranch { name: self.name.clone(), tip: Some(self.tip) }
    }
}

/// No branch of work may choose its own check. A private board's settings are on no branch at all.
async fn settings_at(workspace: &Workspace<'_>, name: &str, tip: Oid) -> Result<Config> {
    if workspace.is_private() {
        let config = workspace.config().await;
        return config.check_config().map(|()| Config::clone(&config.settings));
    }
    let git = workspace.git.git();
    let is_there = !git.read_line(&["ls-tree", &tip.to_string(), "--", layout::CONFIG]).await?.is_empty();
    if !is_there {
        return Ok(Config::default());
    }
    let config =
        Config::parse(&git.read(&["cat-file", "blob", &format!("{tip}:{}", layout::CONFIG)], b"").await?);
    match config.failure() {
        Some(problem) => {
            let message = format!("{}:{} (on {name}): {}", layout::CONFIG, problem.line, problem.message);
            Err(Error::failed(ErrorKind::Config, message, problem.fix))
        }
        None => Ok(config),
    }
}

fn no_check(workspace: &Workspace, name: &str) -> Error {
    let mut message =
        format!("{} on {name} has no `[merge] check`, so no merge can be tested", layout::CONFIG);
    let mut hint = "the repository's owner sets one with `agent-board init --check 'npm test'`".to_owned();
    if workspace.is_private() {
        message = "this private board has no `[merge] check`, so no merge can be tested".to_owned();
    } else {
        hint += &format!(", and brings that to {name}");
    }
    hint += "; until then, merge as this project usually does, once `check --for merge` says yes";
    Error::failed(ErrorKind::NoCheck, message, hint)
}
