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

/// The command, after `card`, that is wanted, and why.
pub(crate) type Wanted = (&'static str, String);

impl Answer {
    /// As its asker is told of it.
    pub fn line(&self) -> String {
        format!("Answered by {}: {}", self.by, self.text)
    }
}

/// What holds others up comes first.
const URGENCY: [&str; 11] =
    ["decide", "answer", "release", "idle", "review", "done", "report", "show", "plan", "amend", "dispatch"];

impl Cards {
    /// The cards that wait for an agent, each once, most urgent first. `humans` are slugs.
    pub fn inbox(&self, agent: &str, humans: &[String]) -> Vec<InboxItem<'_>> {
        self.inbox_with(agent, humans, |_, wanted| wanted)
    }

    /// The same, where `correct` has the last word on what each card wants of the agent.
    pub(crate) fn inbox_with(
        &self,
        agent: &str,
        humans: &[String],
        correct: impl Fn(&Card, Option<Wanted>) -> Option<Wanted>,
    ) -> Vec<InboxItem<'_>> {
        let agent = id::slug(agent.strip_prefix('@').unwrap_or(agent)).into_owned();
        let mut items = Vec::new();
        for card in self.iter() {
            let wanted =
                (card.list != List::Done).then(|| self.wanted_of(card, &agent, humans.contains(&agent)));
            items.extend(correct(card, wanted.flatten()).map(|(next, why)| InboxItem {
                card: card.id(),
                title: &card.contract.title,
                list: card.list,
                version: card.version,
                next,
                why,
            }));
        }
        items.sort_by_key(|item| URGENCY.iter().position(|next| *next == item.next));
        items
    }

    fn wanted_of(&self, card: &Card, agent: &str, is_human: bool) -> Option<Wanted> {
        let may = |verb: Verb| card.is_open_to(verb) && card.lets(verb.transition().who, agent, is_human);
        let (title, is_owner) = (&card.contract.title, card.contract.owner == agent);
        let question =
            || card.open_questions.last().map(|question| question.text.clone()).unwrap_or_default();
        let roles = card.roles_of(agent, is_human);
        let own_step = card.plan.iter().find(|step| {
            matches!(step.status, Status::Todo | Status::Doing)
                && (id::slug(&step.actor) == agent || roles.contains(&step.actor))
        });
        let dropped = self.unmet(card).find(|id| self.get(id).is_some_and(Card::is_dropped));

        let answer = card.answer_for(agent).filter(|answer| {
            card.trail[answer.version as usize - 1..].iter().all(|step| step.list == card.list)
        });
        let with_answer =
            |why: String| answer.map_or(why.clone(), |answer| format!("{} ({why})", answer.line()));

        let (next, why) = if may(Verb::Decide) {
            ("decide", question())
        } else if may(Verb::Answer) {
            ("answer", question())
        } else if let Some(stall) = card.unanswered_stalls().last().filter(|_| is_owner) {
            ("idle", format!("Get it moving, or say why not: {}", stall.evidence))
        } else if may(Verb::Done) {
            ("done", format!("Approved; merge it and check it again: {title}"))
        } else if may(Verb::ReviewApprove) && !card.is_approved() && (!is_human || is_owner) {
            ("review", title.clone())
        } else if may(Verb::ReportQa) && card.decision == Some(Decision::Reject) {
            ("report", format!("Changes needed: {}", joined(&card.reasons, "; ")))
        } else if card.may_finish(agent) {
            ("done", title.clone())
        } else if may(Verb::ReportQa) {
            ("report", title.clone())
        } else if let Some(step) = own_step {
            ("plan", format!("Step {step}"))
        } else if let Some(dropped) = dropped.filter(|_| is_owner && card.list == List::Backlog) {
            ("amend", format!("It depends on {dropped}, which was dropped"))
        } else if may(Verb::Dispatch) && self.is_ready(card) {
            ("dispatch", title.clone())
        } else {
            return answer.map(|answer| ("show", answer.line()));
        };
        Some((next, with_answer(why)))
    }
}
