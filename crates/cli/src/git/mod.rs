//! Git, behind one trait with two back ends: the `git` program, and the host's embedded git.

mod backend;
mod cache;
mod command;
mod credentials;
mod embedded;
mod fault;
mod object;
mod store;
mod system;
mod tree;

use async_trait::async_trait;

pub use backend::{Backend, Remote, connect, local_stores};
pub use command::{Git, settings};
pub use fault::{Cause, Fault};
pub use object::{Kind, Object, Oid, hex};
pub use store::Store;
pub use tree::{Edit, TreeEntry};

use crate::host::Patience;

/// What a remote advertises.
#[derive(Debug, Clone, Default, serde::Deserialize)]
pub struct Refs {
    /// The branch that its `HEAD` names, where it says.
    pub head: Option<String>,
    pub branches: Vec<(String, Oid)>,
}

impl Refs {
    pub fn tip(&self, branch: &str) -> Option<Oid> {
        self.branches.iter().find(|(name, _)| name == branch).map(|(_, commit)| *commit)
    }
}

type Outcome<T = ()> = Result<T, Fault>;

/// An object database on this machine.
#[async_trait(?Send)]
trait Objects {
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
trait Link: Objects {
    async fn list_refs(&self, patience: Patience) -> Outcome<Refs>;
    async fn fetch(&self, branch: &str, patience: Patience) -> Outcome<Oid>;
    /// Moves the branch from exactly `parent` to `commit`.
    async fn push(&self, branch: &str, parent: Option<Oid>, commit: Oid, patience: Patience) -> Outcome;
    /// Whether a ref here names this commit, so that all it needs is here too.
    fn has_whole(&self, branch: &str, commit: Oid) -> bool;
    /// Records the branch's commit, so that the next fetch starts from it.
    async fn remember(&self, branch: &str, commit: Oid);
}
