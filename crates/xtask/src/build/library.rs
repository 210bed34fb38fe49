//! The npm library, as ES modules and again, under `cjs/`, as CommonJS.

use std::fs;

use super::{esbuild, wasm};
use crate::shell::{Result, Run, npm_tool, root};

/// The declarations that the entry points lead to. The others describe internals.
const PUBLIC_TYPES: [&str; 6] = ["index", "slim", "api", "board", "entry", "types"];

pub fn build() -> Result {
    let module = wasm::build("library", "-Oz")?;
    npm_tool("tsc --project npm/library --outDir npm/generated/library/types").run()?;
    for (format, folder) in [("esm", "npm/dist/library"), ("cjs", "npm/dist/library/cjs")] {
        esbuild("npm/library/index.ts npm/library/slim.ts --target=es2022 --loader:.wasm=base64")
            .args([format!("--format={format}"), format!("--outdir={folder}")])
            // Drops the glue's default address for the wasm, which bundlers would try to resolve.
            .arg("--define:import.meta.url=undefined")
            // Lets Node see a CommonJS file's exports by name.
            .arg("--platform=node")
            .run()?;
        for file in PUBLIC_TYPES.map(|name| format!("{name}.d.ts")) {
            fs::copy(root().join("npm/generated/library/types").join(&file), root().join(folder).join(file))?;
        }
    }
    fs::write(root().join("npm/dist/library/cjs/package.json"), "{ \"type\": \"commonjs\" }\n")?;
    fs::copy(module, root().join("npm/dist/library/library.wasm"))?;
    Ok(())
}
