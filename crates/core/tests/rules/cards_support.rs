//! A board in memory. After every action, a fresh fold of its files must give the cards that it has.

use std::collections::BTreeMap;

use agent_board_core::cards::{
    Acted, Card, Cards, ContractFile, Finding, Outside, Refusal, Request, Row, SweepLimits, Verb, blob_path,
};
use agent_board_core::items::{Fold, Records, WorkItems};
use agent_board_core::{Board, Draft, Entry, Kind, Leaks, Timestamp, parse_entry};
use proptest::test_runner::{Config, RngSeed};

pub const HOUR: i64 = 3600;
pub const COMMIT: &str = "commit: 9d1e7c0aa1b2c3d4e5f60718293a4b5c6d7e8f90";
pub const DONE: &[&str] = &[COMMIT, "merged: main", "checked: all"];
pub const PASSES: &[&str] = &["criterion: 1 pass run 1", "criterion: 2 pass run 2"];
pub const ASK: &[&str] = &["option: ship", "option: wait", "recommendation: ship", "blast-radius: billing"];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A contract with two criteria, which `lead` owns.
pub fn contract(id: &str, keys: &str) -> String {
    format!(
        "---\ncard: {id}\ntitle: Title of {id}\nowner: lead\n{keys}\n---\n## Goal\nIt works.\n\n\
         ## Acceptance\n- It is tested.\n- It is documented.\n"
    )
}

#[derive(Clone)]
pub struct Table {
    pub cards: Cards,
    pub entries: Vec<Entry>,
    pub files: BTreeMap<String, String>,
    pub now: Timestamp,
}

impl Table {
    /// On a Monday morning, with `pm` and `cfo` as its humans.
    pub fn new() -> Table {
        let now = "2026-10-05T09:00:00Z".parse().unwrap();
        Table { cards: Cards::default(), entries: Vec::new(), files: BTreeMap::new(), now }
    }

    /// With the card `A` in the Backlog.
    pub fn with_card(keys: &str) -> Table {
        let mut table = Table::new();
        table.add(&[contract("A", keys)]).unwrap();
        table
    }

    /// With the card `A`, which `dev` has claimed.
    pub fn claimed(keys: &str) -> Table {
        let mut table = Table::with_card(keys);
        table.ok("dev claim A", &[]);
        table
    }

    /// With the card `A`, which `dev` has handed back.
    pub fn in_qa() -> Table {
        let mut table = Table::claimed("");
        table.ok("dev report-qa A", PASSES);
        table
    }

    pub fn a(&self) -> &Card {
        self.cards.find("A").unwrap()
    }

    pub fn outside(&self) -> Outside {
        let mut outside = Outside::at(self.now);
        outside.humans = vec!["pm".to_owned(), "cfo".to_owned()];
        outside
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now = self.now.plus(seconds);
    }

    pub fn add(&mut self, contracts: &[String]) -> Result<Vec<Acted>, Refusal> {
        self.land(Verb::Add, "lead", contracts)
    }

    pub fn land(&mut self, verb: Verb, agent: &str, contracts: &[String]) -> Result<Vec<Acted>, Refusal> {
        let parse = |text: &String| ContractFile::parse(text.as_bytes(), &Leaks::default());
        let files: Vec<_> = contracts.iter().map(parse).collect();
        let acted = self.cards.land_plan(&files, &Request::new(verb, "", agent), &self.outside())?;
        let written = files.iter().flat_map(ContractFile::files);
        self.files.extend(written.map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())));
        self.store(acted.iter());
        Ok(acted)
    }

    /// `command` is `AGENT VERB CARD [TEXT]`.
    pub fn request(command: &str, lines: &[&str]) -> Result<Request, Refusal> {
        let words: Vec<&str> = command.splitn(4, ' ').collect();
        let mut request = Request::new(words[1].parse().unwrap(), words[2], words[0]);
        request.text = words.get(3).copied().unwrap_or_default().to_owned();
        request.branch = Some("work".to_owned());
        for (key, value) in lines.iter().filter_map(|line| line.split_once(": ")) {
            match key {
                "if-version" => request.if_version = value.parse().ok(),
                _ => request.set(key, value)?,
            }
        }
        Ok(request)
    }

    pub fn act(&mut self, command: &str, lines: &[&str]) -> Result<Acted, Refusal> {
        let acted = self.cards.act(&Table::request(command, lines)?, &self.outside())?;
        self.store([&acted]);
        Ok(acted)
    }

    #[track_caller]
    pub fn ok(&mut self, command: &str, lines: &[&str]) -> Acted {
        self.act(command, lines).unwrap()
    }

    /// The refusal's code and message. It must have changed nothing.
    #[track_caller]
    pub fn refused(&mut self, command: &str, lines: &[&str]) -> String {
        let before = self.cards.clone();
        let refusal = self.act(command, lines).unwrap_err();
        assert_eq!(self.cards, before);
        format!("{}: {}", refusal.code, refusal.message)
    }

    /// Takes a card from the Backlog to Done.
    pub fn finish(&mut self, id: &str) {
        self.ok(&format!("dev claim {id}"), &[]);
        self.ok(&format!("dev report-qa {id}"), PASSES);
        self.ok(&format!("critic review-approve {id}"), &["checked: all"]);
        self.ok(&format!("lead done {id}"), DONE);
    }

    pub fn post(&mut self, agent: &str, kind: Kind, packages: &[&str], text: &str) -> Entry {
        let mut draft = Draft::new(agent, kind, text);
        draft.packages = packages.iter().map(ToString::to_string).collect();
        draft.branch = Some("work".to_owned());
        self.entries.push(draft.stamp(self.now));
        self.cards = self.fold();
        draft.stamp(self.now)
    }

    pub fn sweep(&mut self, limits: &SweepLimits) -> Vec<Finding> {
        let signs = self.ask(|items| {
            let signs_of = |card: &Card| (card.id().to_owned(), items.one(card.id()).unwrap().signs());
            BTreeMap::from_iter(self.cards.iter().map(signs_of))
        });
        let signs_of = |card: &Card| signs[card.id()].clone();
        let findings = self.cards.sweep(&self.entries, signs_of, limits, &self.outside()).unwrap();
        self.store(findings.iter().map(|finding| &finding.acted));
        findings
    }

    pub fn ask<T>(&self, question: impl FnOnce(&WorkItems<Board>) -> T) -> T {
        let config = agent_board_core::config::Config::parse(b"identity.humans = ['pm', 'cfo']");
        let board = Board::new(self.entries.clone());
        let fold = Fold { log: &board, cards: &self.cards, humans: &config.identity.humans, now: self.now };
        question(&WorkItems::new(&board, (&self.cards, &Records::fold(&fold).unwrap()), &config, self.now))
    }

    pub fn rows(&self) -> Vec<Row> {
        self.ask(|items| items.rows().unwrap())
    }

    pub fn fold(&self) -> Cards {
        Cards::fold(&self.entries, |hash| self.files.get(&blob_path(hash)), &Leaks::default())
    }

    fn store<'a>(&mut self, acted: impl IntoIterator<Item = &'a Acted>) {
        for entry in acted.into_iter().filter_map(|acted| acted.entry.as_ref()) {
            let parsed = parse_entry(&entry.file_name(), entry.render());
            assert_eq!(parsed.problems, [], "{}", entry.render());
            self.entries.extend(parsed.entry);
        }
        if self.cards.ignored().is_empty() {
            assert_eq!(self.fold(), self.cards);
        }
        self.cards = self.fold();
    }
}
