//! Fuzzing, with the targets in `crates/fuzz`. It is too slow for CI.

use std::fs;

use crate::shell::{Result, Run, command, target_dir};
use crate::tools;

const TARGETS: [&str; 8] =
    ["entries", "archives", "queue", "index", "globs", "git-config", "urls", "objects"];
const SECONDS: u32 = 600;
const CARGO_FUZZ_VERSION: &str = "0.13.2";

/// Runs those named, or all of them.
pub fn run(wanted: &[&str]) -> Result {
    tools::install_program("cargo-fuzz", "cargo-fuzz", CARGO_FUZZ_VERSION)?;
    for name in if wanted.is_empty() { &TARGETS } else { wanted } {
        let folder = target_dir().join("fuzz");
        let corpus = folder.join("corpus").join(name);
        fs::create_dir_all(&corpus)?;
        // The crates have no unsafe code, and a sanitizer would need a nightly compiler.
        command("cargo fuzz run --fuzz-dir crates/fuzz --features libfuzzer --sanitizer none --codegen-units 16 --target-dir")
            .arg(&folder)
            .arg("parsers")
            .arg(corpus)
            .args(["--", "-timeout=10", &format!("-max_total_time={SECONDS}")])
            .env("FUZZ_TARGET", name)
            .env("CARGO_PROFILE_RELEASE_LTO", "off")
            .env("PATH", tools::path()?)
            .run()?;
    }
    Ok(())
}
