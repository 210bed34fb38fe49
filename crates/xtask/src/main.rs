//! `cargo xtask`: everything a contributor runs. It needs Rust, Node and git, and installs the rest.

mod bench;
mod build;
mod demo;
mod fuzz;
mod package;
mod quick;
mod shell;
mod systems;
mod test;
mod tools;

use std::process::ExitCode;

use shell::Result;

const USAGE: &str = "\
usage: cargo xtask <task>

  demo            take a checklist to the default branch of a temporary remote, with a scripted agent
  install         install the native program with its preview; it takes the options of cargo install
  build [PART…]   build the npm package into npm/dist, or only the parts named
  test            run the linters, the Rust tests and the files in tests/
  test --full     the same, with the tests that need a browser, a forge or a harness
  test --quick [NAME…]
                  test the native program alone, with no wasm build; NAME is a file in tests/, or rust
  test --extended run what a release needs besides: its files, other systems, editors, other gits, source installs and the long simulation
  bench [NAME…]   run the benchmarks in bench/ beside their peers, or only those named
  package [WHAT]  write a release's files to target/release-files; WHAT is npm, tarball, component, vsix, wheel or a Rust target
  systems         lint the native program for Windows, macOS and Arm, and build it for two of them
  fuzz [NAME…]    fuzz each parser for ten minutes, or only those named
  lint            run the linters alone";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[&str]) -> Result {
    match arguments {
        ["build", parts @ ..] => build::package(parts),
        ["test"] => test::usual(false),
        ["test", "--full"] => test::usual(true),
        ["test", "--quick", names @ ..] => quick::run(names),
        ["test", "--extended"] => test::extended(),
        ["install", options @ ..] => build::install(options),
        ["demo"] => demo::run(),
        ["bench", names @ ..] => bench::run(names),
        ["package"] => package::all(),
        ["package", "npm"] => package::npm(),
        ["package", "tarball"] => package::tarball(),
        ["package", "component"] => package::component(),
        ["package", "wheel"] => package::wheel(None),
        ["package", "vsix"] => package::extension(),
        ["package", target] => package::binary(target),
        ["fuzz", names @ ..] => fuzz::run(names),
        ["systems"] => systems::lint_and_build(),
        ["lint"] => test::lint(),
        _ => Err(USAGE.into()),
    }
}
