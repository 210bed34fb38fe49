//! An open board. The modules that read, fetch and write add their own methods to it.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use agent_board_git::{Client, Remote, Repo, Transports};
use agent_board_host::{Host, Messages, Result, paths, short_hash};
use agent_board_index::{Checkout, Folder, Local};

use crate::config::BoardConfig;
use crate::home;
use crate::home::Home;

pub struct Workspace<'a> {
    local: Local<'a>,
    /// The folder that relative paths start from.
    pub folder: String,
    pub git: Client<'a>,
    pub home: Home,
    /// The clone's own folder, where it is a clone.
    clone_folder: Option<String>,
    /// Found on first use, and kept until a fetch brings another.
    pub(crate) config: RefCell<Option<Rc<BoardConfig>>>,
}

impl<'a> Deref for Workspace<'a> {
    type Target = Local<'a>;

    fn deref(&self) -> &Local<'a> {
        &self.local
    }
}

impl<'a> Workspace<'a> {
    pub(crate) fn new(
        host: Host<'a>,
        messages: &'a Messages<'a>,
        folder: String,
        git: Client<'a>,
        home: Home,
    ) -> Result<Self> {
        let repo = git.repo.as_ref();
        let clone_folder = repo.map(home::clone_folder);
        let root = match (&home, &clone_folder) {
            (Home::Private, Some(own)) => own.clone(),
            _ => git.root.clone(),
        };
        let checkout = Checkout { root, git_dir: repo.map(|repo| repo.git_dir.clone()) };
        let state_key = match &home {
            Home::Remote(remote) => remote.key.clone(),
            _ => short_hash(repo.map_or(&git.root, |repo| &repo.common_dir)),
        };
        let local = Local::new(host, messages, checkout, state_key)?;
        Ok(Workspace { local, folder, git, home, clone_folder, config: RefCell::default() })
    }

    /// Call this where another process may have fetched, or the checkout may have changed.
    pub fn forget_config(&self) {
        self.config.take();
    }

    /// The top of the working tree, or outside git the folder that holds `board/`.
    pub fn root(&self) -> &str {
        &self.git.root
    }

    pub fn repo(&self) -> Option<&Repo> {
        self.git.repo.as_ref()
    }

    pub fn is_private(&self) -> bool {
        matches!(self.home, Home::Private)
    }

    /// What the clone's worktrees share. It outlives each of them.
    pub fn clone_folder(&self) -> Option<Folder<'_>> {
        Some(self.folder_at(self.clone_folder.as_ref()?))
    }

    /// The folder whose copy of a settings file counts where no remote has one. With no remote at all that is the
    /// main worktree, so that all worktrees go by the same rules.
    pub(crate) fn folder_with_settings(&self, path: &str) -> Folder<'_> {
        let main = if matches!(self.home, Home::Worktrees) {
            self.repo().and_then(Repo::main_worktree)
        } else {
            None
        };
        main.map(|root| self.folder_at(root))
            .filter(|main| main.find(path).is_some())
            .unwrap_or(self.checkout())
    }

    /// The remote whose default branch holds the configuration.
    pub fn home_remote(&self) -> Option<Remote> {
        if let Home::Remote(remote) = &self.home { Some(remote.clone()) } else { None }
    }

    /// The home remote's name, for messages and for tracking branches.
    pub fn home_name(&self) -> &str {
        if let Home::Remote(Remote { name: Some(name), .. }) = &self.home { name } else { "origin" }
    }

    pub fn transports(&self) -> Transports<'_> {
        Transports { client: &self.git, state: self.state(), home: self.home_remote() }
    }

    /// Where a repo-relative path is.
    pub fn path(&self, relative: &str) -> String {
        paths::join(self.root(), relative)
    }
}
