use crate::problem::Code;
use crate::{Entry, Kind, Leaks, Problem, Timestamp, id, parse_entry_with, text};

/// A note that has no stamp or id yet. The functions in [`fields`](crate::fields) check its values
/// one by one, and [`Draft::problems`] checks the whole.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Entry")]
pub struct Draft {
    pub agent: String,
    pub session: Option<String>,
    pub packages: Vec<String>,
    pub kind: Kind,
    pub branch: Option<String>,
    pub pr: Option<u64>,
    pub links: Vec<String>,
    pub resolves: Vec<String>,
    pub body: String,
}

impl Draft {
    /// A draft with the three values that every note needs.
    pub fn new(agent: impl Into<String>, kind: Kind, body: impl Into<String>) -> Self {
        Draft {
            agent: agent.into(),
            session: None,
            packages: Vec::new(),
            kind,
            branch: None,
            pr: None,
            links: Vec::new(),
            resolves: Vec::new(),
            body: body.into(),
        }
    }

    /// The entry that this is at `ts`: the agent as its slug, and each list without repeats.
    pub fn stamp(&self, ts: Timestamp) -> Entry {
        let unless_null = |value: &Option<String>| value.clone().filter(|value| value != "null");
        let entry = Entry {
            id: String::new(),
            ts,
            agent: id::slug(&self.agent).into_owned(),
            session: unless_null(&self.session),
            packages: distinct(&self.packages, str::eq_ignore_ascii_case),
            kind: self.kind,
            branch: unless_null(&self.branch),
            pr: self.pr,
            links: distinct(&self.links, str::eq),
            resolves: distinct(&self.resolves, str::eq),
            body: self.body.clone(),
        };
        entry.with_drawn_id(0)
    }

    /// Every reason to refuse it as a new note. Positions are those of the rendered entry.
    pub fn problems(&self, ts: Timestamp, leaks: &Leaks) -> Vec<Problem> {
        let entry = self.stamp(ts);
        let rendered = entry.render();
        let mut problems = parse_entry_with(&entry.file_name(), &rendered, leaks).problems;
        problems.extend(leaks.denied(&rendered));
        let last_line = self.body.rsplit('\n').next().unwrap_or_default();
        if text::is_card_line(last_line) {
            let start = rendered.len() - 1 - last_line.len();
            let message = "a last line of the form `card: ID #N action` is reserved for card actions";
            problems.push(Problem::at(&rendered, start..rendered.len() - 1, Code::ReservedLine, message));
        }
        problems
    }
}

fn distinct(values: &[String], same: fn(&str, &str) -> bool) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for value in values {
        if !kept.iter().any(|earlier| same(earlier, value)) {
            kept.push(value.clone());
        }
    }
    kept
}
