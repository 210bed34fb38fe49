//! Cards for JavaScript. Values cross as JSON, so that they are the very ones that the program prints.
//! A refusal is thrown as JSON too.

mod read;
mod write;

use std::collections::BTreeMap;

use agent_board_core::cards::{Cards, ContractFile, Refusal};
use agent_board_core::config::Config;
use agent_board_core::items::{Fold, Records, WorkItems};
use agent_board_core::{Board, Leaks, Timestamp, archive, layout, parse_entry_with};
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
    board: Board,
    cards: Cards,
    records: Records,
    config: Config,
    /// By file name, which is their hash.
    blobs: BTreeMap<String, Vec<u8>>,
}

#[wasm_bindgen]
impl Folded {
    #[wasm_bindgen(constructor)]
    pub fn new(paths: Vec<String>, contents: Vec<JsValue>, unix_now: f64) -> Answer<Folded> {
        let files = || paths.iter().map(|path| layout::file_name(path)).zip(&contents);
        let config = files().find(|(name, _)| *name == layout::file_name(layout::CONFIG));
        let config = config.map(|(_, content)| Config::parse(&bytes(content))).unwrap_or_default();
        if let Some(problem) = config.failure() {
            return Err(type_error(format!("{}:{}: {}", layout::CONFIG, problem.line, problem.message)));
        }
        let (mut entries, mut blobs) = (Vec::new(), BTreeMap::new());
        let entry = |name: &str, content: &[u8]| parse_entry_with(name, content, &config.leaks).entry;
        for (name, content) in files() {
            if name.ends_with(".md") {
                entries.extend(entry(name, &bytes(content)));
            } else if name.ends_with(".txt") {
                let (path, content) = (format!("{}/{name}", layout::ARCHIVE), bytes(content));
                entries.extend(
                    archive::notes_in(&path, &content)
                        .iter()
                        .filter_map(|note| entry(note.name(), &note.content)),
                );
            } else {
                blobs.insert(name.to_owned(), bytes(content));
            }
        }
        let board = Board::new(entries);
        let cards = Cards::fold(board.entries(), |hash| blobs.get(hash), &config.leaks);
        let fold =
            Fold { log: &board, cards: &cards, humans: &config.identity.humans, now: timestamp(unix_now) };
        let records = Records::fold(&fold)?;
        Ok(Folded { board, cards, records, config, blobs })
    }
}

impl Folded {
    fn items(&self, unix_now: f64) -> WorkItems<'_, Board> {
        WorkItems::new(&self.board, (&self.cards, &self.records), &self.config, timestamp(unix_now))
    }
}

fn timestamp(unix: f64) -> Timestamp {
    Timestamp::from_unix(unix as i64)
}

#[wasm_bindgen]
pub fn parse_contract(content: &JsValue) -> String {
    let file = ContractFile::parse(&bytes(content), &Leaks::default());
    json(&serde_json::json!({ "contract": file.contract, "problems": file.problems }))
}
