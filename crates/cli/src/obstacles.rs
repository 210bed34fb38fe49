//! Why `check` says no, as text for a model.

use agent_board_index::Shown;
use agent_board_ops::items::Obstacle;
use agent_board_ops::work::list_paths;

use crate::frame;

const SUMMARY_BYTES: usize = 400;

/// Each reason, with its paths and what its note says inside the frame.
pub fn describe(obstacles: &[Obstacle]) -> String {
    let quote = |shown @ Shown { entry, .. }: &Shown| {
        frame::quote_line(
            &format!("{}{} {}: {}", shown.mark(), entry.id, entry.kind, entry.summary()),
            SUMMARY_BYTES,
        )
    };
    let mut notes = String::new();
    for obstacle in obstacles {
        notes.extend(obstacle.entry.as_ref().map(quote));
        if !obstacle.paths.is_empty() {
            notes += &frame::quote_line(&list_paths(&obstacle.paths), SUMMARY_BYTES);
        }
    }
    let mut text: String = obstacles.iter().map(|obstacle| format!("no: {}\n", obstacle.message)).collect();
    if !notes.is_empty() {
        text += &[frame::OPEN, &notes, frame::CLOSE].concat();
    }
    for advice in obstacles.iter().filter_map(|obstacle| obstacle.cause.advice()) {
        if !text.contains(advice) {
            text += &format!("{advice}\n");
        }
    }
    text
}
