//! Looking back on a card and all that are below it.

use serde::Serialize;

use super::names::{joined, one_line};
use super::{Action, Amounts, Answer, Card, Cards, Evidence, Family, List, Reason, Stall, Verb};
use crate::limits::{HOUR, MINUTE};
use crate::markdown::{self, Place};
use crate::{Age, Timestamp};

/// What a deliverable took.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the numbers are the sums of those of the cards")]
pub struct Retro<'a> {
    pub card: &'a str,
    pub title: &'a str,
    pub goal: &'a str,
    pub review_rounds: usize,
    pub rework: u32,
    pub stalls: usize,
    pub spend: Amounts,
    /// Unit by unit, the card's own cap, or else the sum of the caps below it.
    pub budget: Amounts,
    pub cards: Vec<CardRetro<'a>>,
}

/// What one card took.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CardRetro<'a> {
    pub card: &'a str,
    pub title: &'a str,
    pub list: List,
    pub dropped: bool,
    pub commit: Option<&'a str>,
    pub implementers: &'a [String],
    /// From its first claim or dispatch to its end, or to its latest action.
    pub seconds: Option<i64>,
    pub review_rounds: usize,
    pub rework: u32,
    pub spend: Amounts,
    /// As the contract estimated it, whatever was granted later.
    pub budget: Amounts,
    pub reasons: Vec<Reason>,
    pub stalls: &'a [Stall],
    pub answers: &'a [Answer],
    /// The criteria as they stood at the latest QA report.
    pub acceptance: &'a [String],
    pub evidence: &'a [Evidence],
}

impl Cards {
    /// The retrospective of a card and all that are below it.
    pub fn retro<'a>(&'a self, head: &'a Card, now: Timestamp) -> Retro<'a> {
        let family = Family::of(self);
        let cards = self.family(head).into_iter().map(|card| look_back(card, family.spend(card, now)));
        let cards: Vec<CardRetro> = cards.collect();
        let caps = cards.iter().map(|card| card.budget).fold(Amounts::default(), Amounts::plus);
        Retro {
            card: head.id(),
            title: &head.contract.title,
            goal: &head.contract.goal,
            review_rounds: cards.iter().map(|card| card.review_rounds).sum(),
            rework: cards.iter().map(|card| card.rework).sum(),
            stalls: cards.iter().map(|card| card.stalls.len()).sum(),
            spend: family.spend(head, now),
            budget: caps.updated(head.contract.budget),
            cards,
        }
    }
}

fn look_back(card: &Card, spend: Amounts) -> CardRetro<'_> {
    let start = card.actions().find(|action| matches!(action.verb, Verb::Claim | Verb::Dispatch));
    let end = card.actions().rfind(|action| action.verb != Verb::Archive);
    let report = card.qa_report_with_contract();
    let is_review = |verb| matches!(verb, Verb::ReviewApprove | Verb::ReviewChanges | Verb::ReviewEscalate);
    CardRetro {
        card: card.id(),
        title: &card.contract.title,
        list: card.list,
        dropped: card.is_dropped(),
        commit: card.commit.as_deref(),
        implementers: &card.implementers,
        seconds: start.zip(end).map(|(start, end)| start.ts.age_at(end.ts).0),
        review_rounds: card.actions().filter(|action| is_review(action.verb)).count(),
        rework: card.fix_cycles,
        spend,
        budget: card.contract.budget,
        reasons: card.actions().flat_map(Action::reasons).collect(),
        stalls: &card.stalls,
        answers: &card.answers,
        acceptance: report.map_or(&[], |(_, contract)| &contract.acceptance),
        evidence: report.map_or(&[], |(action, _)| &action.fields.criteria),
    }
}

impl Retro<'_> {
    /// A page for a wiki. Whatever the cards say stays text.
    pub fn markdown(&self) -> String {
        let line = |text: String| markdown::inline(&one_line(&text), Place::Line);
        let done = self.cards.iter().filter(|card| card.commit.is_some()).count();
        let dropped = self.cards.iter().filter(|card| card.dropped).count();
        let mut page = vec![
            format!("# {}\n", line(format!("Retro of {}: {}", self.card, self.title))),
            format!("{}\n", line(format!("Goal: {}", self.goal))),
            format!("- Cards: {done} done, {dropped} dropped, {} open", self.cards.len() - done - dropped),
            format!("- Review rounds: {}, of which {} sent work back", self.review_rounds, self.rework),
            format!("- Stalls: {}", self.stalls),
            format!("- Spend against budget: {}\n", or_dash(self.spend.against(self.budget))),
            "| Card | Title | Outcome | Implemented by | Took | Reviews | Rework | Spend / budget |"
                .to_owned(),
            "|---|---|---|---|---|---|---|---|".to_owned(),
        ];
        page.extend(self.cards.iter().map(CardRetro::table_row));

        let mut section = |heading: &str, items: fn(&CardRetro) -> Vec<String>| {
            let items = self
                .cards
                .iter()
                .flat_map(|card| items(card).into_iter().map(|item| format!("On {}: {item}", card.card)));
            let list = joined(items.map(|item| format!("- {}", line(item))), "\n");
            page.push(format!("\n## {heading}\n\n{}", if list.is_empty() { "None." } else { &list }));
        };
        section("Stalls", |card| card.stalls.iter().map(|stall| stall.evidence.clone()).collect());
        section("Rework", |card| card.reasons.iter().map(ToString::to_string).collect());
        section("Answers and decisions", |card| {
            card.answers
                .iter()
                .map(|answer| format!("{} → {} ({})", answer.question, answer.text, answer.by))
                .collect()
        });
        section("Evidence", |card| {
            let proof = |(place, line): (usize, &Evidence)| {
                let criterion = card.acceptance.get(place).map_or(card.title, String::as_str);
                format!("{criterion} → {}: {}", if line.pass { "pass" } else { "fail" }, line.evidence)
            };
            card.evidence.iter().enumerate().map(proof).collect()
        });
        page.join("\n") + "\n"
    }
}

impl CardRetro<'_> {
    fn table_row(&self) -> String {
        let outcome = match self.commit {
            Some(commit) => format!("Done in `{commit:.10}`"),
            None if self.dropped => "Dropped".to_owned(),
            None => self.list.to_string(),
        };
        let took = |seconds| {
            if seconds < 2 * HOUR { format!("{}m", seconds / MINUTE) } else { Age(seconds).to_string() }
        };
        let cells = [
            self.card.to_owned(),
            self.title.to_owned(),
            outcome,
            self.implementers.join(", "),
            self.seconds.map(took).unwrap_or_default(),
            self.review_rounds.to_string(),
            self.rework.to_string(),
            self.spend.against(self.budget),
        ];
        format!("| {} |", joined(cells.map(|cell| markdown::inline(&or_dash(cell), Place::Cell)), " | "))
    }
}

fn or_dash(text: String) -> String {
    if text.is_empty() { "-".to_owned() } else { text }
}
