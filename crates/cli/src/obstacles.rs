//! Why `check` says no, as text for a model.

use agent_board_core::items::Cause;
use agent_board_index::Shown;
use agent_board_ops::items::Obstacle;

use crate::frame;

const SUMMARY_BYTES: usize = 400;
const ADVICE: [(Cause, &str); 3] = [
    (Cause::Held, "If that agent has stopped for good, a start with `--take-over` takes its work."),
    (Cause::Blocked, "Once a blocker's cause is gone, a note with `--resolves NOTE_ID` closes it."),
    (Cause::Finished, "If there is more to do, a start with `--reopen` opens it again."),
];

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
    let has = |cause| obstacles.iter().any(|obstacle| obstacle.cause == cause);
    let advice = ADVICE.iter().filter(|(cause, _)| has(*cause));
    advice.fold(text, |text, (_, line)| text + line + "\n")
}
