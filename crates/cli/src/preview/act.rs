//! Acting from the page. An action runs as the command that it stands for, so it meets the same rules, is signed
//! with the same key, and lands in the same way.

use agent_board_core::cards::{Verb, card_id};
use agent_board_host::web::Posted;
use agent_board_host::{Result, hex};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::capture::{Capture, Runner};
use crate::context::Context;

/// None of these reads a file, or says who acts.
const OPTIONS: &str = "kind package pr link resolves push no-push if-version to budget checked reason commit implementer branch due";

/// The person at the page.
pub struct Person {
    pub agent: String,
    /// Any process on this machine can reach the server, and only the printed address has this.
    pub secret: String,
    run: Runner,
}

/// `Order` in `npm/preview/board.ts` describes the fields.
#[derive(Deserialize)]
struct Order {
    action: Option<Verb>,
    card: String,
    options: Vec<(String, String)>,
    text: String,
}

/// What the command gave.
#[derive(Serialize)]
pub struct Ran {
    exit: u8,
    output: String,
    errors: String,
}

impl Person {
    pub fn new(context: &Context, agent: String, run: Runner) -> Result<Person> {
        Ok(Person { agent, secret: hex(&context.host.secure_random()?), run })
    }

    /// Whether a request comes from our own page, opened at the printed address.
    pub fn has_sent(&self, posted: &Posted, host: &str) -> bool {
        // Hashes are compared, so that the time which that takes tells nothing of the secret.
        let has_secret =
            Sha256::digest(&posted.authorization) == Sha256::digest(format!("Bearer {}", self.secret));
        has_secret && posted.origin.eq_ignore_ascii_case(&format!("http://{host}"))
    }

    /// `None` for anything that the page would not send.
    pub async fn act(&self, context: &Context<'_>, body: &str) -> Option<Ran> {
        let order: Order = serde_json::from_str(body).ok()?;
        let mut line = vec!["-C".to_owned(), context.folder.clone()];
        match order.action {
            None => line.push("post".to_owned()),
            Some(Verb::Add | Verb::Amend | Verb::Put) => return None,
            Some(verb) => {
                order.options.iter().find(|(name, _)| name == "if-version")?;
                line.extend(format!("card {}", verb.command()).split(' ').map(String::from));
                line.push(card_id(&order.card).ok()?);
            }
        }
        for (name, value) in &order.options {
            OPTIONS.split(' ').find(|known| known == name)?;
            line.push(if value.is_empty() { format!("--{name}") } else { format!("--{name}={value}") });
        }
        line.extend([format!("--agent={}", self.agent), "-".to_owned()]);
        let terminal = Capture { input: order.text.into_bytes().into(), ..Capture::default() };
        let exit = (self.run)(terminal.host(context.host), &line).await;
        Some(Ran { exit, output: terminal.output.take(), errors: terminal.errors.take() })
    }
}
