//! What each command does to a board. Nothing here parses arguments or prints a result.
//!
//! This crate is internal to agent-board, and any release may change it.

pub mod archiving;
pub mod cards;
pub mod items;
pub mod jobs;
pub mod logged;
pub mod merge;
pub mod moving;
pub mod news;
mod origin;
pub mod overlap;
pub mod posting;
pub mod restoring;
mod trials;
pub mod work;
