use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use crate::shell::{Result, Run, command, npm_tool, root};
use crate::tools;

/// Functions with like names have like code, so a large module compresses better in this order. The small library does not.
pub const BY_NAME: &str = "--reorder-functions-by-name";

/// Compiles `crates/wasm/<name>` into `npm/generated/<name>/`, where `index.js` is its glue. Gives
/// the path of the module as `wasm-opt <passes>` leaves it.
pub fn build(name: &str, passes: &str) -> Result<PathBuf> {
    let out = root().join("npm/generated").join(name);
    command("wasm-pack --log-level warn build --mode no-install --no-opt --no-pack --target web")
        .args(["--profile", "wasm", "--out-name", "index", "--out-dir"])
        .arg(&out)
        .arg(format!("crates/wasm/{name}"))
        .env("PATH", tools::path()?)
        .run()?;

    let (raw, optimised, stamp) =
        (out.join("index_bg.wasm"), out.join("optimised.wasm"), out.join("input-hash"));
    let mut hasher = DefaultHasher::new();
    let passes = format!("{passes} --strip-debug --strip-producers");
    (fs::read(&raw)?, &passes).hash(&mut hasher);
    let hash = hasher.finish().to_string();
    if !optimised.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&hash) {
        npm_tool("wasm-opt").args(passes.split(' ')).arg(&raw).arg("-o").arg(&optimised).run()?;
        fs::write(stamp, hash)?;
    }
    Ok(optimised)
}
