//! Whether an action is legal: its row of the table, and what its values must satisfy.

use strum::VariantArray;

use super::names::joined;
use super::{Action, Card, Cards, Contract, List, Refusal, SWEEP_AGENT, Tag, Verb, Who, sha256};
use crate::text::REDACTED;

const NOTE_CHARS: usize = 500;
const MOST_STEPS: usize = 100;
const HUMAN: &str = "a human (`[identity] humans` in board/config.toml)";

type Verdict = Result<(), (&'static str, String)>;

fn require(holds: bool, message: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(("not-allowed", message())) }
}

impl Cards {
    /// `contract` is the one that would be in force after the action.
    pub(super) fn check(&self, action: &Action, contract: &Contract) -> Result<(), Refusal> {
        let card = self.get(&action.card);
        let verdict = require(contract.card.eq_ignore_ascii_case(&action.card), || {
            format!("the contract is that of {}", contract.card)
        });
        let verdict = verdict.and_then(|()| match card {
            Some(card) => card.check_turn(action).and_then(|()| self.check_values(card, action)),
            None => require(action.agent == contract.owner || action.fields.by_human, || {
                format!("`add` is for the owner, {}, and not for {}", contract.owner, action.agent)
            }),
        });
        verdict.map_err(|(code, message)| {
            let hint = match card {
                Some(card) => self.advice(card, action),
                None => "add it as its owner, or change `owner`".to_owned(),
            };
            Refusal::new(code, message, hint)
        })
    }

    /// The dependencies that keep a card from being started. One that was dropped does so until it is reopened.
    pub(crate) fn unmet<'a>(&'a self, card: &'a Card) -> impl Iterator<Item = &'a String> {
        card.contract.depends_on.iter().filter(|id| !self.get(id).is_some_and(Card::is_finished))
    }

    /// The one of those to tell an agent of. One that no waiting will bring comes first.
    pub(super) fn worst_unmet<'a>(&'a self, card: &'a Card) -> Option<&'a String> {
        let may_come =
            |id: &&String| self.get(id).is_some_and(|other| !other.is_dropped() && other.parked.is_none());
        self.unmet(card).min_by_key(may_come)
    }

    /// What a claim or a dispatch records as `after`. Nobody can know it before the dependencies are
    /// done, so a claim that jumped the gun does not come to count once they are.
    pub(super) fn proof_of_order(&self, card: &Card) -> Option<String> {
        let finishes = card.contract.depends_on.iter().filter_map(|id| self.get(id)?.first_finish.as_ref());
        let ids = joined(finishes, "\n");
        (!ids.is_empty()).then(|| sha256(ids.as_bytes())[..12].to_owned())
    }

    /// Why a card cannot be started before the one with this id.
    pub(super) fn describe_wait(&self, card: &Card, id: &str) -> String {
        let state = match self.get(id) {
            Some(other) if other.is_dropped() => {
                "was dropped: amend the contract to go on without it".to_owned()
            }
            Some(other) if other.parked.is_some() => "is parked".to_owned(),
            Some(other) => format!("is in {}", other.list),
            None => "is not on the board".to_owned(),
        };
        format!("{} depends on {id}, which {state}", card.id())
    }

    fn check_values(&self, card: &Card, action: &Action) -> Verdict {
        let (fields, id) = (&action.fields, card.id());
        let role =
            |name: &String| card.role(name).map(drop).map_err(|refusal| (refusal.code, refusal.message));
        fields.readers.iter().chain(&fields.role).try_for_each(role)?;
        card.check_evidence(action)?;
        match action.verb {
            Verb::Claim | Verb::Dispatch => self.check_start(card, action),
            Verb::ReportProgress => card.check_spend(action.fields.spend),
            Verb::ReportQa => {
                card.check_criteria(
                    "pass or fail, with evidence,",
                    fields.criteria.iter().map(|line| line.criterion),
                )?;
                card.check_spend(action.fields.spend)?;
                require(fields.cycle == Some(card.fix_cycles), || {
                    format!("the fix cycle is {}", card.fix_cycles)
                })
            }
            Verb::ReviewApprove => {
                let is_missing = |name: &String| card.artifacts.iter().all(|artifact| artifact.name != *name);
                if let Some(name) = card.cited().into_iter().find(is_missing) {
                    return Err((
                        "missing-artifact",
                        format!("the evidence cites `{name}`, and {id} has no such artifact"),
                    ));
                }
                card.check_criteria("a tick", fields.checked.iter().copied())
            }
            Verb::Done => card.check_criteria("a second check", fields.checked.iter().copied()),
            Verb::Decide => {
                let resumed = card.implementer.as_ref().map(|_| List::InProgress);
                let choices = [Some(card.came_from), resumed, Some(List::Backlog), Some(List::Done)];
                require(choices.contains(&fields.to), || {
                    let open = List::VARIANTS
                        .iter()
                        .filter(|&&list| list != List::Done && choices.contains(&Some(list)));
                    format!("{id} can go to {}, or be dropped", joined(open, " or "))
                })
            }
            Verb::Answer => require(fields.to.is_none_or(|list| list == List::Backlog), || {
                "an answer sends a card back to work, or to the Backlog".to_owned()
            }),
            Verb::Plan => {
                let new =
                    fields.steps.iter().filter(|step| card.plan.iter().all(|known| known.id != step.id));
                require(card.plan.len() + new.count() <= MOST_STEPS, || {
                    "a plan has at most 100 steps".to_owned()
                })
            }
            Verb::Put => {
                match card.artifacts.iter().find(|known| Some(&known.name) == fields.artifact.as_ref()) {
                    Some(taken) => {
                        let message = format!(
                            "{id} has `{}` already, and artifacts never change: choose a new name",
                            taken.name
                        );
                        Err(("artifact-exists", message))
                    }
                    None => Ok(()),
                }
            }
            Verb::Note => {
                let length = action.text.chars().count();
                require(length <= NOTE_CHARS, || {
                    format!("the note has {length} characters; the limit is {NOTE_CHARS}")
                })
            }
            Verb::Release => require(fields.implementer.is_none() || card.is_taken_away_by(action), || {
                format!("{id} has another implementer")
            }),
            Verb::Sweep => require(card.stall_reported_by(action).is_some(), || {
                "the rule does not fire, or this stall has been reported".to_owned()
            }),
            _ => Ok(()),
        }?;
        let unresolved = card.blocker_closed_by(action).filter(|blocker| !action.resolves.contains(blocker));
        unresolved.map_or(Ok(()), |blocker| Err(("not-allowed", format!("it must resolve {blocker}"))))
    }

    fn check_start(&self, card: &Card, action: &Action) -> Verdict {
        let is_unfinished = |id: &&String| self.get(id).is_none_or(|other| other.first_finish.is_none());
        if let Some(id) = card.contract.depends_on.iter().find(is_unfinished) {
            return Err(("not-ready", self.describe_wait(card, id)));
        }
        require(action.fields.after == self.proof_of_order(card), || {
            "it was not written after the card's dependencies were done".to_owned()
        })?;
        require(action.branch.is_some() || action.fields.runner.is_some(), || {
            let or_runner = if action.verb == Verb::Dispatch { " or a runner" } else { "" };
            format!("`{}` needs a branch{or_runner} for the work; --branch names one", action.verb)
        })
    }
}

impl Card {
    /// Whether it is this actor's turn for this verb, whatever the values.
    pub(super) fn check_turn(&self, action: &Action) -> Verdict {
        let (id, verb, agent) = (self.id(), action.verb, &action.agent);
        let is_human = action.fields.by_human;
        // Whoever sees that a task's pull request is merged may say so.
        let may_finish = self.may_finish(agent) || self.is_proposed() || (is_human && self.is_open_task());
        let finishes_task = verb == Verb::Done && may_finish;
        if self.is_taken_away_by(action) || finishes_task || action.reports_overspend() {
            return Ok(());
        }
        require(self.is_open_to(verb), || match (verb, &self.implementer) {
            (Verb::Add, _) => format!("{id} is on the board already; `card amend` changes its contract"),
            (Verb::Claim | Verb::Dispatch, Some(holder)) if self.list != List::Done => {
                format!("{id} is taken: {holder} has it, in {}", self.list)
            }
            (Verb::Claim | Verb::Dispatch, _) if self.parked.is_some() => format!("{id} is parked"),
            (Verb::Unpark, _) if self.list == List::Backlog => format!("{id} is not parked"),
            (Verb::Done, holder) if self.is_open_task() && holder.as_ref() != Some(agent) => {
                format!("`done` is for the implementer of {id} or {HUMAN}, and not for {agent}")
            }
            (Verb::Done | Verb::Merge, _) if self.list == List::Qa => format!("{id} is not approved"),
            (Verb::Archive, _) if self.list == List::Done => {
                format!("{id} is archived, or is not a root card")
            }
            _ => format!("{id} is in {}, where `{}` is not possible", self.list, verb.command()),
        })?;
        let who = verb.transition().who;
        // A card that only imports have written follows its source, whoever imports it again.
        let follows_source = action.fields.import.is_some() && !self.is_touched;
        require(follows_source || self.lets(who, agent, is_human), || {
            format!("`{}` is for {}, and not for {agent}", verb.command(), self.describe(who))
        })
    }

    /// Whether this is a release that names the implementer, as that of a take-over or a sweep does. Anyone may
    /// take such a one.
    fn is_taken_away_by(&self, action: &Action) -> bool {
        action.verb == Verb::Release
            && self.is_open_to(Verb::Release)
            && action.fields.implementer.is_some()
            && action.fields.implementer == self.implementer
    }

    /// Whether this agent can finish it now, with no review.
    pub(crate) fn may_finish(&self, agent: &str) -> bool {
        self.list == List::InProgress && self.worker() == Some(agent) && !self.needs_review()
    }

    /// Whether it is open, and can be finished with no review.
    pub fn is_open_task(&self) -> bool {
        self.list != List::Done && !self.needs_review()
    }

    pub(super) fn is_open_to(&self, verb: Verb) -> bool {
        let is_in_its_list = verb.transition().from.contains(&self.list);
        match verb {
            Verb::Release | Verb::Done if self.is_proposed() => true,
            Verb::Done | Verb::Merge => is_in_its_list && self.is_approved(),
            Verb::Claim | Verb::Dispatch => is_in_its_list && self.parked.is_none(),
            Verb::Unpark => is_in_its_list && self.parked.is_some(),
            Verb::Propose => is_in_its_list && !self.needs_review(),
            Verb::Archive => is_in_its_list && self.contract.parent.is_none() && !self.has_archive,
            _ => is_in_its_list,
        }
    }

    /// Whether the card is open to this verb now, and from this agent.
    pub(crate) fn allows(&self, verb: Verb, agent: &str, is_human: bool) -> bool {
        self.is_open_to(verb) && self.lets(verb.transition().who, agent, is_human)
    }

    pub(super) fn lets(&self, who: Who, agent: &str, is_human: bool) -> bool {
        let is_in = |agents: &[String]| agents.iter().any(|other| other == agent);
        let is_owner = self.contract.owner == agent || is_human;
        let is_implementer = self.implementer.as_deref() == Some(agent);
        match who {
            Who::Anyone => true,
            Who::Owner => is_owner,
            Who::Implementer => is_implementer,
            Who::OwnerOrImplementer => is_owner || is_implementer,
            Who::OwnerOrReviewer => is_owner || (is_in(&self.reviewers) && !is_in(&self.implementers)),
            Who::NotAnImplementer => !is_in(&self.implementers),
            Who::Human => is_human,
            Who::HumanAsked => is_human && self.human_asked().is_none_or(|asked| asked == agent),
            Who::Member => !self.roles_of(agent, is_human).is_empty(),
            Who::Sweep => agent == SWEEP_AGENT,
        }
    }

    pub(super) fn describe(&self, who: Who) -> String {
        let owner = format!("the owner ({})", self.contract.owner);
        let implementer = format!("the implementer ({})", self.implementer.as_deref().unwrap_or("none"));
        match (who, self.human_asked()) {
            (Who::Anyone, _) => "anyone".to_owned(),
            (Who::Owner, _) => format!("{owner} or a human"),
            (Who::Implementer, _) => implementer,
            (Who::OwnerOrImplementer, _) => format!("{owner}, {implementer} or a human"),
            (Who::OwnerOrReviewer, _) => format!("{owner}, a reviewer or a human"),
            (Who::NotAnImplementer, _) => "anyone who has not implemented it".to_owned(),
            (Who::HumanAsked, Some(asked)) => format!("the human asked ({asked})"),
            (Who::Human | Who::HumanAsked, _) => HUMAN.to_owned(),
            (Who::Member, _) => "anyone with a role on the card".to_owned(),
            (Who::Sweep, _) => "the sweep".to_owned(),
        }
    }

    /// What can be done to the card as it stands, and by whom. `claimants` are those who may claim it, if any may.
    pub(crate) fn allowed_now(&self, claimants: Option<String>) -> String {
        let is_possible = |verb: Verb| match verb {
            _ if !verb.has_command() => false,
            Verb::Park => self.parked.is_none() && self.is_open_to(verb),
            Verb::Claim | Verb::Dispatch => claimants.is_some() && self.is_open_to(verb),
            _ => self.is_open_to(verb),
        };
        let mut groups: Vec<(Who, Vec<String>)> = Vec::new();
        for &verb in Verb::VARIANTS.iter().filter(|&&verb| is_possible(verb)) {
            let who = verb.transition().who;
            match groups.iter_mut().find(|(known, _)| *known == who) {
                Some((_, commands)) => commands.push(verb.command()),
                None => groups.push((who, vec![verb.command()])),
            }
        }
        let describe =
            |who: Who| claimants.clone().filter(|_| who == Who::Anyone).unwrap_or(self.describe(who));
        let groups =
            groups.iter().map(|(who, commands)| format!("{} by {}", commands.join(", "), describe(*who)));
        let finishers = match self.worker() {
            Some(holder) if self.may_finish(holder) => {
                format!("{} or a human", self.describe(Who::Implementer))
            }
            _ => "a human".to_owned(),
        };
        let is_task = self.is_open_task() && !self.is_proposed();
        let groups = is_task.then(|| format!("done by {finishers}")).into_iter().chain(groups);
        let allowed = Some(joined(groups, "; ")).filter(|allowed| !allowed.is_empty());
        format!(
            "allowed now, in {} at version {}: {}",
            self.list,
            self.version,
            allowed.as_deref().unwrap_or("nothing")
        )
    }

    /// On a card that has criteria, a sentence is not enough.
    fn check_evidence(&self, action: &Action) -> Verdict {
        if !self.has_criteria() {
            return Ok(());
        }
        if action.fields.reasons.iter().any(|reason| reason.tag.is_none() && reason.text != REDACTED) {
            return Err(("invalid-value", format!("reason: {}", Tag::RULE)));
        }
        let is_missing = |needed: &&str| action.fields.lines().iter().all(|(key, _)| key != needed);
        match action.verb.evidence_key().filter(is_missing) {
            Some(key) => Err(("incomplete", format!("`{}` needs `{key}`", action.verb.command()))),
            None => Ok(()),
        }
    }

    fn check_criteria(&self, what: &str, numbers: impl Iterator<Item = usize>) -> Verdict {
        let mut given: Vec<usize> = numbers.collect();
        // On a card with no criteria, the number 1 may stand for the card as a whole.
        let count = self.contract.acceptance.len().max(given.len().min(1));
        given.sort_unstable();
        require(given.iter().copied().eq(1..=count), || {
            format!(
                "give {what} once for each of the criteria 1 to {count}; this has {}",
                joined(&given, ", ")
            )
        })
    }

    /// A cap means nothing if reports may leave its unit out. The sweep keeps the hours itself.
    pub(crate) fn check_spend(&self, spend: Option<super::Amounts>) -> Verdict {
        let units = self.budget.by_unit().into_iter().zip(spend.unwrap_or_default().by_unit());
        let missing =
            units.filter(|((unit, cap), (_, spent))| *unit != "hours" && cap.is_some() && spent.is_none());
        let missing = joined(missing.map(|((unit, _), _)| format!("{unit}=N")), ",");
        require(missing.is_empty(), || {
            format!("{} has a budget, so a report needs your spend so far: {missing}", self.id())
        })
    }
}
