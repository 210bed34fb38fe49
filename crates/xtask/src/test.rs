//! The linters and the tests.

use std::fs;
use std::path::PathBuf;

use crate::shell::{Result, Run, command, npm_tool, root};
use crate::{build, tools};

pub fn all(is_full: bool) -> Result {
    // The TypeScript is checked against the types that the wasm build generates.
    build::package(&[])?;
    lint()?;
    command("cargo test --workspace").run()?;
    command("cargo build --release").run()?;
    command("cargo test --release --package agent-board-cli --test simulated").run()?;
    let mut files = test_files("tests")?;
    if is_full {
        files.extend(test_files("tests/full")?);
    }
    command("node --test --test-reporter=spec --test-concurrency=2")
        .args(files)
        .env("PATH", tools::path()?)
        .run()
}

pub fn lint() -> Result {
    tools::install_linters()?;
    tools::install_npm_packages()?;
    command("cargo fmt --all --check").run()?;
    command("cargo clippy --workspace --all-targets -- --deny warnings").run()?;
    npm_tool("oxlint --deny-warnings").run()?;
    npm_tool("tsc").run()
}

fn test_files(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for file in fs::read_dir(root().join(folder))? {
        files.push(file?.path());
    }
    files.retain(|file| file.to_string_lossy().ends_with(".test.mjs"));
    files.sort();
    Ok(files)
}
