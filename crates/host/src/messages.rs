//! Warnings and progress on standard error: all that the layers below the commands may print.

use std::cell::{Cell, RefCell};

use crate::{Host, Stream};

const PROGRESS_AFTER_MS: i64 = 2000;
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Messages<'a> {
    host: Host<'a>,
    started_ms: i64,
    shows_progress: Cell<bool>,
    warned: RefCell<Vec<String>>,
}

impl<'a> Messages<'a> {
    pub fn new(host: Host<'a>) -> Self {
        Messages {
            host,
            started_ms: host.clock.now_ms(),
            shows_progress: Cell::new(false),
            warned: RefCell::default(),
        }
    }

    /// Tells the user something that is not a result.
    pub fn say(&self, message: &str) {
        self.end_progress();
        let _ =
            self.host.terminal.write(Stream::Errors, &without_ci_commands(&(self.host.mask(message) + "\n")));
    }

    /// Gives a warning, unless this command has given it already.
    pub fn warn(&self, warning: &str) {
        if !self.warned.borrow().iter().any(|earlier| earlier == warning) {
            self.warned.borrow_mut().push(warning.to_owned());
            self.say(&format!("warning: {warning}"));
        }
    }

    /// Whether a warning of this command has this text in it.
    pub fn has_warned_of(&self, text: &str) -> bool {
        self.warned.borrow().iter().any(|warning| warning.contains(text))
    }

    /// Says what is going on, on a terminal, once the command has taken two seconds.
    pub fn progress(&self, doing: &str) {
        if self.host.terminal.is_interactive(Stream::Errors) {
            let delay = (self.started_ms + PROGRESS_AFTER_MS - self.host.clock.now_ms()).max(0);
            self.host.terminal.write_later(delay, &format!("{CLEAR_LINE}{doing}…"));
            self.shows_progress.set(true);
        }
    }

    /// Call this before writing to the terminal, so that no progress line is left in the way.
    pub fn end_progress(&self) {
        if self.shows_progress.replace(false) {
            let was_shown = self.host.clock.now_ms() - self.started_ms >= PROGRESS_AFTER_MS;
            let _ = self.host.terminal.write(Stream::Errors, if was_shown { CLEAR_LINE } else { "" });
        }
    }
}

/// `1 note`, `2 notes`.
pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// GitHub Actions obeys a line of its log that starts with `::`, or that has `##[` anywhere.
pub fn without_ci_commands(text: &str) -> String {
    let harmless = |line: &str| {
        if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line.to_owned() }
    };
    text.split_inclusive(['\n', '\r']).map(harmless).collect::<String>().replace("##[", "## [")
}
