//! From a draft to a note in the checkout, in the queue, or on the remote.

mod check;
mod delivery;
mod post;
mod posted;
mod redact;
mod unqueue;

pub use check::check;
pub use delivery::{DRAIN_SECONDS, Delivery, drain};
pub(crate) use post::{check_alone, check_resolves, known_with_queue, post_on, stamp};
pub use post::{dry_run, post};
pub use posted::{Effects, Posted, Status};
pub use redact::redact;
pub use unqueue::move_into_checkout;
