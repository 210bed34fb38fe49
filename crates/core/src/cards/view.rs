//! Job state: what one role needs for its next step, and the whole card for those who oversee it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Amounts, Answer, Artifact, Card, Cards, Contract, Decision, Evidence, Family, Glob, HumanNote, List,
    NO_CHECK, OwnerType, PlanStep, Question, Reason, Refusal, Risk, Stall, Tier, Verb,
};
use crate::Timestamp;

/// One role's view of a card. It depends on nothing but the card's own actions up to its version, so it
/// is the same in every clone and on every day. It has no trail: that is for people.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Card and Contract")]
pub struct View<'a> {
    pub card: &'a str,
    pub version: u32,
    pub role: Option<String>,
    pub list: List,
    pub dropped: bool,
    /// Why it is parked, if it is.
    pub parked: Option<&'a str>,
    pub title: &'a str,
    pub owner: &'a str,
    pub implementer: Option<&'a str>,
    pub branch: Option<&'a str>,
    pub due: Option<Timestamp>,
    pub goal: &'a str,
    pub acceptance: &'a [String],
    pub details: &'a str,
    pub source: Option<&'a str>,
    pub owns: &'a [Glob],
    pub shares: &'a [Glob],
    /// Whether it must be approved. If not, its implementer finishes it.
    pub review: bool,
    pub plan: &'a [PlanStep],
    /// Only those that the role may read.
    pub artifacts: Vec<&'a Artifact>,
    /// That of the latest QA report, for the criteria that have not changed since.
    pub evidence: &'a [Evidence],
    pub decision: Option<Decision>,
    pub reasons: &'a [Reason],
    pub attempt: u32,
    pub budget: Amounts,
    pub spend: Amounts,
    pub open_questions: &'a [Question],
    pub answers: &'a [Answer],
    /// The latest note for this role.
    pub human_note: Option<&'a str>,
}

/// All that is known of a card.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Card and Contract")]
pub struct Detail<'a> {
    #[serde(flatten)]
    pub view: View<'a>,
    /// Who holds it now: its implementer, or an agent that posted a plain `start`. It is null at an earlier version.
    pub holder: Option<String>,
    /// What must come before it can go on. It is null at an earlier version.
    pub waits_for: Option<String>,
    pub owner_type: Option<OwnerType>,
    pub risk: Option<Risk>,
    pub tier: Option<Tier>,
    pub priority: Option<u32>,
    pub parent: Option<&'a str>,
    pub depends_on: &'a [String],
    pub roles: &'a BTreeMap<String, Vec<String>>,
    /// The hash of the contract in force.
    pub contract: &'a str,
    pub runner: Option<&'a str>,
    pub pr: Option<u64>,
    pub commit: Option<&'a str>,
    /// The project's check, where `merge` has run it on the work that it merged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<&'a str>,
    pub fix_cycles: u32,
    pub human_notes: &'a BTreeMap<String, HumanNote>,
    pub stalls: &'a [Stall],
    pub trail: Vec<TrailLine<'a>>,
}

/// An action, as `card show` lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TrailLine<'a> {
    pub version: u32,
    pub id: &'a str,
    pub ts: Timestamp,
    pub agent: &'a str,
    pub action: Verb,
    pub list: List,
    pub text: &'a str,
    /// Its typed lines, each as `key: value`.
    pub lines: Vec<String>,
}

impl Cards {
    /// All that was known of a card at one of its [versions](Card::at), with what its family had cost by then.
    pub fn detail_then<'c>(&self, version: &'c Card) -> Detail<'c> {
        let mut detail = version.detail();
        detail.view.spend = Family::of(self).spend_then(version);
        detail
    }
}

impl Card {
    /// What this role sees.
    pub fn view(&self, role: &str) -> Result<View<'_>, Refusal> {
        let role = self.role(role)?;
        let mut view = self.unfiltered();
        view.artifacts.retain(|artifact| artifact.is_for(&role));
        view.human_note = self.human_notes.get(&role).map(|note| note.text.as_str());
        Ok(View { role: Some(role), ..view })
    }

    /// All that its actions say, for no role in particular. Its item adds the present.
    pub fn detail(&self) -> Detail<'_> {
        let Contract { owner_type, risk, tier, parent, depends_on, roles, .. } = &*self.contract;
        let trail = self.trail.iter().map(|step| TrailLine {
            version: step.action.number,
            id: &step.action.id,
            ts: step.action.ts,
            agent: &step.action.agent,
            action: step.action.verb,
            list: step.list,
            text: &step.action.text,
            lines: step.action.typed_lines().collect(),
        });
        Detail {
            view: self.unfiltered(),
            holder: None,
            waits_for: None,
            owner_type: *owner_type,
            risk: *risk,
            tier: *tier,
            priority: self.contract.priority,
            parent: parent.as_deref(),
            depends_on,
            roles,
            contract: &self.contract_hash,
            runner: self.runner.as_deref(),
            pr: self.pr,
            commit: self.commit.as_deref(),
            check: self.passed_check(),
            fix_cycles: self.fix_cycles,
            human_notes: &self.human_notes,
            stalls: &self.stalls,
            trail: trail.collect(),
        }
    }

    /// The commit with which its work is on the default branch.
    pub(crate) fn merged_as(&self) -> Option<&String> {
        self.commit.as_ref().or(self.merged_commit.as_ref())
    }

    pub(crate) fn passed_check(&self) -> Option<&str> {
        let merged = self.merged_as()?;
        let on_that_commit = self.actions().filter(|action| action.fields.commit.as_ref() == Some(merged));
        on_that_commit.filter_map(|action| action.fields.check.as_deref()).rfind(|check| *check != NO_CHECK)
    }

    fn unfiltered(&self) -> View<'_> {
        let Contract { card, title, owner, goal, acceptance, details, owns, shares, .. } = &*self.contract;
        View {
            card,
            version: self.version,
            role: None,
            list: self.list,
            dropped: self.is_dropped(),
            parked: self.parked.as_ref().map(|parking| parking.text.as_str()),
            title,
            owner,
            implementer: self.implementer.as_deref(),
            branch: self.branch.as_deref(),
            due: self.due,
            goal,
            acceptance,
            details,
            source: self.contract.source.as_deref(),
            owns,
            shares,
            review: self.contract.review,
            plan: &self.plan,
            artifacts: self.artifacts.iter().collect(),
            evidence: &self.evidence,
            decision: self.decision,
            reasons: &self.reasons,
            attempt: self.attempt,
            budget: self.budget,
            spend: self.spend(),
            open_questions: &self.open_questions,
            answers: &self.answers,
            human_note: None,
        }
    }
}
