//! Git: finding the clone, reading and writing objects, and reaching a remote through either the
//! `git` program or the host's embedded git. It knows nothing of notes or cards.
//!
//! This crate is internal to agent-board, and any release may change it.

mod command;
mod fault;
mod objects;
mod rebase;
mod repo;
mod revisions;
mod transport;
mod trial;
mod worktree;

pub use command::{Client, Git};
pub use fault::{Case, Cause, Fault};
pub use objects::{Backend, Edit, ObjectStore, Tips, TreeEntry, Wanted, waiting_folder};
pub use rebase::{Rebase, Rebased};
pub use repo::{Repo, Settings, Transport, Url, project_at, surviving};
pub use transport::{Pushed, Remote, Transports, Upstream};
pub use trial::{Conflict, Filters, Hunk, Merging, Patch, Status, Taken, Trials, Uncommitted};
