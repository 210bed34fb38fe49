//! The overlaps that are known before an edit: paths that an agent has declared, or asks about.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::items::Intent;
use agent_board_host::paths;
use agent_board_sync::Workspace;

use super::compare::Findings;
use super::found::{Level, Question, Scope};
use super::sides::Side;
use super::survey::{Span, Survey};

/// A command line has room for only so many names.
const MOST_NAMES: usize = 100;

/// Adds to each intent's paths those words of its cards that are paths of this project.
pub(super) async fn resolve_names(workspace: &Workspace<'_>, intents: &mut [Intent]) {
    let is_there = |word: &str| workspace.host.exists(&workspace.path(word));
    let words = intents.iter().flat_map(|intent| &intent.named);
    let unknown: BTreeSet<&String> = words.filter(|word| is_plain(word) && !is_there(word)).collect();
    let patterns: Vec<String> = unknown.iter().take(MOST_NAMES).map(|word| format!("*/{word}")).collect();
    let tracked = match patterns.as_slice() {
        [] => Vec::new(),
        patterns => workspace.git.tracked(&Vec::from_iter(patterns.iter().map(String::as_str))).await,
    };
    for intent in intents {
        for word in intent.named.iter().filter(|word| is_plain(word)) {
            let end = format!("/{word}");
            let files: Vec<&String> = tracked.iter().filter(|path| path.ends_with(&end)).collect();
            // `and/or` and `Node.js` are no paths. A file that is yet to be made has both a folder and an extension.
            let is_new_file = word.rsplit_once('/').is_some_and(|(_, name)| name.contains('.'));
            match files.as_slice() {
                _ if is_there(word) => intent.paths.push(word.clone()),
                [file] => intent.paths.push(file.to_string()),
                [] if is_new_file => intent.paths.push(word.clone()),
                _ => {}
            }
        }
    }
}

/// Whether a word could be a path from the root, and is no pattern.
fn is_plain(word: &str) -> bool {
    !word.contains(['*', '?', '{']) && word.split('/').all(|part| !["", ".", ".."].contains(&part))
}

impl Side {
    pub fn declares(&self, path: &str) -> bool {
        self.intents.iter().any(|intent| intent.covers(path))
    }

    fn declared_paths(&self) -> impl Iterator<Item = &String> {
        self.intents.iter().flat_map(|intent| &intent.paths)
    }
}

impl Question {
    /// Whether the answer is about this path.
    pub(super) fn is_about(&self, path: &str) -> bool {
        let is_within =
            |wanted: &String| wanted.is_empty() || wanted == path || paths::inside(wanted, path).is_some();
        self.paths.is_empty() || self.paths.iter().any(is_within)
    }
}

/// The paths that the question counts as changed, where another side or the default branch changes them.
pub(super) fn add_planned(findings: &mut Findings, survey: &Survey, question: &Question) {
    if question.paths.is_empty() || question.scope != Scope::Checkout {
        return;
    }
    for pair in &survey.pairs {
        let theirs = pair.spans[1];
        for path in survey.own_paths(theirs).filter(|path| question.is_about(path)) {
            findings.add([0, theirs.side], path, Level::SameFile);
        }
    }
    for (number, side) in survey.sides.iter().enumerate().skip(1) {
        for path in question.paths.iter().filter(|path| side.declares(path)) {
            findings.add([0, number], path, Level::Declared);
        }
    }
}

/// The paths that one side has declared, and that another changes or has declared too.
pub(super) fn add_declared(findings: &mut Findings, survey: &Survey, scope: Scope) {
    let sides = &survey.sides[..survey.default_side()];
    let spans: BTreeMap<[usize; 2], [Span; 2]> =
        survey.pairs.iter().map(|pair| (pair.sides(), pair.spans)).collect();
    let asked = if scope == Scope::Checkout { 1 } else { sides.len() };
    for pair in (0..asked).flat_map(|one| (one + 1..sides.len()).map(move |other| [one, other])) {
        for (working, declaring) in [(0, 1), (1, 0)] {
            // A side with no commits here is in no pair.
            let span =
                spans.get(&pair).copied().map(|spans| spans[working]).or(survey.own_span(pair[working]));
            let changed = span.into_iter().flat_map(|span| survey.own_paths(span));
            for path in changed.chain(sides[pair[working]].declared_paths()) {
                if sides[pair[declaring]].declares(path) {
                    findings.add(pair, path, Level::Declared);
                }
            }
        }
    }
}
