//! What can be typed in the front matter.

use std::ops::Range;

use agent_board_core::state::Logged;
use agent_board_core::{Kind, Query};
use agent_board_host::Result;
use agent_board_index::Reader;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::document::{Document, Role};
use super::position;
use crate::context::Context;

/// Work items are offered from this many of the newest entries.
const RECENT_ENTRIES: usize = 2000;
const MOST_CHOICES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Kind,
    WorkItem,
    Blocker,
}

/// A value, and what it means.
type Choice = (String, String);

pub async fn choices(context: &Context<'_>, document: &Document, cursor: usize) -> Result<Value> {
    const ENUM_MEMBER: u8 = 20;
    let Some((wanted, bytes)) = wanted_at(document, cursor) else { return Ok(Value::Null) };
    let choices: Vec<Choice> = match wanted {
        Wanted::Kind => Kind::ALL.map(|kind| (kind.to_string(), meaning(kind).to_owned())).into(),
        Wanted::WorkItem => document.ask(context, work_items).await?.unwrap_or_default(),
        Wanted::Blocker => document.ask(context, blockers).await?.unwrap_or_default(),
    };
    let space = if document.text[..bytes.start].ends_with(':') { " " } else { "" };
    let range = position::range(&document.text, bytes);
    let item = |(place, (value, meaning)): (usize, Choice)| {
        let edit = json!({ "range": range, "newText": format!("{space}{value}") });
        json!({ "label": value, "kind": ENUM_MEMBER, "detail": meaning, "sortText": format!("{place:03}"), "textEdit": edit })
    };
    Ok(choices.into_iter().enumerate().map(item).collect())
}

/// The most recent first, each with the summary of its latest note.
fn work_items(reader: &Reader) -> Result<Vec<Choice>> {
    let (recent, _) = reader.search(&Query::default(), RECENT_ENTRIES)?;
    let mut seen = FxHashSet::default();
    let named = recent.iter().flat_map(|facts| facts.packages().map(move |item| (item, facts)));
    let latest = named.filter(|(item, _)| seen.insert(item.to_ascii_lowercase())).take(MOST_CHOICES);
    latest
        .map(|(item, facts)| Ok((item.to_owned(), reader.load(facts)?.entry.summary().into_owned())))
        .collect()
}

fn blockers(reader: &Reader) -> Result<Vec<Choice>> {
    let open = reader.entries(&reader.open_blockers(&Query::default(), MOST_CHOICES)?.0)?;
    Ok(open.iter().map(|blocker| (blocker.id.clone(), blocker.summary().into_owned())).collect())
}

/// Which value the cursor is in, and the bytes that a choice replaces.
fn wanted_at(document: &Document, cursor: usize) -> Option<(Wanted, Range<usize>)> {
    let text = &document.text;
    let line_start = text[..cursor].rfind('\n')? + 1;
    let fences =
        text[..line_start].lines().filter(|line| line.trim_start_matches('\u{FEFF}').trim_end() == "---");
    let (key, _) = text[line_start..cursor].split_once(':').filter(|_| fences.count() == 1)?;
    let wanted = match (document.role, key.trim().to_ascii_lowercase().as_str()) {
        (Role::Entry, "kind") => Wanted::Kind,
        (Role::Entry, "packages") | (Role::Contract, "parent" | "depends_on") => Wanted::WorkItem,
        (Role::Entry, "resolves") => Wanted::Blocker,
        _ => return None,
    };
    Some((wanted, word_at(text, cursor, "._/-")))
}

/// The run of letters, digits and `punctuation` around the cursor.
pub fn word_at(text: &str, cursor: usize, punctuation: &str) -> Range<usize> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    text[..cursor].trim_end_matches(is_part).len()
        ..text.len() - text[cursor..].trim_start_matches(is_part).len()
}

fn meaning(kind: Kind) -> &'static str {
    match kind {
        Kind::Start => "work on an item begins",
        Kind::Progress => "a milestone",
        Kind::Finding => "a result that others should know",
        Kind::Blocker => "the agent is stuck",
        Kind::Handoff => "the agent stops, with the work unfinished",
        Kind::Done => "the work is finished",
    }
}
