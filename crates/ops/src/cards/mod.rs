//! Taking card actions. The rules are in the core, apart from those that only git can answer.

mod act;
mod contracts;
mod done;
mod import;
mod next;
mod review;

pub use act::{CardRequest, Claimed, Status, Taken, act};
pub(crate) use act::{record_branch, refuse_own_secrets};
pub use contracts::{Contracts, Draft, named_contracts, stored_contracts};
pub(crate) use done::merged_now;
pub use import::import;
pub use next::{claim_next, wait_for_next};
pub use review::{Ownership, ownership, strays_warning};
