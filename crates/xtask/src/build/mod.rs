//! Builds the npm package: wasm into `npm/generated`, and what is shipped into `npm/dist`.

mod library;
mod preview;
mod program;
mod wasm;

use std::process::Command;

use crate::shell::{Result, npm_tool};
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

pub fn esbuild(arguments: &str) -> Command {
    npm_tool(&format!("esbuild --bundle --log-level=warning {arguments}"))
}
