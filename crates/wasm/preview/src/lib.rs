//! What the preview page asks of the board. The page draws the answers and holds no rules.

mod composer;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::limits::DIGEST_RECENT;
use agent_board_core::{Board, Entry, Kind, Leaks, Timestamp, layout, parse_entry_with, state};
use agent_board_library::{Filters, Listing, to_js};
use serde::Serialize;
use wasm_bindgen::prelude::*;

type Answer = Result<JsValue, JsValue>;

/// How many names an input suggests.
const SUGGESTIONS: usize = 100;

#[wasm_bindgen]
pub struct Page {
    leaks: Leaks,
    now: Timestamp,
    /// By path, so that an update parses only the files that changed.
    entries: BTreeMap<String, Entry>,
    board: Board,
}

#[derive(Serialize)]
struct Overview<'a> {
    active: Vec<timeline::Status<'a>>,
    blockers: Vec<&'a Entry>,
    recent: Listing<'a>,
}

#[derive(Serialize)]
struct Names<'a> {
    kinds: [Kind; 6],
    agents: Vec<&'a str>,
    packages: Vec<&'a str>,
}

#[wasm_bindgen]
impl Page {
    #[wasm_bindgen(constructor)]
    pub fn new(allow: Vec<String>) -> Result<Page, JsValue> {
        let (mut leaks, entries, board): (Leaks, _, _) = Default::default();
        allow.iter().try_for_each(|pattern| leaks.allow(pattern))?;
        Ok(Page { leaks, now: Timestamp::from_unix(0), entries, board })
    }

    #[wasm_bindgen(js_name = setNow)]
    pub fn set_now(&mut self, unix_now: f64) {
        self.now = Timestamp::from_unix(unix_now as i64);
    }

    /// Takes one of the board's files, or its removal. It shows after [`Page::commit`].
    #[wasm_bindgen(js_name = setFile)]
    pub fn set_file(&mut self, path: String, text: Option<String>) {
        let text = text.filter(|_| path.starts_with(layout::ENTRIES));
        match text.and_then(|text| parse_entry_with(&path, text, &self.leaks).entry) {
            Some(entry) => self.entries.insert(path, entry),
            None => self.entries.remove(&path),
        };
    }

    pub fn commit(&mut self) {
        self.board = Board::new(self.entries.values().cloned().collect());
        // The first search prepares the text, and a keystroke should not wait for that.
        self.board.search(&Default::default());
    }

    pub fn overview(&self) -> Answer {
        let status = |latest| timeline::Status::new(latest, self.now);
        to_js(&Overview {
            active: self.board.active(self.now).into_iter().map(status).collect(),
            blockers: self.board.open_blockers(),
            recent: Listing::new(self.board.entries().iter().rev().collect(), DIGEST_RECENT),
        })
    }

    pub fn search(&self, filters: &Filters, limit: usize) -> Answer {
        to_js(&Listing::new(self.board.search(filters.query()), limit))
    }

    pub fn get(&self, id: &str) -> Answer {
        to_js(&self.board.get(id))
    }

    /// The entry that closed this blocker.
    pub fn closer(&self, id: &str) -> Answer {
        let later = self.board.entries().iter().skip_while(|entry| entry.id.as_str() <= id);
        let mut candidates = later.filter(|entry| state::bears_on_blockers(*entry));
        to_js(&self.board.get(id).and_then(|blocker| candidates.find(|entry| state::closes(entry, blocker))))
    }

    /// The names in use, the most recent first.
    pub fn names(&self) -> Answer {
        let newest_first = || self.board.entries().iter().rev();
        to_js(&Names {
            kinds: Kind::ALL,
            agents: distinct(newest_first().map(|entry| &entry.agent)),
            packages: distinct(newest_first().flat_map(|entry| &entry.packages)),
        })
    }

    /// A lane for each agent that is active, or wrote in the last `hours`.
    pub fn timeline(&self, hours: u32) -> Answer {
        to_js(&timeline::lanes(self.board.entries(), self.now, hours))
    }

    /// The `post` command for what the composer's form holds, or what is wrong with it.
    pub fn compose(&self, form: JsValue) -> Answer {
        let form: composer::Form = serde_wasm_bindgen::from_value(form)?;
        to_js(&form.compose(self.now, &self.leaks))
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    names
        .filter(|name| seen.insert(name.to_ascii_lowercase()))
        .take(SUGGESTIONS)
        .map(String::as_str)
        .collect()
}
