//! The few fields of an entry that state is derived from, as one line.

use std::borrow::Cow;
use std::hash::BuildHasher;

use agent_board_core::state::Logged;
use agent_board_core::{Entry, Kind, Timestamp, id};
use rustc_hash::FxBuildHasher;

/// An entry as the index knows it, without its text.
#[derive(Debug, Clone)]
pub struct Facts {
    /// `id`, flags, stamp, kind, agent, work items, resolved ids, session, branch, pull request and links, between
    /// tabs. A hash of the entry's bytes comes last, so that two lines are equal only where the entries are.
    line: String,
    /// Where each field after the first begins.
    starts: [usize; 11],
    pub ts: Timestamp,
    pub kind: Kind,
    pub row: usize,
    /// Which of a reader's segments holds it.
    pub segment: usize,
}

impl Facts {
    pub(crate) fn line_of(entry: &Entry, content: &[u8], is_archived: bool) -> String {
        let flags = [(entry.is_redacted(), 'r'), (is_archived, 'a'), (entry.is_action(), 'c')];
        let flags: String = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
        let session = entry.session.as_deref().unwrap_or_default();
        let stamp = entry.ts.unix().to_string();
        let packages = entry.packages.join(",");
        let resolves = entry.resolves.join(",");
        [
            &entry.id,
            &flags,
            &stamp,
            entry.kind.as_str(),
            &id::slug(&entry.agent),
            &packages,
            &resolves,
            session,
            entry.branch.as_deref().unwrap_or_default(),
            &entry.pr.map(|pr| pr.to_string()).unwrap_or_default(),
            &entry.links.join(","),
            &format!("{:x}", FxBuildHasher.hash_one(content) as u32),
        ]
        .join("\t")
    }

    pub(crate) fn parse(line: &[u8], row: usize) -> Option<Facts> {
        let mut starts = [0; 11];
        let mut tabs = memchr::memchr_iter(b'\t', line);
        for start in &mut starts {
            *start = tabs.next()? + 1;
        }
        let line = std::str::from_utf8(line).ok()?;
        let ts = Timestamp::from_unix(line[starts[1]..starts[2] - 1].parse().ok()?);
        let kind = line[starts[2]..starts[3] - 1].parse().ok()?;
        Some(Facts { line: line.to_owned(), starts, ts, kind, row, segment: 0 })
    }

    pub(crate) fn id_in(line: &[u8]) -> Option<&str> {
        std::str::from_utf8(&line[..memchr::memchr(b'\t', line)?]).ok()
    }

    pub(crate) fn line(&self) -> &str {
        &self.line
    }

    fn field(&self, number: usize) -> &str {
        let start = number.checked_sub(1).map_or(0, |before| self.starts[before]);
        &self.line[start..self.starts.get(number).map_or(self.line.len(), |next| next - 1)]
    }

    pub fn id(&self) -> &str {
        self.field(0)
    }

    pub fn is_redacted(&self) -> bool {
        self.field(1).contains('r')
    }

    pub fn is_archived(&self) -> bool {
        self.field(1).contains('a')
    }
}

impl<'a> Logged<'a> for &'a Facts {
    fn id(self) -> &'a str {
        self.field(0)
    }
    fn ts(self) -> Timestamp {
        self.ts
    }
    fn agent_slug(self) -> Cow<'a, str> {
        Cow::Borrowed(self.field(4))
    }
    fn kind(self) -> Kind {
        self.kind
    }
    fn packages(self) -> impl Iterator<Item = &'a str> {
        self.field(5).split_terminator(',')
    }
    fn resolves(self) -> impl Iterator<Item = &'a str> {
        self.field(6).split_terminator(',')
    }
    fn session(self) -> Option<&'a str> {
        Some(self.field(7)).filter(|session| !session.is_empty())
    }
    fn is_action(self) -> bool {
        self.field(1).contains('c')
    }
    fn branch(self) -> Option<&'a str> {
        Some(self.field(8)).filter(|branch| !branch.is_empty())
    }
    fn pr(self) -> Option<u64> {
        self.field(9).parse().ok()
    }
    fn links(self) -> impl Iterator<Item = &'a str> {
        self.field(10).split_terminator(',')
    }
}
