//! The board on the remote: where it is, fetching it, and what was last seen of it.

mod branches;
mod budget;
mod default_branch;
mod earlier;
mod fetch;
mod freshness;
mod last_fetch;
mod location;
mod lost;
mod saved;
mod seen;
pub(crate) mod signpost;
mod tip;

pub use branches::{home_branch, tracked_default_branch};
pub use budget::Budget;
pub(crate) use earlier::Earlier;
pub use fetch::fetch;
pub use freshness::Freshness;
pub use last_fetch::fetch_lock;
pub use lost::Lost;
pub(crate) use saved::{saved_layer, saved_mirror, saved_tree};
pub use seen::home_tip;
pub use tip::Fetched;
