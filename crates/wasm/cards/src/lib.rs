//! Cards for JavaScript. Values cross as JSON, so that they are the very ones that the program prints.
//! A refusal is thrown as JSON too.

mod read;
mod write;

use std::collections::BTreeMap;

use agent_board_core::cards::{Cards, ContractFile, Refusal, is_action};
use agent_board_core::config::Config;
use agent_board_core::{Leaks, archive, layout, parse_entry_with};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

/// What a method throws: a `TypeError` for a caller's mistake, or a refusal.
pub struct Thrown(JsValue);

type Answer<T = String> = Result<T, Thrown>;

impl From<Refusal> for Thrown {
    fn from(refusal: Refusal) -> Self {
        Thrown(json(&refusal).into())
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0
    }
}

fn type_error(message: impl ToString) -> Thrown {
    Thrown(js_sys::TypeError::new(&message.to_string()).into())
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn options<T: DeserializeOwned>(text: &str) -> Answer<T> {
    // Through a value, so that the message has no position in a text that the caller never saw.
    let value = serde_json::from_str(text).and_then(serde_json::from_value);
    value.map_err(|error| type_error(Leaks::default().mask(&error.to_string())))
}

/// A file's content, given as a string or a `Uint8Array`.
fn bytes(content: &JsValue) -> Vec<u8> {
    content
        .as_string()
        .map_or_else(|| content.unchecked_ref::<js_sys::Uint8Array>().to_vec(), String::into_bytes)
}

#[wasm_bindgen]
pub struct Folded {
    cards: Cards,
    config: Config,
    /// By file name, which is their hash.
    blobs: BTreeMap<String, Vec<u8>>,
}

#[wasm_bindgen]
impl Folded {
    #[wasm_bindgen(constructor)]
    pub fn new(paths: Vec<String>, contents: Vec<JsValue>) -> Answer<Folded> {
        let files = || paths.iter().map(|path| layout::file_name(path)).zip(&contents);
        let config = files().find(|(name, _)| *name == layout::file_name(layout::CONFIG));
        let config = config.map(|(_, content)| Config::parse(&bytes(content))).unwrap_or_default();
        if let Some(problem) = config.failure() {
            return Err(type_error(format!("{}:{}: {}", layout::CONFIG, problem.line, problem.message)));
        }
        let (mut entries, mut blobs) = (Vec::new(), BTreeMap::new());
        let action = |name: &str, content: &[u8]| {
            parse_entry_with(name, content, &config.leaks).entry.filter(is_action)
        };
        for (name, content) in files() {
            if name.ends_with(".md") {
                entries.extend(action(name, &bytes(content)));
            } else if name.ends_with(".txt") {
                let (path, content) = (format!("{}/{name}", layout::ARCHIVE), bytes(content));
                entries.extend(
                    archive::notes_in(&path, &content)
                        .iter()
                        .filter_map(|note| action(note.name(), &note.content)),
                );
            } else {
                blobs.insert(name.to_owned(), bytes(content));
            }
        }
        Ok(Folded { cards: Cards::fold(&entries, |hash| blobs.get(hash), &config.leaks), config, blobs })
    }
}

#[wasm_bindgen]
pub fn parse_contract(content: &JsValue) -> String {
    let file = ContractFile::parse(&bytes(content), &Leaks::default());
    json(&serde_json::json!({ "contract": file.contract, "problems": file.problems }))
}
