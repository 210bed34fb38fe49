//! Cards in the program: which entries count, where their blobs are, and how an action lands. The
//! rules are in the core.

mod fold;
mod shelf;

use agent_board_core::cards::Refusal;

pub use fold::{Counted, at_tip, exist, read};
pub use shelf::Shelf;

use crate::Error;

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        Error::refused(refusal.code, refusal.message, refusal.hint)
    }
}
