//! Whom and what a text names: agents, work items and files.

use crate::cards::mentions;
use crate::fields;

/// An agent or a work item that a text may name. Only a whole word names it, so `T-10` does not name `T-1`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Name {
    /// An agent's slug. A text has it after an `@`.
    Agent(String),
    /// A work item's id. A text has a number after a `#`.
    Item(String),
}

impl Name {
    /// A piece that every spelling of the name has, in lower case.
    pub fn piece(&self) -> String {
        let piece = match self {
            // A slug has a `-` where the name may have a `.` or a `_`.
            Name::Agent(slug) => format!("@{}", slug.split('-').next().unwrap_or_default()),
            Name::Item(id) => id.clone(),
        };
        piece.to_ascii_lowercase()
    }

    /// Whether this text names it.
    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Name::Agent(slug) => mentions(text).any(|name| name == *slug),
            Name::Item(id) => {
                let mut words = item_ids(text).filter(|word| !word.bytes().all(|b| b.is_ascii_digit()));
                words.any(|word| word.trim_start_matches('#').eq_ignore_ascii_case(id))
            }
        }
    }
}

/// The words of a text that could be ids of work items, each with its `#` where it has one.
pub(crate) fn item_ids(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._/-#@".contains(c));
    // `T-1/T-2` names two items, but `docs/guide.md` does not name the item `docs`.
    let with_parts = |word| {
        let parts = str::split(word, '/').filter(|part| part.contains(|c: char| c.is_ascii_digit()));
        [word].into_iter().chain(parts)
    };
    words.flat_map(with_parts).map(|word| word.trim_matches(['.', '_', '-']))
}

/// The words of a text that could be paths: each has a `/` or an extension. Only a checkout can tell which are.
pub(crate) fn paths(text: &str) -> impl Iterator<Item = String> {
    let quoted = text.split('`').skip(1).step_by(2).filter(|span| span.contains(' '));
    let words = text.split(|c: char| c.is_whitespace() || "`'\"“”‘’<>(),;".contains(c));
    let bare = words.chain(quoted).map(|word| word.trim_end_matches(['.', ':', '!', '?']).trim_matches('*'));
    bare.filter(|word| word.contains(['/', '\\', '.'])).filter_map(fields::linked_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_names_an_item_or_an_agent() {
        let item = |id: &str, text| Name::Item(id.to_owned()).is_in(text);
        for text in ["t-1", "See T-1.", "(T-1's tests)", "`T-1`, then", "T-2/T-1", "#T-1", "_T-1_"] {
            assert!(item("T-1", text), "{text}");
        }
        for text in ["T-10", "XT-1", "T-1.2", "T-1-b", "@t-1"] {
            assert!(!item("T-1", text), "{text}");
        }
        assert!(item("12", "Fixes #12.") && !item("12", "It has 12 tests."));
        assert!(item("docs", "This affects docs.") && !item("docs", "See docs/guide.md."));
        let agent = Name::Agent("worker-1".to_owned());
        assert!(agent.is_in("@Worker_1: stop.") && !agent.is_in("@worker-10 or worker-1"));
    }

    #[test]
    fn paths_are_found_in_prose() {
        let text = "Fix `src/a.rs:12` (and ./docs/), then **lib\\b.py**, `my notes.md` and README.md. \
            See https://example.com/c.md";
        let expected = ["src/a.rs", "docs", "lib/b.py", "notes.md", "README.md", "my notes.md"];
        assert_eq!(paths(text).collect::<Vec<_>>(), expected);
    }
}
