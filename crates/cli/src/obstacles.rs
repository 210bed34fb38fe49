//! Why `check` says no, as text for a model.

use agent_board_store::gate::{self, Obstacle};
use agent_board_store::reader::Shown;

use crate::frame;

const SUMMARY_BYTES: usize = 400;

/// Each reason, with what its note says inside the frame.
pub fn describe(obstacles: &[Obstacle]) -> String {
    let quote = |shown @ Shown { entry, .. }: &Shown| {
        frame::quote_line(
            &format!("{}{} {}: {}", shown.mark(), entry.id, entry.kind, entry.summary()),
            SUMMARY_BYTES,
        )
    };
    let notes: String = obstacles.iter().filter_map(|obstacle| obstacle.entry.as_ref()).map(quote).collect();
    let reasons: String = obstacles.iter().map(|obstacle| format!("no: {}\n", obstacle.message)).collect();
    let text =
        if notes.is_empty() { reasons } else { [&reasons, frame::OPEN, &notes, frame::CLOSE].concat() };
    let is_blocked = obstacles.iter().any(|obstacle| obstacle.cause == gate::Cause::Blocked);
    text + if is_blocked {
        "Once a blocker's cause is gone, a note with `--resolves NOTE_ID` closes it.\n"
    } else {
        ""
    }
}
