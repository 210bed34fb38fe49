//! The configuration in force, and the remote and branch that it names.

use std::rc::Rc;

use agent_board_core::config::{Config, NEWEST_VERSION};
use agent_board_core::{Problem, layout};
use agent_board_git::Remote;
use agent_board_host::{Error, ErrorKind, Messages, Result, short_hash};

/// The names that a default branch usually has.
pub const USUAL_DEFAULTS: &[&str] = &["main", "master", "trunk"];

/// A branch of a remote.
#[derive(Debug, Clone)]
pub struct Branch {
    pub remote: Remote,
    pub name: String,
}

impl Branch {
    pub fn key(&self) -> String {
        short_hash(&format!("{} {}", self.remote.key, self.name))
    }
}

#[derive(Clone)]
pub struct BoardConfig {
    pub settings: Rc<Config>,
    /// The branch of the home remote that the settings came from, unless they are the checkout's.
    pub source_branch: Option<String>,
    /// The file's text on that branch.
    pub source_text: Option<String>,
    /// The home remote's name.
    pub(crate) source_remote: String,
    /// One line for whoever asks who may work, where this board could be taken for another.
    pub notice: Option<String>,
    /// Whether only this checkout names the board's branch, so that other clones need a signpost to find it.
    pub(crate) needs_signpost: bool,
    /// The remote that holds the board, or why there is none.
    pub remote: Result<Remote>,
    /// The board's branch, once it is known.
    pub branch: Option<String>,
}

impl BoardConfig {
    pub fn board(&self) -> Option<Branch> {
        Some(Branch { remote: self.remote.clone().ok()?, name: self.branch.clone()? })
    }

    /// Whether there is simply nowhere to land, as against a remote that is named wrongly.
    pub fn is_local_only(&self) -> bool {
        self.remote.as_ref().is_err_and(|error| error.kind == ErrorKind::NoRemote)
    }

    /// Fails where only the user can tell which board is meant.
    pub fn check_is_clear(&self) -> Result {
        let is_unclear = |error: &&Error| {
            matches!(error.kind, ErrorKind::UnclearRemote | ErrorKind::NestedClone | ErrorKind::NotAClone)
        };
        self.remote.as_ref().err().filter(is_unclear).cloned().map_or(Ok(()), Err)
    }

    /// Whether this is the board's branch or the default one, so that no piece of work is known by it.
    pub fn is_common_branch(&self, name: &str) -> bool {
        let unconfigured = if self.settings.branch.is_none() { self.branch.as_deref() } else { None };
        let default = self.source_branch.as_deref().or(unconfigured);
        self.branch.as_deref() == Some(name)
            || default.map_or(USUAL_DEFAULTS.contains(&name), |own| own == name)
    }

    fn describe(&self, problem: &Problem) -> String {
        let place = self
            .source_branch
            .as_ref()
            .map_or(String::new(), |branch| format!(" (on {}/{branch})", self.source_remote));
        format!("{}:{}:{}{place}: {}", layout::CONFIG, problem.line, problem.column, problem.message)
    }

    /// Says what is wrong with the configuration, for commands that go on regardless.
    pub fn warn(&self, messages: &Messages) {
        for problem in &self.settings.problems {
            messages.warn(&self.describe(problem));
        }
        if let (Err(error), false) = (&self.remote, self.is_local_only()) {
            messages.warn(&format!("{}; {}", error.message, error.hint));
        }
    }

    /// A note must not land by a configuration that we cannot read: it could go to the wrong place.
    pub fn check_for_landing(&self, board_version: u32) -> Result {
        let version = self.settings.version.get().max(board_version);
        if version > NEWEST_VERSION {
            let message =
                format!("the board has version {version}, and this program knows up to {NEWEST_VERSION}");
            return Err(Error::failed(ErrorKind::TooOld, message, "upgrade agent-board"));
        }
        self.check_config()
    }

    pub fn check_config(&self) -> Result {
        self.settings.failure().map_or(Ok(()), |problem| {
            Err(Error::failed(ErrorKind::Config, self.describe(problem), problem.fix))
        })
    }
}
