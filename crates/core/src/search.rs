use crate::{Entry, Kind, Name, Timestamp, id, text};

/// What to look for. Every word and every filter must match; a filter with several values matches any.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// Found in the text, work items, branch or links, in any letter case. Spaces separate words.
    pub words: Vec<String>,
    /// Found in the same places, as a whole word. Only the news asks for one, through a [`Log`](crate::items::Log).
    pub(crate) name: Option<Name>,
    /// Compared by slug.
    pub agents: Vec<String>,
    /// Compared without regard to ASCII case.
    pub packages: Vec<String>,
    /// The kinds wanted.
    pub kinds: Vec<Kind>,
    /// Compared exactly.
    pub branches: Vec<String>,
    /// Pull request numbers.
    pub prs: Vec<u64>,
    /// The earliest stamp, included.
    pub since: Option<Timestamp>,
    /// The latest stamp, included.
    pub until: Option<Timestamp>,
}

impl Query {
    /// A query for these words, with no filter.
    pub fn words(words: &str) -> Self {
        Query { words: vec![words.to_owned()], ..Query::default() }
    }

    /// The agent or the work item that an entry must name.
    pub fn name(&self) -> Option<&Name> {
        self.name.as_ref()
    }

    /// The words one by one, in the form of [`Entry::searchable_text`].
    pub fn folded_words(&self) -> Vec<String> {
        self.words.iter().flat_map(|words| words.split_whitespace()).map(text::fold).collect()
    }

    /// For each filter in use, the [labels](Entry::labels) of which an entry needs one.
    pub fn label_groups(&self) -> Vec<Vec<String>> {
        let groups: [Vec<String>; 5] = [
            self.agents.iter().map(|agent| agent_label(agent)).collect(),
            self.packages.iter().map(|package| package_label(package)).collect(),
            self.kinds.iter().map(|kind| kind_label(*kind)).collect(),
            self.branches.iter().map(|branch| branch_label(branch)).collect(),
            self.prs.iter().map(|number| pr_label(*number)).collect(),
        ];
        groups.into_iter().filter(|group| !group.is_empty()).collect()
    }

    /// Whether a stamp lies between `since` and `until`.
    pub fn covers(&self, ts: Timestamp) -> bool {
        self.since.is_none_or(|since| ts >= since) && self.until.is_none_or(|until| ts <= until)
    }
}

impl Entry {
    /// The text that a search's words are looked for in, folded.
    pub fn searchable_text(&self) -> String {
        let mut all = String::with_capacity(self.body.len() + 64);
        for part in [&self.body].into_iter().chain(&self.packages).chain(&self.branch).chain(&self.links) {
            all.push_str(part);
            all.push('\n');
        }
        text::fold(&all)
    }

    /// The values that a search's filters compare, each as one string in its comparable form.
    pub fn labels(&self) -> Vec<String> {
        let mut labels = vec![agent_label(&self.agent), kind_label(self.kind)];
        labels.extend(self.packages.iter().map(|package| package_label(package)));
        labels.extend(self.branch.as_deref().map(branch_label));
        labels.extend(self.pr.map(pr_label));
        labels.extend(crate::cards::is_action(self).then(|| crate::cards::ACTION_LABEL.to_owned()));
        labels
    }
}

fn agent_label(agent: &str) -> String {
    ["a:", &id::slug(agent.strip_prefix('@').unwrap_or(agent))].concat()
}

fn package_label(package: &str) -> String {
    ["w:", &package.to_ascii_lowercase()].concat()
}

fn kind_label(kind: Kind) -> String {
    ["k:", kind.as_str()].concat()
}

fn branch_label(branch: &str) -> String {
    ["b:", branch].concat()
}

fn pr_label(number: u64) -> String {
    format!("p:{number}")
}
