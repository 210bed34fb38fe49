//! The other side's hunks, for an agent to read.

use std::collections::BTreeMap;

use agent_board_core::layout;
use agent_board_core::leaks::mask_secrets;
use agent_board_git::{Fault, Patch, Taken};
use agent_board_host::{Result, counted};

use super::compare::Finding;
use super::found::Question;
use super::hunks::near;
use super::survey::{Pair, Survey};

const CONTEXT_LINES: u32 = 3;
const WHOLE_FILE: u32 = 1 << 24;
const HOLDS_SECRETS: &str = "(not shown: the file may hold secrets)\n";
const BYTES_FOR_A_FILE: usize = 3000;
const BYTES_IN_ALL: usize = 12_000;
const MOST_FILES: usize = 20;
/// One file that everyone changes is shown for so many of them.
pub const SIDES_FOR_A_FILE: usize = 3;

/// Gives the first of these findings their hunks, as long as there is room.
pub(super) async fn add_diffs(survey: &Survey<'_>, question: &Question, findings: &mut [Finding]) -> Result {
    let mut room = BYTES_IN_ALL;
    let files = findings.chunk_by_mut(|a, b| a.overlap.path == b.overlap.path);
    for finding in files.flat_map(|file| file.iter_mut().take(SIDES_FOR_A_FILE)).take(MOST_FILES) {
        let is_its = |pair: &&Pair| pair.sides() == finding.sides;
        let Some(pair) = survey.pairs.iter().find(is_its) else { continue };
        let [ours, theirs] = pair.spans.map(|span| &survey.work(span).changes);
        let mut names = [&finding.overlap.path].into_iter().chain(&finding.aliases);
        let Some(path) = names.find(|name| theirs.has(name)).filter(|_| room >= BYTES_FOR_A_FILE) else {
            continue;
        };
        // Asking about a folder is no reason to read whatever someone keeps there.
        let is_untracked =
            survey.place(pair.spans[1].side).uncommitted.get(path).is_some_and(|change| change.is_untracked);
        let text = if is_untracked && !ours.has(path) && !question.paths.contains(path) {
            "(not shown: the file is untracked, so ask for it by name)\n".to_owned()
        } else {
            their_change(survey, pair, path).await?
        };
        room = room.saturating_sub(text.len());
        finding.overlap.diff = Some(mask_secrets(&text));
    }
    Ok(())
}

/// Their hunks, or a line that says why there are none.
async fn their_change(survey: &Survey<'_>, pair: &Pair, path: &str) -> Result<String> {
    let [ours, theirs] = pair.spans;
    let trials = survey.comparer.trials()?;
    let place = survey.place(theirs.side);
    if place.is_filtered(path) {
        return Ok("(not shown: only a filter could tell what has changed)\n".to_owned());
    }
    if layout::file_name(path).split('.').skip(1).any(|part| part == "env") {
        return Ok(HOLDS_SECRETS.to_owned());
    }
    let changes = &survey.work(theirs).changes;
    if changes.paths.get(path) == Some(&'D') {
        let tip = survey.comparer.snapshot(place, changes.needed(place, &survey.work(ours).changes)).await?;
        let renames = trials.renames(theirs.base, tip).await?;
        let new = renames.iter().find(|[old, _]| old == path).map(|[_, new]| new);
        return Ok(new.map_or("(deleted)\n".to_owned(), |new| format!("(renamed to {new})\n")));
    }
    let tip = survey.comparer.snapshot(place, [(path, Taken::Content)]).await?;
    let base = theirs.base.to_string();
    let patch = async |context| {
        Ok::<_, Fault>(trials.patches((&base, tip), &[path], context).await?.remove(path).unwrap_or_default())
    };
    // A hunk in the middle of a key has no line that tells what it is.
    if patch(WHOLE_FILE).await?.sections.iter().any(|(_, text)| text.contains("PRIVATE KEY-----")) {
        return Ok(HOLDS_SECRETS.to_owned());
    }
    Ok(fitted(&patch(CONTEXT_LINES).await?, survey.work(ours).patches.get(path)))
}

/// As much as fits. The sections that are near our own changes have the first right to the room.
fn fitted(theirs: &Patch, ours: Option<&Patch>) -> String {
    if theirs.sections.is_empty() {
        return "(not shown: the file is binary, empty or very large)\n".to_owned();
    }
    let mut sections: Vec<_> = theirs.sections.iter().enumerate().collect();
    sections.sort_by_key(|(_, (lines, _))| ours.is_none_or(|ours| near(&ours.hunks, lines).next().is_none()));
    let mut room = BYTES_FOR_A_FILE;
    let mut left_out = 0;
    let mut shown: BTreeMap<usize, String> = BTreeMap::new();
    for (number, (_, text)) in sections {
        for line in text.split_inclusive('\n') {
            if left_out == 0 && line.len() <= room {
                room -= line.len();
                *shown.entry(number).or_default() += line;
            } else {
                left_out += 1;
            }
        }
    }
    let rest = (left_out > 0).then(|| format!("({} left out)\n", counted(left_out, "line is", "lines are")));
    shown.into_values().chain(rest).collect()
}
