//! Making the board follow a backlog: which actions an import takes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::backlog::{Backlog, Remark, Task};
use super::earlier::{Absence, Earlier};
use super::{fit, ids, links};
use crate::Entry;
use crate::cards::{
    Acted, Card, Cards, ContractFile, Format, Imported, List, Outside, Refusal, Request, SourceState, Terms,
    Verb, handle,
};

/// The ids of one agent's entries in one second would run short with many more.
const MOST_TASKS: usize = 20_000;

/// What an import found, and what it did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// The kind of backlog.
    pub format: Format,
    /// How many open tasks the source has.
    pub open: usize,
    /// How many finished ones, which get no card.
    pub finished: usize,
    /// How many rows that are no tasks of it, such as drafts and beads' ephemeral rows.
    pub others: usize,
    /// The actions, in the order of the source.
    pub changes: Vec<Change>,
    /// All that was fitted, masked or left out.
    pub remarks: Vec<Remark>,
}

/// One action of an import.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Change {
    /// The card's id.
    pub card: String,
    /// `add`, `amend`, `park`, `unpark`, `drop` or `reopen`.
    pub action: Verb,
    /// The action's text, which has the card's title or the reason.
    pub text: String,
}

/// An import that has been judged.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Followed {
    /// What its user is told.
    pub report: Report,
    /// The actions to land.
    pub entries: Vec<Entry>,
    /// The contracts to write beside them, by path.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Backlog {
    /// The actions that make these cards follow the backlog. `request` gives the actor. `is_held` says whether an
    /// agent has started a card with a plain note, and `is_there` whether a path of the repository exists.
    pub(crate) fn follow(
        mut self,
        cards: &Cards,
        (request, outside): (&Request, &Outside),
        is_held: impl Fn(&Card) -> bool,
        is_there: impl Fn(&str) -> bool,
    ) -> Result<Followed, Refusal> {
        let report = self.count()?;
        let leaks = &outside.leaks;
        let earlier = Earlier::find(cards, &self, leaks, is_there);
        let ids = ids::assign(cards, &mut self.tasks, &earlier, leaks);
        let follows = |card: &Card| !card.is_touched && !is_held(card) && !cards.is_archived(card);
        for (task, card) in
            self.tasks.iter_mut().zip(&ids).filter_map(|(task, id)| Some((task, cards.get(id)?)))
        {
            self.untold.iter().for_each(|&part| task.take_from(card, part));
        }

        let is_written =
            |&place: &usize| self.tasks[place].is_open_work() && cards.get(&ids[place]).is_none_or(follows);
        let written: Vec<usize> = (0..ids.len()).filter(is_written).collect();
        let is_in_hand =
            |card: &Card| card.list != List::Done && (card.implementer.is_some() || is_held(card));
        let may_be_meant = |card: &Card| {
            let will_be_dropped = follows(card) && earlier.absence(card) == Absence::Removed;
            // Every feature of spec-kit has its own `T001`.
            let is_in_reach = self.format != Format::SpecKit || earlier.has(card);
            is_in_reach && !will_be_dropped && (card.is_finished() || !card.is_dropped())
        };
        let board = links::Board { cards, is_in_hand: &is_in_hand, may_be_meant: &may_be_meant };
        links::resolve(&board, &mut self.tasks, &ids, &written);

        let key = earlier.key.clone();
        let followed = Followed { report, entries: Vec::new(), files: BTreeMap::new() };
        let mut follower = Follower { cards: cards.clone(), request, outside, key, followed };
        for Remark { about, text } in &self.remarks {
            follower.remark(about, text);
        }
        let mut present = BTreeSet::new();
        for (rank, (task, id)) in (0..).zip(self.tasks.iter_mut().zip(&ids)) {
            let is_finished = task.state == SourceState::Finished;
            if !task.is_bystander || is_finished {
                present.insert(id.as_str());
            }
            match cards.get(id) {
                Some(card) if !follows(card) => follower.leave(card, task),
                Some(card) if is_finished => follower.close(card, SourceState::Finished)?,
                _ if task.is_open_work() => follower.open(id, task, rank)?,
                _ => {}
            }
        }
        for card in cards.iter().filter(|card| card.list != List::Done && !present.contains(card.id())) {
            follower.miss(card, earlier.absence(card), follows(card))?;
        }
        Ok(follower.followed)
    }

    fn count(&self) -> Result<Report, Refusal> {
        let open = self.tasks.iter().filter(|task| task.is_open_work()).count();
        if open > MOST_TASKS {
            let message = format!("{} has {open} open tasks; the limit is {MOST_TASKS}", self.source.name);
            return Err(Refusal::new("backlog-size", message, "split it, and import each part"));
        }
        let others = self.tasks.iter().filter(|task| task.is_bystander).count();
        let finished = self.tasks.len() - open - others;
        Ok(Report { format: self.format, open, finished, others, changes: Vec::new(), remarks: Vec::new() })
    }
}

struct Follower<'a> {
    /// With the actions so far.
    cards: Cards,
    request: &'a Request,
    outside: &'a Outside,
    /// The source's key, as actions hold it.
    key: String,
    followed: Followed,
}

impl Follower<'_> {
    /// Gives an open task a card, or brings the one that it has up to date.
    fn open(&mut self, id: &str, task: &mut Task, rank: u32) -> Result<(), Refusal> {
        let file = self.contract(id, task)?;
        task.remarks.iter().for_each(|text| self.remark(id, text));
        let seen = (task.state, rank);
        if self.cards.get(id).is_some_and(|card| card.list == List::Done) {
            self.act(Verb::Reopen, id, seen, "Reopened, since its source has it open again.")?;
        }
        match self.cards.get(id) {
            Some(card) if card.contract_hash == file.hash() => {}
            known => {
                let verb = if known.is_some() { Verb::Amend } else { Verb::Add };
                let acted =
                    self.cards.land_contract(&file, &self.request_for(verb, id, seen), self.outside)?;
                self.followed.files.extend(file.files());
                self.record(acted);
            }
        }
        if task.state != SourceState::Open {
            return self.park(id, seen, &task.why);
        }
        if self.cards.find(id)?.parked.is_some() {
            self.act(Verb::Unpark, id, seen, "Unparked, since its source has it open.")?;
        }
        Ok(())
    }

    fn contract(&self, id: &str, task: &mut Task) -> Result<ContractFile, Refusal> {
        let leaks = &self.outside.leaks;
        let known = self.cards.get(id).map(|card| &card.contract);
        let mut terms = Terms {
            card: Some(id.to_owned()),
            owner: Some(known.map_or(handle(&self.request.agent)?, |known| known.owner.clone())),
            parent: task.parent.clone(),
            depends_on: Some(task.depends_on.clone()),
            ..fit::terms(task, leaks)
        };
        terms.source = terms.source.or_else(|| known?.source.clone());
        let file = ContractFile::parse(terms.task().as_bytes(), leaks);
        match file.problems.iter().chain(&file.denied(leaks)).next() {
            Some(problem) => {
                let message =
                    format!("nothing was imported, since {id} cannot be a card: {}", problem.message);
                Err(Refusal::new(problem.code.as_str(), message, "reword that task in the source"))
            }
            None => Ok(file),
        }
    }

    fn park(&mut self, id: &str, seen: (SourceState, u32), text: &str) -> Result<(), Refusal> {
        let text = fit::sentence(text, &self.outside.leaks);
        if self.cards.find(id)?.parked.as_ref().is_some_and(|parking| parking.text == text) {
            return Ok(());
        }
        self.act(Verb::Park, id, seen, &text)
    }

    /// Done means merged and tested, which an import cannot know. So a card is dropped, and the action says why.
    fn close(&mut self, card: &Card, state: SourceState) -> Result<(), Refusal> {
        if card.is_finished() {
            return Ok(());
        }
        // A task that was missing has come back finished, and now frees what depends on it.
        if card.list == List::Done {
            self.act(Verb::Reopen, card.id(), (state, 0), "Reopened, since its source has it again.")?;
        }
        let why = if state == SourceState::Gone {
            "its source no longer has it"
        } else {
            "it is finished in its source"
        };
        self.act(Verb::Drop, card.id(), (state, 0), &format!("Closed, since {why}."))
    }

    /// For an open card that no task stands for.
    fn miss(&mut self, card: &Card, absence: Absence, follows: bool) -> Result<(), Refusal> {
        match absence {
            Absence::Unrelated => Ok(()),
            _ if !follows => {
                self.leave_open(card, "its source no longer has it");
                Ok(())
            }
            Absence::Doubtful => {
                let text = "Parked, since its source no longer lists it, and it may be closed there.";
                self.park(card.id(), (SourceState::Gone, 0), text)
            }
            Absence::Removed => self.close(card, SourceState::Gone),
        }
    }

    /// For a card that would be closed, had it not been touched.
    fn leave_open(&mut self, card: &Card, change: &str) {
        let drop = card.command(Verb::Drop);
        self.remark(
            card.id(),
            &format!("{change}, but it was touched here, and stays open; `{drop}` closes it"),
        );
    }

    /// Says where a card that was touched here no longer agrees with its source.
    fn leave(&mut self, card: &Card, task: &Task) {
        let is_open_here = card.list != List::Done;
        let is_in_play = is_open_here && card.parked.is_none();
        let change = match task.state {
            SourceState::Finished if is_open_here => {
                return self.leave_open(card, "it is finished in its source");
            }
            _ if !task.is_open_work() => return,
            SourceState::Taken if is_in_play => "it is taken in its source",
            SourceState::Deferred if is_in_play => "it is put off in its source",
            _ if self.is_reworded(card, task) => "its source has reworded it",
            _ => return,
        };
        self.remark(card.id(), &format!("{change}, but it was touched here, and stays as it is"));
    }

    fn is_reworded(&self, card: &Card, task: &Task) -> bool {
        let mut words = Task { parent: None, depends_on: Vec::new(), ..task.clone() };
        let now = self.contract(card.id(), &mut words).ok().and_then(|file| file.contract);
        now.zip(card.contract_as_imported()).is_some_and(|(now, then)| {
            (&now.title, &now.goal, &now.acceptance) != (&then.title, &then.goal, &then.acceptance)
        })
    }

    fn act(&mut self, verb: Verb, id: &str, seen: (SourceState, u32), text: &str) -> Result<(), Refusal> {
        let request = Request { text: text.to_owned(), ..self.request_for(verb, id, seen) };
        let acted = self.cards.keep(self.cards.write(&request, None, self.outside)?)?;
        self.record(acted);
        Ok(())
    }

    fn request_for(&self, verb: Verb, id: &str, (state, rank): (SourceState, u32)) -> Request {
        let mut request = Request { verb, card: id.to_owned(), ..self.request.clone() };
        let format = self.followed.report.format;
        request.fields.import = Some(Imported { format, state, rank, source: self.key.clone() });
        request
    }

    fn record(&mut self, Acted { card, action, entry, .. }: Acted) {
        let taken = self.cards.get(&card).and_then(|card| card.actions().next_back());
        let text = taken.map(|taken| taken.text.clone()).unwrap_or_default();
        self.followed.report.changes.push(Change { card, action, text });
        self.followed.entries.extend(entry);
    }

    fn remark(&mut self, about: &str, text: &str) {
        let [about, text] = [about, text].map(|words| fit::sentence(words, &self.outside.leaks));
        self.followed.report.remarks.push(Remark { about, text });
    }
}
