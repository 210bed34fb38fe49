//! A board in memory on which agents post and act as the program lets them, each by a clock of its own.

use agent_board_core::cards::{Acted, Refusal, Row, Verb};
use agent_board_core::config::Config;
use agent_board_core::items::{
    Actor, Cause, Overrides, Purpose, Scope, State, WorkItems, Written, correct_rows, known,
};
use agent_board_core::posting::{Plan, plan};
use agent_board_core::{Board, Draft, Entry, Kind, parse_entry};

use crate::cards_support::Table;

pub const TAKE_OVER: Overrides = Overrides { take_over: true, reopen: false };
pub const REOPEN: Overrides = Overrides { take_over: false, reopen: true };

pub struct Team {
    pub table: Table,
    pub config: Config,
    /// How far the clock of the next command is from the true one.
    pub skew: i64,
    pub overrides: Overrides,
    /// Those of the last command.
    pub warnings: Vec<String>,
}

/// `who` is `AGENT` or `AGENT/SESSION`.
pub fn actor(who: &str) -> Actor {
    let (agent, session) = who.split_once('/').map_or((who, None), |(agent, session)| (agent, Some(session)));
    Actor::new(agent, session)
}

pub fn draft(who: &str, kind: Kind, packages: &str, text: &str) -> Draft {
    let mut draft = Draft::new(actor(who).agent, kind, text);
    draft.session = actor(who).session;
    draft.packages = packages.split_whitespace().map(String::from).collect();
    draft
}

impl Team {
    /// With `pm` and `cfo` as its humans.
    pub fn new(settings: &str, contracts: &[String]) -> Team {
        let config = Config::parse(format!("identity.humans = ['pm', 'cfo']\n{settings}").as_bytes());
        assert_eq!(config.problems, []);
        let mut table = Table::new();
        table.add(contracts).unwrap();
        table.wait(60);
        Team { table, config, skew: 0, overrides: Overrides::default(), warnings: Vec::new() }
    }

    /// Sets the overrides of the next command.
    pub fn with(&mut self, overrides: Overrides) -> &mut Team {
        self.overrides = overrides;
        self
    }

    /// Sets the clock of the next command.
    pub fn skewed(&mut self, seconds: i64) -> &mut Team {
        self.skew = seconds;
        self
    }

    pub fn ask<T>(&self, question: impl FnOnce(&WorkItems<Board>) -> T) -> T {
        let board = Board::new(self.table.entries.clone());
        question(&WorkItems::new(&board, &self.table.cards, &self.config, self.table.now.plus(self.skew)))
    }

    fn land(&mut self, entries: &[Entry]) {
        for entry in entries {
            assert_eq!(parse_entry(&entry.file_name(), entry.render()).problems, [], "{}", entry.render());
            assert!(self.table.entries.iter().all(|known| known.id != entry.id), "{} twice", entry.id);
        }
        self.table.entries.extend_from_slice(entries);
        self.table.cards = self.table.fold();
        assert_eq!(self.table.cards.ignored(), []);
    }

    fn step<T>(
        &mut self,
        judge: impl FnOnce(&WorkItems<Board>, Overrides) -> Result<Written<T>, Refusal>,
    ) -> Result<T, Refusal> {
        let written = self.ask(|items| judge(items, self.overrides));
        self.with(Overrides::default()).skewed(0);
        let Written { result, entries, warnings, .. } = written?;
        self.warnings = warnings;
        self.land(&entries);
        Ok(result)
    }

    pub fn start(&mut self, who: &str, packages: &str) -> Result<Entry, Refusal> {
        self.start_with(&draft(who, Kind::Start, packages, "Mine."))
    }

    pub fn start_with(&mut self, draft: &Draft) -> Result<Entry, Refusal> {
        self.step(|items, overrides| items.start(draft, overrides))
    }

    /// `command` is `WHO VERB CARD [TEXT]`, where the card of a claim may be `next`.
    pub fn act(&mut self, command: &str, lines: &[&str]) -> Result<Acted, Refusal> {
        let mut request = Table::request(command, lines)?;
        let Actor { agent, session, .. } = actor(&request.agent);
        request.agent = agent;
        request.session = session;
        request.branch = request.branch.filter(|_| request.verb == Verb::Dispatch);
        self.step(|items, overrides| match request.card.as_str() {
            "next" => items.act(&items.next_claim(&request)?, overrides),
            _ => items.act(&request, overrides),
        })
    }

    /// A plain note, and the card actions that it stands for.
    pub fn post(&mut self, who: &str, kind: Kind, packages: &str, text: &str) -> Result<Entry, Refusal> {
        self.post_with(&draft(who, kind, packages, text))
    }

    pub fn post_with(&mut self, draft: &Draft) -> Result<Entry, Refusal> {
        let (skew, note) = (self.skew, draft.stamp(self.table.now.plus(self.skew)));
        let checked = self.ask(|items| items.check_note(draft, self.overrides));
        self.with(Overrides::default()).skewed(0);
        let warnings = checked?;
        let entry = match plan(&note, &known(&Board::new(self.table.entries.clone()), &note)?) {
            Plan::New(entry) if !self.table.entries.contains(&entry) => {
                self.land(std::slice::from_ref(&entry));
                entry
            }
            Plan::New(entry) | Plan::Retry(entry) => entry,
        };
        for mut request in self.skewed(skew).ask(|items| items.actions_after(&entry))? {
            if request.verb == Verb::Done {
                request.fields.commit = Some("1".repeat(40));
                request.fields.merged = Some("main".to_owned());
            }
            self.skewed(skew).step(|items, overrides| items.act(&request, overrides))?;
        }
        self.skewed(0).warnings = warnings;
        Ok(entry)
    }

    /// The rules that fire. A second sweep must find nothing.
    pub fn sweep(&mut self, scope: &Scope) -> Vec<&'static str> {
        let findings = self.ask(|items| items.sweep(scope)).unwrap();
        self.land(&findings.iter().map(|finding| finding.entry.clone()).collect::<Vec<_>>());
        let again = self.ask(|items| items.sweep(scope)).unwrap();
        assert!(again.is_empty(), "{again:#?}");
        findings.iter().map(|finding| finding.rule).collect()
    }

    /// As in `held w1`.
    pub fn state(&self, package: &str) -> String {
        let (state, holders): (State, Vec<String>) = self.ask(|items| {
            let item = items.one(package).unwrap();
            (item.state, item.holders.into_iter().map(|holder| holder.actor.agent).collect())
        });
        format!("{state} {}", holders.join(" ")).trim_end().to_owned()
    }

    /// Why `check` says no.
    pub fn check(&self, who: &str, package: &str, purpose: Purpose) -> Vec<Cause> {
        let obstacles = self.ask(|items| items.check(&actor(who), &items.get(&[package]).unwrap(), purpose));
        obstacles.iter().map(|obstacle| obstacle.cause).collect()
    }

    pub fn rows(&self) -> Vec<Row> {
        let (board, mut rows) = (Board::new(self.table.entries.clone()), self.table.cards.rows());
        correct_rows(&board, &mut rows, self.table.now).unwrap();
        rows
    }

    /// As in `A release`.
    pub fn inbox(&self, agent: &str) -> Vec<String> {
        self.ask(|items| {
            items.inbox(agent).unwrap().iter().map(|item| format!("{} {}", item.card, item.next)).collect()
        })
    }

    pub fn losses(&self, who: &str) -> String {
        self.ask(|items| items.losses(&actor(who), &[], &[])).unwrap().join("\n")
    }
}
