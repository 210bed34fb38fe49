//! An open board: where it is, fetching it, the queue, signing and landing.
//!
//! A command opens one [`Workspace`]. It asks questions through [`Workspace::read`], and writes through
//! [`Workspace::transact`] or [`Workspace::enqueue`].
//!
//! This crate is internal to agent-board, and any release may change it.

mod alarms;
mod blobs;
mod changes;
mod config;
mod destination;
pub mod home;
pub mod identity;
pub mod landing;
mod open;
pub mod queue;
mod reading;
mod recency;
pub mod remote;
mod transaction;
mod watch;
mod workspace;

pub use changes::Changes;
pub use config::{BoardConfig, Branch, USUAL_DEFAULTS};
pub use open::check_unsteered;
pub use recency::Moment;
pub use remote::Freshness;
pub use transaction::{Destination, LOCK, Outcome, Transaction};
pub use watch::Watch;
pub use workspace::Workspace;
