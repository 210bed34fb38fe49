//! The benchmarks: each script in `bench/` prints its own table, and fails where it misses a target.

use crate::shell::{Result, Run, command, files_in};
use crate::{build, tools};

/// Runs those named, or all of them.
pub fn run(wanted: &[&str]) -> Result {
    for peer in ["rg", "grep", "python3"] {
        command(peer).arg("--version").read().map_err(|error| format!("{error}; the benchmarks need it"))?;
    }
    build::package(&[])?;
    build::native()?;
    let named = wanted.iter().map(|name| format!("bench/{name}.mjs").into()).collect();
    let mut missed = Vec::new();
    for script in if wanted.is_empty() { files_in("bench", ".mjs")? } else { named } {
        let mut node = command("node --max-old-space-size=8000");
        missed.extend(
            node.arg(script)
                .env("AGENT_BOARD_TOOLS", tools::cache())
                .run()
                .err()
                .map(|error| error.to_string()),
        );
    }
    if missed.is_empty() { Ok(()) } else { Err(missed.join("\n").into()) }
}
