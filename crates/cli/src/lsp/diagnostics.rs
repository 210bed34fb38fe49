//! What is wrong with an open file, and the edit that heals it.

use agent_board_core::cards::{Cards, checks};
use agent_board_core::change::Surroundings;
use agent_board_core::config::Config;
use agent_board_core::{Class, Code, Leaks, Problem, id, layout, parse_entry_with, rewrap_with};
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_sync::Freshness;
use serde_json::{Value, json};

use super::document::{Document, Role};
use super::position;
use crate::context::Context;

const SOURCE: &str = "agent-board";

pub async fn of(context: &Context<'_>, document: &Document) -> Vec<Value> {
    let content = document.text.as_bytes();
    let problems = match document.role {
        Role::Entry => {
            match document.ask(context, |reader| entry_problems(context, document, reader)).await {
                Ok(Some(problems)) => problems,
                // A board that cannot be read must not silence the checks that need none.
                _ => parse_entry_with(&document.path, content, &leaks(context, document).await).problems,
            }
        }
        Role::Contract => checks::contract(
            &cards(context, document).await,
            &document.path,
            content,
            &leaks(context, document).await,
        ),
        Role::Config => Config::parse(content).problems,
        Role::Digest if document.is_edited => {
            let message = "this file is generated, and the next note that lands overwrites it";
            let mut problem = as_warning(Problem::whole_file(Code::GeneratedChanged, message));
            problem.fix = "undo the edit, and post a note instead";
            vec![problem]
        }
        Role::Digest => Vec::new(),
    };
    problems.iter().map(|problem| diagnostic(&document.text, problem)).collect()
}

fn entry_problems(context: &Context, document: &Document, reader: &Reader) -> Result<Vec<Problem>> {
    let (path, content, leaks) = (&document.path, document.text.as_bytes(), reader.leaks());
    let exists = |id: &str| Ok(reader.find(id)?.map(|facts| facts.id().to_owned()));
    let landed = match id::from_file_name(layout::file_name(path)) {
        Some(id) => reader.landed()?.get(id)?,
        None => None,
    };
    let typed = parse_entry_with(path, content, leaks).entry;
    let named =
        typed.iter().chain(landed.iter().map(|landed| &landed.entry)).flat_map(|entry| &entry.resolves);
    let known = named.map(|id| exists(id)).collect::<Result<Vec<_>>>()?;
    let board = Surroundings {
        leaks,
        now: context.now(),
        exists: &|id| known.iter().flatten().any(|known| known == id),
    };
    Ok(match landed {
        Some(landed) => {
            // An old checkout may still hold what has since been redacted, and that is no edit.
            let is_comparable = document.is_edited || !landed.entry.is_redacted();
            let altered = board.edit_problem(path, &landed.content, Some(content)).filter(|_| is_comparable);
            altered.map(as_warning).into_iter().chain(board.check(path, content).problems).collect()
        }
        None => board.added(path, content),
    })
}

fn as_warning(mut problem: Problem) -> Problem {
    problem.class = Class::Warning;
    problem
}

fn diagnostic(text: &str, problem: &Problem) -> Value {
    const ERROR: u8 = 1;
    const WARNING: u8 = 2;
    let fix =
        if problem.class == Class::Format { "use the quick fix, or format the file" } else { problem.fix };
    json!({
        "range": position::range(text, position::problem_bytes(text, problem)),
        "severity": if problem.is_failure() { ERROR } else { WARNING },
        "source": SOURCE,
        "code": problem.code,
        "message": format!("{}; {fix}", problem.message),
    })
}

/// A board that cannot be read has none, so that the file's own checks still run.
async fn cards(context: &Context<'_>, document: &Document) -> Cards {
    let Some(home) = document.home(context).await else { return Cards::default() };
    home.read(Freshness::Silent, async |reader| reader.cards().await.cloned()).await.unwrap_or_default()
}

async fn leaks(context: &Context<'_>, document: &Document) -> Leaks {
    match document.home(context).await {
        Some(home) => home.config().await.settings.leaks.clone(),
        None => Leaks::default(),
    }
}

/// The edits of `rewrap`: one, or none where there is nothing that it may heal.
pub async fn healing(context: &Context<'_>, document: &Document) -> Vec<Value> {
    if document.role != Role::Entry {
        return Vec::new();
    }
    let healed = rewrap_with(&document.path, document.text.as_bytes(), &leaks(context, document).await);
    healed
        .iter()
        .filter(|healed| **healed != document.text)
        .map(|healed| position::edit(&document.text, healed))
        .collect()
}

/// `asked` is the `context` of a request for code actions.
pub async fn fixes(context: &Context<'_>, document: &Document, asked: &Value) -> Value {
    let edits = healing(context, document).await;
    if edits.is_empty() || asked["only"].as_array().is_some_and(|kinds| !kinds.contains(&json!("quickfix"))) {
        return json!([]);
    }
    let is_healed = |shown: &&Value| {
        let code = Code::ALL.iter().find(|code| shown["code"] == code.as_str());
        shown["source"] == SOURCE
            && code.is_some_and(|code| Problem::whole_file(*code, "").class == Class::Format)
    };
    let healed: Vec<&Value> =
        asked["diagnostics"].as_array().into_iter().flatten().filter(is_healed).collect();
    json!([{
        "title": "Rewrap the entry",
        "kind": "quickfix",
        "isPreferred": true,
        "diagnostics": healed,
        "edit": { "changes": { &document.uri: edits } },
    }])
}
