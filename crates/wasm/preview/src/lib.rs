//! What the preview page asks of the notes and the cards that it holds. What depends on the whole board, as the state
//! of a work item does, comes from the program instead.

mod composer;
mod job_state;
mod order;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{Card, Cards, Refusal, is_action};
use agent_board_core::items::{closing, open_blockers_at};
use agent_board_core::limits::DIGEST_RECENT;
use agent_board_core::{Board, Entry, Kind, Leaks, Timestamp, id, layout, parse_entry_with};
use agent_board_library::{Filters, Listing, to_js};
use serde::Serialize;
use wasm_bindgen::prelude::*;

type Answer = Result<JsValue, JsValue>;

/// How many names an input suggests.
const SUGGESTIONS: usize = 100;
const SHORTEST_ID_END: usize = 4;

#[wasm_bindgen]
pub struct Page {
    leaks: Leaks,
    now: Timestamp,
    humans: Vec<String>,
    /// By path, so that an update parses only the files that changed.
    notes: BTreeMap<String, Note>,
    /// By hash.
    contracts: BTreeMap<String, String>,
    board: Board,
    cards: Cards,
    /// The ids of what `search --open` can find.
    standing: BTreeSet<String>,
}

struct Note {
    entry: Entry,
    is_listed: bool,
    moves_cards: bool,
}

#[derive(Serialize)]
struct Overview<'a> {
    /// Each active agent's slug, and its latest note.
    active: Vec<(String, &'a Entry)>,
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
    pub fn new(allow: Vec<String>, humans: Vec<String>) -> Result<Page, JsValue> {
        let mut leaks = Leaks::default();
        allow.iter().try_for_each(|pattern| leaks.allow(pattern))?;
        Ok(Page {
            leaks,
            now: Timestamp::from_unix(0),
            humans,
            notes: BTreeMap::new(),
            contracts: BTreeMap::new(),
            board: Board::default(),
            cards: Cards::default(),
            standing: BTreeSet::new(),
        })
    }

    #[wasm_bindgen(js_name = setStanding)]
    pub fn set_standing(&mut self, ids: Vec<String>) {
        self.standing = ids.into_iter().collect();
    }

    #[wasm_bindgen(js_name = setNow)]
    pub fn set_now(&mut self, unix_now: f64) {
        self.now = Timestamp::from_unix(unix_now as i64);
    }

    /// Takes one of the board's files, or its removal. It shows after [`Page::commit`].
    #[wasm_bindgen(js_name = setFile)]
    pub fn set_file(&mut self, path: String, text: Option<String>, is_listed: bool, moves_cards: bool) {
        if !path.starts_with(layout::ENTRIES) {
            return self.contracts.extend(text.map(|text| (layout::file_name(&path).to_owned(), text)));
        }
        match text.and_then(|text| parse_entry_with(&path, text, &self.leaks).entry) {
            Some(entry) => self.notes.insert(path, Note { entry, is_listed, moves_cards }),
            None => self.notes.remove(&path),
        };
    }

    pub fn commit(&mut self) {
        let entries = |wanted: fn(&&Note) -> bool| self.notes.values().filter(wanted).map(|note| &note.entry);
        self.cards =
            Cards::fold(entries(|note| note.moves_cards), |hash| self.contracts.get(hash), &self.leaks);
        let listed = entries(|note| note.is_listed).filter_map(|entry| self.cards.attributed(entry.clone()));
        self.board = Board::new(listed.collect());
        // The first search prepares the text, and a keystroke should not wait for that.
        self.board.search(&Default::default());
    }

    fn open_blockers(&self) -> Vec<&Entry> {
        open_blockers_at(self.board.entries(), self.now)
    }

    pub fn overview(&self) -> Answer {
        let active = self.board.active(self.now).into_iter();
        to_js(&Overview {
            active: active.map(|latest| (id::slug(&latest.agent).into_owned(), latest)).collect(),
            blockers: self.open_blockers(),
            recent: Listing::new(self.board.entries().iter().rev().collect(), DIGEST_RECENT),
        })
    }

    /// One word also finds the notes whose ids end in it.
    pub fn search(&self, filters: &Filters, only_open: bool, limit: usize) -> Answer {
        let mut query = filters.query().clone();
        let (mut found, end) = (self.board.search(&query), id::typed_end(&query.words.join(" ")));
        if end.len() >= SHORTEST_ID_END
            && end.bytes().rev().take(SHORTEST_ID_END).all(|b| b.is_ascii_hexdigit())
        {
            query.words.clear();
            let has_end = |entry: &&Entry| entry.id.to_ascii_lowercase().ends_with(&end);
            let named: Vec<&Entry> = self.board.search(&query).into_iter().filter(has_end).collect();
            found.retain(|entry| !has_end(entry));
            found.splice(..0, named);
        }
        if only_open {
            found.retain(|entry| self.standing.contains(&entry.id));
        }
        to_js(&Listing::new(found, limit))
    }

    #[wasm_bindgen(js_name = isAction)]
    pub fn is_action(&self, id: &str) -> bool {
        self.notes.get(&layout::entry_path(id)).is_some_and(|note| is_action(&note.entry))
    }

    pub fn get(&self, id: &str) -> Answer {
        let stored = self.notes.get(&layout::entry_path(id)).map(|note| &note.entry);
        to_js(&self.board.get(id).or(stored))
    }

    /// The ids of the cards below one, at any depth.
    pub fn below(&self, id: &str) -> Vec<String> {
        let family = self.cards.get(id).map(|head| self.cards.family(head)).unwrap_or_default();
        family.into_iter().skip(1).map(|card| card.id().to_owned()).collect()
    }

    /// What an agent can do with a card in the Backlog.
    #[wasm_bindgen(js_name = backlogChoices)]
    pub fn backlog_choices(&self, id: &str, agent: String) -> Answer {
        let choices = |card: &Card| card.backlog_choices(&agent, self.humans.contains(&agent));
        to_js(&self.cards.get(id).map(choices).unwrap_or_default())
    }

    /// The latest version of the card with this id, if there is one.
    #[wasm_bindgen(js_name = cardVersion)]
    pub fn card_version(&self, id: &str) -> Option<u32> {
        self.cards.get(id).map(|card| card.version)
    }

    /// A card at a version, or why there is no such thing.
    pub fn card(&self, id: &str, version: u32, role: Option<String>) -> Answer {
        let fault = |refusal: Refusal| to_js(&BTreeMap::from([("fault", refusal.message)]));
        let card = match self.cards.find(id).and_then(|card| card.at(version)) {
            Ok(card) => card,
            Err(refusal) => return fault(refusal),
        };
        job_state::job_state(&self.cards, &card, role.as_deref()).map_or_else(fault, |state| to_js(&state))
    }

    /// The entry that closed this blocker.
    pub fn closer(&self, id: &str) -> Answer {
        let ended = self.board.get(id).map_or(Ok(None), |blocker| closing(&self.board, blocker, self.now));
        to_js(&ended.map_err(thrown)?.and_then(|ended| self.board.get(&ended.by)))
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

    /// A lane for each of these agents, and for each other one that wrote in the last `hours`.
    pub fn timeline(&self, holders: Vec<String>, hours: u32) -> Answer {
        to_js(&timeline::lanes(self.board.entries(), holders, self.now, hours))
    }

    /// The `post` for what the composer's form holds, or what is wrong with it.
    pub fn compose(&self, form: JsValue) -> Answer {
        let form: composer::Form = serde_wasm_bindgen::from_value(form)?;
        to_js(&form.compose(self.open_blockers(), self.now, &self.leaks))
    }

    /// Orders as one line for a shell, or what is wrong with them.
    pub fn command(&self, orders: JsValue, program: &str, agent: &str) -> Answer {
        let orders: Vec<order::Order> = serde_wasm_bindgen::from_value(orders)?;
        let leak =
            |order: &order::Order| self.leaks.problems(&order.text).pop().map(|problem| problem.message);
        if let Some(fault) = orders.iter().find_map(|order| leak(order).or(order.fault())) {
            return to_js(&BTreeMap::from([("fault", fault)]));
        }
        let lines: Vec<String> = orders.iter().map(|order| order.shell_line(program, agent)).collect();
        to_js(&BTreeMap::from([("line", lines.join(" && "))]))
    }
}

fn thrown(refusal: Refusal) -> JsValue {
    refusal.message.into()
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    names
        .filter(|name| seen.insert(name.to_ascii_lowercase()))
        .take(SUGGESTIONS)
        .map(String::as_str)
        .collect()
}
