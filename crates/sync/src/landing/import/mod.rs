//! Bringing entries that were written elsewhere onto the remote's board.

mod conflicts;
mod folders;
mod plan;

pub(super) use folders::Importing;
pub use folders::{Import, Imported};
pub(super) use plan::Plan;
pub use plan::Skipped;
