//! Taking card actions. The rules are in the core.

mod act;
mod branch;
mod merged;

pub(crate) use act::merged_now;
pub use act::{CardRequest, Status, Taken, act};
