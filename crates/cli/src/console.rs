//! Results go to standard output. All else goes to standard error, with secrets masked.

use std::cell::RefCell;
use std::io;

use agent_board_core::limits::INPUT_BYTES;
use agent_board_host::{Error, Host, Messages, Result, Stream, without_ci_commands};
use serde::Serialize;

/// What `--json` prints for an error.
#[derive(serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Failure {
    pub error: Error,
}

pub struct Console<'a> {
    host: Host<'a>,
    pub is_json: bool,
    pub messages: Messages<'a>,
    /// The first write to standard output that failed.
    failure: RefCell<Option<io::Error>>,
}

impl<'a> Console<'a> {
    pub fn new(host: Host<'a>, is_json: bool) -> Self {
        Console { host, is_json, messages: Messages::new(host), failure: RefCell::default() }
    }

    /// Prints text as it is.
    pub fn print(&self, text: &str) {
        self.messages.end_progress();
        if let Err(error) = self.host.terminal.write(Stream::Output, text) {
            self.failure.borrow_mut().get_or_insert(error);
        }
    }

    pub fn print_json(&self, value: &impl Serialize) {
        self.print(&(serde_json::to_string(value).unwrap_or_default() + "\n"));
    }

    /// Prints the JSON or the lines, whichever was asked for.
    pub fn answer(&self, json: &impl Serialize, lines: &[String]) {
        self.print(&self.prepare(json, lines));
    }

    /// What [`Console::answer`] prints, for an answer that borrows from a reader.
    pub fn prepare(&self, json: &impl Serialize, lines: &[String]) -> String {
        if self.is_json {
            return serde_json::to_string(json).unwrap_or_default() + "\n";
        }
        let text: String = lines.iter().flat_map(|line| [line.as_str(), "\n"]).collect();
        if self.host.variable("GITHUB_ACTIONS").is_some() { without_ci_commands(&text) } else { text }
    }

    pub fn say(&self, message: &str) {
        self.messages.say(message);
    }

    pub fn report(&self, error: &Error) {
        if self.is_json {
            self.print_json(&Failure { error: self.host.masked(error) });
        }
        self.say(&format!("error: {}\nhint: {}", error.message, error.hint));
    }

    /// Says why a note has not landed, and gives the same for the JSON result.
    pub fn explain_queued(&self, why: &Error) -> Error {
        let next =
            "it is safe in the queue: the next `post --push` or `sync` lands it, so do not post it again";
        self.say(&format!("queued, not landed: {}\nhint: {}\n{next}", why.message, why.hint));
        self.host.masked(why)
    }

    /// Whether a write to standard output has failed, as when its reader has left.
    pub fn is_closed(&self) -> bool {
        self.failure.borrow().is_some()
    }

    /// Fails where the results could not be written. A reader that left early is no failure.
    pub fn finish(&self) -> Result {
        self.messages.end_progress();
        match self.failure.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io("write", "the output", &error))
            }
            _ => Ok(()),
        }
    }

    /// Standard input, up to just past the limit for an input.
    pub async fn read_input(&self) -> Result<Vec<u8>> {
        self.read_input_up_to(INPUT_BYTES).await
    }

    /// The same with another limit.
    pub async fn read_input_up_to(&self, most_bytes: usize) -> Result<Vec<u8>> {
        let mut input = Vec::new();
        while input.len() <= most_bytes {
            let read = self.host.terminal.read().await;
            match read.map_err(|error| Error::io("read", "standard input", &error))? {
                more if more.is_empty() => break,
                more => input.extend(more),
            }
        }
        Ok(input)
    }
}
