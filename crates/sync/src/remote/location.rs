//! Finding the configuration in force, and from that where the board is.

use std::rc::Rc;

use agent_board_core::config::Config;
use agent_board_core::{Code, Problem, layout};
use agent_board_git::{Remote, Transport, Url};
use agent_board_host::state::Durable;
use agent_board_host::{Error, ErrorKind, Result, paths};
use agent_board_index::{Content, Folder};

use super::branches::{default_branch, home_branch};
use super::seen::Seen;
use super::signpost;
use crate::config::{BoardConfig, Branch};
use crate::home::Home;
use crate::workspace::Workspace;

impl Workspace<'_> {
    /// The configuration in force, from what is on this machine.
    pub async fn config(&self) -> Rc<BoardConfig> {
        if let Some(config) = self.config.borrow().clone() {
            return config;
        }
        let home = home_branch(self);
        let seen = match &home {
            Some(home) => Seen::current(self, home).await,
            None => None,
        };
        self.keep_config(
            resolve(self, home.map(|home| home.name).zip(seen.and_then(|seen| seen.config))).await,
        )
    }

    pub(super) fn keep_config(&self, config: BoardConfig) -> Rc<BoardConfig> {
        self.config.borrow_mut().insert(Rc::new(config)).clone()
    }

    /// Says which board this is, where that could be mistaken.
    pub async fn give_notice(&self) {
        self.warn_all(self.config().await.notice.as_slice());
    }

    /// The other folders that hold a part of a board with no remote: the clone's own, and the other worktrees.
    pub async fn other_folders(&self) -> Vec<String> {
        let is_spread = matches!(self.home, Home::Worktrees) && self.config().await.is_local_only();
        let (Some(repo), true) = (self.repo(), is_spread) else { return Vec::new() };
        let own = self.clone_folder().map(|folder| folder.root.to_owned());
        let roots = own.into_iter().chain(repo.worktrees(self.host).into_iter().skip(1));
        roots.filter(|root| self.host.exists(&paths::join(root, layout::BOARD))).collect()
    }

    /// What the checkout's own file says, which need not be in force.
    pub async fn checkout_settings(&self) -> Config {
        self.settings_in(self.checkout()).await
    }

    async fn settings_in(&self, folder: Folder<'_>) -> Config {
        let content = match folder.file(layout::CONFIG) {
            None if !self.is_private() => self.left_out_config().await,
            found => found,
        };
        match content {
            None => Config::default(),
            Some(Ok(content)) => Config::parse(&content),
            Some(Err(problem)) => {
                let mut config = Config::default();
                config.problems.push(problem);
                config
            }
        }
    }

    /// The committed file, where a sparse checkout leaves it out.
    async fn left_out_config(&self) -> Option<Content> {
        match self.git.left_out(&[layout::CONFIG]).await {
            Ok(mut files) => files.pop().map(|(_, content)| Ok(content)),
            Err(fault) => Some(Err(Problem::whole_file(Code::Unreadable, Error::from(fault).message))),
        }
    }

    /// Whether the home remote's default branch has a board, as far as this machine has seen.
    pub(crate) async fn is_board_on_remote(&self) -> bool {
        let found = async {
            let branch = home_branch(self)?;
            let seen = Seen::current(self, &branch).await?;
            Some(seen.config.is_some() || seen.has_notes)
        };
        found.await == Some(true)
    }
}

/// `on_home` is the home remote's default branch, with the text of the file there. Old branches must
/// not split the board, so that file wins over the checkout's.
pub(super) async fn resolve(workspace: &Workspace<'_>, on_home: Option<(String, String)>) -> BoardConfig {
    let mut settings = match &on_home {
        Some((_, text)) => Config::parse(text.as_bytes()),
        None => workspace.settings_in(workspace.folder_with_settings(layout::CONFIG)).await,
    };
    let remote = choose(workspace, settings.remote.as_deref());
    let is_home = |remote: &&Remote| workspace.home_remote().is_some_and(|home| home.key == remote.key);
    let mut notice = None;
    let mut needs_signpost = false;
    if on_home.is_none() {
        if let Some(home) = remote.as_ref().ok().filter(is_home) {
            let signposted = signpost::saved(workspace);
            let proposed = usable_proposal(workspace, home, settings.branch.take()).await;
            needs_signpost = signposted.is_none() && proposed.is_some();
            settings.branch = signposted.or(proposed);
        } else if remote.is_ok() {
            notice = Some(unshared_remote(workspace));
        }
    }
    // A fork and its upstream that both name a third repository have one board.
    if settings.remote.is_none() {
        notice = workspace.repo().and_then(|repo| workspace.home.notice(repo));
    }
    let branch = settings.branch.clone().or_else(|| default_branch(workspace, remote.as_ref().ok()?));
    let (source_branch, source_text) = on_home.unzip();
    BoardConfig {
        settings: Rc::new(settings),
        source_branch,
        source_text,
        source_remote: workspace.home_name().to_owned(),
        notice,
        needs_signpost,
        remote,
        branch,
    }
}

/// The branch that the checkout's configuration names, unless the board is on the default branch already. Only a commit
/// there can move such a board, since that makes the push of every writer who has not seen it fail.
async fn usable_proposal(
    workspace: &Workspace<'_>,
    home: &Remote,
    proposed: Option<String>,
) -> Option<String> {
    let proposed = Branch { remote: home.clone(), name: proposed? };
    let Some(default) = home_branch(workspace) else { return Some(proposed.name) };
    let has_notes = async |branch| Seen::current(workspace, branch).await.is_some_and(|seen| seen.has_notes);
    let is_usable =
        proposed.name != default.name && (!has_notes(&default).await || has_notes(&proposed).await);
    is_usable.then_some(proposed.name)
}

fn unshared_remote(workspace: &Workspace) -> String {
    format!(
        "this board is in the repository that {} names; other clones use it only once that file is on {}'s default branch",
        layout::CONFIG,
        workspace.home_name()
    )
}

/// Anyone who can open a pull request can propose `configured`, so it must not be able to run a command.
fn choose(workspace: &Workspace, configured: Option<&str>) -> Result<Remote> {
    let repo = match (workspace.repo(), &workspace.home) {
        (Some(repo), _) => repo,
        (None, Home::Unclear(error)) => return Err(error.clone()),
        (None, _) => {
            let hint = "run this in a clone, or post with --no-push";
            return Err(Error::failed(ErrorKind::NoRemote, "this is not a git repository", hint));
        }
    };
    match &workspace.home {
        Home::Private => {
            let hint = "its notes count without a push, so leave out --push, AGENT_BOARD_PUSH and sync";
            return Err(Error::failed(
                ErrorKind::NoRemote,
                "this board is private, so nothing is pushed",
                hint,
            ));
        }
        // The configuration may say what the clone's remotes do not.
        Home::Unclear(error) if configured.is_none_or(|text| text == "origin") => return Err(error.clone()),
        _ => {}
    }
    let origin = workspace.home_remote();
    let Some(text) = configured.filter(|text| *text != "origin") else {
        let hint = "add it with `git remote add origin URL`, or post with --no-push";
        return origin
            .ok_or_else(|| Error::failed(ErrorKind::NoRemote, "this repository has no remote", hint));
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
            return origin
                .filter(|origin| origin.key == remote.key)
                .map_or_else(|| confirmed(workspace, remote), Ok);
        }
    };
    let hint = "set it to the name of one of this clone's remotes, or to an HTTPS or SSH URL";
    Err(Error::failed(ErrorKind::Config, format!("`remote` in {} {fault}", layout::CONFIG), hint))
}

/// An agent can forge the configuration in the checkout or among the clone's objects. So from outside its sandbox,
/// a repository that the clone has no remote for is reached only once an ordinary command has used it.
fn confirmed(workspace: &Workspace, remote: Remote) -> Result<Remote> {
    let host = workspace.host;
    let mark = paths::join(&workspace.state().durable(Durable::Confirmed), &remote.key);
    if host.exists(&mark) {
        return Ok(remote);
    }
    if host.project.is_none() {
        host.cache_json(&mark, &true);
        return Ok(remote);
    }
    let message =
        format!("`remote` in {} names a repository that this machine has not used yet", layout::CONFIG);
    Err(Error::failed(
        ErrorKind::Confined,
        message,
        "ask the user to run `agent-board doctor` once, in a terminal",
    ))
}
