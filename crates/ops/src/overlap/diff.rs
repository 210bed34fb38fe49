//! The other side's hunks, for an agent to read.

use std::collections::BTreeMap;

use agent_board_core::leaks::mask_secrets;
use agent_board_git::{Patch, Taken};
use agent_board_host::{Result, counted};

use super::compare::Finding;
use super::hunks::near;
use super::survey::{Pair, Survey};

const CONTEXT_LINES: u32 = 3;
const BYTES_FOR_A_FILE: usize = 3000;
const BYTES_IN_ALL: usize = 12_000;
const MOST_FILES: usize = 20;

/// Gives the first of these findings their hunks, as long as there is room.
pub(super) async fn add_diffs(survey: &Survey<'_>, findings: &mut [Finding]) -> Result {
    let mut room = BYTES_IN_ALL;
    for finding in findings.iter_mut().take(MOST_FILES) {
        let is_its = |pair: &&Pair| pair.spans.map(|span| span.side) == finding.sides;
        let Some(pair) = survey.pairs.iter().find(is_its) else { continue };
        if room < BYTES_FOR_A_FILE {
            break;
        }
        let path = &finding.overlap.path;
        let ours = survey.work(pair.spans[0]).patches.get(path);
        let Some(text) = their_patch(survey, pair, path).await?.map(|theirs| fitted(&theirs, ours)) else {
            continue;
        };
        room = room.saturating_sub(text.len());
        finding.overlap.diff = Some(mask_secrets(&text));
    }
    Ok(())
}

/// `None` where they have not changed the file, or only a filter could tell how.
async fn their_patch(survey: &Survey<'_>, pair: &Pair, path: &str) -> Result<Option<Patch>> {
    let theirs = pair.spans[1];
    let place = survey.place(theirs.side);
    let is_filtered = place.uncommitted.get(path).is_some_and(|change| change.is_filtered);
    if is_filtered || !survey.work(theirs).changes.has(path) {
        return Ok(None);
    }
    let tip = survey.comparer.snapshot(place, [(path, Taken::Content)]).await?;
    let range = (&*theirs.base.to_string(), tip);
    Ok(survey.comparer.trials()?.patches(range, &[path], CONTEXT_LINES).await?.remove(path))
}

/// As much as fits. The sections that are near our own changes have the first right to the room.
fn fitted(theirs: &Patch, ours: Option<&Patch>) -> String {
    if theirs.sections.is_empty() {
        return "(no lines to show: the file is binary, empty or very large)\n".to_owned();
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
