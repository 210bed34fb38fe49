//! Taking card actions. The rules are in the core, apart from those that only git can answer.

mod act;
mod done;
mod review;

pub use act::{CardRequest, Status, Taken, act};
pub(crate) use act::{record_branch, refuse_own_secrets};
pub(crate) use done::merged_now;
pub use review::{Ownership, ownership, strays_warning};
