//! The configuration in force, and the remote and branch that it names.

use agent_board_core::config::{Config, NEWEST_VERSION};
use agent_board_core::{Problem, layout};

use super::Branch;
use super::seen::{self, Seen};
use crate::git::Remote;
use crate::repo::{Repo, Transport, Url};
use crate::state::short_hash;
use crate::{Context, Error, Result, checkout, paths};

const NO_REMOTE: &str = "no-remote";

#[derive(Clone)]
pub struct Setup {
    pub config: Config,
    /// The branch of `origin` that the configuration came from, unless it is the checkout's.
    pub config_branch: Option<String>,
    /// The remote that holds the board, or why there is none.
    pub remote: Result<Remote>,
    /// The board's branch, once it is known.
    pub branch: Option<String>,
}

impl Setup {
    /// From what is on this machine.
    pub async fn find(context: &Context<'_>) -> Setup {
        let origin = context.repo.as_ref().and_then(|repo| named(repo, "origin"));
        let home =
            origin.and_then(|remote| Some(Branch { name: seen::default_branch(context, &remote)?, remote }));
        let seen = match &home {
            Some(home) => Seen::current(context, home).await,
            None => None,
        };
        Setup::new(context, home.map(|home| home.name).zip(seen.and_then(|seen| seen.config)))
    }

    /// Old branches must not split the board, so the file on `origin`'s default branch wins.
    pub(super) fn new(context: &Context, on_origin: Option<(String, String)>) -> Setup {
        let config = match &on_origin {
            Some((_, text)) => Config::parse(text.as_bytes()),
            None => of_checkout(context),
        };
        let remote = choose(context, config.remote.as_deref());
        let branch = config.branch.clone().or_else(|| seen::default_branch(context, remote.as_ref().ok()?));
        Setup { config, config_branch: on_origin.map(|(branch, _)| branch), remote, branch }
    }

    pub fn board(&self) -> Option<Branch> {
        Some(Branch { remote: self.remote.clone().ok()?, name: self.branch.clone()? })
    }

    /// Whether there is simply nowhere to land, as against a remote that is named wrongly.
    pub fn is_local_only(&self) -> bool {
        self.remote.as_ref().is_err_and(|error| error.code == NO_REMOTE)
    }

    /// Whether a note written on this branch leaves its `branch` empty.
    pub fn is_own_branch(&self, name: &str) -> bool {
        self.branch.as_deref().map_or(seen::USUAL_DEFAULTS.contains(&name), |own| own == name)
    }

    fn describe(&self, problem: &Problem) -> String {
        let place =
            self.config_branch.as_ref().map_or(String::new(), |branch| format!(" (on origin/{branch})"));
        format!("{}:{}:{}{place}: {}", layout::CONFIG, problem.line, problem.column, problem.message)
    }

    /// Says what is wrong with the configuration, for commands that go on regardless.
    pub fn warn(&self, context: &Context) {
        for problem in &self.config.problems {
            context.console.say(&format!("warning: {}", self.describe(problem)));
        }
        if let (Err(error), false) = (&self.remote, self.is_local_only()) {
            context.console.say(&format!("warning: {}; {}", error.message, error.hint));
        }
    }

    /// A note must not land by a configuration that we cannot read: it could go to the wrong place.
    pub fn check_for_landing(&self, board_version: u32) -> Result {
        let version = self.config.version.max(board_version);
        if version > NEWEST_VERSION {
            let message =
                format!("the board has version {version}, and this program knows up to {NEWEST_VERSION}");
            return Err(Error::failed("too-old", message, "upgrade agent-board"));
        }
        self.check_config()
    }

    pub fn check_config(&self) -> Result {
        self.config
            .failure()
            .map_or(Ok(()), |problem| Err(Error::failed("config", self.describe(problem), problem.fix)))
    }
}

pub fn of_checkout(context: &Context) -> Config {
    match checkout::read_path(context, layout::CONFIG) {
        None => Config::default(),
        Some(Ok(content)) => Config::parse(&content),
        Some(Err(problem)) => {
            let mut config = Config::default();
            config.problems.push(problem);
            config
        }
    }
}

fn remote_at(repo: &Repo, url: &str) -> Remote {
    let parsed = Url::parse(&repo.settings.rewrite(url, false), &repo.root);
    Remote {
        name: None,
        url: url.to_owned(),
        push_url: None,
        key: short_hash(&parsed.identity()),
        home_sites: Vec::new(),
    }
}

/// One of the clone's own remotes.
pub fn named(repo: &Repo, name: &str) -> Option<Remote> {
    let push_url = repo.settings.push_url(name).map(str::to_owned);
    Some(Remote { name: Some(name.to_owned()), push_url, ..remote_at(repo, repo.settings.remote_url(name)?) })
}

/// Anyone who can open a pull request can propose `configured`, so it must not be able to run a command.
fn choose(context: &Context, configured: Option<&str>) -> Result<Remote> {
    let Some(repo) = &context.repo else {
        return Err(Error::failed(
            NO_REMOTE,
            "this is not a git repository",
            "run this in a clone, or post with --no-push",
        ));
    };
    let origin = named(repo, "origin");
    let Some(text) = configured.filter(|text| *text != "origin") else {
        let hint = "add it with `git remote add origin URL`, or post with --no-push";
        return origin
            .ok_or_else(|| Error::failed(NO_REMOTE, "this repository has no remote called origin", hint));
    };
    if let Some(remote) = named(repo, text) {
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
                || context.host.files.real_path(&url.path).is_ok_and(|real| is_inside(&real)) =>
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
            let remote = remote_at(repo, text);
            return Ok(origin.filter(|origin| origin.key == remote.key).unwrap_or(remote));
        }
    };
    let hint = "set it to the name of one of this clone's remotes, or to an HTTPS or SSH URL";
    Err(Error::failed("config", format!("`remote` in {} {fault}", layout::CONFIG), hint))
}
