//! The checks that need more than one file: the rest of the board, the clock, or a pull request's base.

use crate::{Class, Code, Entry, Leaks, Parsed, Problem, Timestamp, parse_entry_with, posting, text};

/// What an entry is checked against.
pub struct Surroundings<'a> {
    /// The repository's own leak patterns and exceptions.
    pub leaks: &'a Leaks,
    /// The clock.
    pub now: Timestamp,
    /// Whether the board has an entry with this id.
    pub exists: &'a (dyn Fn(&str) -> bool + Sync),
}

impl Surroundings<'_> {
    /// [`parse_entry_with`], plus a `resolves` that names no entry and a stamp in the future.
    pub fn check(&self, file_name: &str, content: &[u8]) -> Parsed {
        let mut parsed = parse_entry_with(file_name, content, self.leaks);
        if let Some(entry) = &parsed.entry {
            parsed.problems.extend(self.problems_of(entry, content));
        }
        parsed
    }

    /// The problems that [`Surroundings::check`] adds to those of the file alone.
    pub fn problems_of(&self, entry: &Entry, content: &[u8]) -> Vec<Problem> {
        let at = |needle: &str, code, message: String| {
            let text = text::decode(content).unwrap_or_default();
            let start = text.find(needle).unwrap_or_default();
            Problem::at(&text, start..start + needle.len(), code, message)
        };
        let mut problems = Vec::new();
        if entry.ts > posting::horizon(self.now) {
            let message = "the stamp is more than a day ahead of the clock, which freezes the digest";
            problems.push(at(&entry.ts.to_string(), Code::FutureStamp, message.to_owned()));
        }
        for id in entry.resolves.iter().filter(|id| !(self.exists)(id)) {
            problems.push(at(
                id,
                Code::UnknownResolves,
                format!("`resolves` names {id}, which is not on the board"),
            ));
        }
        problems
    }

    /// The problems of a file that a pull request adds.
    pub fn added(&self, file_name: &str, content: &[u8]) -> Vec<Problem> {
        let mut problems = self.check(file_name, content).problems;
        for problem in problems.iter_mut().filter(|problem| problem.code == Code::FutureStamp) {
            problem.class = Class::Content;
        }
        problems.extend(self.leaks.denied(&text::decode(content).unwrap_or_default()));
        problems
    }

    /// Whether a landed entry may become `after`, where `None` is its deletion. `self` is the base.
    pub fn edit_problem(&self, file_name: &str, before: &[u8], after: Option<&[u8]>) -> Option<Problem> {
        let landed = self.check(file_name, before);
        if landed.has(Class::Content)
            || landed.problems.iter().any(|problem| problem.code == Code::FutureStamp)
        {
            return None;
        }
        let Some(after) = after else {
            return Some(Problem::whole_file(Code::EntryDeleted, "a landed entry is deleted"));
        };
        let (before, after) =
            (text::decode(before).unwrap_or_default(), text::decode(after).unwrap_or_default());
        let is_redaction = parse_entry_with(file_name, after.as_bytes(), self.leaks).entry
            == landed.entry.map(|entry| entry.redacted());
        (!is_redaction && text::collapsed(&before) != text::collapsed(&after))
            .then(|| Problem::whole_file(Code::EntryAltered, "a landed entry is altered beyond whitespace"))
    }
}
