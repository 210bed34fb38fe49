//! Cards in the program: which entries count, where their blobs are, and how an action lands. The
//! rules are in the core.

mod act;
mod fold;
mod local;
mod merged;
mod rows;
mod shelf;

use agent_board_core::cards::Refusal;

pub use act::{Deed, Status, Taken, act};
pub use fold::{Counted, at_tip, exist, read};
pub use local::Checkout;
pub use merged::tracked_default_branch;
pub use rows::rows;
pub use shelf::Shelf;

use crate::Error;

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        Error::refused(refusal.code, refusal.message, refusal.hint)
    }
}
