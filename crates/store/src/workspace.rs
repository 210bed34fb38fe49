//! An open board. The modules that read, fetch and write add their own methods to it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use agent_board_core::{Timestamp, layout};
use agent_board_git::{Client, Remote, Repo, Transports};
use agent_board_host::{Error, ErrorKind, FileKind, Host, Messages, Result, paths, short_hash};

use crate::home::{self, Home};
use crate::index::Folded;
use crate::{BoardConfig, Folder, StateDirs, Tree};

pub struct Workspace<'a> {
    pub host: Host<'a>,
    pub messages: &'a Messages<'a>,
    /// The folder that relative paths start from.
    pub folder: String,
    pub git: Client<'a>,
    pub home: Home,
    /// The clone's own folder, where it is a clone.
    clone_folder: Option<String>,
    /// While the board moves to this branch, it counts in place of the configuration's.
    pub(crate) moving_to: RefCell<Option<String>>,
    pinned_clock: Option<Timestamp>,
    state: OnceCell<StateDirs>,
    /// Found on first use, and kept until a fetch brings another.
    pub(crate) config: RefCell<Option<Rc<BoardConfig>>>,
    /// The work items as this command last folded them. Its next reader starts from there.
    pub(crate) folded: RefCell<Option<Rc<Folded>>>,
}

impl<'a> Workspace<'a> {
    /// `start_in` is the argument of `-C`.
    pub async fn open(host: Host<'a>, messages: &'a Messages<'a>, start_in: Option<&str>) -> Result<Self> {
        let mut folder = host.whole_path(start_in.unwrap_or("."))?;
        if let Some(given) = start_in {
            folder = host.files.real_path(&folder).map_err(|error| Error::io("enter", given, &error))?;
        }
        if let Some(given) = start_in.filter(|_| host.kind_of(&folder) != Some(FileKind::Folder)) {
            return Err(Error::usage(format!("{given} is not a folder"), "give -C a folder"));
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
        let pinned_clock = host.variable("AGENT_BOARD_NOW").map(|text| text.parse()).transpose();
        let pinned_clock = pinned_clock
            .map_err(|rule| Error::usage("AGENT_BOARD_NOW is not a timestamp", format!("{rule}")))?;
        let mut git = Client::new(host, root, repo);
        git.ask_where_unsure().await;
        let (state, config, moving_to) = Default::default();
        let home = git.repo.as_ref().map_or(Home::Worktrees, |repo| Home::of(host, repo));
        let clone_folder = git.repo.as_ref().map(home::clone_folder);
        Ok(Workspace {
            host,
            messages,
            folder,
            git,
            home,
            clone_folder,
            moving_to,
            pinned_clock,
            state,
            config,
            folded: RefCell::default(),
        }
        .unless_nested()
        .await)
    }

    async fn unless_nested(mut self) -> Self {
        let outer = self.repo().and_then(|repo| home::enclosing_board(self.host, repo));
        if let Some(outer) = outer
            && !self.is_board_on_remote().await
        {
            let depth = paths::inside(&outer.root, &self.folder).map_or(1, |rest| rest.split('/').count());
            self.home = home::nested(&vec![".."; depth].join("/"));
            self.forget_config();
        }
        self
    }

    /// The same clone, opened on its remote's board even where its own is private.
    pub(crate) async fn shared(&self) -> Result<Workspace<'a>> {
        let mut other = self.reopen(self.host).await?;
        other.home = other.repo().map_or(Home::Worktrees, |repo| Home::among_remotes(self.host, repo));
        other.state = OnceCell::new();
        other.forget_config();
        Ok(other)
    }

    /// The same clone, with nothing remembered of it, and perhaps through another host.
    pub async fn reopen(&self, host: Host<'a>) -> Result<Workspace<'a>> {
        let is_from_environment = self.repo().is_some_and(|repo| repo.is_from_environment);
        Workspace::open(host, self.messages, (!is_from_environment).then_some(&self.folder)).await
    }

    /// The board's clock, which `AGENT_BOARD_NOW` pins.
    pub fn now(&self) -> Timestamp {
        self.pinned_clock.unwrap_or_else(|| Timestamp::from_unix(self.now_ms().div_euclid(1000)))
    }

    pub fn warn_all(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.messages.warn(warning));
    }

    /// The real clock, for timeouts.
    pub fn now_ms(&self) -> i64 {
        self.host.clock.now_ms()
    }

    /// The real clock's time after this many seconds.
    pub fn deadline(&self, seconds: u32) -> i64 {
        self.now_ms() + i64::from(seconds) * 1000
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

    /// The board's files in the working tree. A private board has them in the clone's own folder instead.
    pub fn checkout(&self) -> Folder<'_> {
        self.clone_folder().filter(|_| self.is_private()).unwrap_or(self.folder_at(self.root()))
    }

    /// What the clone's worktrees share. It outlives each of them.
    pub fn clone_folder(&self) -> Option<Folder<'_>> {
        Some(self.folder_at(self.clone_folder.as_ref()?))
    }

    pub fn folder_at<'f>(&'f self, root: &'f str) -> Folder<'f> {
        Folder { files: self.host.files, root }
    }

    /// The other folders that hold a part of a board with no remote: the clone's own, and the other worktrees.
    pub async fn other_folders(&self) -> Vec<String> {
        let is_spread = matches!(self.home, Home::Worktrees) && self.config().await.is_local_only();
        let Some(repo) = self.repo().filter(|_| is_spread) else { return Vec::new() };
        let roots = self.clone_folder.iter().cloned().chain(repo.worktrees(self.host).into_iter().skip(1));
        roots.filter(|root| self.host.exists(&paths::join(root, layout::BOARD))).collect()
    }

    /// The folder whose copy of a settings file counts where no remote has one. With no remote at all that is the
    /// main worktree, so that all worktrees go by the same rules.
    pub(crate) fn folder_with_settings(&self, path: &str) -> Folder<'_> {
        let main = self.repo().and_then(Repo::main_worktree).filter(|_| matches!(self.home, Home::Worktrees));
        main.map(|root| self.folder_at(root))
            .filter(|main| main.find(path).is_some())
            .unwrap_or(self.checkout())
    }

    /// The checkout's files.
    pub fn tree(&self) -> Tree<'_> {
        Tree::Folder(self.checkout())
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
        Transports { client: &self.git, caches: &self.state().caches, home: self.home_remote() }
    }

    /// Where a repo-relative path is.
    pub fn path(&self, relative: &str) -> String {
        paths::join(self.root(), relative)
    }

    pub fn state(&self) -> &StateDirs {
        self.state.get_or_init(|| {
            let own_key = || short_hash(self.repo().map_or(self.root(), |repo| &repo.common_dir));
            StateDirs::find(self.host, self.home_remote().map_or_else(own_key, |remote| remote.key))
        })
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
