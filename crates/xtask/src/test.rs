//! The linters, and the three tiers of tests. `docs/testing.md` says what belongs in each.

use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Instant;

use crate::shell::{Result, Run, command, files_in, npm_tool, root, target_dir};
use crate::{demo, package, systems, tools};

pub const SUFFIX: &str = ".test.mjs";
const PYTHON_PACKAGES: &[&str] = &["wasmtime==51.0.0", "uv==0.13.15"];
/// The wasm bindings have no Rust tests, and would only add to the build.
const BINDINGS: [&str; 5] = ["cards", "component", "library", "preview", "program"];
/// The last deadline of every wait in a test file. It only ends a run that has failed.
pub const FILE_MINUTES: u32 = 15;
/// The installs from source build the whole project.
const EXTENDED_FILE_MINUTES: u32 = 60;

/// What a contributor runs after an edit. `.ci/run` adds the folder `tests/full`.
pub fn usual(is_full: bool) -> Result {
    build_and_lint()?;
    let mut files = files_in("tests", SUFFIX)?;
    if is_full {
        files.extend(files_in("tests/full", SUFFIX)?);
    }
    step("JavaScript tests", || node_tests(files, "debug", FILE_MINUTES).run())
}

/// What `.ci/extended` runs before a release.
pub fn extended() -> Result {
    step("the files of a release", || {
        package::all()?;
        tools::install_python_packages(PYTHON_PACKAGES).map(drop)
    })?;
    step("long simulation", || {
        command("cargo test --release --package agent-board-cli --test simulated").run()
    })?;
    step("builds for other systems", systems::lint_and_build)?;
    step("JavaScript tests", || {
        node_tests(files_in("tests/extended", SUFFIX)?, "release", EXTENDED_FILE_MINUTES).run()
    })
}

/// The TypeScript is checked against the types that the wasm build generates, so its linters come last.
fn build_and_lint() -> Result {
    tools::install_wasm_tools()?;
    side_by_side(
        || step("npm package", package::tarball),
        || {
            step("Rust linters", lint_rust)?;
            step("Rust tests", || {
                build_native()?;
                rust_tests().run()
            })
        },
    )?;
    step("JavaScript linters, the demo and our own board", || {
        lint_javascript()?;
        // The page did not exist when the native program was first built.
        for_workspace("build --quiet --bins --tests --features=agent-board/preview").run()?;
        demo::play_built()?;
        Command::new(target_dir().join("debug/agent-board"))
            .args(["validate", "--check-generated"])
            .current_dir(root())
            .run()
    })
}

/// Builds the debug program together with the Rust tests, so that both use one build of each crate.
pub fn build_native() -> Result {
    for_workspace("build --quiet --bins --tests").run()
}

pub fn rust_tests() -> Command {
    for_workspace("test --quiet")
}

fn for_workspace(task: &str) -> Command {
    let mut cargo = command(&format!("cargo {task} --workspace"));
    cargo.args(BINDINGS.map(|name| format!("--exclude=agent-board-{name}")));
    cargo
}

/// `profile` names the build of the native program.
pub fn node_tests(files: Vec<PathBuf>, profile: &str, minutes: u32) -> Command {
    // A test spends much of its time waiting for a process or a pause.
    let concurrency = thread::available_parallelism().map_or(1, usize::from) + 1;
    let mut node = command(&format!("node --test --test-reporter=spec --test-concurrency={concurrency}"));
    node.arg(format!("--test-timeout={}", minutes * 60_000)).args(files);
    node.env("AGENT_BOARD_TEST_PROFILE", profile).env("AGENT_BOARD_TOOLS", tools::cache());
    node
}

/// Runs a step, and says how long it took.
fn step(name: &str, work: impl FnOnce() -> Result) -> Result {
    let started = Instant::now();
    work()?;
    eprintln!("== {name}: {} s", started.elapsed().as_secs());
    Ok(())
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
    lint_rust()?;
    lint_javascript()
}

fn lint_rust() -> Result {
    tools::install_linters()?;
    command("cargo fmt --all --check").run()?;
    command("cargo clippy --quiet --workspace --all-targets -- --deny warnings").run()?;
    // The component is empty on any other target.
    tools::install_target(tools::WASM_TARGET)?;
    command("cargo clippy --quiet --package agent-board-component --target")
        .args([tools::WASM_TARGET, "--", "--deny", "warnings"])
        .run()
}

fn lint_javascript() -> Result {
    tools::install_npm_packages()?;
    npm_tool("oxlint --deny-warnings").run()?;
    npm_tool("tsc").run()
}
