//! What the default branch has gained in the files that this checkout changes, or that its cards name.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::leaks::mask_secrets;
use agent_board_git::{Fault, Hunk, Trials};
use agent_board_host::parallel::side_by_side;
use agent_board_host::{Oid, Result};
use serde::{Deserialize, Serialize};

use super::found::MOST_HEADINGS;
use super::survey::Survey;
use crate::work::{Gains, list_at_most};

/// Only the newest commits are told of.
const MOST_COMMITS: usize = 20;
const MOST_FILES: usize = 3;

/// The changes of one work item, or of one commit that belongs to none.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Landed {
    /// The last of its commits that touches those files.
    pub commit: Oid,
    /// It is others' text.
    pub text: String,
}

/// The functions or headings that changed in each file.
type Touched = BTreeMap<String, Vec<String>>;

pub(super) async fn landed(survey: &Survey<'_>) -> Result<Vec<Landed>> {
    let Some([own, gained]) = survey.with_default(0) else { return Ok(Vec::new()) };
    let side = &survey.sides[0];
    let changes = &survey.work(own).changes;
    let mut paths: Vec<&str> = survey.work(gained).changes.paths.keys().map(String::as_str).collect();
    paths.retain(|path| changes.has(path) || side.declares(path));
    if paths.iter().any(|path| !changes.has(path)) {
        // What this side has committed, and is no longer its own, has landed as its own work.
        let committed = BTreeSet::from_iter(survey.comparer.differing(own.base, survey.place(0).tip).await?);
        paths.retain(|path| changes.has(path) || !committed.contains(*path));
    }
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let trials = survey.comparer.trials()?;
    let tip = survey.default_tip();
    let options = ["--first-parent", &format!("--max-count={MOST_COMMITS}")];
    let commits = trials.commits_touching((own.base, tip), &paths, &options).await?;
    let touched = side_by_side(commits.iter().map(|commit| touched_by(trials, *commit, &paths))).await;
    let gains = Gains::between(survey.comparer.workspace, trials.comparing(), own.base, tip).await?;
    let owners = gains.owners().await;

    let mut by_author: BTreeMap<String, (Oid, Touched)> = BTreeMap::new();
    for (commit, touched) in commits.into_iter().zip(touched) {
        let author =
            owners.get(&commit).map_or(format!("commit {}", commit.short()), |item| item.to_string());
        let (last, all) = by_author.entry(author).or_insert((commit, Touched::new()));
        *last = commit;
        touched?.into_iter().for_each(|(path, headings)| all.entry(path).or_default().extend(headings));
    }
    by_author.retain(|author, (_, touched)| !touched.is_empty() && !side.party.packages.contains(author));
    let default = survey.sides[gained.side].party.name();
    let told = |(author, (commit, touched))| Landed {
        commit,
        text: mask_secrets(&format!("{author} has landed on {default}, and changed {}", describe(touched))),
    };
    Ok(by_author.into_iter().map(told).collect())
}

async fn touched_by(trials: &Trials<'_>, commit: Oid, paths: &[&str]) -> Result<Touched> {
    let read = async {
        let patches = trials.patches((&format!("{commit}^"), commit), paths, 1).await?;
        let headings = |hunks: Vec<Hunk>| hunks.into_iter().flat_map(|hunk| hunk.headings).collect();
        Ok::<Touched, Fault>(patches.into_iter().map(|(path, patch)| (path, headings(patch.hunks))).collect())
    };
    Ok(trials.remember(&format!("headings {commit} {paths:?}"), read).await?)
}

/// As in `a.py (def parse, def load), b.txt`.
fn describe(touched: Touched) -> String {
    let file = |(path, mut headings): (String, Vec<String>)| {
        let mut seen = BTreeSet::new();
        headings.retain(|heading| seen.insert(heading.clone()));
        if headings.is_empty() {
            path
        } else {
            format!("{path} ({})", list_at_most(MOST_HEADINGS, &headings))
        }
    };
    list_at_most(MOST_FILES, &touched.into_iter().map(file).collect::<Vec<_>>())
}
