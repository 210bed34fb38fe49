//! The entry format, and all that is derived from entries alone. One binary, so that it links once.
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic")]

mod archive;
mod config;
mod digest;
mod entry;
mod healing;
mod hostile;
mod leaks;
mod manual;
mod sample;
mod stamps;
mod support;
