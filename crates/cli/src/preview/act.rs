//! Acting from the page. An action runs as the command that it stands for, so it meets the same rules, is signed
//! with the same key, and lands in the same way.

use std::cell::Cell;

use agent_board_core::cards::{Verb, card_id};
use agent_board_host::Exit;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::capture::{Capture, Runner};
use crate::context::Context;

/// None of these reads a file, or says who acts.
const OPTIONS: &str = "kind package pr link resolves push no-push if-version to budget checked reason commit \
    implementer branch due title priority";

/// The person at the page.
pub struct Person {
    agent: String,
    run: Runner,
    /// Whether a note of theirs waits in the queue.
    has_queued: Cell<bool>,
}

/// `Order` in `npm/preview/board.ts` describes the fields.
#[derive(Deserialize)]
struct Order {
    action: Option<Verb>,
    card: String,
    options: Vec<(String, Option<String>)>,
    text: String,
}

/// What came of an order. `Outcome` in `npm/preview/acting.ts` describes the fields.
#[derive(Serialize)]
pub struct Outcome {
    status: String,
    note: Option<String>,
    card: Option<String>,
    list: Option<String>,
    remarks: String,
}

impl Person {
    pub fn new(agent: String, run: Runner) -> Person {
        Person { agent, run, has_queued: Cell::new(false) }
    }

    /// `None` for anything that the page would not send.
    pub async fn act(&self, context: &Context<'_>, body: &str) -> Option<Outcome> {
        let order: Order = serde_json::from_str(body).ok()?;
        let mut words = order.words()?;
        words.push(format!("--agent={}", self.agent));
        let (exit, terminal) = self.command(context, words, order.text).await;
        if exit == Exit::Queued.code() {
            self.has_queued.set(true);
        }
        Some(Outcome::of(exit, &terminal))
    }

    /// Tries again to land what the person has posted, if any of that is queued.
    pub async fn land_queued(&self, context: &Context<'_>) {
        if self.has_queued.take() {
            let (exit, _) = self.command(context, vec!["sync".to_owned()], String::new()).await;
            if exit != Exit::Done.code() {
                self.has_queued.set(true);
            }
        }
    }

    async fn command(&self, context: &Context<'_>, words: Vec<String>, input: String) -> (u8, Capture) {
        let line = [vec!["-C".to_owned(), context.folder.clone(), "--json".to_owned()], words].concat();
        let terminal = Capture { input: input.into_bytes().into(), ..Capture::default() };
        let exit = (self.run)(terminal.host(context.host), &line).await;
        (exit, terminal)
    }
}

impl Order {
    /// Its command line, which takes its text from standard input.
    fn words(&self) -> Option<Vec<String>> {
        let has = |wanted: &str| self.options.iter().any(|(name, value)| name == wanted && value.is_some());
        let command = match self.action {
            None => "post -".to_owned(),
            // Without these options, the two would read a file or open an editor.
            Some(Verb::Add) if has("title") => "card add".to_owned(),
            Some(Verb::Amend) if has("priority") && has("if-version") => {
                format!("card amend {}", card_id(&self.card).ok()?)
            }
            Some(Verb::Add | Verb::Amend | Verb::Put) => return None,
            Some(verb) if has("if-version") => {
                format!("card {} {} -", verb.command(), card_id(&self.card).ok()?)
            }
            Some(_) => return None,
        };
        let mut words: Vec<String> = command.split(' ').map(String::from).collect();
        for (name, value) in &self.options {
            OPTIONS.split(' ').find(|known| known == name)?;
            words.push(value.as_ref().map_or(format!("--{name}"), |value| format!("--{name}={value}")));
        }
        Some(words)
    }
}

impl Outcome {
    /// From what a command has printed with `--json`.
    fn of(exit: u8, terminal: &Capture) -> Outcome {
        let output = terminal.output.take();
        let printed: Value = output.lines().next().and_then(|line| line.parse().ok()).unwrap_or_default();
        let action = printed["actions"].get(0).unwrap_or(&printed);
        let text = |value: &Value| value.as_str().map(String::from);
        let is_queued = exit == Exit::Queued.code();
        let status = text(&printed["status"]).filter(|_| exit == Exit::Done.code() || is_queued);
        // The advice that follows a queued note is for a terminal, where nothing lands it unasked.
        let remarks =
            if is_queued { text(&printed["error"]["message"]) } else { Some(terminal.errors.take()) };
        Outcome {
            status: status.unwrap_or("failed".to_owned()),
            note: text(&action["id"]),
            card: text(&action["card"]),
            list: text(&action["list"]),
            remarks: remarks.unwrap_or_default().trim().to_owned(),
        }
    }
}
