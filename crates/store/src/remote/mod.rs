//! The board on the remote: where it is, fetching it, and what was last seen of it.

mod fetch;
mod freshness;
mod location;
mod lost;
pub mod mirror;
mod seen;

pub use fetch::{Budget, Fetched, fetch, fetch_lock};
pub use freshness::Freshness;

pub(crate) use lost::Lost;
pub use seen::tracked_default_branch;
pub(crate) use seen::{home_branch, home_tip, layer};

pub use crate::config::USUAL_DEFAULTS;
