//! The protocol counts UTF-16 units from 0, and also ends a line at a lone CR. The core counts
//! characters from 1, after any BOM. Byte offsets are the ground between them.

use std::ops::Range;

use agent_board_core::Problem;
use serde_json::{Value, json};

/// Where each of the protocol's lines starts.
fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
    [0].into_iter().chain(ends.filter(|&at| !text[at..].starts_with("\r\n")).map(|at| at + 1))
}

fn position(text: &str, offset: usize) -> Value {
    let (line, start) =
        line_starts(text).take_while(|&start| start <= offset).enumerate().last().unwrap_or_default();
    json!({ "line": line, "character": text[start..offset].encode_utf16().count() })
}

pub fn range(text: &str, bytes: Range<usize>) -> Value {
    json!({ "start": position(text, bytes.start), "end": position(text, bytes.end) })
}

/// A position past the end of its line, or of the text, means that end.
pub fn offset(text: &str, position: &Value) -> Option<usize> {
    let number = |key: &str| usize::try_from(position[key].as_u64()?).ok();
    let start = line_starts(text).nth(number("line")?).unwrap_or(text.len());
    let mut units_left = number("character")?;
    let passed = text[start..].chars().take_while(|&c| {
        let fits = c != '\n' && c != '\r' && c.len_utf16() <= units_left;
        units_left = units_left.saturating_sub(c.len_utf16());
        fits
    });
    Some(start + passed.map(char::len_utf8).sum::<usize>())
}

/// The bytes to underline. A problem with no width gets the rest of its line, so that it can be seen.
pub fn problem_bytes(text: &str, problem: &Problem) -> Range<usize> {
    let unmarked = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let earlier_lines: usize = unmarked.split_inclusive('\n').take(problem.line - 1).map(str::len).sum();
    let start = text.len() - unmarked.len() + earlier_lines;
    let line = text[start..].lines().next().unwrap_or_default();
    let at = |column: usize| start + line.char_indices().nth(column - 1).map_or(line.len(), |(at, _)| at);
    at(problem.column)..at(if problem.end_column > problem.column { problem.end_column } else { usize::MAX })
}

/// The edit that turns `text` into `changed`. It leaves the equal lines at the top alone, and with them
/// a cursor that is there.
pub fn edit(text: &str, changed: &str) -> Value {
    let pairs = text.split_inclusive('\n').zip(changed.split_inclusive('\n'));
    let kept: usize = pairs.take_while(|(old, new)| old == new).map(|(old, _)| old.len()).sum();
    json!({ "range": range(text, kept..text.len()), "newText": changed[kept..] })
}
