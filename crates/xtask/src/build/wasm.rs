use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use crate::shell::{Result, Run, command, npm_tool, root};
use crate::tools;

/// Compiles `crates/wasm/<name>` into `npm/generated/<name>/`, where `index.js` is its glue. Gives
/// the path of the module as `wasm-opt <level>` leaves it.
pub fn build(name: &str, level: &str) -> Result<PathBuf> {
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
    // Functions with like names have like code, and compress better side by side.
    let passes = format!("{level} --reorder-functions-by-name --strip-debug --strip-producers");
    (fs::read(&raw)?, &passes).hash(&mut hasher);
    let hash = hasher.finish().to_string();
    if !optimised.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&hash) {
        npm_tool("wasm-opt").args(passes.split(' ')).arg(&raw).arg("-o").arg(&optimised).run()?;
        fs::write(stamp, hash)?;
    }
    Ok(optimised)
}
