//! Whose work will collide with whose.

mod find;
mod found;
mod pair;
mod record;
mod sides;
mod tips;

pub use find::{conflicts, find, refresh_worktrees};
pub(crate) use found::CONFLICT_ID_START;
pub use found::{Found, Level, Overlap, Party, Question};
pub(crate) use record::Clash;
pub use record::is_due;
