//! `cargo xtask`: everything a contributor runs. It needs Rust, Node and git, and installs the rest.

mod build;
mod package;
mod shell;
mod test;
mod tools;

use std::process::ExitCode;

use shell::Result;

const USAGE: &str = "\
usage: cargo xtask <task>

  build [PART…]   build the npm package into npm/dist, or only the parts named
  test [--full]   run the linters and the tests; --full adds those that need system programs
  package [WHAT]  write the npm tarball and the .vsix to target/release-files; WHAT is vsix, or a Rust target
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
        ["package"] => package::portable(),
        ["package", "vsix"] => package::extension(),
        ["package", target] => package::binary(target),
        ["lint"] => test::lint(),
        _ => Err(USAGE.into()),
    }
}
