//! History as the changes that each commit made to files that had landed.

use agent_board_core::{Timestamp, layout};
use agent_board_git::ObjectStore;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::landing::SKIP_PREFIX;
use rustc_hash::FxHashSet;

/// One commit against one of its parents.
pub(super) struct Step {
    pub commit: Oid,
    pub ts: Timestamp,
    /// Whether the tip's first parents lead through here.
    pub is_main_line: bool,
    pub is_merge: bool,
    is_landing: bool,
    pub diffs: Vec<Diff>,
}

/// Whatever is not a plain file counts as absent.
pub(super) struct Diff {
    pub path: String,
    pub before: Option<Oid>,
    pub after: Option<Oid>,
}

/// Parents come first. Also gives the number of commits.
pub(super) async fn steps(
    store: &ObjectStore<'_>,
    since: Option<Oid>,
    tip: Oid,
    paths: &[&str],
) -> Result<(Vec<Step>, usize)> {
    let git = store.git().await?.offline();
    if git.is_shallow().await? {
        let hint = "run it in a full clone of the repository that holds the board: `git fetch --unshallow` makes one";
        return Err(Error::failed(ErrorKind::Shallow, "only part of the board's history is here", hint));
    }
    let range = since.map_or(tip.to_string(), |since| format!("{since}..{tip}"));
    let listing =
        git.read_line(&["rev-list", "--topo-order", "--format=%x09%H%x09%ct%x09%P%x09%s", &range]).await?;

    let (mut steps, mut pairs, mut commits, mut main_line) = (Vec::new(), Vec::new(), 0, Some(tip));
    for line in listing.lines() {
        let ["", commit, time, parents, subject] = line.splitn(5, '\t').collect::<Vec<_>>()[..] else {
            continue;
        };
        let Some(commit) = Oid::parse(commit) else { continue };
        let parents: Vec<&str> = parents.split(' ').collect();
        let is_on_main_line = main_line == Some(commit);
        if is_on_main_line {
            main_line = Oid::parse(parents[0]);
        }
        commits += 1;
        for (place, parent) in parents.iter().enumerate().rev() {
            pairs.push(format!("{commit} {parent}").trim_end().to_owned() + "\n");
            steps.push(Step {
                commit,
                ts: Timestamp::from_unix(time.parse().unwrap_or_default()),
                is_main_line: is_on_main_line && place == 0,
                is_merge: parents.len() > 1,
                is_landing: subject.trim_start_matches(SKIP_PREFIX).starts_with("board: "),
                diffs: Vec::new(),
            });
        }
    }
    let arguments = ["diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-renames", "--"];
    let output = git.read(&[&arguments, paths].concat(), pairs.concat().as_bytes()).await?;
    read_diffs(&String::from_utf8_lossy(&output), &mut steps)?;
    steps.reverse();
    keep_landed(&mut steps);
    Ok((steps, commits))
}

/// Each step's diffs follow a field that names its commit.
fn read_diffs(output: &str, steps: &mut [Step]) -> Result {
    let (mut fields, mut begun) = (output.split_terminator('\0'), 0_usize);
    while let Some(field) = fields.next() {
        let Some(raw) = field.strip_prefix(':') else {
            begun += 1;
            continue;
        };
        let (parts, path) =
            (raw.split(' ').collect::<Vec<_>>(), fields.next().unwrap_or_default().to_owned());
        let side =
            |place: usize| Oid::parse(parts.get(place + 2)?).filter(|_| parts[place].starts_with("100"));
        if let Some(step) = steps.get_mut(begun.wrapping_sub(1)) {
            step.diffs.push(Diff { path, before: side(0), after: side(1) });
        }
    }
    // A history that was misread must not pass for a clean one.
    let misread =
        || Error::failed(ErrorKind::Git, "git listed other commits than it was asked for", "run `git fsck`");
    if begun == steps.len() { Ok(()) } else { Err(misread()) }
}

/// A pull request may rework the notes that it adds, so changes to those count only once they have landed.
/// Landings are known by their subject too, since a push after `git pull` moves them off the main line.
fn keep_landed(steps: &mut [Step]) {
    let (mut drafts, mut landed) = (FxHashSet::default(), FxHashSet::default());
    for step in steps.iter() {
        for diff in &step.diffs {
            if step.is_main_line || step.is_landing {
                landed.extend(diff.after.map(|oid| (diff.path.clone(), oid)));
            } else if diff.before.is_none() && !step.is_merge && !layout::is_archived(&diff.path) {
                drafts.insert(diff.path.clone());
            }
        }
    }
    for step in steps.iter_mut().filter(|step| !step.is_main_line) {
        let is_landed = |diff: &Diff| {
            diff.before.or(diff.after).is_some_and(|oid| landed.contains(&(diff.path.clone(), oid)))
        };
        step.diffs.retain(|diff| !drafts.contains(&diff.path) || is_landed(diff));
    }
}
