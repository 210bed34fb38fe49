//! `cargo run -p agent-board-schemas` writes `schemas/` and `npm/*/rust-types.ts`. A test fails while
//! either is out of date.

mod config;
mod outputs;
mod typescript;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas")
}

/// Each file's text, by name.
fn files() -> BTreeMap<String, String> {
    let mut files: BTreeMap<&str, Value> =
        outputs::all().into_iter().map(|output| (output.name, output.schema.into())).collect();
    files.insert("config", config::schema().into());
    files.insert("index", outputs::index());
    files.into_iter().map(|(name, json)| (format!("{name}.json"), format!("{json:#}\n"))).collect()
}

fn names_on_disk() -> io::Result<Vec<String>> {
    let names = fs::read_dir(folder())?.map(|file| Ok(file?.file_name().to_string_lossy().into_owned()));
    Ok(names.collect::<io::Result<Vec<_>>>()?.into_iter().filter(|name| name.ends_with(".json")).collect())
}

fn main() -> io::Result<()> {
    typescript::write()?;
    let files = files();
    fs::create_dir_all(folder())?;
    for stale in names_on_disk()?.iter().filter(|name| !files.contains_key(*name)) {
        fs::remove_file(folder().join(stale))?;
    }
    files.iter().try_for_each(|(name, text)| fs::write(folder().join(name), text))
}

#[test]
fn the_schemas_are_current() -> io::Result<()> {
    let files = files();
    let is_stale = |name: &String| {
        fs::read_to_string(folder().join(name)).ok().map(|text| text.replace("\r\n", "\n")).as_ref()
            != files.get(name)
    };
    let stale: std::collections::BTreeSet<String> =
        files.keys().cloned().chain(names_on_disk()?).filter(is_stale).collect();
    assert!(stale.is_empty(), "run `cargo run -p agent-board-schemas` to bring {stale:?} up to date");
    Ok(())
}
