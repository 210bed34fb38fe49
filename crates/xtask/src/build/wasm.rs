use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use crate::shell::{Result, Run, command, npm_tool, root};
use crate::tools;

/// Compiles `crates/wasm/<name>` into `npm/generated/<name>/`, where `index.js` is its glue. Gives
/// the path of the module as `wasm-opt <level>` leaves it.
pub fn build(name: &str, level: &str) -> Result<PathBuf> {
    let is_quick = std::env::var_os("AGENT_BOARD_TEST_PROFILE").is_some_and(|profile| profile == "debug");
    let out = root().join("npm/generated").join(name);
    command("wasm-pack --log-level warn build --mode no-install --no-opt --no-pack --target web")
        .args(if is_quick { &["--dev"][..] } else { &["--profile", "wasm"] })
        .args(["--out-name", "index", "--out-dir"])
        .arg(&out)
        .arg(format!("crates/wasm/{name}"))
        .env("PATH", tools::path()?)
        .run()?;

    let (raw, optimised, stamp) =
        (out.join("index_bg.wasm"), out.join("optimised.wasm"), out.join("input-hash"));
    if is_quick {
        // The bundles that hold a module import it by this name.
        fs::write(stamp, "")?;
        fs::copy(raw, &optimised)?;
        return Ok(optimised);
    }
    let mut hasher = DefaultHasher::new();
    (fs::read(&raw)?, level).hash(&mut hasher);
    let hash = hasher.finish().to_string();
    if !optimised.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&hash) {
        npm_tool("wasm-opt --strip-debug --strip-producers")
            .args(level.split(' '))
            .arg(&raw)
            .arg("-o")
            .arg(&optimised)
            .run()?;
        fs::write(stamp, hash)?;
    }
    Ok(optimised)
}
