//! The hint of a refusal: the one command that gets the actor further.

use super::names::joined;
use super::{Action, Card, Cards, List, Verb, Who};

impl Cards {
    /// What to run instead of a refused action.
    pub(super) fn advice(&self, card: &Card, action: &Action) -> String {
        let (id, agent) = (card.id(), action.agent.as_str());
        let is_start = matches!(action.verb, Verb::Claim | Verb::Dispatch);
        if let Some(first) = self.worst_unmet(card).filter(|_| is_start && card.is_open_to(action.verb)) {
            return self.advice_on_dependency(card, first);
        }
        match action.verb {
            Verb::Add => {
                return "give `agent-board card amend` the same file or options, or choose another id"
                    .to_owned();
            }
            // It is the actor's turn, so one of the values is wrong.
            verb if card.check_turn(action).is_ok() => return format!("run `{}`", card.command(verb)),
            Verb::Park if card.is_open_to(Verb::Release) => {
                return format!("first run `{}`", card.command(Verb::Release));
            }
            Verb::Unpark if card.parked.is_none() => {
                return match self.lineage(card).find(|above| above.parked.is_some()) {
                    Some(above) => {
                        format!("it is below a parked card, so run `{}`", above.command(Verb::Unpark))
                    }
                    None => format!("`agent-board card show {id}` says where it stands"),
                };
            }
            Verb::Reopen if card.list != List::Done => {
                return format!("it is open, and `agent-board card show {id}` says where it stands");
            }
            verb if verb.transition().who == Who::Owner
                && !card.list.is_waiting()
                && card.is_open_to(verb) =>
            {
                return format!("ask {} to do it", card.describe(Who::Owner));
            }
            Verb::Claim if card.list != List::Backlog => return card.advice_to_rival(),
            _ => {}
        }
        match card.next_verb() {
            None => {
                format!("`agent-board card show {id}` says how it ended, and `card reopen` opens it again")
            }
            Some(verb) => {
                let who =
                    if card.list == List::InProgress { Who::Implementer } else { verb.transition().who };
                match card.lets(who, agent, action.fields.by_human) {
                    true => format!("run `{}`", card.command(verb)),
                    false => card.advice_for_another(who, &card.command(verb)),
                }
            }
        }
    }

    fn advice_on_dependency(&self, card: &Card, id: &str) -> String {
        match self.get(id) {
            Some(other) if other.parked.is_some() => other.advice_to_unpark(),
            Some(other) if !other.is_dropped() => format!("wait for it: `agent-board wait {id}`"),
            _ => {
                let others = joined(card.contract.depends_on.iter().filter(|other| *other != id), ",");
                let command = format!("agent-board card amend {} --after '{others}'", card.id());
                card.advice_for_another(Who::Owner, &command)
            }
        }
    }
}

impl Card {
    /// The action that moves it on.
    fn next_verb(&self) -> Option<Verb> {
        Some(match self.list {
            List::Backlog if self.parked.is_some() => Verb::Unpark,
            List::Backlog => Verb::Claim,
            List::InProgress if self.needs_review() => Verb::ReportQa,
            List::InProgress => Verb::Done,
            List::Qa if self.is_approved() || self.is_proposed() => Verb::Done,
            List::Qa => Verb::ReviewApprove,
            List::Question | List::Blockers => Verb::Answer,
            List::HumanReview => Verb::Decide,
            List::Done => return None,
        })
    }

    /// The command that moves it on, with a word in capitals for each value to fill in.
    pub fn next_command(&self) -> Option<String> {
        self.next_verb().map(|verb| self.command(verb))
    }

    /// A command that is not the actor's to run.
    fn advice_for_another(&self, who: Who, command: &str) -> String {
        format!("the next step is for {}: `{command}`", self.describe(who))
    }

    /// What gets it out of Human Review.
    pub(crate) fn advice_to_decide(&self) -> String {
        format!("a human must decide first: `{}`", self.command(Verb::Decide))
    }

    /// What lets a parked card be claimed again.
    pub(crate) fn advice_to_unpark(&self) -> String {
        self.advice_for_another(Who::Owner, &self.command(Verb::Unpark))
    }

    /// What opens a closed card again.
    pub(crate) fn advice_to_reopen(&self) -> String {
        self.advice_for_another(Who::Owner, &self.command(Verb::Reopen))
    }

    fn advice_to_rival(&self) -> String {
        let other_work = "take other work with `agent-board card claim --next`";
        match self.worker().filter(|_| self.is_open_to(Verb::Release)) {
            Some(holder) => format!("{other_work}; if {holder} has stopped for good, add --take-over"),
            None => other_work.to_owned(),
        }
    }

    /// The command for an action on it, in the same form.
    pub fn command(&self, verb: Verb) -> String {
        let capped =
            self.budget.by_unit().into_iter().filter(|(unit, cap)| *unit != "hours" && cap.is_some());
        let units = joined(capped.map(|(unit, _)| format!("{unit}=N")), ",");
        let spend = if units.is_empty() { units } else { format!(" --spend {units}") };
        let values = match verb {
            Verb::Claim | Verb::Unpark | Verb::Reopen => String::new(),
            Verb::Done if !self.needs_review() || !self.has_criteria() => String::new(),
            Verb::ReportQa if !self.has_criteria() => format!("{spend} 'TEXT'"),
            Verb::ReviewApprove if !self.has_criteria() => String::new(),
            Verb::ReviewChanges if !self.has_criteria() => " 'TEXT'".to_owned(),
            Verb::ReviewChanges => " --reason 'verify-fail: TEXT'".to_owned(),
            Verb::Done => {
                format!(" --commit {:.10} --checked all", self.merged_commit.as_deref().unwrap_or("REV"))
            }
            Verb::ReportQa => {
                let criteria = 1..=self.contract.acceptance.len();
                criteria.map(|number| format!(" --criterion '{number} pass EVIDENCE'")).collect::<String>()
                    + &spend
            }
            Verb::ReportProgress => format!("{spend} 'TEXT'"),
            Verb::ReviewApprove => " --checked all".to_owned(),
            Verb::Answer
            | Verb::Decide
            | Verb::Release
            | Verb::ReportBlocked
            | Verb::ReportQuestion
            | Verb::Drop => " 'TEXT'".to_owned(),
            _ => return format!("agent-board card {} --help", verb.command()),
        };
        format!("agent-board card {} {}{values}", verb.command(), self.id())
    }
}
