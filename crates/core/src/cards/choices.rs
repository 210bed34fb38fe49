//! What someone can do about a card in their inbox, and where each choice sends it.

use serde::Serialize;
use strum::VariantArray;

use super::names::joined;
use super::{Amounts, Card, Cards, Family, InboxItem, List, Outside, Request, Tag, Verb};

/// One action, with all that is known of it before the person has typed anything.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// What it is called.
    pub label: String,
    /// The action.
    pub action: Verb,
    /// The list that the card will be in.
    pub to: List,
    /// The options of its command.
    pub inputs: Vec<Input>,
    /// Its text, to which the person may add. Without one, the person must write it.
    pub text: Option<String>,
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
}

fn fixed(name: &'static str, value: &str) -> Input {
    Input { name, value: value.to_owned(), prompt: None }
}

fn asked(name: &'static str, prompt: &str, suggestion: &str) -> Input {
    Input { prompt: Some(prompt.to_owned()), ..fixed(name, suggestion) }
}

impl Cards {
    /// There are none where the next step needs files or evidence.
    pub fn choices(&self, item: &InboxItem, outside: &Outside) -> Vec<Choice> {
        let Some(card) = self.get(item.card) else { return Vec::new() };
        let choice = |label: &str, action, text: Option<&str>, inputs: Vec<Input>| Choice {
            label: label.to_owned(),
            action,
            to: self.destination(card, action, &inputs, outside),
            inputs,
            text: text.map(String::from),
        };
        let all_checked = || fixed("checked", "all");
        let release = || choice("Take it back", Verb::Release, Some("Taken back by its owner."), vec![]);
        let mut choices = match item.next {
            "decide" => return decisions(card, Family::of(self).spend(card, outside.now), choice),
            "answer" => vec![choice("Answer", Verb::Answer, None, vec![])],
            "review" if !card.has_criteria() => vec![
                choice("Approve it", Verb::ReviewApprove, Some(""), vec![]),
                choice("Ask for changes", Verb::ReviewChanges, None, vec![]),
            ],
            "review" => {
                let prompt = format!("What must change, after one of: {}", joined(Tag::VARIANTS, ", "));
                let reason = asked("reason", &prompt, &format!("{}: ", Tag::VerifyFail));
                vec![
                    choice("Approve every criterion", Verb::ReviewApprove, Some(""), vec![all_checked()]),
                    choice("Ask for changes", Verb::ReviewChanges, Some(""), vec![reason]),
                ]
            }
            "done" if card.needs_review() && card.has_criteria() => {
                let merged = card.merged_commit.as_deref().unwrap_or_default();
                let commit = asked("commit", "The merged commit on which you checked it again", merged);
                vec![choice("Finish it", Verb::Done, Some(""), vec![commit, all_checked()])]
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
            "amend" => vec![choice("Drop it", Verb::Drop, Some(&item.why), vec![])],
            _ => Vec::new(),
        };
        choices.retain(|choice| choice.action != Verb::Release || card.is_open_to(Verb::Release));
        choices
    }

    /// It is found by applying the action to a copy, so that no rule of moves is told twice.
    fn destination(&self, card: &Card, verb: Verb, inputs: &[Input], outside: &Outside) -> List {
        let mut request = Request::new(verb, card.id(), &card.contract.owner);
        inputs.iter().for_each(|input| drop(request.set(input.name, &input.value)));
        let mut copy = card.clone();
        if let Ok(action) = self.complete(Some(card), &request, outside) {
            copy.apply(action, card.contract.clone());
        }
        copy.list
    }
}

fn decisions(
    card: &Card,
    spend: Amounts,
    choice: impl Fn(&str, Verb, Option<&str>, Vec<Input>) -> Choice,
) -> Vec<Choice> {
    let over = spend.over(card.budget);
    let decide = |label: &str, text: &str, to: List| {
        let mut inputs = vec![fixed("to", &to.to_string().to_ascii_lowercase().replace(' ', "-"))];
        let budget = over.filter(|_| to != List::Qa).map(|over| over.with_room().to_string());
        inputs.extend(budget.map(|budget| asked("budget", "A new budget, as it is over a cap", &budget)));
        choice(label, Verb::Decide, Some(text), inputs)
    };
    let options = card.open_questions.last().map_or(&[][..], |question| &question.options);
    let mut choices: Vec<Choice> =
        options.iter().map(|option| decide(option, option, card.came_from)).collect();
    if choices.is_empty() {
        choices.push(decide("Go on", "Go on.", card.came_from));
    }
    if card.implementer.is_some() && card.came_from != List::InProgress {
        choices.push(decide("Send it back to work", "Work on it again.", List::InProgress));
    }
    if card.came_from != List::Backlog {
        choices.push(decide("Take it back", "Someone else may take it.", List::Backlog));
    }
    choices.push(choice("Drop it", Verb::Decide, Some("Dropped."), vec![fixed("to", "dropped")]));
    choices
}
