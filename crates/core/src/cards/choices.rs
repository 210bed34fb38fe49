//! What a person can do about a card, and where each choice sends it.

use serde::Serialize;
use strum::VariantArray;

use super::names::joined;
use super::{Card, Cards, Family, InboxItem, List, Outside, Request, Tag, Verb};

/// One action, with all that is known of it before the person has typed anything.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// What it is called.
    pub label: String,
    /// The action.
    pub action: Verb,
    /// Where the card will be: a list, or `Dropped`. It is `None` where the card stays in the Backlog.
    pub to: Option<&'static str>,
    /// The options of its command.
    pub inputs: Vec<Input>,
    /// Its text, to which the person may add. Without one, the person must write it.
    pub text: Option<String>,
    /// What the person must agree to first.
    pub caution: Option<String>,
    /// The action that follows at once.
    pub sequel: Option<Box<Choice>>,
}

/// An option of a choice's command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// The option's name.
    pub name: &'static str,
    /// Its value, which is only a suggestion where there is a prompt.
    pub value: String,
    /// What the person is asked.
    pub prompt: Option<String>,
    /// Whether the person may leave it empty.
    pub is_optional: bool,
}

fn fixed(name: &'static str, value: &str) -> Input {
    Input { name, value: value.to_owned(), prompt: None, is_optional: false }
}

fn asked(name: &'static str, prompt: &str, suggestion: &str) -> Input {
    Input { prompt: Some(prompt.to_owned()), ..fixed(name, suggestion) }
}

fn choice(label: &str, action: Verb, text: Option<&str>, inputs: Vec<Input>) -> Choice {
    let text = text.map(String::from);
    Choice { label: label.to_owned(), action, to: None, inputs, text, caution: None, sequel: None }
}

impl Cards {
    /// The choices for a card in someone's inbox, as far as the card alone decides them.
    pub(crate) fn choices(&self, item: &InboxItem, outside: &Outside) -> Vec<Choice> {
        let Some(card) = self.get(item.card) else { return Vec::new() };
        let release = || choice("Take it back", Verb::Release, Some("Taken back by its owner."), vec![]);
        let mut choices = match item.next {
            "decide" => self.decisions(card, outside),
            "answer" => vec![choice("Answer", Verb::Answer, None, vec![])],
            "review" => vec![approval(card), request_for_changes(card)],
            "done" if card.needs_review() && card.has_criteria() => {
                let merged = card.merged_commit.as_deref().unwrap_or_default();
                let commit = asked("commit", "The merged commit on which you checked it again", merged);
                vec![choice("Finish it", Verb::Done, Some(""), vec![commit, fixed("checked", "all")])]
            }
            "done" => vec![choice("Finish it", Verb::Done, Some(""), vec![])],
            "dispatch" => {
                let inputs = vec![
                    asked("implementer", "Who is to do it", ""),
                    asked("branch", "On which branch", &card.proposed_branch()),
                    asked("due", "Due in", "4h"),
                ];
                vec![choice("Dispatch it", Verb::Dispatch, Some(""), inputs)]
            }
            "release" => vec![release()],
            "idle" => vec![choice("Leave it as it is", Verb::Idle, None, vec![]), release()],
            "amend" => vec![dropping(card, Verb::Drop, &item.why, vec![])],
            _ => Vec::new(),
        };
        choices.retain(|choice| choice.action != Verb::Release || card.is_open_to(Verb::Release));
        for choice in choices.iter_mut().filter(|choice| choice.to.is_none()) {
            choice.to = Some(self.destination(card, choice, outside).into());
        }
        choices
    }

    /// It is found by applying the action to a copy, so that no rule of moves is told twice.
    fn destination(&self, card: &Card, choice: &Choice, outside: &Outside) -> List {
        let mut request = Request::new(choice.action, card.id(), &card.contract.owner);
        choice.inputs.iter().for_each(|input| drop(request.set(input.name, &input.value)));
        let mut copy = card.clone();
        if let Ok(action) = self.complete(Some(card), &request, outside) {
            copy.apply(action, card.contract.clone());
        }
        copy.list
    }

    fn decisions(&self, card: &Card, outside: &Outside) -> Vec<Choice> {
        let over = Family::of(self).spend(card, outside.now).over(card.budget);
        let budget = over.map(|over| over.with_room().to_string());
        let decide = |label: &str, text: &str, to: List| {
            let mut inputs = vec![fixed("to", &to.to_string().to_ascii_lowercase().replace(' ', "-"))];
            inputs
                .extend(budget.iter().map(|caps| asked("budget", "A new budget, as it is over a cap", caps)));
            choice(label, Verb::Decide, Some(text), inputs)
        };
        let options = card.open_questions.last().map_or(&[][..], |question| &question.options);
        let mut choices: Vec<Choice> =
            options.iter().map(|option| decide(option, option, card.came_from)).collect();
        if choices.is_empty() {
            choices.push(decide("Go on", "Go on.", card.came_from));
        }
        if options.is_empty() && card.came_from == List::Qa && card.awaits_review() {
            // Only a card in QA can be approved, so the decision takes it there first.
            let approval = approval(card);
            let decision = decide(&approval.label, "Approved.", List::Qa);
            let caution = approval.caution.clone();
            choices.push(Choice { caution, sequel: Some(Box::new(approval)), ..decision });
        }
        if card.implementer.is_some() && card.came_from != List::InProgress {
            choices.push(decide("Send it back to work", "Work on it again.", List::InProgress));
        }
        if card.came_from != List::Backlog {
            choices.push(decide("Take it back", "Someone else may take it.", List::Backlog));
        }
        choices.push(dropping(card, Verb::Decide, "Dropped.", vec![fixed("to", "dropped")]));
        choices
    }
}

impl Card {
    /// How an agent can keep the Backlog in order with this card. There is no choice for one who may not.
    pub fn backlog_choices(&self, agent: &str, is_human: bool) -> Vec<Choice> {
        if self.list != List::Backlog || !self.allows(Verb::Amend, agent, is_human) {
            return Vec::new();
        }
        let present = self.contract.priority.map(|priority| priority.to_string()).unwrap_or_default();
        let priority = Input { is_optional: true, ..asked("priority", "Priority (0 comes first)", &present) };
        let parking = match self.parked {
            Some(_) => choice("Unpark it", Verb::Unpark, Some(""), vec![]),
            None => choice("Park it", Verb::Park, Some(""), vec![]),
        };
        vec![
            choice("Set the priority", Verb::Amend, Some(""), vec![priority]),
            parking,
            dropping(self, Verb::Drop, "Dropped.", vec![]),
        ]
    }
}

fn approval(card: &Card) -> Choice {
    if !card.has_criteria() {
        return choice("Approve it", Verb::ReviewApprove, Some(""), vec![]);
    }
    let failed = card.evidence.iter().filter(|line| !line.pass);
    let failed =
        joined(failed.map(|line| format!("criterion {} ({})", line.criterion, line.evidence)), " and ");
    let caution =
        (!failed.is_empty()).then(|| format!("The report fails {failed}. Approve it all the same?"));
    let inputs = vec![fixed("checked", "all")];
    Choice { caution, ..choice("Approve every criterion", Verb::ReviewApprove, Some(""), inputs) }
}

fn request_for_changes(card: &Card) -> Choice {
    if !card.has_criteria() {
        return choice("Ask for changes", Verb::ReviewChanges, None, vec![]);
    }
    let prompt = format!("What must change, after one of: {}", joined(Tag::VARIANTS, ", "));
    let reason = asked("reason", &prompt, &format!("{}: ", Tag::VerifyFail));
    choice("Ask for changes", Verb::ReviewChanges, Some(""), vec![reason])
}

fn dropping(card: &Card, action: Verb, text: &str, inputs: Vec<Input>) -> Choice {
    let caution =
        format!("Drop {}? It closes undelivered, and any card that depends on it cannot start.", card.id());
    Choice { to: Some("Dropped"), caution: Some(caution), ..choice("Drop it", action, Some(text), inputs) }
}
