//! The little that the board must know of Markdown: what it would read as syntax, and how to keep text as text.

use std::ops::Range;

/// Each code span, with its backticks.
pub(crate) fn code_spans(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let run_at = |at: usize| bytes[at..].iter().take_while(|&&b| b == b'`').count();
    let closer = |mut at: usize, ticks: usize| loop {
        at += memchr::memchr(b'`', &bytes[at..])?;
        let run = run_at(at);
        at += run;
        if run == ticks {
            return Some(at);
        }
    };
    let (mut spans, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        at = match bytes[at] {
            b'\\' => at + 2,
            b'`' => {
                let ticks = run_at(at);
                let end = closer(at + ticks, ticks);
                spans.extend(end.map(|end| at..end));
                end.unwrap_or(at + ticks)
            }
            _ => at + 1,
        };
    }
    spans
}

/// Whether a line that starts with `text` could open a heading, list, quote, fence, table, rule,
/// HTML block or link definition.
pub(crate) fn starts_block(text: &str) -> bool {
    let word = text.split([' ', '\t']).next().unwrap_or_default();
    let is_list_number = word
        .strip_suffix(['.', ')'])
        .is_some_and(|digits| (1..=9).contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_digit()));
    let is_definition =
        text.starts_with('[') && text.split_once(']').is_some_and(|(_, rest)| rest.starts_with(':'));
    text.starts_with(['#', '>', '<', '|'])
        || ["```", "~~~", "$$"].iter().any(|fence| text.starts_with(fence))
        || is_only_markers(word)
        || is_list_number
        || is_definition
}

/// Whether `text`, alone on a line, could be a rule, an underline, a table's divider or a blank.
pub(crate) fn is_only_markers(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || "-+*=_:|".contains(c))
}

/// Where inline text goes. A table cell must escape `|` too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Line,
    Cell,
}

/// One line of a note, written so that Markdown shows its text and nothing else. Code spans stay
/// code spans, and characters that could not act as syntax where they stand stay as they are.
pub(crate) fn inline(text: &str, place: Place) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    for span in code_spans(text) {
        // GitHub lets a bare URL swallow the backtick after it, which would turn the code into markup.
        let word = text[..span.start].rsplit(' ').next().unwrap_or_default().to_ascii_lowercase();
        if word.contains("://") || word.contains("www.") || word.ends_with('`') {
            continue;
        }
        if let Some(code) = protect_code(&text[span.clone()], place) {
            escape(text, copied..span.start, place, &mut out);
            out.push_str(&code);
            copied = span.end;
        }
    }
    escape(text, copied..text.len(), place, &mut out);
    out
}

/// `text` as a code span.
pub(crate) fn code(text: &str, place: Place) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    protect_code(&format!("{fence}{pad}{text}{pad}{fence}"), place).unwrap_or_else(|| inline(text, place))
}

/// Parsers disagree on a backslash before a pipe in a cell's code, so that is written as plain text.
fn protect_code(span: &str, place: Place) -> Option<String> {
    match place {
        Place::Line => Some(span.to_owned()),
        Place::Cell => (!span.contains("\\|")).then(|| span.replace('|', "\\|")),
    }
}

fn escape(text: &str, part: Range<usize>, place: Place, out: &mut String) {
    let has_link = text.contains("](") || text.contains("[^");
    let appears_twice = |c: char| text.matches(c).nth(1).is_some();
    for (at, c) in text[part.clone()].char_indices() {
        let (before, after) = (&text[..part.start + at], &text[part.start + at + c.len_utf8()..]);
        let stands_alone = || before.ends_with(' ') && after.starts_with(' ');
        let is_syntax = match c {
            '<' if opens_tag(after) => {
                out.push_str("&lt;");
                continue;
            }
            '&' if opens_entity(after) => {
                out.push_str("&amp;");
                continue;
            }
            '`' => true,
            '|' => place == Place::Cell,
            '\\' => after.is_empty() || after.starts_with(|next: char| next.is_ascii_punctuation()),
            '[' | ']' => has_link,
            '*' => appears_twice('*') && !stands_alone(),
            '~' => has_closer(text, '~'),
            '$' => has_closer(text, '$'),
            '_' => {
                let (before, after) = (before.trim_end_matches('_'), after.trim_start_matches('_'));
                let is_inside_word =
                    before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
                !is_inside_word && !stands_alone()
            }
            _ => false,
        };
        if is_syntax {
            out.push('\\');
        }
        out.push(c);
    }
}

fn opens_tag(after: &str) -> bool {
    after.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c))
        || after.split(' ').next().is_some_and(|word| word.contains('@'))
}

fn opens_entity(after: &str) -> bool {
    let name = after.strip_prefix('#').unwrap_or(after);
    let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    rest.len() < name.len() && rest.starts_with(';')
}

/// Whether a later `marker` could close an earlier one. In `~40 of ~50` and `$5 or $6`, none can.
fn has_closer(text: &str, marker: char) -> bool {
    text.match_indices(marker).skip(1).any(|(at, _)| !text[..at].ends_with(' '))
}
