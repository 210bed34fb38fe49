//! The rules that find stalled cards. A finding is an action, so the fold knows what has been reported.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::{
    Acted, Action, Amount, Amounts, Card, Cards, Family, List, Outside, Refusal, Request, Verb, names,
};
use crate::limits::{DAY, HOUR};
use crate::{Entry, Timestamp, id};

/// The name under which findings are posted.
pub const SWEEP_AGENT: &str = "sweep";

/// A way in which a card stalls. `over-cap` comes first, since it moves the card.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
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
    let amount = <f64 as Deserialize>::deserialize(value)?.to_string().parse().ok();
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

impl Seen {
    fn request(&self, rule: Rule, card: &str, agent: &str) -> Request {
        let mut request = Request::new(Verb::Sweep, card, agent);
        request.text = format!("{rule}: {}", self.evidence);
        request.fields.rule = Some(rule);
        request.fields.limit = Some(self.limit.clone());
        request
    }
}

/// What a card's plain notes say of its implementer.
#[derive(Debug, Clone, Default)]
pub struct Signs {
    /// The id of the closing note with which the implementer stopped, the card still in hand.
    pub stopped_in: Option<String>,
    /// When the implementer last posted progress on it.
    pub reported: Option<Timestamp>,
}

impl Cards {
    /// Reports each new stall, as an action. `notes` holds at least every entry that names an open card.
    pub fn sweep(
        &mut self,
        notes: &[Entry],
        signs_of: impl Fn(&Card) -> Signs,
        limits: &SweepLimits,
        outside: &Outside,
    ) -> Result<Vec<Finding>, Refusal> {
        let family = Family::of(self);
        let open = self.iter().filter(|card| card.list != List::Done).map(|card| {
            let spend = family.has_children(card).then(|| family.spend(card, outside.now));
            (card.id().to_owned(), signs_of(card), spend)
        });
        let open: Vec<(String, Signs, Option<Amounts>)> = open.collect();
        let mut findings = Vec::new();
        for ((id, signs, spend), &rule) in
            open.iter().flat_map(|card| Rule::VARIANTS.iter().map(move |rule| (card, rule)))
        {
            let card = self.find(id)?;
            let (cause, limit) = match rule {
                Rule::RunnerDied => (signs.stopped_in.as_deref(), Amount::default()),
                Rule::MisplacedMention => {
                    (card.unanswered_mention(notes, &outside.humans), Amount::default())
                }
                Rule::NoReport => (None, limits.no_report_hours),
                Rule::NoReview => (None, limits.no_review_hours),
                Rule::Reminder | Rule::OverCap => (None, limits.reminder_business_days),
            };
            let is_recent = |ts: Timestamp| ts.age_at(outside.now).0 < limit.hours_in_seconds();
            if rule == Rule::NoReport && signs.reported.is_some_and(is_recent) {
                continue;
            }
            let overspent = spend.filter(|_| rule == Rule::OverCap).and_then(|spend| card.overspend(spend));
            let reported_spend = overspent.as_ref().and(*spend);
            let Some(seen) = overspent.or_else(|| card.stall(rule, outside.now, limit, cause)) else {
                continue;
            };
            let (owner, implementer) = (card.contract.owner.clone(), card.implementer.clone());
            let mut request = seen.request(rule, id, SWEEP_AGENT);
            request.fields.cause = cause.map(str::to_owned);
            request.fields.spend = reported_spend;
            let acted = self.keep(self.write(&request, None, outside)?)?;
            let Seen { evidence, limit, .. } = seen;
            findings.push(Finding { rule, evidence, limit, owner, implementer, acted });
        }
        Ok(findings)
    }

    /// The actions that stop this card, or those above it, where their families' spend has passed a cap.
    pub(crate) fn stops_for_overspend(&self, card: &Card, agent: &str) -> Vec<Request> {
        let family = Family::of(self);
        let parents = self.lineage(card).filter(|above| family.has_children(above));
        parents.filter_map(|above| above.stop_for(family.reported(above), agent)).collect()
    }

    /// The actions that stop this card, or those above it, where the clock has passed a cap of hours.
    pub(crate) fn stops_for_hours(&self, card: &Card, agent: &str, now: Timestamp) -> Vec<Request> {
        let stop = |above: &Card| {
            let cap = above.budget.hours?;
            let family = Family::of(self);
            // A spend's hours are rounded up, and would stop the work too early.
            let is_late = family.started(above)?.age_at(now).0 > cap.hours_in_seconds();
            above.stop_for(family.spend(above, now), agent).filter(|_| is_late)
        };
        self.lineage(card).filter_map(stop).collect()
    }
}

impl Card {
    /// The key of the stall that a sweep's action reports, if its rule fires at its stamp and limit.
    pub(super) fn stall_reported_by(&self, action: &Action) -> Option<String> {
        let fields = &action.fields;
        if action.reports_overspend() {
            return self.overspend(fields.spend?).map(|seen| seen.key);
        }
        let limit = fields.limit.as_ref()?.split([' ', 'h']).next()?.parse().unwrap_or_default();
        self.stall(fields.rule?, action.ts, limit, fields.cause.as_deref()).map(|seen| seen.key)
    }

    /// The action that stops it for this spend, if that is due.
    fn stop_for(&self, spend: Amounts, agent: &str) -> Option<Request> {
        let mut request = self.overspend(spend)?.request(Rule::OverCap, self.id(), agent);
        request.fields.spend = Some(spend);
        Some(request)
    }

    /// `spend` is that of the card and all below it. It stops the card once for each cap that it passes.
    fn overspend(&self, spend: Amounts) -> Option<Seen> {
        let passed = self.budget.caps_passed_by(spend)?;
        let evidence = format!("with any cards below it, the spend is {}", spend.against(self.budget));
        let found = seen(passed, evidence, passed.to_string());
        let is_new = self.stalls.iter().all(|stall| stall.key != found.key);
        (is_new && !matches!(self.list, List::HumanReview | List::Done)).then_some(found)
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
        if self.stalls.is_empty() {
            return &[];
        }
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
