//! An open board: its configuration, where it lives, fetching, the index, the queue, signing and landing.
//!
//! A command opens one [`Workspace`]. It asks questions of a [`Reader`], through [`Workspace::read`], and
//! writes through [`Workspace::transact`] or [`Workspace::enqueue`]. Nothing here parses arguments or
//! prints a result.
//!
//! This crate is internal to agent-board, and any release may change it.

pub mod archiving;
pub mod cards;
mod changes;
mod config;
pub mod folder;
pub mod home;
pub mod identity;
pub mod index;
pub mod items;
pub mod landing;
pub mod moving;
pub mod news;
pub mod overlap;
pub mod posting;
pub mod queue;
pub mod reader;
pub mod redaction;
pub mod remote;

mod recency;
pub mod restoring;
mod state;
mod transaction;
mod tree;
mod watch;
mod workspace;

pub use changes::Changes;
pub use config::{BoardConfig, Branch};
pub use folder::{Content, Folder, Listed};
pub use reader::Reader;
pub use remote::Freshness;
pub use state::{StateDirs, state_folder};
pub use transaction::{Destination, Outcome, Transaction};
pub use tree::Tree;
pub use watch::Watch;
pub use workspace::{Workspace, check_unsteered};
