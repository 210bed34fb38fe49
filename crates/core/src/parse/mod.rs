//! From a file to an entry and all its problems.

mod body;
mod front_matter;

use std::ops::Range;

use crate::limits::ENTRY_BYTES;
use crate::{Class, Code, Entry, Leaks, Problem, id, layout, text};

pub(crate) use crate::problem::MOST_OF_ONE_CODE;
pub(crate) use body::trimmed as trimmed_body;

/// What a file holds.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Parsed {
    /// The entry, when its id, time, agent and kind could be read. It is safe to show: a forbidden
    /// match reads `[redacted]`, and an unsafe character U+FFFD.
    pub entry: Option<Entry>,
    /// Everything wrong with the file, in the order of the text.
    pub problems: Vec<Problem>,
}

impl Parsed {
    /// Whether any problem is of this class.
    pub fn has(&self, class: Class) -> bool {
        self.problems.iter().any(|problem| problem.class == class)
    }

    /// Whether `rewrap` would change the file.
    pub fn is_healable(&self) -> bool {
        self.has(Class::Format) && !self.has(Class::Content)
    }
}

/// Reads an entry's file. `file_name` may be a path. No input makes it fail: what is wrong comes back
/// as problems, beside as much of the entry as could be read.
///
/// ```
/// let text = "---\nts: 2026-10-05T08:20:00Z\nagent: ci\nsession: null\npackages: [CI-3]\nkind: blocker\n\
///             branch: null\npr: null\nlinks: []\n---\nThe runner pool is empty.";
/// let parsed = agent_board_core::parse_entry("20261005T082000Z-ci-a83d.md", text);
/// assert_eq!(parsed.entry.map(|entry| entry.packages), Some(vec!["CI-3".to_owned()]));
/// assert_eq!(parsed.problems[0].code.as_str(), "final-newline");
/// ```
pub fn parse_entry(file_name: &str, content: impl AsRef<[u8]>) -> Parsed {
    parse(file_name, content.as_ref(), &Leaks::default())
}

/// [`parse_entry`] with a repository's own exceptions to the leak check.
pub fn parse_entry_with(file_name: &str, content: impl AsRef<[u8]>, leaks: &Leaks) -> Parsed {
    parse(file_name, content.as_ref(), leaks)
}

/// The problems of [`parse_entry`] alone.
pub fn validate_entry(file_name: &str, content: impl AsRef<[u8]>) -> Vec<Problem> {
    parse_entry(file_name, content).problems
}

fn parse(file_name: &str, bytes: &[u8], leaks: &Leaks) -> Parsed {
    let decoded = text::decode(bytes);
    let mut report = Report { text: decoded.as_deref().unwrap_or_default(), problems: Vec::new() };
    // A name that holds a secret is no id: every listing would print it.
    let id = id::from_file_name(layout::file_name(file_name)).filter(|id| leaks.problems(id).is_empty());
    if id.is_none() {
        report.add(0..0, Code::FileName, "the file's name is not an entry id followed by .md");
    }
    let entry = match &decoded {
        Ok(text) => read(id, text, leaks, &mut report),
        Err(problem) => {
            report.problems.push(problem.clone());
            None
        }
    };
    report.problems.sort_by_key(|problem| (problem.line, problem.column));
    Parsed { entry, problems: report.problems }
}

fn read(id: Option<&str>, text: &str, leaks: &Leaks, report: &mut Report) -> Option<Entry> {
    report.problems.extend(leaks.problems(text));
    for (bytes, what) in text::unsafe_chars(text).into_iter().take(MOST_OF_ONE_CODE) {
        let point = text[bytes.clone()].chars().next().map_or(0, u32::from);
        report.add(bytes, Code::UnsafeCharacter, format!("U+{point:04X} is {what}"));
    }
    let needs_mask = !report.problems.is_empty();

    let size = text.len() + usize::from(!text.ends_with('\n'));
    if size > ENTRY_BYTES {
        report.add(0..0, Code::FileSize, format!("the entry is {size} bytes; the limit is {ENTRY_BYTES}"));
    }
    let (fields, body_start) = front_matter::read(report)?;
    let body = body::read(body_start, report);
    let entry = fields.into_entry(id, body, report)?;
    Some(if needs_mask { masked(entry, leaks) } else { entry })
}

fn masked(mut entry: Entry, leaks: &Leaks) -> Entry {
    let Entry { agent, session, packages, branch, links, resolves, body, .. } = &mut entry;
    let lists = packages.iter_mut().chain(links).chain(resolves);
    for value in [agent, body].into_iter().chain(session).chain(branch).chain(lists) {
        *value = leaks.mask(value);
    }
    entry
}

/// The text being read, and the problems found in it so far.
struct Report<'a> {
    text: &'a str,
    problems: Vec<Problem>,
}

impl Report<'_> {
    fn add(&mut self, bytes: Range<usize>, code: Code, message: impl Into<String>) {
        self.add_message(bytes, code, message.into());
    }

    fn add_message(&mut self, bytes: Range<usize>, code: Code, message: String) {
        if self.problems.iter().filter(|problem| problem.code == code).count() < MOST_OF_ONE_CODE {
            self.problems.push(Problem::at(self.text, bytes, code, message));
        }
    }
}
