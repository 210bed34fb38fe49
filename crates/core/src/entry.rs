use std::borrow::Cow;

use serde::ser::SerializeStruct;

use crate::limits::SUMMARY_CHARS;
use crate::{Kind, Timestamp, id, text};

/// One note on the board. Make one with [`Draft`](crate::Draft) or [`parse_entry`](crate::parse_entry).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The file name without `.md`. Entries are ordered by it.
    pub id: String,
    /// When it was written.
    pub ts: Timestamp,
    /// Who wrote it.
    pub agent: String,
    /// The agent's session, if it named one.
    pub session: Option<String>,
    /// The work items that it is about.
    pub packages: Vec<String>,
    /// What it reports.
    pub kind: Kind,
    /// The branch that the work is on.
    pub branch: Option<String>,
    /// The pull request that the work is in.
    pub pr: Option<u64>,
    /// URLs and repo-relative paths.
    pub links: Vec<String>,
    /// The ids of the entries that it closes.
    pub resolves: Vec<String>,
    /// The text, without blank lines around it or a final newline.
    pub body: String,
}

impl Entry {
    /// The name of its file in `board/entries/`.
    pub fn file_name(&self) -> String {
        format!("{}.md", self.id)
    }

    /// The first body line, cut to 100 characters.
    pub fn summary(&self) -> Cow<'_, str> {
        let line = self.body.split('\n').next().unwrap_or_default();
        let mut past_the_cut = line.char_indices().skip(SUMMARY_CHARS - 1);
        match (past_the_cut.next(), past_the_cut.next()) {
            (Some((cut, _)), Some(_)) => Cow::Owned(format!("{}…", &line[..cut])),
            _ => Cow::Borrowed(line),
        }
    }

    /// The canonical text of its file.
    pub fn render(&self) -> String {
        let resolves = match self.resolves.as_slice() {
            [] => String::new(),
            ids => format!("resolves: [{}]\n", ids.join(", ")),
        };
        format!(
            "---\nts: {}\nagent: {}\nsession: {}\npackages: [{}]\nkind: {}\nbranch: {}\npr: {}\nlinks: [{}]\n\
             {resolves}---\n{}\n",
            self.ts,
            self.agent,
            self.session.as_deref().unwrap_or("null"),
            self.packages.join(", "),
            self.kind,
            self.branch.as_deref().unwrap_or("null"),
            self.pr.map_or("null".to_owned(), |number| number.to_string()),
            self.links.join(", "),
            self.body,
        )
    }

    /// Whether it names this work item, in any ASCII case.
    pub fn has_package(&self, package: &str) -> bool {
        self.packages.iter().any(|own| own.eq_ignore_ascii_case(package))
    }

    /// Whether it is a `finding` that starts with `decision:`, in any letter case: a choice that binds others.
    pub fn is_decision(&self) -> bool {
        self.kind == Kind::Finding && starts_as_decision(&self.body)
    }

    /// The same note at another time, with the id that goes with it.
    pub fn restamped(&self, ts: Timestamp) -> Entry {
        Entry { ts, ..self.clone() }.with_drawn_id(0)
    }

    /// The same note under the id of this draw. Draw 0 is its hash; later draws settle collisions.
    pub fn with_drawn_id(mut self, draw: u32) -> Entry {
        self.id = id::draw(self.ts, &self.agent, &self.render(), draw);
        self
    }

    /// The same note under the first id that is not taken: its own, or that of a later draw.
    pub fn with_free_id<E>(
        mut self,
        mut is_taken: impl FnMut(&Entry) -> Result<bool, E>,
    ) -> Result<Entry, E> {
        let mut draw = 0;
        while is_taken(&self)? {
            draw += 1;
            self = self.with_drawn_id(draw);
        }
        Ok(self)
    }

    /// Whether this is the redacted copy of `other`, and so wins over it.
    pub fn redacts(&self, other: &Entry) -> bool {
        self.is_redacted() && self.is_copy_of(other)
    }

    /// What is left of it after a redaction.
    pub fn redacted(&self) -> Entry {
        Entry { session: None, branch: None, links: Vec::new(), body: text::REDACTED.into(), ..self.clone() }
    }

    /// Whether it is a redacted copy.
    pub fn is_redacted(&self) -> bool {
        self.body == text::REDACTED
            && self.session.is_none()
            && self.branch.is_none()
            && self.links.is_empty()
    }

    /// Whether this copy, under `other`'s id, is the note `other`: as written, healed or redacted.
    pub fn is_copy_of(&self, other: &Entry) -> bool {
        let fields = |entry: &Entry| Entry { id: String::new(), body: String::new(), ..entry.clone() };
        if self.is_redacted() {
            fields(self) == fields(&other.redacted())
        } else {
            fields(self) == fields(other) && self.body.split_whitespace().eq(other.body.split_whitespace())
        }
    }
}

/// The word that starts a decision, before a colon.
pub const DECISION: &str = "decision";

/// A text as a decision has it. An empty one stays empty, so that it is refused as any other is.
pub fn as_decision(text: &str) -> String {
    if starts_as_decision(text) || text.trim().is_empty() {
        return text.to_owned();
    }
    format!("{DECISION}: {}", text.trim_start())
}

fn starts_as_decision(text: &str) -> bool {
    let start = text.trim_start_matches([' ', '*']).get(.."decision:".len());
    start.is_some_and(|start| start.eq_ignore_ascii_case("decision:"))
}

impl serde::Serialize for Entry {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Entry", 12)?;
        out.serialize_field("id", &self.id)?;
        out.serialize_field("ts", &self.ts)?;
        out.serialize_field("agent", &self.agent)?;
        out.serialize_field("session", &self.session)?;
        out.serialize_field("packages", &self.packages)?;
        out.serialize_field("kind", &self.kind)?;
        out.serialize_field("branch", &self.branch)?;
        out.serialize_field("pr", &self.pr)?;
        out.serialize_field("links", &self.links)?;
        out.serialize_field("resolves", &self.resolves)?;
        out.serialize_field("summary", &self.summary())?;
        out.serialize_field("body", &self.body)?;
        out.end()
    }
}
