//! The rules for the text below the front matter.

use std::ops::Range;

use super::Report;
use crate::limits::{BODY_LINES, LINE_CHARS};
use crate::{Code, text, wrap};

/// Where the body is in `text[start..]`, without the blank lines around it or its last line end.
pub(crate) fn trimmed(text: &str, start: usize) -> Range<usize> {
    let mut filled = text::lines_at(text, start).filter(|(_, line)| !line.trim().is_empty());
    let Some(first) = filled.next() else { return start..start };
    let (at, line) = filled.last().unwrap_or(first);
    first.0..at + line.len()
}

pub(super) fn read<'a>(start: usize, report: &mut Report<'a>) -> &'a str {
    let text = report.text;
    let bytes = trimmed(text, start);
    if bytes.is_empty() {
        report.add(bytes, Code::EmptyBody, "the note has no text");
        return "";
    }
    if bytes.start > start {
        report.add(start..start, Code::BlankLines, "there are blank lines before the text");
    }
    match &text[bytes.end..] {
        "\n" => {}
        "" => report.add(bytes.end..bytes.end, Code::FinalNewline, "the file does not end with a newline"),
        _ => {
            report.add(bytes.end + 1..bytes.end + 1, Code::BlankLines, "there are blank lines after the text")
        }
    }

    let body = &text[bytes.clone()];
    let lines = || text::lines_at(&text[..bytes.end], bytes.start);
    let mut can_wrap = None;
    for (number, (at, line)) in lines().enumerate() {
        let end = at + line.len();
        if number == BODY_LINES {
            let message = format!("the text has {} lines; the limit is {BODY_LINES}", lines().count());
            report.add(at..end, Code::BodyLines, message);
        }
        if line.starts_with('#') {
            report.add(at..at + 1, Code::Heading, "a line starts with #");
        }
        if line.len() > LINE_CHARS
            && let Some((excess, _)) = line.char_indices().nth(LINE_CHARS)
        {
            let message =
                format!("the line has {} characters; the limit is {LINE_CHARS}", line.chars().count());
            if *can_wrap.get_or_insert_with(|| wrap::wrap_long_lines(body).is_some()) {
                report.add(at + excess..end, Code::LongLine, message);
            } else {
                let message = format!(
                    "{message}, and the text cannot be broken at spaces into {BODY_LINES} such lines"
                );
                report.add(at + excess..end, Code::UnbreakableLine, message);
            }
        }
    }
    body
}
