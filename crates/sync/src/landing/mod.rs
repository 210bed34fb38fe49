//! Landing: fetch, build one commit for all that waits, push it, and try again where that loses.
//!
//! A push moves the branch from one exact commit or fails, and every try starts from what the remote holds. So a try
//! can be repeated, or cut off anywhere, without doubling a note.
//!
//! Start with `state.rs`, which decides each step and does no I/O. `driver.rs` takes the steps.

mod action;
mod batch;
mod commit;
mod deployments;
mod driver;
pub mod empty_commit;
mod groundwork;
mod hold_back;
mod import;
mod land;
mod landed;
mod limits;
mod line;
mod lookout;
mod offer;
mod own_ref;
mod pause;
mod proposal;
mod state;
mod steps;
mod taken;

pub(crate) use action::Action;
pub use deployments::SKIP_PREFIX;
pub use hold_back::HoldBack;
pub use import::{Import, Imported, Skipped};
pub(crate) use land::land_action;
pub use land::{DEFAULT_TIMEOUT_SECONDS, drain, is_waiting, land, land_import, lock, render, withdraw};
pub use landed::{Landed, remove_untracked_copy};
pub use limits::HostLimits;
