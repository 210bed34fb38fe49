//! The npx program.

use std::fs;

use super::{esbuild, wasm};
use crate::shell::{Result, Run, root};

pub fn build() -> Result {
    let module = wasm::build("program", &format!("-O1 {}", wasm::BY_NAME))?;
    // CommonJS, since Node starts it several milliseconds sooner than a module.
    esbuild("npm/program/main.ts npm/program/wasm.ts --outdir=npm/dist/program --out-extension:.js=.cjs")
        .args(["--platform=node", "--format=cjs", "--external:./wasm.cjs"])
        .args(["--target=node20", "--packages=external", "--define:import.meta.url=undefined"])
        .arg(format!("--define:VERSION='{}'", env!("CARGO_PKG_VERSION")))
        // The glue names a module once for each function that it imports directly.
        .arg("--log-override:duplicate-object-key=silent")
        .run()?;
    fs::copy(module, root().join("npm/dist/program/program.wasm"))?;
    Ok(())
}
