//! What can be typed in the front matter.

use std::ops::Range;

use agent_board_core::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Kind,
    WorkItem,
    Blocker,
}

/// Which value the cursor is in, and the bytes that a choice replaces.
pub fn wanted_at(text: &str, cursor: usize) -> Option<(Wanted, Range<usize>)> {
    let line_start = text[..cursor].rfind('\n')? + 1;
    let fences = text[..line_start].lines().filter(|line| line.trim_start_matches('\u{FEFF}').trim_end() == "---");
    let (key, _) = text[line_start..cursor].split_once(':').filter(|_| fences.count() == 1)?;
    let wanted = match key.trim().to_ascii_lowercase().as_str() {
        "kind" => Wanted::Kind,
        "packages" => Wanted::WorkItem,
        "resolves" => Wanted::Blocker,
        _ => return None,
    };
    Some((wanted, word_at(text, cursor, "._/-")))
}

/// The run of letters, digits and `punctuation` around the cursor.
pub fn word_at(text: &str, cursor: usize, punctuation: &str) -> Range<usize> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    text[..cursor].trim_end_matches(is_part).len()..text.len() - text[cursor..].trim_start_matches(is_part).len()
}

pub fn meaning(kind: Kind) -> &'static str {
    match kind {
        Kind::Start => "work on an item begins",
        Kind::Progress => "a milestone",
        Kind::Finding => "a result that others should know",
        Kind::Blocker => "the agent is stuck",
        Kind::Handoff => "the agent stops, with the work unfinished",
        Kind::Done => "the work is finished",
    }
}
