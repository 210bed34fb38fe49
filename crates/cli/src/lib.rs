//! The `agent-board` program as a library. It reaches the world only through a [`host::Host`], so
//! the native binary and the npm package run the same code.
//!
//! Only [`run`] and [`host`] are meant for use from outside, and only by this project's own hosts.

pub mod agents;
pub mod archiving;
pub mod cards;
pub mod checkout;
pub mod checks;
pub mod commands;
pub mod console;
mod context;
pub mod disk;
pub mod error;
pub mod git;
pub mod host;
pub mod identity;
pub mod index;
pub mod landing;
pub mod listing;
pub mod lock;
mod lsp;
pub mod parallel;
pub mod paths;
pub mod posting;
pub mod preview;
pub mod queue;
pub mod remote;
pub mod repo;
pub mod snapshot;
pub mod state;
mod usage;
pub mod view;

pub use context::Context;
pub use error::{Error, Exit, Result};
pub use usage::definition;

use console::Console;
use host::Host;

/// What a host prints in place of a stack trace.
pub const CRASH: &str = "error: agent-board met a fault of its own\n\
    hint: no queued note is lost (`agent-board sync --dry-run` lists them); please report the command\n";

/// Runs one command line, given without the program's name, and gives the exit code.
pub async fn run(host: Host<'_>, arguments: &[String]) -> u8 {
    let console = Console::new(host, usage::asks_for_json(arguments));
    let outcome = async {
        let Some(call) = usage::parse(&console, arguments)? else { return Ok(Exit::Done) };
        let context = Context::new(host, &console, call.folder.as_deref())?;
        (call.command.run)(&context, &call.matches).await
    };
    let outcome = outcome.await.and_then(|exit| console.finish().map(|()| exit));
    let exit = outcome.inspect_err(|error| console.report(error)).unwrap_or_else(|error| error.exit);
    // A harness takes a failed hook for a veto, and no fault of ours may stop an agent.
    if usage::named_command(arguments) == Some("hook") { 0 } else { exit.code() }
}
