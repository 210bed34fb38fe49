//! Reads the marked lines that version 0.1 stored in contracts. A key behind `#+ ` counts, and a line that ends in
//! `#- for older programs` does not.
//!
//! ```text
//! #+ priority: 1
//! #+ owns: ['app/[id]/**']
//! owns: ['app/[[]id]/**'] #- for older programs
//! ```

use std::ops::Range;

use crate::text;

const MARKED_KEYS: [&str; 4] = ["priority", "shares", "review", "owns"];
const MARK: &str = "#+ ";
const SUBSTITUTE: &str = " #- for older programs";

/// The text with its marked lines as YAML again. Each line keeps its length, so that problems keep their places.
pub(super) fn unmarked(text: &str, yaml: Range<usize>) -> String {
    let mut plain = text.to_owned();
    let mut is_marked = false;
    for (at, line) in text::lines_at(&text[..yaml.end], yaml.start) {
        let inner = line.strip_prefix(MARK).filter(|inner| is_marked || starts_marked_key(inner));
        is_marked = inner.is_some();
        let replacement = match inner {
            Some(inner) => inner.to_owned() + &" ".repeat(MARK.len()),
            None if line.ends_with(SUBSTITUTE) => " ".repeat(line.len()),
            None => continue,
        };
        plain.replace_range(at..at + line.len(), &replacement);
    }
    plain
}

fn starts_marked_key(line: &str) -> bool {
    let key = line.split_once(':').unwrap_or_default().0.trim().trim_matches(['"', '\'']);
    MARKED_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key))
}
