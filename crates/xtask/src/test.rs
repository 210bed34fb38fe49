//! The linters and the tests.

use std::thread;

use crate::shell::{Result, Run, command, files_in, npm_tool};
use crate::{build, demo, package, released, systems, tools};

pub const SUFFIX: &str = ".test.mjs";
const PYTHON_PACKAGES: &[&str] = &["wasmtime==51.0.0", "uv==0.13.15"];

pub fn all(is_full: bool) -> Result {
    // The TypeScript is checked against the types that the wasm build generates, so the linters come second.
    side_by_side(
        || build::package(&[]),
        || {
            if is_full {
                released::build()?;
            }
            command("cargo test --workspace").run()
        },
    )?;
    lint()?;
    demo::run()?;
    side_by_side(
        || {
            command("cargo build --release").run()?;
            command("cargo run --quiet --release -- validate --check-generated").run()?;
            command("cargo test --release --package agent-board-cli --test simulated").run()
        },
        || {
            package::tarball()?;
            if is_full {
                package::component()?;
                systems::lint_and_build()?;
            }
            Ok(())
        },
    )?;
    let mut files = files_in("tests", SUFFIX)?;
    if is_full {
        package::wheel(None)?;
        tools::install_python_packages(PYTHON_PACKAGES)?;
        files.extend(files_in("tests/full", SUFFIX)?);
    }
    command("node --test --test-reporter=spec --test-concurrency=2")
        .args(files)
        .env("PATH", tools::path()?)
        .env("AGENT_BOARD_TOOLS", tools::cache())
        .run()
}

/// Each build spends minutes on one core, in its last crate or its linker. The two must use different profiles.
fn side_by_side(first: impl FnOnce() -> Result, second: impl FnOnce() -> Result + Send) -> Result {
    thread::scope(|scope| {
        let second = scope.spawn(|| second().map_err(|error| error.to_string()));
        first()?;
        Ok(second.join().map_err(|_| "a build step panicked")??)
    })
}

pub fn lint() -> Result {
    tools::install_linters()?;
    tools::install_npm_packages()?;
    command("cargo fmt --all --check").run()?;
    command("cargo clippy --workspace --all-targets -- --deny warnings").run()?;
    // The component is empty on any other target.
    tools::install_target(tools::WASM_TARGET)?;
    command("cargo clippy --package agent-board-component --target")
        .args([tools::WASM_TARGET, "--", "--deny", "warnings"])
        .run()?;
    npm_tool("oxlint --deny-warnings").run()?;
    npm_tool("tsc").run()
}

pub fn installs() -> Result {
    command("node --test --test-reporter=spec").args(files_in("tests/installs", SUFFIX)?).run()
}
