//! A command that the page has made: for the server to run, or for a person to paste into a shell.

use agent_board_core::cards::{Request, Tag, Verb};
use serde::{Deserialize, Serialize};

/// `Order` in `npm/preview/board.ts` describes the fields.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub action: Option<Verb>,
    pub card: String,
    pub options: Vec<(String, Option<String>)>,
    pub text: String,
}

impl Order {
    /// What is wrong with an option's value, as far as the page can tell.
    pub fn fault(&self) -> Option<String> {
        if self.action == Some(Verb::Amend) && !self.text.is_empty() {
            return Some("A priority keeps no words. Clear them first, or post them as a note.".to_owned());
        }
        let mut request = Request::new(self.action?, "", "");
        for (name, value) in &self.options {
            let is_typed_line = matches!(name.as_str(), "budget" | "reason" | "implementer");
            if is_typed_line && let Err(refusal) = request.set(name, value.as_deref()?) {
                return Some(refusal.message);
            }
        }
        // The page asks for a `reason` only on a card that has criteria.
        let lacks_tag = request.fields.reasons.iter().any(|reason| reason.tag.is_none());
        lacks_tag.then(|| format!("reason: {}", Tag::RULE))
    }

    /// One line with no tab in it. An interactive shell acts on a tab, and on a line that starts with `^`, even
    /// between quotes.
    pub fn shell_line(&self, program: &str, agent: &str) -> String {
        let name =
            self.action.map_or("post".to_owned(), |verb| format!("card {} {}", verb.command(), self.card));
        let mut line = format!("{program} {name} --agent {}", quote(agent));
        for (name, value) in &self.options {
            line += &match value {
                None => format!(" --{name}"),
                Some(value) if value.is_empty() || value.starts_with('-') => {
                    format!(" --{name}={}", quote(value))
                }
                Some(value) => format!(" --{name} {}", quote(value)),
            };
        }
        match self.text.as_str() {
            "" => line,
            // As an argument, a lone dash means standard input.
            text if text == "-" || text.contains(['\n', '\t']) => {
                let escaped = text.replace('\\', r"\0134").replace('\n', r"\n").replace('\t', r"\t");
                format!("printf %b '{}' | {line} -", escaped.replace('\'', r"'\''"))
            }
            text if text.starts_with('-') => format!("{line} -- {}", quote(text)),
            text => format!("{line} {}", quote(text)),
        }
    }
}

/// One word for sh, bash, zsh and fish. Backslashes stay outside the quotes, since fish reads them inside.
fn quote(value: &str) -> String {
    if value.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_./:".contains(&b)) {
        return value.to_owned();
    }
    let value = value.replace('\t', " ");
    format!("'{}'", value.replace('\\', "\0").replace('\'', r"'\''").replace('\0', r"'\\'"))
}
