//! What waits for one agent or human.

use serde::Serialize;

use super::names::joined;
use super::{Answer, Card, Cards, Decision, List, Status, Verb};
use crate::id;

/// A card that waits for someone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InboxItem<'a> {
    /// The card's id.
    pub card: &'a str,
    /// Its title.
    pub title: &'a str,
    /// Where it stands.
    pub list: List,
    /// Its version.
    pub version: u32,
    /// The command, after `card`, that is wanted.
    pub next: &'static str,
    /// Why it is wanted.
    pub why: String,
}

impl InboxItem<'_> {
    /// Its line in a listing.
    pub fn line(&self) -> String {
        format!("{:12} {:12} {:8} {}", self.card, self.list, self.next, self.why)
    }
}

impl Answer {
    /// As its asker is told of it.
    pub fn line(&self) -> String {
        format!("Answered by {}: {}", self.by, self.text)
    }

    /// As one who did not ask is told of it.
    pub fn with_question(&self) -> String {
        format!("answer: {} ({}, to: {})", self.text, self.by, self.question)
    }
}

impl Card {
    /// What is left to do on a card that its owner may finish.
    fn last_step(&self) -> String {
        match &self.merged_commit {
            Some(commit) => format!("Merged as {commit:.10}; check it again"),
            None if self.is_proposed() => "Merge its pull request".to_owned(),
            None => "Approved; merge it and check it again".to_owned(),
        }
    }

    /// Its line in an inbox.
    pub(crate) fn inbox_item(&self, next: &'static str, why: String) -> InboxItem<'_> {
        let title = &self.contract.title;
        InboxItem { card: self.id(), title, list: self.list, version: self.version, next, why }
    }
}

impl Cards {
    /// What an open card wants of an agent. `is_ready` says whether its item can be claimed now.
    pub(crate) fn wanted_of<'a>(
        &self,
        card: &'a Card,
        (agent, is_human): (&str, bool),
        is_ready: bool,
    ) -> Option<InboxItem<'a>> {
        // A human may stand in for any owner, but is asked only for answers and decisions.
        let may =
            |verb: Verb| card.allows(verb, agent, is_human && matches!(verb, Verb::Decide | Verb::Answer));
        let (title, is_owner) = (&card.contract.title, card.contract.owner == agent);
        let question =
            || card.open_questions.last().map(|question| question.text.clone()).unwrap_or_default();
        let own_step = card.plan.iter().find(|step| {
            matches!(step.status, Status::Todo | Status::Doing)
                && (id::slug(&step.actor) == agent || card.roles_of(agent, is_human).contains(&step.actor))
        });
        let dropped = self.unmet(card).find(|id| self.get(id).is_some_and(Card::is_dropped));

        let answer = card
            .answer_for(agent)
            .filter(|answer| card.stay().first().is_some_and(|first| first.action.number <= answer.version));
        let with_answer =
            |why: String| answer.map_or(why.clone(), |answer| format!("{} ({why})", answer.line()));

        let (next, why) = if may(Verb::Decide) {
            ("decide", question())
        } else if may(Verb::Answer) {
            ("answer", question())
        } else if let Some(stall) = card.unanswered_stalls().last().filter(|_| is_owner) {
            ("idle", format!("Get it moving, or say why not: {}", stall.evidence))
        } else if may(Verb::Done) {
            ("done", format!("{}: {title}", card.last_step()))
        } else if may(Verb::ReviewApprove) && card.awaits_review() && (!is_human || is_owner) {
            ("review", title.clone())
        } else if may(Verb::ReportQa) && card.decision == Some(Decision::Reject) {
            ("report", format!("Changes needed: {}", joined(&card.reasons, "; ")))
        } else if card.may_finish(agent) {
            ("done", title.clone())
        } else if may(Verb::ReportQa) {
            ("report", title.clone())
        } else if let Some(step) = own_step {
            ("plan", format!("Step {step}"))
        } else if let Some(dropped) = dropped.filter(|_| is_owner && card.is_open_to(Verb::Claim)) {
            ("amend", format!("It depends on {dropped}, which was dropped"))
        } else if may(Verb::Dispatch) && is_ready && !card.contract.is_task() {
            ("dispatch", title.clone())
        } else {
            return answer.map(|answer| card.inbox_item("show", answer.line()));
        };
        Some(card.inbox_item(next, with_answer(why)))
    }
}
