//! Results go to standard output. All else goes to standard error, with secrets masked.

use std::cell::{Cell, RefCell};
use std::io::ErrorKind;

use agent_board_core::leaks::{is_secret_variable, mask_secrets};
use agent_board_core::limits::INPUT_BYTES;
use agent_board_core::text::REDACTED;
use serde::Serialize;

use crate::error::Failure;
use crate::host::{Host, Stream};
use crate::{Error, Result};

const PROGRESS_AFTER_MS: i64 = 2000;
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Console<'a> {
    host: Host<'a>,
    pub is_json: bool,
    started_ms: i64,
    shows_progress: Cell<bool>,
    /// The first write to standard output that failed.
    failure: RefCell<Option<std::io::Error>>,
}

impl<'a> Console<'a> {
    pub fn new(host: Host<'a>, is_json: bool) -> Self {
        let (shows_progress, failure) = Default::default();
        Console { host, is_json, started_ms: host.clock.now_ms(), shows_progress, failure }
    }

    /// Prints text as it is.
    pub fn print(&self, text: &str) {
        self.end_progress();
        if let Err(error) = self.host.terminal.write(Stream::Output, text) {
            self.failure.borrow_mut().get_or_insert(error);
        }
    }

    pub fn print_json(&self, value: &impl Serialize) {
        self.print(&(serde_json::to_string(value).unwrap_or_default() + "\n"));
    }

    /// Prints the JSON or the lines, whichever was asked for.
    pub fn answer(&self, json: &impl Serialize, lines: &[String]) {
        if self.is_json {
            self.print_json(json);
        } else {
            self.print(&lines.iter().flat_map(|line| [line.as_str(), "\n"]).collect::<String>());
        }
    }

    /// Tells the user something that is not a result.
    pub fn say(&self, message: &str) {
        self.end_progress();
        let _ = self.host.terminal.write(Stream::Errors, &(self.mask(message) + "\n"));
    }

    pub fn report(&self, error: &Error) {
        if self.is_json {
            self.print_json(&Failure { error: self.masked(error) });
        }
        self.say(&format!("error: {}\nhint: {}", error.message, error.hint));
    }

    /// Says why a note has not landed, and gives the same for the JSON result.
    pub fn explain_queued(&self, why: &Error) -> Error {
        let next =
            "it is safe in the queue: the next `post --push` or `sync` lands it, so do not post it again";
        self.say(&format!("queued, not landed: {}\nhint: {}\n{next}", why.message, why.hint));
        self.masked(why)
    }

    pub fn masked(&self, error: &Error) -> Error {
        Error { message: self.mask(&error.message), hint: self.mask(&error.hint), ..*error }
    }

    /// Says what is going on, on a terminal, once the command has taken two seconds.
    pub fn progress(&self, doing: &str) {
        if self.host.terminal.is_interactive(Stream::Errors) {
            let delay = (self.started_ms + PROGRESS_AFTER_MS - self.host.clock.now_ms()).max(0);
            self.host.terminal.write_later(delay, &format!("{CLEAR_LINE}{doing}…"));
            self.shows_progress.set(true);
        }
    }

    fn end_progress(&self) {
        if self.shows_progress.replace(false) {
            let was_shown = self.host.clock.now_ms() - self.started_ms >= PROGRESS_AFTER_MS;
            let _ = self.host.terminal.write(Stream::Errors, if was_shown { CLEAR_LINE } else { "" });
        }
    }

    /// Fails where the results could not be written. A reader that left early is no failure.
    pub fn finish(&self) -> Result {
        self.end_progress();
        match self.failure.take() {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::io("write", "the output", &error))
            }
            _ => Ok(()),
        }
    }

    /// Standard input, up to just past the limit for an input.
    pub async fn read_input(&self) -> Result<Vec<u8>> {
        let mut input = Vec::new();
        while input.len() <= INPUT_BYTES {
            let read = self.host.terminal.read().await;
            match read.map_err(|error| Error::io("read", "standard input", &error))? {
                more if more.is_empty() => break,
                more => input.extend(more),
            }
        }
        Ok(input)
    }

    pub fn mask(&self, message: &str) -> String {
        let hide = |message: String, (_, value): &(String, String)| message.replace(value.trim(), REDACTED);
        mask_secrets(&secret_variables(self.host).iter().fold(message.to_owned(), hide))
    }
}

/// The environment variables whose values must not be posted or printed, by name.
pub fn secret_variables(host: Host) -> Vec<(String, String)> {
    let mut variables = host.environment.variables();
    variables.retain(|(name, value)| is_secret_variable(name, value));
    variables.sort_unstable();
    variables
}

/// `1 note`, `2 notes`.
pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}
