//! A board in memory on which agents post and act as the program lets them, each by a clock of its own.

use std::collections::BTreeSet;

use agent_board_core::cards::{Acted, Cards, Refusal, Row, Verb, blob_path, is_action};
use agent_board_core::config::Config;
use agent_board_core::items::{
    Actor, Basis, Cause, Fold, Header, Lead, Merged, Overrides, Purpose, Records, Scope, WorkItems, Written,
    known,
};
use agent_board_core::{Board, Draft, Entry, Kind, Leaks, Timestamp, parse_entry};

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

/// A note that has been posted, and waits to land.
pub struct Queued {
    pub note: Entry,
    basis: Basis,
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
        let (board, now) = (Board::new(self.table.entries.clone()), self.table.now.plus(self.skew));
        let fold = Fold { log: &board, cards: &self.table.cards, humans: &self.config.identity.humans, now };
        question(&WorkItems::new(
            &board,
            (&self.table.cards, &Records::fold(&fold).unwrap()),
            &self.config,
            now,
        ))
    }

    pub fn land(&mut self, entries: &[Entry]) {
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
            "next" => items.act(&items.next_claim(&request, &[])?, overrides),
            _ => items.act(&request, overrides),
        })
    }

    /// A plain note, and the card actions that it stands for.
    pub fn post(&mut self, who: &str, kind: Kind, packages: &str, text: &str) -> Result<Entry, Refusal> {
        self.post_with(&draft(who, kind, packages, text))
    }

    pub fn post_with(&mut self, draft: &Draft) -> Result<Entry, Refusal> {
        let queued = self.queue(draft)?;
        let before = std::mem::take(&mut self.warnings);
        let landed = self.sync(&queued);
        self.warnings.extend(before);
        Ok(landed)
    }

    /// Posts a note as during an outage.
    pub fn queue(&mut self, draft: &Draft) -> Result<Queued, Refusal> {
        let board = Board::new(self.table.entries.clone());
        let clock = self.table.now.plus(self.skew);
        let known = known(&board, &draft.stamp(clock), &[])?;
        let note = known.stamp(&draft.stamp(clock));
        let judged =
            self.ask(|items| Ok::<_, Refusal>((items.admit(&note, self.overrides)?, items.in_sight(&note)?)));
        self.with(Overrides::default()).skewed(0).warnings.clear();
        if let Some(note) = known.repeated {
            return Ok(Queued { note, basis: Basis::default() });
        }
        let (admitted, seen) = judged?;
        self.warnings = admitted.warnings;
        let mut whole = draft.clone();
        whole.resolves.extend(admitted.resolves);
        whole.links.extend(admitted.links);
        let note =
            agent_board_core::items::known(&board, &whole.stamp(clock), &[])?.stamp(&whole.stamp(clock));
        let finishes = admitted.actions.iter().any(|request| request.verb == Verb::Done);
        let merged = finishes.then(|| Merged { commit: "1".repeat(40), branch: "main".to_owned() });
        Ok(Queued { note, basis: Basis { seen, merged } })
    }

    /// Lands a note that has waited, and gives it as it has landed.
    pub fn sync(&mut self, Queued { note, basis }: &Queued) -> Entry {
        if let Some(landed) = self.table.entries.iter().find(|landed| landed.id == note.id) {
            return landed.clone();
        }
        self.step(|items, _| items.settle(note, basis)).unwrap()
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
        self.ask(|items| {
            let item = items.one(package).unwrap();
            item.holder
                .map_or(item.state.to_string(), |holder| format!("{} {}", item.state, holder.actor.agent))
        })
    }

    /// Why `check` says no.
    pub fn check(&self, who: &str, package: &str, purpose: Purpose) -> Vec<Cause> {
        let obstacles = self.ask(|items| items.check(&actor(who), &items.get(&[package]).unwrap(), purpose));
        obstacles.iter().map(|obstacle| obstacle.cause).collect()
    }

    pub fn rows(&self) -> Vec<Row> {
        self.ask(|items| items.rows().unwrap())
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

/// Cards and records that are never folded whole, as a reader's saved ones are not.
#[derive(Default)]
pub struct Incremental {
    pub cards: Cards,
    pub records: Records,
    /// Each entry that they cover, with how the clock saw it.
    covered: Vec<(Entry, Lead)>,
}

impl Incremental {
    pub fn update(&mut self, team: &Team, board: &Board, now: Timestamp) {
        let present: Vec<(Entry, Lead)> =
            board.entries().iter().map(|entry| (entry.clone(), Lead::of(entry.ts, now))).collect();
        let came = present.iter().filter(|entry| !self.covered.contains(entry));
        let gone = self.covered.iter().filter(|entry| !present.contains(entry));
        let changed: Vec<&Entry> = came.chain(gone).map(|(entry, _)| entry).collect();

        let actions = || changed.iter().filter(|entry| is_action(entry));
        let mut gone: Vec<String> = actions().map(|action| action.id.clone()).collect();
        let mut next: BTreeSet<String> =
            actions().map(|action| action.packages[0].to_ascii_lowercase()).collect();
        let mut moved = BTreeSet::new();
        while !next.is_empty() {
            let mut entries = board.entries().to_vec();
            entries.retain(|entry| next.iter().any(|id| entry.has_package(id)));
            let blob = |hash: &str| team.table.files.get(&blob_path(hash));
            let dependents = self.cards.refold(&next, (&entries, &gone), blob, &Leaks::default());
            moved.append(&mut next);
            next = dependents;
            gone.clear();
        }
        let fold = Fold { log: board, cards: &self.cards, humans: &team.config.identity.humans, now };
        self.records.update(&fold, &Vec::from_iter(changed.into_iter().map(Header::of)), &moved).unwrap();
        self.covered = present;
    }

    /// Writes them as bytes, and reads those back.
    pub fn save(&mut self) {
        let bytes = self.records.encode().unwrap();
        self.records = Records::decode(Box::new(move |range| Ok(bytes[range].to_vec()))).unwrap();
        self.cards = Cards::decode(self.cards.encode().unwrap()).unwrap();
    }
}
