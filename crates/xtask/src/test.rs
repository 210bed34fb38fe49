//! The linters and the tests.

use crate::shell::{Result, Run, command, files_in, npm_tool};
use crate::{build, released, tools};

pub const SUFFIX: &str = ".test.mjs";

pub fn all(is_full: bool) -> Result {
    if is_full {
        released::build()?;
    }
    // The TypeScript is checked against the types that the wasm build generates.
    build::package(&[])?;
    lint()?;
    command("cargo test --workspace").run()?;
    command("cargo build --release").run()?;
    command("cargo run --quiet --release -- validate --check-generated").run()?;
    command("cargo test --release --package agent-board-cli --test simulated").run()?;
    let mut files = files_in("tests", SUFFIX)?;
    if is_full {
        files.extend(files_in("tests/full", SUFFIX)?);
    }
    command("node --test --test-reporter=spec --test-concurrency=2")
        .args(files)
        .env("PATH", tools::path()?)
        .env("AGENT_BOARD_TOOLS", tools::cache())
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

pub fn installs() -> Result {
    command("node --test --test-reporter=spec").args(files_in("tests/installs", SUFFIX)?).run()
}
