//! Forbidden patterns: secrets, e-mail addresses and paths that name a person's machine.

mod addresses;
mod environment;
mod paths;
mod tokens;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use regex_lite::Regex;

pub use environment::is_secret_variable;

use crate::problem::MOST_OF_ONE_CODE;
use crate::{Code, Problem, text};

/// Where a forbidden pattern matched, and what it looks like.
struct Leak {
    bytes: Range<usize>,
    what: &'static str,
}

/// A repository's own pattern. It is a closure so that programs which never load a configuration
/// do not link the regex engine.
type Pattern = std::sync::Arc<dyn Fn(&str) -> Option<Range<usize>> + Send + Sync>;

/// The leak check: the built-in patterns, and a repository's own additions and exceptions.
///
/// ```
/// let leaks = agent_board_core::Leaks::default();
/// assert_eq!(leaks.mask("log is in ~/out.log, 2 MB"), "log is in [redacted], 2 MB");
/// ```
#[derive(Clone, Default)]
pub struct Leaks {
    /// Each pattern is beside its source.
    deny: Vec<(String, Pattern)>,
    allow: Vec<(String, Pattern)>,
}

impl Leaks {
    /// Also refuses new notes that match this regular expression. The error says what is wrong with it.
    pub fn deny(&mut self, pattern: &str) -> Result<(), String> {
        self.deny.push((pattern.to_owned(), compile(pattern)?));
        Ok(())
    }

    /// Also refuses new notes that hold this very text, which is not empty.
    pub fn deny_text(&mut self, secret: String) {
        let find = move |text: &str| text.find(&secret).map(|start| start..start + secret.len());
        self.deny.push((String::new(), std::sync::Arc::new(find)));
    }

    /// Lets through each match that is this very text, or in which it matches as a regular expression.
    pub fn allow(&mut self, pattern: &str) -> Result<(), String> {
        self.allow.push((pattern.to_owned(), compile(pattern)?));
        Ok(())
    }

    /// Lets through each match that passes this test, for callers that bring their own regex engine.
    pub fn allow_where(&mut self, test: impl Fn(&str) -> bool + Send + Sync + 'static) {
        self.allow
            .push((String::new(), std::sync::Arc::new(move |text| test(text).then_some(0..text.len()))));
    }

    /// The repository's own patterns, as they were written.
    pub(crate) fn additions(&self) -> impl Iterator<Item = &str> {
        self.deny.iter().map(|(source, _)| source.as_str())
    }

    /// The exceptions, as they were written. They are all that changes how a stored entry reads.
    pub fn exceptions(&self) -> impl Iterator<Item = &str> {
        self.allow.iter().map(|(source, _)| source.as_str())
    }

    /// A problem for each built-in pattern that matches.
    pub fn problems(&self, text: &str) -> Vec<Problem> {
        let report = |leak: Leak| {
            Problem::at(text, leak.bytes, Code::Forbidden, format!("this looks like {}", leak.what))
        };
        self.find(text).into_iter().take(MOST_OF_ONE_CODE).map(report).collect()
    }

    /// Whether a new entry may hold this text.
    pub fn permits(&self, text: &str) -> bool {
        self.problems(text).is_empty() && self.denied(text).is_empty()
    }

    /// A problem for each of the repository's own patterns that matches. These are for new entries only.
    pub fn denied(&self, text: &str) -> Vec<Problem> {
        let report = |(number, pattern)| {
            let message = format!("this matches pattern {} of [leaks] deny", number + 1);
            Some(Problem::at(text, self.next_match(pattern, text, 0)?, Code::Forbidden, message))
        };
        self.deny.iter().map(|(_, pattern)| pattern).enumerate().filter_map(report).collect()
    }

    /// The text made safe to show: each match as `[redacted]`, and each unsafe character as U+FFFD.
    pub fn mask(&self, text: &str) -> String {
        text::defuse(&redact(text, self.find(text))).into_owned()
    }

    /// The same for a text that is to be stored, where the repository's own patterns are masked too.
    pub(crate) fn mask_new(&self, text: &str) -> String {
        text::defuse(&redact(text, self.find_in_new(text))).into_owned()
    }

    /// What each match that [`Leaks::mask_new`] masks looks like.
    pub(crate) fn kinds_in_new(&self, text: &str) -> Vec<&'static str> {
        self.find_in_new(text).into_iter().map(|leak| leak.what).collect()
    }

    fn find_in_new(&self, text: &str) -> Vec<Leak> {
        let mut found = self.find(text);
        for (_, pattern) in &self.deny {
            let after = |last: &Range<usize>| self.next_match(pattern, text, last.end);
            let matches = std::iter::successors(self.next_match(pattern, text, 0), after);
            found.extend(
                matches.map(|bytes| Leak { bytes, what: "a denied pattern or a secret of this environment" }),
            );
        }
        merge_overlaps(found)
    }

    /// Where one of the repository's own patterns next matches, apart from the exceptions.
    fn next_match(&self, pattern: &Pattern, text: &str, mut from: usize) -> Option<Range<usize>> {
        loop {
            let found = pattern(&text[from..])?;
            let bytes = from + found.start..from + found.end;
            if !self.is_allowed(&text[bytes.clone()]) {
                return Some(bytes);
            }
            from = bytes.end;
        }
    }

    fn is_allowed(&self, matched: &str) -> bool {
        self.allow.iter().any(|(source, pattern)| source == matched || pattern(matched).is_some())
    }

    fn find(&self, text: &str) -> Vec<Leak> {
        let mut found = Vec::new();
        tokens::find(text, &mut found);
        addresses::find(text, &mut found);
        paths::find(text, &mut found);
        found.retain(|leak| !self.is_allowed(&text[leak.bytes.clone()]));
        merge_overlaps(found)
    }
}

impl std::fmt::Debug for Leaks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Leaks({} denied, {} allowed)", self.deny.len(), self.allow.len())
    }
}

/// A message made safe to print. Unlike [`Leaks::mask`], it keeps paths, which messages need.
pub fn mask_secrets(message: &str) -> String {
    let mut found = Vec::new();
    tokens::find(message, &mut found);
    addresses::find(message, &mut found);
    text::defuse(&redact(message, merge_overlaps(found))).into_owned()
}

fn compile(pattern: &str) -> Result<Pattern, String> {
    let regex = Regex::new(pattern).map_err(|error| error.to_string())?;
    Ok(std::sync::Arc::new(move |text| regex.find_iter(text).find(|m| !m.is_empty()).map(|m| m.range())))
}

fn redact(text: &str, found: Vec<Leak>) -> Cow<'_, str> {
    text::replace(text, found.into_iter().map(|leak| leak.bytes), text::REDACTED)
}

fn merge_overlaps(found: Vec<Leak>) -> Vec<Leak> {
    // A heap sorts with far less code than a slice does, and the library's wasm has little room.
    let keys =
        found.iter().enumerate().map(|(place, leak)| (leak.bytes.start, Reverse(leak.bytes.end), place));
    let mut merged: Vec<Leak> = Vec::new();
    for (start, Reverse(end), place) in BinaryHeap::from_iter(keys).into_sorted_vec() {
        match merged.last_mut() {
            Some(last) if start < last.bytes.end => last.bytes.end = last.bytes.end.max(end),
            _ => merged.push(Leak { bytes: start..end, what: found[place].what }),
        }
    }
    merged
}

/// The end of the run of letters, digits and `punctuation` that starts at `from`.
fn run_end(bytes: &[u8], from: usize, punctuation: &[u8]) -> usize {
    from + bytes[from..].iter().take_while(|b| b.is_ascii_alphanumeric() || punctuation.contains(b)).count()
}

/// The start of the run of letters, digits and `punctuation` that ends at `to`.
fn run_start(bytes: &[u8], to: usize, punctuation: &[u8]) -> usize {
    to - bytes[..to].iter().rev().take_while(|b| b.is_ascii_alphanumeric() || punctuation.contains(b)).count()
}

/// Whether `before` ends in an escape such as `%3D` or `\n`, which separates words as a space does.
fn ends_in_escape(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b't' | b'r'] => true,
        [.., b'%', high, low] => high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
        _ => false,
    }
}
