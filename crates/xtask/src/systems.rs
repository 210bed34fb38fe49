//! The native program for the systems that this machine is not.

use crate::shell::{Result, Run, command};
use crate::tools;

/// `tests/extended/systems.test.mjs` runs these two, under qemu and Wine.
const ARM: &str = "aarch64-unknown-linux-musl";
const WINDOWS: &str = "x86_64-pc-windows-gnu";
/// Linking for it needs Apple's SDK, so it is only compiled and linted.
const MACOS: &str = "aarch64-apple-darwin";

pub fn lint_and_build() -> Result {
    let cargo = |task: &str, target: &str| {
        let mut cargo =
            command(&format!("cargo {task} --quiet --profile cross --package agent-board --target {target}"));
        cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_LINKER", "rust-lld");
        cargo
    };
    for target in [ARM, WINDOWS, MACOS] {
        tools::install_target(target)?;
        cargo("clippy", target).args(["--", "--deny", "warnings"]).run()?;
    }
    [ARM, WINDOWS].into_iter().try_for_each(|target| cargo("build", target).run())
}
