//! All that the program needs from the world, and the plumbing that is built directly on that.
//!
//! A host does what it is told and holds no policy. Paths are absolute, with `/` on every system.
//!
//! This crate is internal to agent-board, and any release may change it.

pub mod children;
pub mod disk;
mod entropy;
mod error;
mod lock;
mod messages;
pub mod object;
pub mod parallel;
pub mod paths;
mod programs;
pub mod state;
mod traits;
mod variables;
pub mod web;

pub use error::{Error, ErrorKind, Exit, Result, explain};
pub use lock::Lock;
pub use messages::{Messages, counted, without_ci_commands};
pub use object::{Kind as ObjectKind, Object, Oid, hex, short_hash};
pub use traits::{
    Access, Clock, EmbeddedGit, Endpoint, Entropy, Environment, FileKind, Files, Finished, GitFolders, Host,
    OpenFile, Patience, Processes, Project, Refs, Spawn, Stat, Stream, Terminal, Update,
};
