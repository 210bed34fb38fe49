//! What `validate` reports of cards, and what a pull request may not do to them.

use super::{
    ARTIFACTS, CONTRACTS, Cards, ContractFile, blob_path, blob_problems, contract_path, is_action, sha256,
    stand_in,
};
use crate::{Code, Entry, Leaks, Problem, layout, text};

/// A problem, and the path of the file that has it.
pub type Found = (String, Problem);

/// Every problem of a board's cards. `entries` are those that were folded, and `files` the paths and
/// contents of all that is in `board/cards/` and `board/artifacts/`.
pub fn board(cards: &Cards, entries: &[Entry], files: &[(String, Vec<u8>)], leaks: &Leaks) -> Vec<Found> {
    let mut found = Vec::new();
    for ignored in cards.ignored() {
        let text = entries.iter().find(|entry| entry.id == ignored.id).map(Entry::render).unwrap_or_default();
        let last_line = text.trim_end().rfind('\n').map_or(0, |at| at + 1)..text.trim_end().len();
        let message = format!("this action moves nothing: {}", ignored.reason);
        found.push((
            layout::entry_path(&ignored.id),
            Problem::at(&text, last_line, Code::CardAction, message),
        ));
    }
    for (path, content) in files.iter().filter(|(path, _)| !layout::is_ignored(layout::file_name(path))) {
        let problems = if is_in(path, ARTIFACTS) {
            blob(path, content, leaks)
        } else {
            contract(cards, path, content, leaks)
        };
        found.extend(problems.into_iter().map(|problem| (path.clone(), problem)));
    }

    let contents: std::collections::BTreeMap<&str, &[u8]> =
        files.iter().map(|(path, content)| (&**path, &**content)).collect();
    for (card, key, message) in cards.conflicts(|_| true) {
        let path = contract_path(card.id());
        let file = ContractFile::parse(contents.get(path.as_str()).copied().unwrap_or_default(), leaks);
        found.push((path, file.problem_at(key, Code::CardPlan, message)));
    }
    for card in cards.iter() {
        for artifact in card.artifacts.iter().filter(|artifact| artifact.url.is_none()) {
            let path = blob_path(&artifact.sha256);
            if !contents.contains_key(path.as_str()) {
                let message = format!("the blob of `{}` on {} is missing", artifact.name, card.id());
                found.push((path, Problem::whole_file(Code::MissingArtifact, message)));
            }
        }
    }
    found
}

/// The problems of one file in `board/cards/`. It may be a draft that has not been added.
pub fn contract(cards: &Cards, path: &str, content: &[u8], leaks: &Leaks) -> Vec<Problem> {
    let file = ContractFile::parse(content, leaks);
    let mut problems = file.problems.clone();
    let Some(id) = file.contract.as_ref().map(|contract| &contract.card) else { return problems };
    let is_in_force = cards.has_in_force(&file);
    if !is_in_force {
        problems.extend(file.draft_problems());
    }
    if !path.eq_ignore_ascii_case(&contract_path(id)) {
        problems.push(file.problem_at(
            "card",
            Code::Contract,
            format!("the contract of {id} belongs in {}", contract_path(id)),
        ));
    } else if cards.get(id).is_some() && !is_in_force {
        problems.push(Problem::whole_file(
            Code::Unamended,
            format!("this is not the contract in force for {id}"),
        ));
    }
    problems
}

fn blob(path: &str, content: &[u8], leaks: &Leaks) -> Vec<Problem> {
    let mut problems = blob_problems(content, leaks, false);
    if problems.is_empty() && path != blob_path(&sha256(content)) {
        problems.push(Problem::whole_file(Code::Artifact, "the blob does not match the hash that names it"));
    }
    problems
}

fn is_in(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Whether a path is in `board/cards/` or `board/artifacts/`.
pub fn is_card_file(path: &str) -> bool {
    is_in(path, CONTRACTS) || is_in(path, ARTIFACTS)
}

/// A file that a pull request adds, alters or deletes.
#[derive(Debug, Clone, Copy)]
pub struct Change<'a> {
    /// From the repository's root.
    pub path: &'a str,
    /// Its content at the base.
    pub before: Option<&'a [u8]>,
    /// Its content now.
    pub after: Option<&'a [u8]>,
}

/// What a pull request does that only `card` commands may. `base` holds the cards at its base.
pub fn pull_request(base: &Cards, changes: &[Change], leaks: &Leaks) -> Vec<Found> {
    let read = |path: &str, content: Option<&[u8]>| crate::parse_entry_with(path, content?, leaks).entry;
    let entries = changes.iter().filter(|change| is_in(change.path, layout::ENTRIES));
    let entries: Vec<_> = entries
        .map(|change| (change.path, read(change.path, change.before), read(change.path, change.after)))
        .collect();
    let added: Vec<&Entry> =
        entries.iter().filter_map(|(_, before, after)| after.as_ref().filter(|_| before.is_none())).collect();
    let redacted = entries.iter().filter(|(.., after)| after.as_ref().is_some_and(Entry::is_redacted));
    let stand_ins: Vec<Entry> = redacted.filter_map(|(_, before, _)| stand_in(before.as_ref()?)).collect();

    let mut found = Vec::new();
    let mut forbid =
        |path: &str, what: &str| found.push((path.to_owned(), Problem::whole_file(Code::CardChanged, what)));
    for (path, before, after) in entries.iter().filter(|(_, before, after)| before != after) {
        let counted = before.as_ref().filter(|entry| is_action(entry) && !is_ignored(base, &entry.id));
        match (counted, after) {
            (Some(action), Some(after)) if after.is_redacted() => {
                if !stand_in(action).is_some_and(|stand_in| added.contains(&&stand_in)) {
                    forbid(
                        path,
                        "a card action is redacted without the stand-in that `agent-board redact` writes",
                    );
                }
            }
            (Some(_), _) => forbid(path, "a pull request alters or deletes a card action"),
            (None, Some(after)) if is_action(after) && !stand_ins.contains(after) => {
                forbid(path, "a pull request adds a card action")
            }
            (None, _) => {}
        }
    }
    for change in changes {
        let name = layout::file_name(change.path);
        if is_in(change.path, CONTRACTS) {
            let hash = change.after.and_then(|content| Some(sha256(text::decode(content).ok()?.as_bytes())));
            let card = name.strip_suffix(".md").and_then(|id| base.get(id));
            if card.is_some_and(|card| Some(&card.contract_hash) != hash.as_ref()) {
                forbid(change.path, "a pull request edits the contract of a card that is on the board");
            }
        } else if is_in(change.path, ARTIFACTS) && !layout::is_ignored(name) {
            let was_faulty =
                change.before.is_some_and(|content| !blob(change.path, content, leaks).is_empty());
            let is_sound = change.after.is_some_and(|content| change.path == blob_path(&sha256(content)));
            if !was_faulty && !is_sound {
                forbid(change.path, "a pull request alters or deletes a blob");
            }
        }
    }
    found
}

/// Whether this entry is written as an action and moves nothing. A pull request may delete such a one.
pub fn is_ignored(cards: &Cards, id: &str) -> bool {
    cards.ignored().iter().any(|ignored| ignored.id == id)
}
