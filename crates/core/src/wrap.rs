//! Breaking long lines where Markdown reads the same. The parser asks whether it can be done, and `rewrap` does it.

use std::ops::Range;

use crate::limits::{BODY_LINES, ENTRY_BYTES, LINE_CHARS};
use crate::{markdown, text};

const PREFERRED_WIDTH: usize = 120;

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
