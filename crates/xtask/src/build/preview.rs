//! The preview page: one file with its script, style and wasm inside. `preview` adds the board.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{esbuild, wasm};
use crate::shell::{Result, Run, root};

pub fn build() -> Result {
    wasm::build("preview", &format!("-O1 {}", wasm::BY_NAME))?;
    let script = esbuild("npm/preview/main.tsx --minify --target=es2022 --loader:.wasm=base64")
        .arg("--define:import.meta.url=undefined")
        .read()?;
    let mut licences = String::new();
    for package in ["preact", "marked"] {
        let licence = fs::read_to_string(root().join("node_modules").join(package).join("LICENSE"))?;
        licences += &format!("Includes {package}.\n{licence}\n");
    }
    // Inside a script element, the start of an HTML comment changes how its end is found.
    let script = format!("/* {licences}*/\n{}", script.replace("<!--", r"\x3C!--"));
    let style = esbuild("npm/preview/style/index.css --minify").read()?;
    let page = fs::read_to_string(root().join("npm/preview/page.html"))?
        .replace("{script-hash}", &hash(&script))
        .replace("{style-hash}", &hash(&style))
        .replace("<style></style>", &format!("<style>{style}</style>"))
        .replace("<script></script>", &format!("<script>{script}</script>"));
    fs::create_dir_all(root().join("npm/dist/program"))?;
    let file = root().join("npm/dist/program/preview.html");
    // The native program can hold the page, and cargo links it again whenever this file is written.
    if fs::read_to_string(&file).ok().as_ref() != Some(&page) {
        fs::write(file, page)?;
    }
    Ok(())
}

/// How a Content-Security-Policy names the one script or style that may run.
fn hash(source: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(source)))
}
