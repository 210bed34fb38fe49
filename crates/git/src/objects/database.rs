//! What each back end provides.

use agent_board_host::{Error, Host, Object, Oid, Patience, Refs, Result, Update, short_hash};
use async_trait::async_trait;

use crate::Git;
use crate::fault::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Backend {
    System,
    Isomorphic,
}

impl Backend {
    /// The one that `AGENT_BOARD_GIT` demands, if any.
    pub fn demanded(host: Host) -> Result<Option<Backend>> {
        let refuse = |message| Err(Error::usage(message, "set it to auto or system, or unset it"));
        match host.variable("AGENT_BOARD_GIT").map(|name| name.to_ascii_lowercase()).as_deref() {
            None | Some("auto") => Ok(None),
            Some("system") => Ok(Some(Backend::System)),
            Some("isomorphic") if host.embedded_git.is_some() => Ok(Some(Backend::Isomorphic)),
            Some("isomorphic") => refuse("AGENT_BOARD_GIT=isomorphic works only in the npm package"),
            Some(_) => refuse("AGENT_BOARD_GIT is not auto, system or isomorphic"),
        }
    }
}

/// What one fetch asks for.
pub struct Wanted<'a> {
    pub branches: &'a [&'a str],
    /// The commit of the remote's `HEAD` too.
    pub head: bool,
    /// Also every ref in these folders, whose names end in `/`.
    pub folders: &'a [String],
}

/// What it finds.
pub struct Tips {
    /// In the order that they were asked for.
    pub branches: Vec<Oid>,
    pub head: Option<Oid>,
    /// The refs in the folders, each by its whole name.
    pub board_refs: Vec<(String, Oid)>,
}

/// The folder of refs on the remote where writers leave what is to land on a branch.
pub fn waiting_folder(branch: &str) -> String {
    format!("refs/agent-board/waiting/{}/", short_hash(branch))
}

/// An object database on this machine.
#[async_trait(?Send)]
pub(crate) trait Database {
    /// `None` for an object that is not there. One over `limit` bytes may come back cut, past that limit.
    async fn read(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>>;
    /// The objects at these paths of a commit, where getting them together is cheaper than one by one.
    async fn read_ahead(&self, _commit: Oid, _paths: &[&str]) -> Vec<(Oid, Vec<u8>)> {
        Vec::new()
    }
    async fn write(&self, objects: &[Object]) -> Outcome;
    /// Runs the `git` program on this database.
    async fn git(&self) -> Outcome<Git<'_>>;
    /// Throws the database away, where it is ours. Gives whether it did.
    fn discard(&self) -> bool;
}

/// The way to a remote, from and into one object database.
#[async_trait(?Send)]
pub(crate) trait Connection: Database {
    async fn list_refs(&self, patience: Patience) -> Outcome<Refs>;
    async fn fetch(&self, branch: &str, patience: Patience) -> Outcome<Oid>;
    /// Moves the ref with this whole name from exactly `parent` to `commit`.
    async fn push(&self, name: &str, parent: Option<Oid>, commit: Oid, patience: Patience) -> Outcome;
    /// Fetches these branches, and learns of no other. `None` where the back end cannot do that.
    async fn fetch_only(&self, wanted: &Wanted<'_>, patience: Patience) -> Outcome<Option<Tips>>;

    /// Makes all of these updates, or none. Only a back end that has `fetch_only` can.
    async fn update(&self, updates: &[Update], patience: Patience) -> Outcome;

    /// Changes to a back end that has `fetch_only` and `update`, and gives whether there is one.
    async fn prepare_for_crowd(&self) -> bool;

    /// Deletes the ref with this whole name, only where it does not exist.
    async fn push_nothing(&self, name: &str, patience: Patience) -> Outcome;
    /// Whether a ref here names this commit, so that all it needs is here too.
    fn has_whole(&self, branch: &str, commit: Oid) -> bool;
    /// Records the branch's commit, so that the next fetch starts from it.
    async fn remember(&self, branch: &str, commit: Oid);
}
