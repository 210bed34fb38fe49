//! What a legal action does to a card.

use std::sync::Arc;

use super::card::Arrival;
use super::names::{include, joined};
use super::{
    Action, Answer, Artifact, Card, Contract, Decision, Evidence, HumanNote, Imported, List, Parking,
    Question, Rule, SourceState, Stall, Step, Verb,
};

/// How often a review may send work back before a human must look at it.
const FIX_CYCLES: u32 = 2;

impl Card {
    pub(super) fn added(action: Action, contract: Arc<Contract>) -> Card {
        let mut card = Card {
            contract: contract.clone(),
            contract_hash: String::new(),
            version: 0,
            list: List::Backlog,
            commit: None,
            parked: None,
            implementer: None,
            implementers: Vec::new(),
            reviewers: Vec::new(),
            branch: None,
            runner: None,
            pr: None,
            started: None,
            due: None,
            budget: contract.budget,
            attempt: 0,
            fix_cycles: 0,
            evidence: Vec::new(),
            decision: None,
            approved_commit: None,
            merged_commit: None,
            reasons: Vec::new(),
            open_questions: Vec::new(),
            answers: Vec::new(),
            plan: Vec::new(),
            artifacts: Vec::new(),
            human_notes: Default::default(),
            stalls: Vec::new(),
            trail: Default::default(),
            added: action.ts,
            updated: action.ts,
            arrival: Arrival::by(&action),
            imported: None,
            is_touched: false,
            first_finish: None,
            was_handed_in: false,
            has_archive: false,
            spent: Default::default(),
            blocker: None,
            came_from: List::Backlog,
        };
        card.apply(action, contract);
        card
    }

    /// The blocker that this action must resolve, because it takes the card out of its waiting list or
    /// asks anew.
    pub(super) fn blocker_closed_by(&self, action: &Action) -> Option<&String> {
        let moves = action.verb.transition().to.is_some() || action.verb == Verb::Decide;
        self.blocker.as_ref().filter(|_| moves || action.blocks())
    }

    /// `contract` is the one in force after the action.
    pub(super) fn apply(&mut self, action: Action, contract: Arc<Contract>) {
        if self.blocker_closed_by(&action).is_some() {
            self.blocker = None;
        }
        if action.blocks() {
            self.blocker = Some(action.note().unwrap_or(&action.id).to_owned());
        }
        let list_before = self.list;
        self.record(&action, &contract);
        match action.fields.to.or(action.verb.transition().to) {
            Some(List::HumanReview) => self.await_human(&action, action.text.clone()),
            Some(List::InProgress) if action.verb == Verb::ReviewChanges && self.fix_cycles > FIX_CYCLES => {
                let cycles = self.fix_cycles;
                let reasons = joined(&self.reasons, "; ");
                self.await_human(
                    &action,
                    format!("Changes were asked for {cycles} times, last for {reasons}"),
                );
            }
            Some(list) => self.enter(list, &action),
            None if action.fields.rule == Some(Rule::OverCap) => {
                self.await_human(&action, action.text.clone())
            }
            None => {}
        }
        if action.verb.is_report() && action.fields.spend.is_some() && self.spend().exceeds(self.budget) {
            self.await_human(
                &action,
                format!("The spend is over a cap: {}", self.spend().against(self.budget)),
            );
        }
        self.version = action.number;
        self.updated = action.ts;
        if self.list != list_before {
            self.arrival = Arrival::by(&action);
        }
        if self.is_finished() {
            self.first_finish.get_or_insert_with(|| action.id.clone());
        }
        let step = Step {
            list: self.list,
            worker: self.worker().map(str::to_owned),
            new_contract: action.fields.contract.is_some().then_some(contract),
            action,
        };
        self.trail.edit(|steps| steps.push(step));
    }

    /// Everything but the move.
    fn record(&mut self, action: &Action, contract: &Arc<Contract>) {
        let (fields, version, by) = (&action.fields, action.number, action.agent.clone());
        self.pr = action.pr.or(self.pr);
        if action.verb.names_work() && action.branch.is_some() {
            self.branch.clone_from(&action.branch);
        }
        self.budget = self.budget.updated(fields.budget.unwrap_or_default());
        match &fields.import {
            // The rank of the `add` stays, so that a later import moves no task in the order of claims.
            Some(import) => {
                let rank = self.imported.as_ref().map_or(import.rank, |first| first.rank);
                self.imported = Some(Imported { rank, ..import.clone() });
            }
            None => self.is_touched |= action.verb != Verb::Sweep,
        }
        match action.verb {
            Verb::Add | Verb::Amend => {
                if contract.budget != self.contract.budget {
                    self.budget = contract.budget;
                }
                self.contract = contract.clone();
                self.contract_hash = fields.contract.clone().unwrap_or_default();
                self.void_approval();
                self.evidence = self.evidence_by_criterion();
            }
            Verb::Claim | Verb::Dispatch => {
                let implementer = fields.implementer.clone().unwrap_or(by);
                include(&mut self.implementers, implementer.clone());
                self.implementer = Some(implementer);
                self.started = Some(action.ts);
                self.due = fields.due;
                self.runner.clone_from(&fields.runner);
            }
            Verb::ReportProgress | Verb::ReportQa | Verb::ReportQuestion | Verb::ReportBlocked => {
                let total = self.spend_of(&by).updated(fields.spend.unwrap_or_default());
                self.spent.retain(|(agent, _)| *agent != by);
                self.spent.push((by, total));
                if action.verb == Verb::ReportQa {
                    self.evidence.clone_from(&fields.criteria);
                    self.was_handed_in = true;
                }
            }
            Verb::ReviewApprove => self.review(action, Decision::Accept),
            Verb::ReviewChanges => self.review(action, Decision::Reject),
            Verb::ReviewEscalate => self.review(action, Decision::Block),
            Verb::Answer | Verb::Decide => {
                let (question, asker) = self
                    .open_questions
                    .pop()
                    .map(|question| (question.text, question.by))
                    .unwrap_or_default();
                self.answers.push(Answer { version, by, question, text: action.text.clone(), asker });
            }
            Verb::Merge => self.merged_commit.clone_from(&fields.commit),
            Verb::Done => self.commit.clone_from(&fields.commit),
            Verb::Plan => {
                for mut step in fields.steps.iter().cloned() {
                    match self.plan.iter_mut().find(|known| known.id == step.id) {
                        Some(known) => {
                            if step.text.is_empty() {
                                step.text = std::mem::take(&mut known.text);
                            }
                            *known = step;
                        }
                        None => self.plan.push(step),
                    }
                }
            }
            Verb::Put => self.artifacts.push(Artifact {
                name: fields.artifact.clone().unwrap_or_default(),
                sha256: fields.sha256.clone().unwrap_or_default(),
                bytes: fields.bytes,
                url: fields.url.clone(),
                readers: fields.readers.clone(),
                by,
                version,
            }),
            Verb::Note => {
                let note = HumanNote { version, by, text: action.text.clone() };
                self.human_notes.insert(fields.role.clone().unwrap_or_default(), note);
            }
            Verb::Sweep => {
                let found = fields.rule.zip(self.stall_reported_by(action));
                self.stalls.extend(found.map(|(rule, key)| Stall {
                    version,
                    rule,
                    evidence: action.text.clone(),
                    key,
                }));
            }
            Verb::Park => {
                let holds_children = !action.saw(SourceState::Taken);
                self.parked = Some(Parking { text: action.text.clone(), holds_children });
            }
            Verb::Unpark => self.parked = None,
            Verb::Reopen => self.start_afresh(),
            Verb::Archive => self.has_archive = true,
            Verb::Ask | Verb::Propose | Verb::Release | Verb::Drop | Verb::Idle => {}
        }
    }

    /// The latest report's evidence, each line with the criterion that has the words that it was given for.
    fn evidence_by_criterion(&self) -> Vec<Evidence> {
        let Some((report, contract)) = self.qa_report_with_contract() else { return Vec::new() };
        let mut lines: Vec<&Evidence> = report.fields.criteria.iter().collect();
        let words_of = |line: &Evidence| contract.acceptance.get(line.criterion.checked_sub(1)?);
        let for_criterion = |(criterion, words): (usize, &String)| {
            let place = lines.iter().position(|line| words_of(line) == Some(words))?;
            Some(Evidence { criterion, ..lines.remove(place).clone() })
        };
        (1..).zip(&self.contract.acceptance).filter_map(for_criterion).collect()
    }

    fn review(&mut self, action: &Action, decision: Decision) {
        include(&mut self.reviewers, action.agent.clone());
        self.fix_cycles += u32::from(decision == Decision::Reject);
        self.decision = Some(decision);
        self.reasons = action.reasons();
        self.approved_commit.clone_from(&action.fields.commit);
        self.merged_commit = None;
    }

    /// Forgets how it ended, and what its reviews came to.
    fn start_afresh(&mut self) {
        self.commit = None;
        self.has_archive = false;
        self.was_handed_in = false;
        self.decision = None;
        self.evidence.clear();
        self.reasons.clear();
    }

    fn void_approval(&mut self) {
        self.decision.take_if(|decision| *decision == Decision::Accept);
        self.approved_commit = None;
        self.merged_commit = None;
    }

    fn enter(&mut self, list: List, action: &Action) {
        let from = if self.list == List::HumanReview { self.came_from } else { self.list };
        match list {
            List::Question | List::Blockers if action.verb.is_report() => {
                self.open_questions.push(question(action, list, action.text.clone()));
            }
            // A decision sends it back to the question that it had.
            List::Question | List::Blockers => {}
            _ => self.open_questions.clear(),
        }
        if matches!(list, List::InProgress | List::Backlog) {
            self.void_approval();
        }
        if list == List::Done {
            self.parked = None;
        }
        if list == List::Backlog {
            (self.implementer, self.branch, self.runner) = (None, None, None);
            (self.started, self.due, self.pr) = (None, None, None);
        }
        self.attempt += u32::from(list == List::InProgress && matches!(from, List::Backlog | List::Qa));
        self.list = list;
    }

    fn await_human(&mut self, action: &Action, text: String) {
        if self.list == List::HumanReview {
            self.open_questions.pop();
        } else {
            self.came_from = self.list;
        }
        self.list = List::HumanReview;
        self.open_questions.push(question(action, self.list, text));
    }
}

fn question(action: &Action, list: List, text: String) -> Question {
    let fields = action.fields.clone();
    Question {
        version: action.number,
        by: action.agent.clone(),
        text,
        list,
        human: fields.human,
        options: fields.options,
        recommendation: fields.recommendation,
        blast_radius: fields.blast_radius,
    }
}
