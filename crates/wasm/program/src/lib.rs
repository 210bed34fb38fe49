//! The host's traits over Node. Each file here imports from its namesake in `npm/program/`.

mod children;
mod embedded_git;
mod entropy;
mod environment;
mod files;
mod processes;
mod terminal;
mod values;
mod web;

use agent_board_cli::host::Host;
use agent_board_cli::{CRASH, Exit};
use wasm_bindgen::prelude::*;

struct Node;

/// Runs one command line, and gives the exit code.
#[wasm_bindgen]
pub async fn run(arguments: Vec<String>) -> u8 {
    std::panic::set_hook(Box::new(|fault| {
        let place = fault.location().map(|place| format!("at {place}\n")).unwrap_or_default();
        terminal::fail(&format!("{CRASH}{place}"), Exit::Failed.code());
    }));
    let host = Host {
        files: &Node,
        clock: &Node,
        entropy: Some(&Node),
        processes: &Node,
        terminal: &Node,
        environment: &Node,
        embedded_git: embedded_git::has_git().then_some(&Node),
        web: Some(&Node),
        children: Some(&Node),
        project: None,
    };
    agent_board_cli::run(host, &arguments).await
}

/// Ends the program after a fault in the host, or a lack of memory.
#[wasm_bindgen]
pub fn crash(cause: &str) {
    let cause = agent_board_core::leaks::mask_secrets(cause);
    terminal::fail(&format!("{CRASH}{cause}\n"), Exit::Failed.code());
}
