//! Opening a board: finding the clone, and its home.

use agent_board_core::layout;
use agent_board_git::{Client, Repo};
use agent_board_host::{Error, ErrorKind, FileKind, Host, Messages, Result, paths};

use crate::home;
use crate::home::Home;
use crate::workspace::Workspace;

impl<'a> Workspace<'a> {
    /// `start_in` is the argument of `-C`.
    pub async fn open(host: Host<'a>, messages: &'a Messages<'a>, start_in: Option<&str>) -> Result<Self> {
        let mut folder = host.whole_path(start_in.unwrap_or("."))?;
        if let Some(given) = start_in {
            folder = host.files.real_path(&folder).map_err(|error| Error::io("enter", given, &error))?;
            if host.kind_of(&folder) != Some(FileKind::Folder) {
                return Err(Error::usage(format!("{given} is not a folder"), "give -C a folder"));
            }
        }
        let repo = Repo::discover(host, &folder, start_in.is_none());
        if let Some(project) = host.project {
            check_unsteered(host, &project.root)?;
        }
        let has_board =
            |above: &&str| host.kind_of(&paths::join(above, layout::BOARD)) == Some(FileKind::Folder);
        let root = match &repo {
            Some(repo) => repo.root.clone(),
            None => paths::ancestors(&folder).find(has_board).unwrap_or(&folder).to_owned(),
        };
        let mut git = Client::new(host, root, repo);
        git.ask_where_unsure().await;
        let home = git.repo.as_ref().map_or(Home::Worktrees, |repo| Home::of(host, repo));
        Ok(Workspace::new(host, messages, folder, git, home)?.unless_misplaced().await)
    }

    /// Refuses where the folder has no board of its own, and the user must mean another's.
    async fn unless_misplaced(mut self) -> Self {
        let in_outer_clone = || {
            let outer = home::enclosing_board(self.host, self.repo()?)?;
            let depth = paths::inside(&outer.root, &self.folder).map_or(1, |rest| rest.split('/').count());
            Some(home::nested(&vec![".."; depth].join("/")))
        };
        let refusal = home::copy_of_checkout(self.host, &self.folder, self.repo()).or_else(in_outer_clone);
        if let Some(refusal) = refusal
            && !self.is_board_on_remote().await
        {
            self.home = refusal;
            self.forget_config();
        }
        self
    }

    /// The same clone, opened on its remote's board even where its own is private.
    pub async fn shared(&self) -> Result<Workspace<'a>> {
        let Workspace { folder, git, .. } = self.reopen(self.host).await?;
        let home = git.repo.as_ref().map_or(Home::Worktrees, |repo| Home::among_remotes(self.host, repo));
        Workspace::new(self.host, self.messages, folder, git, home)
    }

    /// The same clone, with nothing remembered of it, and perhaps through another host.
    pub async fn reopen(&self, host: Host<'a>) -> Result<Workspace<'a>> {
        let is_from_environment = self.repo().is_some_and(|repo| repo.is_from_environment);
        Workspace::open(host, self.messages, (!is_from_environment).then_some(&self.folder)).await
    }
}

/// Fails where git, run from outside a sandbox, would take its orders from a file that an agent can write.
pub fn check_unsteered(host: Host, root: &str) -> Result {
    let Some(file) = Repo::discover(host, root, false).and_then(|repo| repo.steering_file(host)) else {
        return Ok(());
    };
    let message = format!(
        "git's settings use {file}, which an agent can write, so hooks and MCP tools do not run git here"
    );
    let hint = "move that file out of the checkout, or copy its settings into the clone's own; `git config --list --show-origin` shows them";
    Err(Error::failed(ErrorKind::Confined, message, hint))
}
