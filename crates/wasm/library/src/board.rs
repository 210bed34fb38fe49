use agent_board_core::{Board, Entry, Timestamp};
use js_sys::Function;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{Filters, bytes, leaks, to_js};

/// The first matches and how many there are in all, as the program's `--json` gives them.
#[derive(Serialize)]
pub struct Listing<'a> {
    entries: Vec<&'a Entry>,
    total: usize,
}

impl<'a> Listing<'a> {
    pub fn new(mut entries: Vec<&'a Entry>, limit: usize) -> Self {
        let total = entries.len();
        entries.truncate(limit);
        Listing { entries, total }
    }
}

#[wasm_bindgen]
pub struct ParsedBoard(Board);

#[wasm_bindgen]
impl ParsedBoard {
    #[wasm_bindgen(constructor)]
    pub fn new(names: Vec<String>, contents: Vec<JsValue>, is_allowed: Option<Function>) -> Self {
        let files = names.into_iter().zip(contents.iter().map(bytes));
        ParsedBoard(Board::from_files_with(files, &leaks(is_allowed)))
    }

    pub fn size(&self) -> usize {
        self.0.entries().len()
    }

    pub fn skipped(&self) -> usize {
        self.0.skipped()
    }

    pub fn get(&self, id: &str) -> Result<JsValue, JsValue> {
        to_js(&self.0.get(id))
    }

    pub fn search(&self, filters: &Filters, limit: usize) -> Result<JsValue, JsValue> {
        to_js(&Listing::new(self.0.search(filters.query()), limit))
    }

    pub fn active(&self, unix_now: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.active(Timestamp::from_unix(unix_now as i64)))
    }

    pub fn blockers(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.open_blockers())
    }

    pub fn markdown(&self) -> String {
        self.0.digest().markdown()
    }

    pub fn html(&self) -> String {
        self.0.digest().html()
    }
}
