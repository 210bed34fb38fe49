//! An open board. The modules that read, fetch and write add their own methods to it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use agent_board_core::{Timestamp, layout};
use agent_board_git::{Client, Remote, Repo, Transports};
use agent_board_host::{Error, FileKind, Host, Messages, Result, paths, short_hash};

use crate::{BoardConfig, Folder, StateDirs, Tree};

pub struct Workspace<'a> {
    pub host: Host<'a>,
    pub messages: &'a Messages<'a>,
    /// The folder that relative paths start from.
    pub folder: String,
    pub git: Client<'a>,
    pinned_clock: Option<Timestamp>,
    state: OnceCell<StateDirs>,
    /// Found on first use, and kept until a fetch brings another.
    pub(crate) config: RefCell<Option<Rc<BoardConfig>>>,
}

impl<'a> Workspace<'a> {
    /// `start_in` is the argument of `-C`.
    pub async fn open(host: Host<'a>, messages: &'a Messages<'a>, start_in: Option<&str>) -> Result<Self> {
        let current = host.environment.current_folder();
        let current = current.map_err(|error| Error::io("find", "the current folder", &error))?;
        let folder = match start_in {
            None => current,
            Some(given) => {
                let found = host.files.real_path(&paths::resolve(&current, given));
                found.map_err(|error| Error::io("enter", given, &error))?
            }
        };
        if let Some(given) = start_in.filter(|_| host.kind_of(&folder) != Some(FileKind::Folder)) {
            return Err(Error::usage(format!("{given} is not a folder"), "give -C a folder"));
        }
        let repo = Repo::discover(host, &folder, start_in.is_none());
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
        let (state, config) = Default::default();
        Ok(Workspace { host, messages, folder, git, pinned_clock, state, config })
    }

    /// The board's clock, which `AGENT_BOARD_NOW` pins.
    pub fn now(&self) -> Timestamp {
        self.pinned_clock.unwrap_or_else(|| Timestamp::from_unix(self.now_ms().div_euclid(1000)))
    }

    pub fn warn_all(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.messages.say(&format!("warning: {warning}")));
    }

    /// The real clock, for timeouts.
    pub fn now_ms(&self) -> i64 {
        self.host.clock.now_ms()
    }

    /// The real clock's time after this many seconds.
    pub fn deadline(&self, seconds: u32) -> i64 {
        self.now_ms() + i64::from(seconds) * 1000
    }

    /// The folder that holds `board/`: the top of the working tree, where there is one.
    pub fn root(&self) -> &str {
        &self.git.root
    }

    pub fn repo(&self) -> Option<&Repo> {
        self.git.repo.as_ref()
    }

    pub fn checkout(&self) -> Folder<'_> {
        Folder { files: self.host.files, root: self.root() }
    }

    /// The checkout's files.
    pub fn tree(&self) -> Tree<'_> {
        Tree::Folder(self.checkout())
    }

    /// The remote whose default branch holds the configuration.
    pub fn home_remote(&self) -> Option<Remote> {
        Remote::named(self.repo()?, "origin")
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
