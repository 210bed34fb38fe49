//! Healing whitespace, the one edit that needs nobody's say-so.

use std::ops::Range;

use crate::limits::{BODY_LINES, ENTRY_BYTES, LINE_CHARS};
use crate::{Class, Leaks, Problem, markdown, parse, parse_entry_with, text};

const PREFERRED_WIDTH: usize = 120;

/// The file with its format problems healed. The front matter stays byte for byte, and so do a BOM
/// and CRLF line ends. A file with content problems is refused, and those are the error.
///
/// ```
/// use agent_board_core::{Draft, Kind, Timestamp, rewrap};
///
/// let entry = Draft::new("lead", Kind::Progress, "word ".repeat(50).trim()).stamp(Timestamp::from_unix(0));
/// let healed = rewrap(&entry.file_name(), entry.render()).expect("only whitespace is wrong");
/// assert!(healed.lines().all(|line| line.len() <= 120));
/// ```
pub fn rewrap(file_name: &str, content: impl AsRef<[u8]>) -> Result<String, Vec<Problem>> {
    rewrap_with(file_name, content.as_ref(), &Leaks::default())
}

/// [`rewrap`] with a repository's own exceptions to the leak check.
pub fn rewrap_with(file_name: &str, content: &[u8], leaks: &Leaks) -> Result<String, Vec<Problem>> {
    let mut parsed = parse_entry_with(file_name, content, leaks);
    if parsed.has(Class::Content) {
        parsed.problems.retain(|problem| problem.class == Class::Content);
        return Err(parsed.problems);
    }
    let stored = String::from_utf8_lossy(content);
    let Some(entry) = parsed.entry.filter(|_| !parsed.problems.is_empty()) else {
        return Ok(stored.into_owned());
    };
    let bom = if stored.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
    let front_matter = &stored[..bom + parse::body_start(&stored[bom..]).unwrap_or_default()];
    let line_end = if front_matter.ends_with("\r\n") { "\r\n" } else { "\n" };
    Ok(format!("{front_matter}{}{line_end}", rewrap_body(&entry.body).replace('\n', line_end)))
}

/// A note's text with the blank lines around it dropped and its over-long lines broken, where they can be.
pub fn rewrap_body(body: &str) -> String {
    let body = &body[parse::trimmed_body(body, 0)];
    wrap_long_lines(body).unwrap_or_else(|| body.to_owned())
}

/// `None` when no choice of breaks gives a valid body.
pub(crate) fn wrap_long_lines(body: &str) -> Option<String> {
    if body.len() > 2 * ENTRY_BYTES {
        return None;
    }
    let spans = markdown::code_spans(body);
    [PREFERRED_WIDTH, LINE_CHARS].into_iter().find_map(|width| {
        let mut lines = Vec::new();
        for (at, line) in text::lines_at(body, 0) {
            if line.chars().count() <= LINE_CHARS {
                lines.push(line);
            } else {
                let own_spans = markdown::code_spans(line);
                let in_code = |gap: usize| {
                    spans.iter().any(|span| span.contains(&(at + gap)))
                        || own_spans.iter().any(|span| span.contains(&gap))
                };
                lines.extend(wrap_line(line.trim_end_matches(is_gap), width, &in_code)?);
            }
        }
        (lines.len() <= BODY_LINES).then(|| lines.join("\n"))
    })
}

fn is_gap(c: char) -> bool {
    c == ' ' || c == '\t'
}

fn wrap_line<'a>(line: &'a str, width: usize, in_code: &dyn Fn(usize) -> bool) -> Option<Vec<&'a str>> {
    let mut breaks = gaps(line);
    breaks.retain(|gap| {
        let next = &line[gap.end..];
        !in_code(gap.start)
            && !markdown::starts_block(next)
            && !next.starts_with("card:")
            && !next.trim().is_empty()
    });
    let (mut pieces, mut start) = (Vec::new(), 0);
    loop {
        let fits = |end: usize, width: usize| line[start..end].chars().count() <= width;
        let usable = || {
            breaks
                .iter()
                .filter(|gap| gap.start > start && !markdown::is_only_markers(&line[start..gap.start]))
        };
        let gap = usable().take_while(|gap| fits(gap.start, width)).last().or_else(|| usable().next());
        let gap = gap.filter(|_| !fits(line.len(), width));
        let end = gap.map_or(line.len(), |gap| gap.start);
        if !fits(end, LINE_CHARS) {
            return None;
        }
        pieces.push(&line[start..end]);
        match gap {
            Some(gap) => start = gap.end,
            None => return Some(pieces),
        }
    }
}

/// Each run of spaces and tabs.
fn gaps(line: &str) -> Vec<Range<usize>> {
    let mut gaps: Vec<Range<usize>> = Vec::new();
    for (at, _) in line.match_indices(is_gap) {
        match gaps.last_mut() {
            Some(gap) if gap.end == at => gap.end += 1,
            _ => gaps.push(at..at + 1),
        }
    }
    gaps
}
