//! Where and when a command runs.

use std::cell::OnceCell;

use agent_board_core::{Timestamp, layout};

use crate::console::Console;
use crate::host::{FileKind, Host};
use crate::repo::{Repo, Settings};
use crate::state::State;
use crate::{Error, Result, paths};

pub struct Context<'a> {
    pub host: Host<'a>,
    pub console: &'a Console<'a>,
    /// The folder that relative paths start from.
    pub folder: String,
    /// The folder that holds `board/`: the top of the working tree, where there is one.
    pub root: String,
    pub repo: Option<Repo>,
    pinned_clock: Option<Timestamp>,
    state: OnceCell<State>,
    /// What the `git` program says that its settings are, or `None` where there is no such program.
    pub git_settings: OnceCell<Option<Settings>>,
}

impl<'a> Context<'a> {
    /// `start_in` is the argument of `-C`.
    pub fn new(host: Host<'a>, console: &'a Console<'a>, start_in: Option<&str>) -> Result<Self> {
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
        let (state, git_settings) = Default::default();
        Ok(Context { host, console, folder, root, repo, pinned_clock, state, git_settings })
    }

    /// The board's clock, which `AGENT_BOARD_NOW` pins.
    pub fn now(&self) -> Timestamp {
        self.pinned_clock.unwrap_or_else(|| Timestamp::from_unix(self.now_ms().div_euclid(1000)))
    }

    /// The real clock, for timeouts.
    pub fn now_ms(&self) -> i64 {
        self.host.clock.now_ms()
    }

    /// Where a repo-relative path is.
    pub fn path(&self, relative: &str) -> String {
        paths::join(&self.root, relative)
    }

    pub fn state(&self) -> &State {
        self.state.get_or_init(|| State::find(self))
    }
}

impl Host<'_> {
    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment.variable(name).filter(|value| !value.is_empty())
    }

    /// A variable that is on or off.
    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        let read = |value: String| match value.trim().to_ascii_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err(Error::usage(format!("{name} is neither 0 nor 1"), "set it to 0 or 1, or unset it")),
        };
        self.variable(name).map(read).transpose()
    }
}
