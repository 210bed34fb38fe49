//! The npm libraries, each as ES modules and again, under `cjs/`, as CommonJS.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{esbuild, wasm};
use crate::shell::{Result, Run, npm_tool, root};

/// Inlining a large function at its one call saves a few bytes, and costs 5 KB after gzip.
const SMALLEST: &str = "-Oz --one-caller-inline-max-function-size=0";

pub fn build() -> Result {
    bundle("library", SMALLEST, &["index", "slim", "api", "board", "entry", "types", "rust-types"])
}

pub fn build_cards() -> Result {
    let passes = format!("{SMALLEST} {}", wasm::BY_NAME);
    bundle("cards", &passes, &["index", "slim", "api", "cards", "types", "rust-types"])
}

/// `public_types` are the declarations that the entry points lead to. The others describe internals.
fn bundle(name: &str, passes: &str, public_types: &[&str]) -> Result {
    let module = wasm::build(name, passes)?;
    let (types, dist) = (format!("npm/generated/{name}/types"), format!("npm/dist/{name}"));
    npm_tool(&format!("tsc --project npm/{name} --rootDir npm --outDir {types}")).run()?;
    // One script holds the wasm for both formats. A browser cannot import CommonJS and Node 20 cannot require a module,
    // so it exports nothing, and defines a hidden global that is named after its content.
    let bytes = fs::read(&module)?;
    let global = format!("agentBoardWasm{}", u64::from_be_bytes(Sha256::digest(&bytes)[..8].try_into()?));
    let formats = [
        ("esm", dist.clone(), "import \"./cjs/wasm.js\";\n"),
        ("cjs", format!("{dist}/cjs"), "require(\"./wasm.js\");\n"),
    ];
    for (format, folder, load) in formats {
        esbuild(&format!("npm/{name}/index.ts npm/{name}/slim.ts --target=es2022 --define:EMBEDDED_WASM=globalThis.{global}"))
            .args([format!("--format={format}"), format!("--outdir={folder}")])
            // Drops the glue's default address for the wasm, which bundlers would try to resolve.
            .arg("--define:import.meta.url=undefined")
            // Lets Node see a CommonJS file's exports by name.
            .arg("--platform=node")
            .run()?;
        let index = root().join(&folder).join("index.js");
        fs::write(&index, fs::read_to_string(&index)? + load)?;
        for file in public_types.iter().map(|file| format!("{file}.d.ts")) {
            fs::copy(root().join(&types).join(name).join(&file), root().join(&folder).join(file))?;
        }
    }
    fs::write(root().join(&dist).join("cjs/package.json"), "{ \"type\": \"commonjs\" }\n")?;
    let define = format!(
        "Object.defineProperty(globalThis, \"{global}\", {{ value: \"{}\" }});\n",
        BASE64_STANDARD.encode(bytes)
    );
    fs::write(root().join(&dist).join("cjs/wasm.js"), define)?;
    fs::copy(module, root().join(&dist).join(format!("{name}.wasm")))?;
    Ok(())
}
