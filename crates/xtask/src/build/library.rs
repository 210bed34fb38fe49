//! The npm libraries, each as ES modules and again, under `cjs/`, as CommonJS.

use std::fs;

use super::{esbuild, wasm};
use crate::shell::{Result, Run, npm_tool, root};

pub fn build() -> Result {
    bundle("library", &["index", "slim", "api", "board", "entry", "types", "rust-types"])
}

pub fn build_cards() -> Result {
    bundle("cards", &["index", "slim", "api", "cards", "types", "rust-types"])
}

/// `public_types` are the declarations that the entry points lead to. The others describe internals.
fn bundle(name: &str, public_types: &[&str]) -> Result {
    // Inlining a large function at its one call saves a few bytes, and costs 5 KB after gzip.
    let module = wasm::build(name, "-Oz --one-caller-inline-max-function-size=0")?;
    let (types, dist) = (format!("npm/generated/{name}/types"), format!("npm/dist/{name}"));
    npm_tool(&format!("tsc --project npm/{name} --rootDir npm --outDir {types}")).run()?;
    for (format, folder) in [("esm", dist.clone()), ("cjs", format!("{dist}/cjs"))] {
        esbuild(&format!("npm/{name}/index.ts npm/{name}/slim.ts --target=es2022 --loader:.wasm=base64"))
            .args([format!("--format={format}"), format!("--outdir={folder}")])
            // Drops the glue's default address for the wasm, which bundlers would try to resolve.
            .arg("--define:import.meta.url=undefined")
            // Lets Node see a CommonJS file's exports by name.
            .arg("--platform=node")
            .run()?;
        for file in public_types.iter().map(|file| format!("{file}.d.ts")) {
            fs::copy(root().join(&types).join(name).join(&file), root().join(&folder).join(file))?;
        }
    }
    fs::write(root().join(&dist).join("cjs/package.json"), "{ \"type\": \"commonjs\" }\n")?;
    fs::copy(module, root().join(&dist).join(format!("{name}.wasm")))?;
    Ok(())
}
