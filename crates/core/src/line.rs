//! The one-line form of an entry that every listing prints.

use crate::{Entry, Timestamp};

impl Entry {
    /// Its line in a listing. Columns are padded and never cut.
    pub fn line(&self) -> String {
        self.line_with("")
    }

    /// Its line with its age at `now` before the summary.
    pub fn line_with_age(&self, now: Timestamp) -> String {
        self.line_with(&format!("({}) ", self.ts.age_at(now)))
    }

    /// Its line with something before the summary.
    pub fn line_with(&self, before_summary: &str) -> String {
        let or_dash = |column: String| if column.is_empty() { "-".to_owned() } else { column };
        format!(
            "{}  {:20} {:8} {:20} {:24} {before_summary}{}  [{}]",
            self.ts,
            self.agent,
            self.kind,
            or_dash(self.packages.join(", ")),
            or_dash(self.whereabouts(|branch| format!("`{branch}`"))),
            or_dash(self.summary().into_owned()),
            self.id,
        )
    }

    /// The branch, the pull request, both, or nothing.
    pub(crate) fn whereabouts(&self, as_code: impl Fn(&str) -> String) -> String {
        let parts = [self.branch.as_deref().map(as_code), self.pr.map(|number| format!("PR #{number}"))];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
