//! The form in which a contract is stored. Older programs reject a key that they do not know, and take
//! a folder such as `[id]` for a class of characters. So the newer keys are stored as marked comments,
//! and so is such an `owns`, with a line after it that older programs read correctly.
//!
//! ```text
//! #+ priority: 1
//! #+ owns: ['app/[id]/**']
//! owns: ['app/[[]id]/**'] #- for older programs
//! ```

use std::ops::Range;

use super::yaml::quoted_list;
use super::{Contract, Glob};
use crate::text;

/// The keys that older programs reject.
pub(super) const NEWER_KEYS: [&str; 3] = ["priority", "shares", "review"];
const MARK: &str = "#+ ";
const SUBSTITUTE: &str = " #- for older programs";

/// The text with its marked lines as YAML again. Each line keeps its length, and so its place.
pub(super) fn opened(text: &str, yaml: Range<usize>) -> String {
    let (mut opened, mut is_marked) = (text.to_owned(), false);
    for (at, line) in text::lines_at(&text[..yaml.end], yaml.start) {
        let inner = line.strip_prefix(MARK).filter(|inner| is_marked || starts_marked_key(inner));
        is_marked = inner.is_some();
        let replacement = match inner {
            Some(inner) => inner.to_owned() + &" ".repeat(MARK.len()),
            None if line.ends_with(SUBSTITUTE) => " ".repeat(line.len()),
            None => continue,
        };
        opened.replace_range(at..at + line.len(), &replacement);
    }
    opened
}

fn starts_marked_key(line: &str) -> bool {
    let key = line.split_once(':').unwrap_or_default().0.trim().trim_matches(['"', '\'']);
    NEWER_KEYS.iter().chain(&["owns"]).any(|known| known.eq_ignore_ascii_case(key))
}

/// The text to store. `keys` are those of the opened text, in order.
pub(super) fn stored(
    text: &str,
    yaml: Range<usize>,
    keys: &[(&'static str, Range<usize>)],
    contract: &Contract,
) -> String {
    let (opened, substitute) = (opened(text, yaml.clone()), escaped(&contract.owns));
    let mut stored = text[..yaml.start].to_owned();
    let mut substitute_line = None;
    for (at, line) in text::lines_at(&text[..yaml.end], yaml.start) {
        let end = at + line.len();
        if line.ends_with(SUBSTITUTE) {
            continue;
        }
        let key = keys.iter().rfind(|(_, bytes)| bytes.start <= end);
        let bare = if opened[at..end] == *line { line } else { &line[MARK.len()..] };
        let is_marked = match key {
            Some(("owns", bytes)) if substitute.is_some() => {
                let indent = opened.get(at..bytes.start);
                substitute_line = substitute_line
                    .or_else(|| Some(format!("{}owns: {}{SUBSTITUTE}\n", indent?, substitute.as_ref()?)));
                true
            }
            _ => key.is_some_and(|(name, _)| NEWER_KEYS.contains(name)),
        };
        stored.extend([if is_marked { MARK } else { "" }, bare, "\n"]);
    }
    stored + &substitute_line.unwrap_or_default() + &text[yaml.end..]
}

/// The list for older programs, where it differs.
fn escaped(owns: &[Glob]) -> Option<String> {
    let as_it_is = |glob: &Glob| vec![glob.as_str().to_owned()];
    let patterns = owns.iter().flat_map(|glob| glob.with_escaped_names().unwrap_or_else(|| as_it_is(glob)));
    owns.iter().any(|glob| glob.with_escaped_names().is_some()).then(|| quoted_list(patterns))
}
