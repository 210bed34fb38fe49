//! Builds the npm package: wasm into `npm/generated`, and what is shipped into `npm/dist`.

mod library;
mod preview;
mod program;
mod wasm;

use std::process::Command;

use crate::shell::{Result, Run, command, npm_tool};
use crate::tools;

type Part = (&'static str, fn() -> Result);

/// In build order.
const PARTS: &[Part] = &[
    ("program", program::build),
    ("library", library::build),
    ("cards", library::build_cards),
    ("preview", preview::build),
];

/// Builds the parts named, or all of them.
pub fn package(wanted: &[&str]) -> Result {
    let names: Vec<&str> = PARTS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(name)) {
        return Err(format!("no part is called {unknown}; there are: {}", names.join(", ")).into());
    }
    tools::install_wasm_tools()?;
    tools::install_npm_packages()?;
    PARTS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.contains(name))
        .try_for_each(|(_, build)| build())
}

/// Builds the page, and gives a cargo or maturin command the option that puts it into the native program.
pub fn with_preview(command: &mut Command) -> Result<&mut Command> {
    package(&["preview"])?;
    Ok(command.arg("--features=preview"))
}

/// The native program as it is released.
pub fn native() -> Result {
    with_preview(&mut command("cargo build --locked --release --package agent-board"))?.run()
}

/// Installs that program with cargo. `options` are those of `cargo install`.
pub fn install(options: &[&str]) -> Result {
    with_preview(&mut command("cargo install --locked --path crates/agent-board"))?.args(options).run()
}

pub fn esbuild(arguments: &str) -> Command {
    npm_tool(&format!("esbuild --bundle --log-level=warning {arguments}"))
}
