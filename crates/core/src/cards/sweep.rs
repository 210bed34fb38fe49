//! The rules that find stalled cards. A finding is an action, so the fold knows what has been reported.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::{Acted, Action, Amount, Card, Cards, List, Outside, Refusal, Request, Verb, is_action, names};
use crate::limits::{DAY, HOUR};
use crate::{Entry, Kind, Timestamp, id};

/// The name under which findings are posted.
pub const SWEEP_AGENT: &str = "sweep";

/// A way in which a card stalls. `over-cap` comes first, since it moves the card.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, IntoStaticStr, VariantArray)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    OverCap,
    RunnerDied,
    NoReport,
    NoReview,
    MisplacedMention,
    Reminder,
}

/// How long an agent or a card may be quiet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct SweepLimits {
    /// How long an agent may hold a work item without a note.
    #[serde(deserialize_with = "above_zero")]
    #[cfg_attr(feature = "schema", schemars(extend("exclusiveMinimum" = 0)))]
    pub silent_agent_hours: Amount,
    /// How long a card may be In Progress without a report.
    #[serde(deserialize_with = "above_zero")]
    #[cfg_attr(feature = "schema", schemars(extend("exclusiveMinimum" = 0)))]
    pub no_report_hours: Amount,
    /// How long a card may be in QA without a review.
    #[serde(deserialize_with = "above_zero")]
    #[cfg_attr(feature = "schema", schemars(extend("exclusiveMinimum" = 0)))]
    pub no_review_hours: Amount,
    /// How long a card may be in Human Review before the one reminder. Saturdays and Sundays, in UTC, do not count.
    #[serde(deserialize_with = "above_zero")]
    #[cfg_attr(feature = "schema", schemars(extend("exclusiveMinimum" = 0)))]
    pub reminder_business_days: Amount,
}

impl Default for SweepLimits {
    fn default() -> Self {
        let [silent_agent_hours, no_report_hours, no_review_hours, reminder_business_days] =
            [2, 6, 6, 2].map(Amount::whole);
        SweepLimits { silent_agent_hours, no_report_hours, no_review_hours, reminder_business_days }
    }
}

fn above_zero<'de, D: Deserializer<'de>>(value: D) -> Result<Amount, D::Error> {
    let amount = f64::deserialize(value)?.to_string().parse().ok();
    amount
        .filter(|amount| *amount > Amount::default())
        .ok_or_else(|| D::Error::custom("write a number above 0, and below a billion"))
}

/// A stall that has not been reported before.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The rule that fires.
    pub rule: Rule,
    /// What was seen.
    pub evidence: String,
    /// What was allowed.
    pub limit: String,
    /// Who should get the card moving again.
    pub owner: String,
    /// Who works on it.
    pub implementer: Option<String>,
    /// The action that reports it.
    #[serde(flatten)]
    pub acted: Acted,
}

/// What a rule has seen. `key` tells this stall from the next.
struct Seen {
    key: String,
    evidence: String,
    limit: String,
}

impl Cards {
    /// Reports each new stall, as an action. `notes` holds at least every entry that names an open card,
    /// and the latest entry of each implementer.
    pub fn sweep(
        &mut self,
        notes: &[Entry],
        limits: &SweepLimits,
        outside: &Outside,
    ) -> Result<Vec<Finding>, Refusal> {
        let open: Vec<String> =
            self.iter().filter(|card| card.list != List::Done).map(|card| card.id().to_owned()).collect();
        let mut findings = Vec::new();
        for (id, &rule) in open.iter().flat_map(|id| Rule::VARIANTS.iter().map(move |rule| (id, rule))) {
            let card = self.find(id)?;
            let (cause, limit) = match rule {
                Rule::RunnerDied => (card.end_of_run(notes), Amount::default()),
                Rule::MisplacedMention => {
                    (card.unanswered_mention(notes, &outside.humans), Amount::default())
                }
                Rule::NoReport => (None, limits.no_report_hours),
                Rule::NoReview => (None, limits.no_review_hours),
                Rule::Reminder | Rule::OverCap => (None, limits.reminder_business_days),
            };
            let Some(Seen { evidence, limit, .. }) = card.stall(rule, outside.now, limit, cause) else {
                continue;
            };
            let (owner, implementer) = (card.contract.owner.clone(), card.implementer.clone());
            let mut request = Request::new(Verb::Sweep, id, SWEEP_AGENT);
            request.text = format!("{rule}: {evidence}");
            let fields = &mut request.fields;
            (fields.rule, fields.limit, fields.cause) =
                (Some(rule), Some(limit.clone()), cause.map(str::to_owned));
            let acted = self.keep(self.write(&request, None, outside)?)?;
            findings.push(Finding { rule, evidence, limit, owner, implementer, acted });
        }
        Ok(findings)
    }
}

impl Card {
    /// The key of the stall that a sweep's action reports, if its rule fires at its stamp and limit.
    pub(super) fn stall_reported_by(&self, action: &Action) -> Option<String> {
        let fields = &action.fields;
        let limit = fields.limit.as_ref()?.split([' ', 'h']).next()?.parse().unwrap_or_default();
        self.stall(fields.rule?, action.ts, limit, fields.cause.as_deref()).map(|seen| seen.key)
    }

    /// `cause` is the plain note that the rule is about, for the two rules that are about one.
    fn stall(&self, rule: Rule, now: Timestamp, limit: Amount, cause: Option<&str>) -> Option<Seen> {
        let implementer = self.implementer.as_deref().unwrap_or_default();
        // The latest action that restarts the wait, or else the one that began it.
        let since = |restarts: fn(Verb) -> bool| {
            let stay = self.stay();
            stay.iter().rfind(|step| restarts(step.action.verb)).or(stay.first()).map(|step| &step.action)
        };
        let quiet = |since: &Action, what: &str| {
            let age = since.ts.age_at(now);
            let evidence = format!("in {} with no {what} for {age}, since {}", self.list, since.ts);
            (age.0 >= limit.hours_in_seconds()).then(|| seen(since.number, evidence, format!("{limit}h")))
        };
        let found = match (rule, self.list) {
            (Rule::NoReport, List::InProgress) => {
                quiet(since(Verb::is_report)?, &format!("report from {implementer}"))
            }
            (Rule::NoReview, List::Qa) if !self.is_approved() => {
                quiet(since(|verb| verb == Verb::Amend)?, "review")
            }
            (Rule::OverCap, List::InProgress | List::Qa | List::Question | List::Blockers) => {
                let cap = self.started.zip(self.budget.hours).map(|(started, hours)| {
                    (
                        started.plus(hours.hours_in_seconds()),
                        "its wall-clock cap",
                        format!("{hours}h from {started}"),
                    )
                });
                let due = self.due.map(|due| (due, "its due date", format!("due {due}")));
                // Past both is one stall, and so is staying past them after a human has said to go on.
                let (end, what, limit) = cap.into_iter().chain(due).filter(|(end, ..)| now > *end).max()?;
                Some(seen(end, format!("past {what}, which ran out at {end}"), limit))
            }
            (Rule::Reminder, List::HumanReview) => {
                let asked = since(|verb| verb == Verb::Ask)?;
                let human = self.human_asked().map_or("a human".to_owned(), |human| format!("@{human}"));
                let evidence = format!("a decision has waited for {human} since {}", asked.ts);
                let waited = business_seconds(now) - business_seconds(asked.ts);
                (waited >= limit.hours_in_seconds() * (DAY / HOUR))
                    .then(|| seen(asked.number, evidence, format!("{limit} business days")))
            }
            (Rule::RunnerDied, List::InProgress) => cause.map(|note| {
                let evidence = format!("the run of {implementer} ended with the card in hand, in {note}");
                seen(note, evidence, "a run ends with `report qa`, `report blocked` or `release`".to_owned())
            }),
            (Rule::MisplacedMention, List::Backlog | List::InProgress | List::Qa) => cause.map(|note| {
                let evidence = format!("a human is mentioned in {note}, but the card is in {}", self.list);
                seen(
                    note,
                    evidence,
                    "a human is asked with `ask`, `report question` or `report blocked`".to_owned(),
                )
            }),
            _ => None,
        };
        found.filter(|seen| !self.stalls.iter().any(|stall| stall.rule == rule && stall.key == seen.key))
    }

    /// The implementer's latest entry but findings, if it is a plain `done` or `handoff` that lets go of this card.
    fn end_of_run<'a>(&self, notes: &'a [Entry]) -> Option<&'a str> {
        let implementer = self.implementer.as_deref().filter(|_| self.list == List::InProgress)?;
        let own = notes.iter().filter(|note| id::slug(&note.agent) == implementer);
        let last =
            own.filter(|note| note.kind != Kind::Finding || is_action(note)).max_by_key(|note| &note.id)?;
        let lets_go = last.kind.is_closing() && (last.packages.is_empty() || last.has_package(self.id()));
        (lets_go && !is_action(last) && !last.is_redacted() && last.ts >= self.stay().first()?.action.ts)
            .then_some(&last.id)
    }

    /// The latest entry on the card that mentions a human who has neither been asked nor spoken since.
    fn unanswered_mention<'a>(&self, notes: &'a [Entry], humans: &[String]) -> Option<&'a str> {
        let last_wait = self.trail.iter().rposition(|step| step.list.is_waiting());
        let since = self.trail.get(last_wait.map_or(0, |place| place + 1))?.action.ts;
        let on_card: Vec<&Entry> =
            notes.iter().filter(|note| note.ts > since && note.has_package(self.id())).collect();
        let is_unanswered = |note: &&&Entry| {
            let has_spoken = |human: &String| {
                on_card.iter().any(|later| later.id >= note.id && id::slug(&later.agent) == *human)
            };
            note.agent != SWEEP_AGENT
                && mentions(&note.body).any(|name| humans.contains(&name) && !has_spoken(&name))
        };
        on_card.iter().filter(is_unanswered).map(|note| note.id.as_str()).max()
    }

    /// The stalls that have been reported since anyone last acted on the card.
    pub(crate) fn unanswered_stalls(&self) -> &[super::Stall] {
        let acted =
            self.actions().rfind(|action| action.verb != Verb::Sweep).map_or(0, |action| action.number);
        &self.stalls[self.stalls.partition_point(|stall| stall.version < acted)..]
    }
}

fn seen(key: impl ToString, evidence: String, limit: String) -> Seen {
    Seen { key: key.to_string(), evidence, limit }
}

/// Each `@handle`, as a slug. `@scope/package` and `name@1.2` are none.
pub(crate) fn mentions(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"@._-/".contains(c));
    words
        .filter(|word| word.starts_with('@'))
        .filter_map(|word| names::handle(word.trim_end_matches(['.', '_', '-'])).ok())
}

/// The seconds on Mondays to Fridays between a Monday long ago and `ts`.
fn business_seconds(ts: Timestamp) -> i64 {
    // 1 January 1970 was a Thursday.
    let since_monday = ts.unix() + 3 * DAY;
    since_monday.div_euclid(7 * DAY) * 5 * DAY + since_monday.rem_euclid(7 * DAY).min(5 * DAY)
}
