//! The folders outside the checkout: one per remote, shared by its clones and worktrees.
//!
//! ```text
//! <state folder>/queues/<remote>/   notes that wait to land: never disposable
//! <state folder>/waiting/<remote>   the ref that a landing has left on the remote
//! <state folder>/origin/<remote>    a random word that tells this machine's claims from another's
//! <state folder>/keys/              the agents' private keys, for all remotes
//! <state folder>/lost/<remote>/     what a rewrite took off the board, until a person chooses
//! <state folder>/caches/<remote>/   the last fetch, the index, private clones and locks: all disposable
//! ```

use agent_board_host::{Access, FileKind, Host, paths, short_hash};

pub struct StateDirs {
    /// Names the home remote, however its URL is spelled.
    pub key: String,
    /// The user's state folder. It may not be writable.
    pub home: Option<String>,
    /// A writable folder for this remote's caches, where one could be found.
    pub caches: String,
}

impl StateDirs {
    pub(crate) fn find(host: Host, key: String) -> StateDirs {
        let home = state_folder(host);
        let usual = home.as_ref().map(|home| format!("{home}/caches/{key}"));
        let caches = usual.clone().filter(|folder| is_usable(host, folder));
        let caches = caches.or_else(|| private_temp(host, &key)).or(usual);
        StateDirs { caches: caches.unwrap_or_else(|| format!("/nonexistent/{key}")), key, home }
    }

    /// A folder that is not to be thrown away with the caches, unless only those can be written.
    pub(crate) fn durable(&self, name: &str) -> String {
        match self.home.as_ref().filter(|home| paths::inside(home, &self.caches).is_some()) {
            Some(home) => format!("{home}/{name}/{}", self.key),
            None => self.cache(name),
        }
    }

    pub fn cache(&self, name: &str) -> String {
        paths::join(&self.caches, name)
    }
}

/// Whether the folder is there, or could be made, and can be written.
pub(crate) fn is_usable(host: Host, folder: &str) -> bool {
    host.files.is_writable(folder)
        || (host.files.make_folders(folder, Access::Owner).is_ok() && host.files.is_writable(folder))
}

/// The user's state folder, which all boards share.
pub fn state_folder(host: Host) -> Option<String> {
    if let Some(chosen) = host.variable("AGENT_BOARD_HOME") {
        return host.whole_path(&chosen).ok();
    }
    let absolute = |name| host.variable(name).filter(|path| paths::is_absolute(path));
    let below_home = |rest| host.environment.home_folder().map(|home| paths::join(&home, rest));
    let base = absolute("XDG_STATE_HOME").or_else(|| match host.environment.system().as_str() {
        "macos" => below_home("Library/Application Support"),
        "windows" => absolute("LOCALAPPDATA").or_else(|| below_home("AppData/Local")),
        _ => below_home(".local/state"),
    });
    Some(paths::resolve(&base?, "agent-board"))
}

/// Other users can write to the temp folder, and a cache that they planted could forge notes.
fn private_temp(host: Host, key: &str) -> Option<String> {
    let user = short_hash(&host.environment.home_folder().unwrap_or_default());
    let is_own = |folder: &String| {
        is_usable(host, folder)
            && host.files.stat(folder).is_ok_and(|stat| stat.kind == FileKind::Folder && stat.is_private)
    };
    let temp = host.environment.temp_folder();
    (0..8).map(|attempt| paths::join(&temp, &format!("agent-board-{user}-{key}-{attempt}"))).find(is_own)
}
