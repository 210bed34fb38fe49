//! Healing whitespace, the one edit that needs nobody's say-so.

use crate::wrap::wrap_long_lines;
use crate::{Class, Leaks, Problem, parse, parse_entry_with, text};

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
    let front_matter = &stored[..bom + text::body_start(&stored[bom..]).unwrap_or_default()];
    let line_end = if front_matter.ends_with("\r\n") { "\r\n" } else { "\n" };
    Ok(format!("{front_matter}{}{line_end}", rewrap_body(&entry.body).replace('\n', line_end)))
}

/// A note's text with the blank lines around it dropped and its over-long lines broken, where they can be.
pub fn rewrap_body(body: &str) -> String {
    let body = &body[parse::trimmed_body(body, 0)];
    wrap_long_lines(body).unwrap_or_else(|| body.to_owned())
}
