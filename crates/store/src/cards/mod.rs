//! Taking card actions and listing cards. The rules are in the core.

mod act;
mod branch;
mod merged;
mod rows;

pub use act::{CardRequest, Status, Taken, act};

pub use rows::rows;
