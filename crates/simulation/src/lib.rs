//! In-memory machines and a git remote for tests, where a seed decides every delay, fault and crash.

#![allow(clippy::unwrap_used, reason = "a failure here is the test's verdict")]

mod disk;
mod network;
mod process;
mod remote;
mod world;

pub use process::{Ended, Fate, Process};
pub use remote::{Rule, Tree};
pub use world::{CLONE, HOME, Task, World};
