//! Which board a clone has. This is the one place that chooses among its remotes.

use agent_board_core::layout;
use agent_board_git::{Remote, Repo};
use agent_board_host::{Error, ErrorKind, Host, paths};

use crate::config::USUAL_DEFAULTS;

/// The setting with which one clone chooses its remote.
const CHOICE: &str = "agent-board.remote";
/// In the clone's own folder. While this file is there, the board is private.
pub const PRIVATE: &str = "private";

#[derive(Debug, Clone)]
pub enum Home {
    /// The remote whose default branch holds the configuration.
    Remote(Remote),
    /// There is no remote, so the board is what the clone's worktrees hold between them.
    Worktrees,
    /// `init --local` keeps the board in the clone's own folder.
    Private,
    /// Only the user can tell.
    Unclear(Error),
}

/// Where a clone keeps what all of its worktrees share. Its `board/` is laid out as a checkout's is.
pub fn clone_folder(repo: &Repo) -> String {
    paths::join(&repo.common_dir, "agent-board")
}

impl Home {
    pub(crate) fn of(host: Host, repo: &Repo) -> Home {
        if host.exists(&paths::join(&clone_folder(repo), PRIVATE)) {
            Home::Private
        } else {
            Home::among_remotes(host, repo)
        }
    }

    pub(crate) fn among_remotes(host: Host, repo: &Repo) -> Home {
        let names = repo.settings.remotes();
        let named = |name: &str| Remote::named(repo, name);
        let unclear = |message: String| {
            let hint = format!("choose one of {} with `git config {CHOICE} NAME`", names.join(", "));
            let hint = if names.is_empty() { format!("run `git config --unset {CHOICE}`") } else { hint };
            Home::Unclear(Error::failed(ErrorKind::UnclearRemote, message, hint))
        };
        if let Some(chosen) = repo.settings.get(CHOICE).filter(|chosen| !chosen.is_empty()) {
            let missing = || unclear(format!("git's setting {CHOICE} names no remote of this clone"));
            return named(chosen).map_or_else(missing, Home::Remote);
        }
        let is_tracked_by_default = |name: &&&str| {
            let own = repo.remote_head(host, name);
            let defaults = own.as_deref().map_or(USUAL_DEFAULTS.to_vec(), |own| vec![own]);
            defaults
                .iter()
                .any(|branch| repo.settings.get(&format!("branch.{branch}.remote")) == Some(**name))
        };
        let tracked: Vec<&&str> = names.iter().filter(is_tracked_by_default).collect();
        let name = match (names.as_slice(), tracked.as_slice()) {
            ([], _) => return Home::Worktrees,
            _ if names.contains(&"origin") => "origin",
            ([only], _) | (_, &[only]) => only,
            _ => {
                return unclear(
                    "this clone has several remotes and no origin, so its board could be on any".to_owned(),
                );
            }
        };
        named(name).map_or(Home::Worktrees, Home::Remote)
    }

    /// One line for whoever could take this board for another. Agents read it too, so it does not say how to share a
    /// private board: that is for the person who made it private.
    pub(crate) fn notice(&self, repo: &Repo) -> Option<String> {
        match self {
            Home::Private if !repo.settings.remotes().is_empty() => {
                Some("this board is private to this clone, and knows nothing of agents elsewhere".to_owned())
            }
            Home::Remote(own) if repo.settings.get(CHOICE).is_none() => {
                let name = own.name.as_ref()?;
                let upstream = Remote::named(repo, "upstream")?;
                (upstream.key != own.key).then(|| {
                    format!("this is the board of {name}, not of upstream; choose with `git config {CHOICE} upstream` (or {name})")
                })
            }
            _ => None,
        }
    }
}

/// Whether a clone shows any sign of a board, with no look at its remote.
fn has_board(host: Host, repo: &Repo) -> bool {
    let in_checkout =
        [layout::CONFIG, layout::ENTRIES, layout::ARCHIVE].map(|path| paths::join(&repo.root, path));
    let in_git = [clone_folder(repo), paths::join(&repo.common_dir, "refs/agent-board")];
    in_checkout.iter().chain(&in_git).any(|path| host.exists(path))
}

/// The refusal for a folder that has a repository's files without its git folder, such as an exported tree or a
/// second jj workspace. Its own `board/` would pass for the shared board.
pub(crate) fn copy_of_checkout(host: Host, folder: &str, repo: Option<&Repo>) -> Option<Home> {
    if repo.is_some_and(|repo| repo.settings.get(CHOICE).is_some() || has_board(host, repo)) {
        return None;
    }
    let is_copy =
        |root: &&str| [layout::CONFIG, ".jj/repo"].iter().any(|sign| host.exists(&paths::join(root, sign)));
    let root = paths::ancestors(folder)
        .take_while(|above| repo.is_none_or(|repo| repo.root != *above))
        .find(is_copy)?;
    let message = format!(
        "{root} has a repository's files but no .git, so the board that others use cannot be found from there"
    );
    let hint = "name a git clone with `-C FOLDER`, or work in a `git worktree`; if this folder is the only copy, run `git init` in it";
    Some(Home::Unclear(Error::failed(ErrorKind::NotAClone, message, hint)))
}

/// The clone around this one, where that has a board and this one shows no sign of its own.
pub(crate) fn enclosing_board(host: Host, repo: &Repo) -> Option<Repo> {
    if repo.settings.get(CHOICE).is_some() || has_board(host, repo) {
        return None;
    }
    let outer = |inner: &Repo| {
        Repo::nearest(host, paths::parent(&inner.root)?, false)
            .filter(|outer| outer.root.len() < inner.root.len())
    };
    let mut around = std::iter::successors(outer(repo), outer);
    around.find(|outer| outer.common_dir != repo.common_dir && has_board(host, outer))
}

/// The refusal for such a clone. `up` leads from the current folder to the other's top.
pub(crate) fn nested(up: &str) -> Home {
    let message = "this clone has no board, and lies inside a repository that has one";
    let hint = format!("use that board with `-C {up}`; or give this clone its own with `agent-board init`");
    Home::Unclear(Error::failed(ErrorKind::NestedClone, message, hint))
}
