//! What the preview page asks of the board. The page draws the answers and holds no rules.

mod composer;
mod kanban;
mod order;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{Cards, Filter, Refusal, Row, is_action};
use agent_board_core::config::Config;
use agent_board_core::items::{Fold, Records, WorkItems, closing, open_blockers_at};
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
    /// Only the settings that work items depend on.
    config: Config,
    /// By path, so that an update parses only the files that changed.
    notes: BTreeMap<String, Note>,
    /// By hash.
    contracts: BTreeMap<String, String>,
    board: Board,
    cards: Cards,
    records: Records,
}

struct Note {
    entry: Entry,
    is_listed: bool,
    moves_cards: bool,
    is_trusted: bool,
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
    pub fn new(allow: Vec<String>, humans: Vec<String>) -> Result<Page, JsValue> {
        let (mut leaks, notes, contracts, board, cards): (Leaks, _, _, _, _) = Default::default();
        allow.iter().try_for_each(|pattern| leaks.allow(pattern))?;
        let mut config = Config::default();
        config.identity.humans = humans;
        Ok(Page {
            leaks,
            now: Timestamp::from_unix(0),
            config,
            notes,
            contracts,
            board,
            cards,
            records: Records::default(),
        })
    }

    #[wasm_bindgen(js_name = setNow)]
    pub fn set_now(&mut self, unix_now: f64) {
        self.now = Timestamp::from_unix(unix_now as i64);
    }

    /// Takes one of the board's files, or its removal. It shows after [`Page::commit`].
    #[wasm_bindgen(js_name = setFile)]
    pub fn set_file(
        &mut self,
        path: String,
        text: Option<String>,
        is_listed: bool,
        moves_cards: bool,
        is_trusted: bool,
    ) {
        if !path.starts_with(layout::ENTRIES) {
            return self.contracts.extend(text.map(|text| (layout::file_name(&path).to_owned(), text)));
        }
        match text.and_then(|text| parse_entry_with(&path, text, &self.leaks).entry) {
            Some(entry) => self.notes.insert(path, Note { entry, is_listed, moves_cards, is_trusted }),
            None => self.notes.remove(&path),
        };
    }

    pub fn commit(&mut self) -> Result<(), JsValue> {
        let entries = |wanted: fn(&&Note) -> bool| self.notes.values().filter(wanted).map(|note| &note.entry);
        self.cards =
            Cards::fold(entries(|note| note.moves_cards), |hash| self.contracts.get(hash), &self.leaks);
        let listed = entries(|note| note.is_listed).filter_map(|entry| self.cards.attributed(entry.clone()));
        self.board = Board::new(listed.collect());
        // The first search prepares the text, and a keystroke should not wait for that.
        self.board.search(&Default::default());
        // A note that lacks a required signature can only open a blocker.
        let counted = Board::new(
            entries(|note| note.is_trusted || note.entry.kind == Kind::Blocker).cloned().collect(),
        );
        let fold =
            Fold { log: &counted, cards: &self.cards, humans: &self.config.identity.humans, now: self.now };
        self.records = Records::fold(&fold).map_err(thrown)?;
        Ok(())
    }

    fn items(&self) -> WorkItems<'_, Board> {
        WorkItems::new(&self.board, (&self.cards, &self.records), &self.config, self.now)
    }

    fn open_blockers(&self) -> Vec<&Entry> {
        open_blockers_at(self.board.entries(), self.now)
    }

    fn present(&self) -> timeline::Present<'_> {
        let oldest_last = self.open_blockers().into_iter();
        let blocked =
            oldest_last.map(|blocker| (id::slug(&blocker.agent).into_owned(), blocker.ts)).collect();
        timeline::Present { now: self.now, blocked, humans: &self.config.identity.humans }
    }

    pub fn overview(&self) -> Answer {
        let present = self.present();
        let mut active: Vec<_> =
            self.board.active(self.now).into_iter().map(|latest| present.status(latest)).collect();
        active.sort_by_key(|status| status.state);
        to_js(&Overview {
            active,
            blockers: self.open_blockers(),
            recent: Listing::new(self.board.entries().iter().rev().collect(), DIGEST_RECENT),
        })
    }

    /// One word also finds the notes whose ids end in it.
    pub fn search(&self, filters: &Filters, limit: usize) -> Answer {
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

    #[wasm_bindgen(js_name = hasCards)]
    pub fn has_cards(&self) -> bool {
        self.cards.iter().next().is_some()
    }

    fn rows(&self) -> Result<Vec<Row>, JsValue> {
        self.items().rows().map_err(thrown)
    }

    pub fn deliverables(&self) -> Answer {
        to_js(&kanban::deliverables(&self.rows()?))
    }

    /// The cards below one, at any depth.
    pub fn below(&self, id: String) -> Answer {
        let mut filter = Filter::default();
        filter.parent = Some(id);
        let items = self.items();
        to_js(&items.listed(&filter).and_then(|cards| items.rows_of(&cards)).map_err(thrown)?)
    }

    /// Where a work item stands, as in `status`, unless nothing names it.
    pub fn item(&self, package: &str) -> Answer {
        let items = self.items();
        let summary =
            items.one(package).and_then(|item| item.is_known.then(|| items.summary(&item)).transpose());
        to_js(&summary.map_err(thrown)?)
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
        let cost = match self.card_version(id) == Some(version) {
            true => self.items().one(id).map_err(thrown)?.spend,
            false => card.spend(),
        };
        kanban::job_state(&card, role.as_deref(), cost).map_or_else(fault, |state| to_js(&state))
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

    /// A lane for each agent that is active, or wrote in the last `hours`.
    pub fn timeline(&self, hours: u32) -> Answer {
        to_js(&timeline::lanes(self.board.entries(), &self.present(), hours))
    }

    /// The `post` for what the composer's form holds, or what is wrong with it.
    pub fn compose(&self, form: JsValue) -> Answer {
        let form: composer::Form = serde_wasm_bindgen::from_value(form)?;
        to_js(&form.compose(self.open_blockers(), self.now, &self.leaks))
    }

    /// An order as a line for a shell, or what is wrong with it.
    pub fn command(&self, order: JsValue, program: &str, agent: &str) -> Answer {
        let order: order::Order = serde_wasm_bindgen::from_value(order)?;
        let leak = self.leaks.problems(&order.text).pop().map(|problem| problem.message);
        let answer = leak
            .or(order.fault())
            .map_or_else(|| ("line", order.shell_line(program, agent)), |fault| ("fault", fault));
        to_js(&BTreeMap::from([answer]))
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
