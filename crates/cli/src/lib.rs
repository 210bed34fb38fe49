//! The `agent-board` program as a library: its arguments and its output. It reaches the world only
//! through a [`host::Host`], so the native binary and the npm package run the same code.
//!
//! This crate is internal to agent-board, and any release may change it.

mod audit;
pub mod brief;
mod caller;
mod capture;
pub mod commands;
mod confinement;
pub mod console;
mod context;
mod doctor;
mod frame;
mod harness;
mod hints;
mod hook;
mod init;
pub mod listing;
mod lsp;
mod mcp;
pub mod news;
mod obstacles;
mod options;
pub mod preview;
pub mod receipt;
pub mod runner;
pub mod validate;

pub use agent_board_host as host;
pub use agent_board_host::{Error, Exit, Result};
pub use commands::dispatch::{definition, run};

/// What a host prints in place of a stack trace.
pub const CRASH: &str = "error: agent-board met a fault of its own\n\
    hint: no queued note is lost (`agent-board sync --dry-run` lists them); please report the command\n";
