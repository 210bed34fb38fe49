//! What two sides' hunks tell without a merge. Git merges edits cleanly unless they touch.

use std::ops::Range;

use agent_board_git::{Hunk, Patch};

/// Among lines that repeat, git may find a hunk a little further on once other changes have landed in the file.
const MARGIN: u32 = 10;

/// One side's edit of a file, and what the default branch has done to that file since the side left it.
#[derive(Clone, Copy)]
pub(super) struct Edit<'p> {
    pub own: &'p Patch,
    pub landed: Option<&'p Patch>,
}

/// Whether two edits of a text file surely merge. A no is not yet a conflict.
pub(super) fn surely_merge(one: Edit, other: Edit) -> bool {
    if one.own.hunks.is_empty() || other.own.hunks.is_empty() {
        return false;
    }
    if one.own.old == other.own.old {
        let margin = if one.landed.is_some() && other.landed.is_some() { MARGIN } else { 0 };
        return are_apart(&one.own.hunks, &other.own.hunks, margin);
    }
    on_default(one).zip(on_default(other)).is_some_and(|(one, other)| are_apart(&one, &other, MARGIN))
}

/// Takes those hunks out of an edit that the default branch has too.
pub(super) fn remove_landed(own: &mut Patch, landed: &Patch) {
    own.hunks.retain(|hunk| !near(&landed.hunks, &hunk.old).any(|other| are_same(hunk, other)));
}

/// Those of these hunks, which are in order, that overlap the lines or are next to them.
pub(super) fn near<'h>(hunks: &'h [Hunk], lines: &Range<u32>) -> impl Iterator<Item = &'h Hunk> {
    let first = hunks.partition_point(|hunk| hunk.old.end < lines.start);
    hunks[first..].iter().take_while(move |hunk| hunk.old.start <= lines.end)
}

fn are_same(one: &Hunk, other: &Hunk) -> bool {
    // Bytes that are not UTF-8 all read as one character.
    one.old == other.old
        && one.added == other.added
        && !one.added.iter().any(|line| line.contains('\u{FFFD}'))
}

fn are_apart(one: &[Hunk], other: &[Hunk], margin: u32) -> bool {
    one.iter().all(|hunk| {
        let around = hunk.old.start.saturating_sub(margin)..hunk.old.end + margin;
        near(other, &around).all(|touched| are_same(hunk, touched))
    })
}

/// An edit's hunks at the lines of the default branch's file. `None` where one touches what has landed.
fn on_default(edit: Edit) -> Option<Vec<Hunk>> {
    let Some(landed) = edit.landed else { return Some(edit.own.hunks.clone()) };
    if landed.hunks.is_empty() {
        return None;
    }
    let mut above = landed.hunks.iter().peekable();
    let mut shift = 0;
    let moved = |hunk: &Hunk| {
        while let Some(other) = above.next_if(|other| other.old.end < hunk.old.start) {
            shift += other.added.len() as i32 - other.old.len() as i32;
        }
        if above.peek().is_some_and(|other| other.old.start <= hunk.old.end) {
            return None;
        }
        let old = hunk.old.start.checked_add_signed(shift)?..hunk.old.end.checked_add_signed(shift)?;
        Some(Hunk { old, ..hunk.clone() })
    };
    edit.own.hunks.iter().map(moved).collect()
}
