//! `cargo xtask`: everything a contributor runs. It needs Rust, Node and git, and installs the rest.

mod bench;
mod build;
mod demo;
mod fuzz;
mod package;
mod quick;
mod released;
mod shell;
mod systems;
mod test;
mod tools;

use std::process::ExitCode;

use shell::Result;

const USAGE: &str = "\
usage: cargo xtask <task>

  demo            show a claim refused, news arriving and a conflict foreseen, on a temporary remote
  build [PART…]   build the npm package into npm/dist, or only the parts named
  test [--full]   run the linters and the tests; --full adds those that need system programs or the release
  test --quick [NAME…]
                  test the native program alone, with no wasm build; NAME is a file in tests/, or rust
  test --installs install the last commit from source in each way, and run the main job with it
  released        build the released commit into the tools cache, as test --full does
  bench [NAME…]   run the benchmarks in bench/ beside their peers, or only those named
  package [WHAT]  write a release's files to target/release-files; WHAT is npm, component, vsix, wheel or a Rust target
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
        ["test"] => test::all(false),
        ["test", "--full"] => test::all(true),
        ["test", "--quick", names @ ..] => quick::run(names),
        ["test", "--installs"] => test::installs(),
        ["released"] => released::build(),
        ["demo"] => demo::run(),
        ["bench", names @ ..] => bench::run(names),
        ["package"] => package::all(),
        ["package", "npm"] => package::npm(),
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
