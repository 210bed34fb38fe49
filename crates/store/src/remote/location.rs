//! Finding the configuration in force, and from that where the board is.

use std::rc::Rc;

use agent_board_core::config::Config;
use agent_board_core::layout;
use agent_board_git::{Remote, Transport, Url};
use agent_board_host::{Error, ErrorKind, Result, paths};

use super::seen::{self, Seen};
use crate::{BoardConfig, Workspace};

impl Workspace<'_> {
    /// The configuration in force, from what is on this machine.
    pub async fn config(&self) -> Rc<BoardConfig> {
        if let Some(config) = self.config.borrow().clone() {
            return config;
        }
        let home = seen::home_branch(self);
        let seen = match &home {
            Some(home) => Seen::current(self, home).await,
            None => None,
        };
        self.keep_config(resolve(self, home.map(|home| home.name).zip(seen.and_then(|seen| seen.config))))
    }

    pub(super) fn keep_config(&self, config: BoardConfig) -> Rc<BoardConfig> {
        self.config.borrow_mut().insert(Rc::new(config)).clone()
    }

    /// Call this where another process may have fetched, or the checkout may have changed.
    pub fn forget_config(&self) {
        self.config.take();
    }

    /// What the checkout's own file says, which need not be in force.
    pub fn checkout_settings(&self) -> Config {
        match self.checkout().file(layout::CONFIG) {
            None => Config::default(),
            Some(Ok(content)) => Config::parse(&content),
            Some(Err(problem)) => {
                let mut config = Config::default();
                config.problems.push(problem);
                config
            }
        }
    }
}

/// `on_home` is the home remote's default branch, with the text of the file there. Old branches must
/// not split the board, so that file wins over the checkout's.
pub(super) fn resolve(workspace: &Workspace, on_home: Option<(String, String)>) -> BoardConfig {
    let settings = match &on_home {
        Some((_, text)) => Config::parse(text.as_bytes()),
        None => workspace.checkout_settings(),
    };
    let remote = choose(workspace, settings.remote.as_deref());
    let branch = settings.branch.clone().or_else(|| seen::default_branch(workspace, remote.as_ref().ok()?));
    BoardConfig { settings, source_branch: on_home.map(|(branch, _)| branch), remote, branch }
}

/// Anyone who can open a pull request can propose `configured`, so it must not be able to run a command.
fn choose(workspace: &Workspace, configured: Option<&str>) -> Result<Remote> {
    let Some(repo) = workspace.repo() else {
        return Err(Error::failed(
            ErrorKind::NoRemote,
            "this is not a git repository",
            "run this in a clone, or post with --no-push",
        ));
    };
    let origin = workspace.home_remote();
    let Some(text) = configured.filter(|text| *text != "origin") else {
        let hint = "add it with `git remote add origin URL`, or post with --no-push";
        return origin.ok_or_else(|| {
            Error::failed(ErrorKind::NoRemote, "this repository has no remote called origin", hint)
        });
    };
    if let Some(remote) = Remote::named(repo, text) {
        return Ok(remote);
    }
    let url = Url::parse(text, &repo.root);
    let is_inside = |path: &str| path == repo.root || paths::inside(&repo.root, path).is_some();
    let fault = match url.transport {
        _ if [text, &url.host, &url.path].iter().any(|part| part.starts_with('-')) => "looks like an option",
        _ if text.contains(char::is_control) => "holds a control character",
        Transport::Helper => "names a transport that runs a command",
        Transport::Local if !text.contains(['/', '\\']) => "is not a remote of this clone",
        // A pull request could bring a repository, with hooks, or a link to one.
        Transport::Local
            if is_inside(&url.path)
                || workspace.host.files.real_path(&url.path).is_ok_and(|real| is_inside(&real)) =>
        {
            "is a path inside the checkout"
        }
        Transport::Local
            if origin
                .as_ref()
                .is_some_and(|origin| Url::parse(&origin.url, &repo.root).transport != Transport::Local) =>
        {
            "is a path on this machine, while origin is not"
        }
        _ if !url.host.bytes().all(|b| b.is_ascii_alphanumeric() || b".-_:[]".contains(&b)) => {
            "has no valid host"
        }
        _ => {
            let remote = Remote::at(repo, text);
            return Ok(origin.filter(|origin| origin.key == remote.key).unwrap_or(remote));
        }
    };
    let hint = "set it to the name of one of this clone's remotes, or to an HTTPS or SSH URL";
    Err(Error::failed(ErrorKind::Config, format!("`remote` in {} {fault}", layout::CONFIG), hint))
}
