//! A card's state at one version.

use std::collections::BTreeMap;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;

use super::deferred::Deferred;
use super::names::{BUILT_IN_ROLES, include};
use super::{
    Action, Amounts, Artifact, Contract, Evidence, Imported, List, PlanStep, Reason, Refusal, Rule,
    SourceState, Verb,
};
use crate::Timestamp;

/// What the latest review came to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Decision {
    Accept,
    Reject,
    Block,
}

/// An action that counts.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Step {
    /// What was done.
    pub action: Action,
    /// Where it left the card.
    pub list: List,
    /// The implementer, if the card was in that agent's hands afterwards.
    pub(crate) worker: Option<String>,
    /// The contract that an `add` or an `amend` brought.
    pub(super) new_contract: Option<Arc<Contract>>,
}

/// The action that put a card in its list.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Arrival {
    pub id: String,
    pub ts: Timestamp,
    pub agent: String,
    pub verb: Verb,
    /// The note that the action was taken for.
    pub note: Option<String>,
    /// Whether it is the `drop` of a task that is finished in its source.
    pub is_finished_elsewhere: bool,
}

impl Arrival {
    pub(super) fn by(action: &Action) -> Arrival {
        Arrival {
            id: action.id.clone(),
            ts: action.ts,
            agent: action.agent.clone(),
            verb: action.verb,
            note: action.note().map(str::to_owned),
            is_finished_elsewhere: action.verb == Verb::Drop && action.saw(SourceState::Finished),
        }
    }
}

/// What a card waits for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the action that asked")]
pub struct Question {
    pub version: u32,
    pub by: String,
    pub text: String,
    /// The list that it put the card in.
    pub list: List,
    /// The one human who may decide, if one was named.
    pub human: Option<String>,
    pub options: Vec<String>,
    pub recommendation: Option<String>,
    pub blast_radius: Option<String>,
}

/// An answer or a human's decision.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the action that answered")]
pub struct Answer {
    pub version: u32,
    pub by: String,
    pub question: String,
    pub text: String,
    /// Who had asked.
    #[serde(skip)]
    pub asker: String,
}

/// What a human has to say to one role.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the note's action")]
pub struct HumanNote {
    pub version: u32,
    pub by: String,
    pub text: String,
}

/// A stall that a sweep has reported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the sweep's action")]
pub struct Stall {
    pub version: u32,
    pub rule: Rule,
    pub evidence: String,
    /// What tells this stall from the next one of its rule.
    #[serde(skip)]
    pub(super) key: String,
}

/// Why a card in the Backlog may not be claimed.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Parking {
    /// The words of whoever parked it.
    pub text: String,
    /// Whether the cards below it wait too. They do not where it is parked because someone has it in another tracker.
    pub(super) holds_children: bool,
}

/// A card, as its actions have left it.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Card {
    /// The contract in force.
    pub contract: Arc<Contract>,
    /// The hash of that contract's file.
    pub contract_hash: String,
    /// How many actions count.
    pub version: u32,
    /// Where it stands.
    pub list: List,
    /// The merged commit that finished it. A card that is Done without one was dropped.
    pub commit: Option<String>,
    /// Why it is parked, if it is.
    pub parked: Option<Parking>,
    /// Who works on it now, or finished it.
    pub implementer: Option<String>,
    /// Everyone who ever has. None of them may review it.
    pub implementers: Vec<String>,
    /// Everyone who has reviewed it.
    pub reviewers: Vec<String>,
    /// The branch that the work is on.
    pub branch: Option<String>,
    /// The runner that the work was given to.
    pub runner: Option<String>,
    /// The pull request that the work is in.
    pub pr: Option<u64>,
    /// When the implementer took it.
    pub started: Option<Timestamp>,
    /// When it must be finished.
    pub due: Option<Timestamp>,
    /// The contract's caps, as a dispatch or a decision has changed them.
    pub budget: Amounts,
    /// How often work on it has begun: at each claim or dispatch, and each return from QA.
    pub attempt: u32,
    /// How often a review has asked for changes.
    pub fix_cycles: u32,
    /// What the latest QA report says of those criteria that the contract still has, by their present numbers.
    pub evidence: Vec<Evidence>,
    /// The latest review's verdict. New work, or a new contract, takes back an `accept`.
    pub decision: Option<Decision>,
    /// The commit that the approval in force names.
    pub approved_commit: Option<String>,
    /// The commit with which `merge` put the approved work on the default branch.
    pub merged_commit: Option<String>,
    /// The latest review's reasons.
    pub reasons: Vec<Reason>,
    /// What it waits for, oldest first.
    pub open_questions: Vec<Question>,
    /// The answers and decisions that it has had, oldest first.
    pub answers: Vec<Answer>,
    /// The steps, in the order in which they were first named.
    pub plan: Vec<PlanStep>,
    /// The artifacts, in the order in which they were put.
    pub artifacts: Vec<Artifact>,
    /// The latest note for each role.
    pub human_notes: BTreeMap<String, HumanNote>,
    /// What sweeps have found, oldest first.
    pub stalls: Vec<Stall>,
    /// The actions that count, in order.
    #[borsh(skip)]
    pub trail: Deferred<Vec<Step>>,
    /// When it was added.
    pub(crate) added: Timestamp,
    /// The stamp of its latest action.
    pub(crate) updated: Timestamp,
    pub(crate) arrival: Arrival,
    /// What the latest import that acted on it saw.
    pub(crate) imported: Option<Imported>,
    /// Whether anyone but an import or a sweep has acted on it.
    pub(crate) is_touched: bool,
    /// The id of the action that first finished it. A later `reopen` takes back no claim that rested on that.
    pub(super) first_finish: Option<String>,
    /// Whether it has been handed in for review since it was added or reopened.
    pub(super) was_handed_in: bool,
    /// Whether its owner has archived it, and with it the cards below it.
    pub(super) has_archive: bool,
    /// Each implementer's latest total.
    pub(super) spent: Vec<(String, Amounts)>,
    /// The open blocker that put it in a waiting list.
    pub(crate) blocker: Option<String>,
    /// Where it would be if it were not in Human Review.
    pub(crate) came_from: List,
}

impl Card {
    /// Its id, as its contract spells it.
    pub fn id(&self) -> &str {
        &self.contract.card
    }

    /// The id of the action that put it in its list.
    pub fn arrived_by(&self) -> &str {
        &self.arrival.id
    }

    /// What its own implementers have reported. An item's spend has the cards below it too.
    pub fn spend(&self) -> Amounts {
        self.spent.iter().fold(Amounts::default(), |sum, (_, spent)| sum.plus(*spent))
    }

    /// What one implementer has reported.
    pub(crate) fn spend_of(&self, agent: &str) -> Amounts {
        self.spent.iter().find(|(by, _)| by == agent).map(|(_, spent)| *spent).unwrap_or_default()
    }

    /// Refuses unless it is at this version.
    pub fn check_version(&self, wanted: u32) -> Result<(), Refusal> {
        let message = format!("{} is at version {}, not {wanted}", self.id(), self.version);
        let hint = format!("read it again with `agent-board card show {}`", self.id());
        if wanted == self.version { Ok(()) } else { Err(Refusal::new("stale-version", message, hint)) }
    }

    /// Whether it was closed without being delivered.
    pub fn is_dropped(&self) -> bool {
        self.list == List::Done && self.commit.is_none()
    }

    /// Whether the cards that depend on it may start: it is delivered, or an import has found it finished in its source.
    pub(crate) fn is_finished(&self) -> bool {
        self.list == List::Done && (self.commit.is_some() || self.arrival.is_finished_elsewhere)
    }

    /// Whether it has criteria of its own. If not, a sentence hands it in, sends it back or approves it.
    pub fn has_criteria(&self) -> bool {
        !self.contract.acceptance.is_empty()
    }

    /// Whether an approval is in force.
    pub fn is_approved(&self) -> bool {
        self.decision == Some(Decision::Accept)
    }

    /// Whether it must be approved before it is done: its contract says so, or it was handed in for review.
    pub fn needs_review(&self) -> bool {
        self.contract.review || self.was_handed_in
    }

    /// Whether it needs an approval that it does not have.
    pub(crate) fn awaits_review(&self) -> bool {
        self.needs_review() && !self.is_approved()
    }

    /// Whether it is a task that waits for its pull request to be merged.
    pub fn is_proposed(&self) -> bool {
        self.list == List::Qa && !self.needs_review()
    }

    /// The implementer, from the claim or dispatch until the card is handed back.
    pub(super) fn worker(&self) -> Option<&str> {
        let list = if self.list == List::HumanReview { self.came_from } else { self.list };
        self.implementer.as_deref().filter(|_| Verb::Release.transition().from.contains(&list))
    }

    /// The branches that its present implementer has named, the latest first.
    pub fn branches(&self) -> Vec<&str> {
        let since_backlog = self.trail.iter().rev().take_while(|step| step.list != List::Backlog);
        let of_work = since_backlog.map(|step| &step.action).filter(|action| action.verb.names_work());
        let mut branches = Vec::new();
        of_work.filter_map(|action| action.branch.as_deref()).for_each(|name| include(&mut branches, name));
        branches
    }

    /// The branch that the work was last on, else one named after the card.
    pub fn proposed_branch(&self) -> String {
        let named_after_card = || crate::id::slug(self.id()).trim_end_matches('-').to_owned();
        self.last_branch().map_or_else(named_after_card, str::to_owned)
    }

    /// The branch that its work was last on, even before it went back to the Backlog.
    pub(crate) fn last_branch(&self) -> Option<&str> {
        let of_work = self.actions().rev().filter(|action| action.verb.names_work());
        of_work.filter_map(|action| action.branch.as_deref()).find(|name| *name != super::REDACTED_BRANCH)
    }

    /// The answers that it had before it last went back to the Backlog. Its next implementer did not hear them.
    pub fn earlier_answers(&self) -> &[Answer] {
        let returned = self.trail.iter().rfind(|step| step.list == List::Backlog);
        let version = returned.map_or(0, |step| step.action.number);
        &self.answers[..self.answers.partition_point(|answer| answer.version <= version)]
    }

    /// The latest answer to this agent, unless the agent has acted on the card since.
    pub(crate) fn answer_for(&self, agent: &str) -> Option<&Answer> {
        let is_for = |answer: &&Answer| answer.asker == agent || self.worker() == Some(agent);
        let answer = self.answers.iter().rfind(is_for)?;
        let acted = self.actions().rfind(|action| action.agent == agent).map_or(0, |action| action.number);
        (answer.version > acted).then_some(answer)
    }

    /// The latest action with this verb.
    pub fn latest(&self, verb: Verb) -> Option<&Action> {
        self.actions().rfind(|action| action.verb == verb)
    }

    /// The latest hand-back, with its evidence.
    pub(crate) fn qa_report(&self) -> Option<&Action> {
        self.latest(Verb::ReportQa)
    }

    /// The actions that count, in order.
    pub fn actions(&self) -> impl DoubleEndedIterator<Item = &Action> {
        self.trail.iter().map(|step| &step.action)
    }

    /// The latest hand-back, with the contract that was in force at it.
    pub(super) fn qa_report_with_contract(&self) -> Option<(&Action, &Contract)> {
        let place = self.trail.iter().rposition(|step| step.action.verb == Verb::ReportQa)?;
        let contract = self.trail[..place].iter().rev().find_map(|step| step.new_contract.as_deref())?;
        Some((&self.trail[place].action, contract))
    }

    /// Whether its title is no longer the one that it was added with.
    pub(super) fn is_retitled(&self) -> bool {
        let first = self.trail.first().and_then(|step| step.new_contract.as_ref());
        first.is_some_and(|first| first.title != self.contract.title)
    }

    /// The contract that an import last gave it.
    pub(crate) fn contract_as_imported(&self) -> Option<&Contract> {
        let mut by_import = self.trail.iter().rev().filter(|step| step.action.fields.import.is_some());
        by_import.find_map(|step| step.new_contract.as_deref())
    }

    /// The actions since the card entered its list, starting with the one that put it there.
    pub(super) fn stay(&self) -> &[Step] {
        let entered = self.trail.iter().rposition(|step| step.list != self.list).map_or(0, |last| last + 1);
        &self.trail[entered..]
    }

    /// The human whom it waits for, if one was named.
    pub(crate) fn human_asked(&self) -> Option<&str> {
        self.open_questions.last()?.human.as_deref()
    }

    /// The roles that an agent has on it. While it is in QA, whoever may review it is a reviewer.
    pub fn roles_of(&self, agent: &str, is_human: bool) -> Vec<String> {
        let is_in = |agents: &[String]| agents.iter().any(|other| other == agent);
        let is_reviewer = !is_in(&self.implementers) && (self.list == List::Qa || is_in(&self.reviewers));
        let holds =
            [self.contract.owner == agent, self.implementer.as_deref() == Some(agent), is_reviewer, is_human];
        let declared = self.contract.roles.iter().map(|(role, members)| (role.as_str(), is_in(members)));
        let roles = BUILT_IN_ROLES.into_iter().zip(holds).chain(declared);
        roles.filter(|(_, is_held)| *is_held).map(|(role, _)| role.to_owned()).collect()
    }

    /// Every role that it has.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        BUILT_IN_ROLES.into_iter().chain(self.contract.roles.keys().map(String::as_str))
    }

    /// The role with this name, in lower case, if the card has it.
    pub fn role(&self, name: &str) -> Result<String, Refusal> {
        let found = self.roles().find(|role| role.eq_ignore_ascii_case(name.trim()));
        found.map(str::to_owned).ok_or_else(|| {
            let message = format!(
                "{} has no such role; it has {}",
                self.id(),
                super::names::joined(self.roles(), ", ")
            );
            Refusal::new(
                "unknown-role",
                message,
                "name one of those, or declare it under `roles` in the contract",
            )
        })
    }

    /// The card as it was at an earlier version.
    pub fn at(&self, version: u32) -> Result<Card, Refusal> {
        let steps = &self.trail[..self.trail.partition_point(|step| step.action.number <= version)];
        let Some((first, later)) = steps.split_first().filter(|_| version <= self.version) else {
            let hint = format!("its versions are 1 to {}", self.version);
            return Err(Refusal::new(
                "unknown-version",
                format!("{} has no version {version}", self.id()),
                hint,
            ));
        };
        let mut card = Card::added(first.action.clone(), first.new_contract.clone().unwrap_or_default());
        for step in later {
            let contract = step.new_contract.as_ref().unwrap_or(&card.contract).clone();
            card.apply(step.action.clone(), contract);
        }
        // The end of a task may have been stored as three actions, of which the trail has the last.
        card.version = version;
        Ok(card)
    }
}
