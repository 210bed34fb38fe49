//! An item's work in git: where it is, what it changes, and whether the default branch has it.

mod changes;
mod compare;
mod default_branch;
mod gains;
mod places;

pub(crate) use changes::Changes;
pub(crate) use compare::Comparer;
pub(crate) use default_branch::{DefaultBranch, bring_into_clone, resolve};
pub(crate) use gains::Gains;
pub(crate) use places::Place;

use agent_board_core::text;

/// A message names this many paths, and counts the rest.
const MOST_PATHS_NAMED: usize = 5;

/// Paths for one line of a message. A file's name can hold anything.
pub fn list_paths(paths: &[impl AsRef<str>]) -> String {
    list_at_most(MOST_PATHS_NAMED, paths)
}

/// The first of these names on one line, and a count of the rest.
pub(crate) fn list_at_most(most: usize, names: &[impl AsRef<str>]) -> String {
    let named = names.iter().take(most).map(|name| text::defuse(name.as_ref()).replace('\n', " "));
    let named = named.collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(most) {
        0 => named,
        rest => format!("{named} and {rest} more"),
    }
}
