//! Whose work will collide with whose.

mod pair;
mod record;
mod sides;
mod tips;

use agent_board_core::cards::{ARTIFACTS, CONTRACTS};
use agent_board_core::items::Intent;
use agent_board_core::layout;
use agent_board_core::limits::DAY;
use agent_board_git::Trials;
use agent_board_host::{Error, ErrorKind, Result, paths, short_hash};
use agent_board_identity::{SIGNATURES, SIGNERS, accepted};
use serde::{Deserialize, Serialize};

use self::pair::Comparison;
use self::sides::Sides;
use self::tips::branch_tips;
use crate::{Freshness, Reader, Workspace};

pub(crate) use self::record::Clash;
pub use self::record::is_due;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    /// A three-way merge fails.
    Conflict,
    /// Both change the file, and it merges.
    SameFile,
    /// A card's `owns` or a start's link names it.
    Declared,
}

/// Whose work it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Party {
    /// The short name. It is null on a detached head, and for an agent that has named none.
    pub branch: Option<String>,
    pub agent: Option<String>,
    pub packages: Vec<String>,
    /// The folder, where the work is in a worktree of this clone.
    pub worktree: Option<String>,
}

impl Party {
    /// As in `api-7 (worker-1, API-7)`.
    pub fn describe(&self) -> String {
        let place = self.branch.as_deref().or(self.worktree.as_deref().map(layout::file_name));
        match (place, &self.agent) {
            (Some(place), Some(agent)) => format!("{place} ({agent}, {})", self.packages.join(", ")),
            (None, Some(agent)) => format!("{agent} ({})", self.packages.join(", ")),
            (place, None) => place.unwrap_or_default().to_owned(),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Overlap {
    pub path: String,
    pub level: Level,
    #[serde(flatten)]
    pub with: Party,
    /// The first and last line of each conflict, in this checkout's file. With `--all`, they are in that of `other`.
    pub lines: Vec<[u32; 2]>,
    /// With `--all`: the other of the pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Party>,
    /// Whether one of the two has the change only from the default branch.
    #[serde(skip)]
    is_inherited: bool,
}

impl Overlap {
    /// What the news calls it.
    pub fn id(&self) -> String {
        Clash::id_of(&self.path, &self.with)
    }

    /// As in `src/a.js:3-5, 9 with api-7 (worker-1, API-7)`. It is others' text.
    pub fn describe(&self) -> String {
        let range = |[first, last]: &[u32; 2]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let lines: Vec<String> = self.lines.iter().take(5).map(range).collect();
        let lines = if lines.is_empty() { String::new() } else { format!(":{}", lines.join(",")) };
        match &self.other {
            Some(other) => {
                format!("{}{lines} between {} and {}", self.path, other.describe(), self.with.describe())
            }
            None => format!("{}{lines} with {}", self.path, self.with.describe()),
        }
    }
}

/// What to compare.
#[derive(Default)]
pub struct Question {
    /// Who asks. Without it, that is whoever holds work on this checkout's branch.
    pub agent: Option<String>,
    /// Files or folders from the root, which count as changed. The answer is about these alone.
    pub paths: Vec<String>,
    /// Every pair, and not only those with this checkout.
    pub all: bool,
}

#[derive(Default)]
pub struct Found {
    /// The most serious first.
    pub overlaps: Vec<Overlap>,
    /// What could not be compared, and why.
    pub warnings: Vec<String>,
}

/// Compares, and keeps the conflicts for the news. The board is read as it is: `freshness` is for others' branches.
pub async fn find(workspace: &Workspace<'_>, question: &Question, freshness: Freshness) -> Result<Found> {
    if workspace.repo().is_none() {
        return Err(Error::failed(ErrorKind::NoGit, "this is not a git repository", "run this in a clone"));
    }
    let started_ms = workspace.now_ms();
    compare(workspace, question, freshness, intents(workspace).await?, started_ms).await
}

async fn intents(workspace: &Workspace<'_>) -> Result<Vec<Intent>> {
    workspace.read(Freshness::Silent, async |reader: &Reader| reader.items().await?.intents()).await
}

async fn compare(
    workspace: &Workspace<'_>,
    question: &Question,
    freshness: Freshness,
    intents: Vec<Intent>,
    started_ms: i64,
) -> Result<Found> {
    let trials = trials(workspace).await?;
    let Sides { all, default, mut warnings } =
        Sides::gather(workspace, &trials, intents, question, freshness).await?;
    let comparison = Comparison { trials: &trials, default, wanted: &question.paths };
    let mut overlaps = Vec::new();
    for (place, ours) in all.iter().enumerate().take(if question.all { all.len() } else { 1 }) {
        for theirs in &all[place + 1..] {
            match comparison.of(ours, theirs, question.all).await {
                Ok(found) => overlaps.extend(
                    found.into_iter().map(|found| Overlap { other: Some(ours.party.clone()), ..found }),
                ),
                Err(fault) => warnings.push(format!(
                    "{} was not compared with {}: {}",
                    theirs.party.describe(),
                    ours.party.describe(),
                    Error::from(fault).message
                )),
            }
        }
    }
    overlaps
        .sort_by(|a, b| (a.level, &a.path, &a.with, &a.other).cmp(&(b.level, &b.path, &b.with, &b.other)));
    // A worktree on the default branch and that branch's remote tip are one party to a reader.
    let mut seen = std::collections::BTreeSet::new();
    let name = |party: &Party| party.branch.clone().unwrap_or_else(|| party.describe());
    overlaps
        .retain(|found| seen.insert((found.path.clone(), name(&found.with), found.other.as_ref().map(name))));
    if question.paths.is_empty() {
        record::save(workspace, &overlaps, started_ms);
    }
    overlaps.iter_mut().filter(|_| !question.all).for_each(|found| found.other = None);
    Ok(Found { overlaps, warnings })
}

/// The conflicts, for a command whose job is another. It compares only where `is_needed`, where this clone has other
/// worktrees or is on a branch of its own, or where the question is about all pairs and an agent's branch exists.
pub async fn conflicts(
    workspace: &Workspace<'_>,
    question: &Question,
    freshness: Freshness,
    is_needed: bool,
) -> Found {
    let Some(repo) = workspace.repo() else { return Found::default() };
    let is_likely =
        is_needed || repo.has_linked_worktrees(workspace.host) || workspace.work_branch().await.is_some();
    if !is_likely && !question.all {
        return Found::default();
    }
    let compared = async {
        let (started_ms, intents) = (workspace.now_ms(), intents(workspace).await?);
        if is_likely {
            return compare(workspace, question, freshness, intents, started_ms).await;
        }
        let branches: Vec<String> = intents.iter().filter_map(|intent| intent.branch.clone()).collect();
        let (tips, warning) = branch_tips(workspace, &branches, &[], freshness).await;
        match branches.iter().any(|name| tips.contains_key(name)) {
            true => compare(workspace, question, freshness.at_most_recent(), intents, started_ms).await,
            false => Ok(Found { overlaps: Vec::new(), warnings: Vec::from_iter(warning) }),
        }
    };
    let mut found = compared.await.unwrap_or_else(|error| Found {
        overlaps: Vec::new(),
        warnings: vec![format!("merge conflicts were not looked for: {}", error.message)],
    });
    found.overlaps.retain(|overlap| overlap.level == Level::Conflict);
    found
}

/// Looks at the other worktrees again before the news is read, unless that is slow here and was done lately.
pub async fn refresh_worktrees(workspace: &Workspace<'_>) {
    if workspace.repo().is_some_and(|repo| repo.has_linked_worktrees(workspace.host))
        && record::is_worth_renewing(workspace)
    {
        let _ = find(workspace, &Question::default(), Freshness::Silent).await;
    }
}

/// Each clone has a folder for each day, so that an old one can go while a newer one is in use.
pub(crate) async fn trials<'a>(workspace: &'a Workspace<'a>) -> Result<Trials<'a>> {
    let (host, all, day) =
        (workspace.host, workspace.state().cache("trials"), workspace.now_ms() / (DAY * 1000));
    let folder = format!("{all}/{day}/{}", short_hash(workspace.repo().map_or("", |repo| &repo.common_dir)));
    if !host.exists(&folder) {
        let old =
            host.names_in(&all).into_iter().filter(|name| name.parse().is_ok_and(|then: i64| then < day - 1));
        old.for_each(|name| host.remove_tree(&paths::join(&all, &name)));
    }
    Ok(Trials::open(&workspace.git, &folder).await?)
}

/// The board's own files are no part of anyone's work.
pub(crate) fn is_board_file(path: &str) -> bool {
    let folders = [layout::ENTRIES, layout::ARCHIVE, SIGNATURES, accepted::FOLDER, ARTIFACTS, CONTRACTS];
    [layout::DIGEST, layout::CONFIG, SIGNERS].contains(&path)
        || folders.iter().any(|folder| paths::inside(folder, path).is_some())
}
