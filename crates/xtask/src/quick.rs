//! `cargo xtask test --quick`: the tests that need only a debug build of the native program.

use crate::shell::{Result, Run, files_in};
use crate::test::{self, FILE_MINUTES, SUFFIX};
use crate::tools;

/// The files of `tests/` that load something from `npm/dist`.
const NEED_WASM: &[&str] = &[
    "cards-library",
    "cards-validate",
    "examples",
    "install",
    "job-state",
    "library",
    "preview",
    "schemas",
    "tarball",
];
/// The name that stands for the Rust tests.
const RUST: &str = "rust";

/// Runs the tests named, or all that need no wasm.
pub fn run(wanted: &[&str]) -> Result {
    let mut known = vec![RUST.to_owned()];
    for file in files_in("tests", SUFFIX)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        known.push(name.trim_end_matches(SUFFIX).to_owned());
    }
    let (rust, files): (Vec<_>, Vec<_>) = choose(&known, wanted)?.into_iter().partition(|name| *name == RUST);

    test::build_native()?;
    if !rust.is_empty() {
        test::rust_tests().run()?;
    }
    if !files.is_empty() {
        tools::install_npm_packages()?;
        let files = files.iter().map(|name| format!("tests/{name}{SUFFIX}").into()).collect();
        test::node_tests(files, "debug", FILE_MINUTES).env("AGENT_BOARD_TEST_PROGRAMS", "native").run()?;
    }
    eprintln!("Left to `cargo xtask test`: the linters, the npx program, and {}.", NEED_WASM.join(", "));
    Ok(())
}

/// A name may also be given as its file's path.
fn choose<'a>(known: &'a [String], wanted: &[&'a str]) -> Result<Vec<&'a str>> {
    let quick: Vec<&str> =
        known.iter().map(String::as_str).filter(|name| !NEED_WASM.contains(name)).collect();
    if wanted.is_empty() {
        return Ok(quick);
    }
    let check = |name: &&'a str| match name.trim_start_matches("tests/").trim_end_matches(SUFFIX) {
        name if quick.contains(&name) => Ok(name),
        name if NEED_WASM.contains(&name) => Err(format!("{name} needs wasm; run `cargo xtask test`").into()),
        name => Err(format!("no test is called {name}; there are: {}", quick.join(", ")).into()),
    };
    wanted.iter().map(check).collect()
}

#[test]
fn a_name_that_would_run_nothing_is_refused() -> Result {
    let known = ["rust", "landing", "library"].map(String::from);
    assert_eq!(choose(&known, &[])?, ["rust", "landing"]);
    assert_eq!(choose(&known, &["tests/landing.test.mjs", "rust"])?, ["landing", "rust"]);
    assert!(choose(&known, &["landing", "landin"]).is_err());
    assert!(choose(&known, &["library"]).is_err());
    Ok(())
}
