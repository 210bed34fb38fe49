//! The contracts of `add` and `amend`, from what was typed: options, files, or ids to edit.

use agent_board_core::cards::{Terms, Verb, card_id};
use agent_board_core::items::Actor;
use agent_board_core::layout;
use agent_board_host::{Error, FileKind, Result, paths};
use agent_board_index::Reader;
use agent_board_ops::cards::{Contracts, Draft};
use agent_board_sync::Freshness;

use super::editor;
use super::syntax::Args;
use crate::context::Context;
use crate::{confinement, options};

pub async fn of(context: &Context<'_>, args: &Args, agent: &str) -> Result<Contracts> {
    let mut terms = terms(args);
    let operands: Vec<String> = args.all("FILE").map(String::from).collect();
    if args.verb == Verb::Add && operands.is_empty() {
        terms.owner = Some(agent.to_owned());
        terms.source = item_in_hand(context, agent).await;
        return Ok(Contracts::Task(terms));
    }
    if terms != Terms::default() {
        return Ok(Contracts::Amended(operands, terms));
    }
    let is_there = |given: &str| context.host.exists(&paths::resolve(&context.folder, given));
    let is_card = |given: &String| card_id(given).is_ok() && !given.ends_with(".md") && !is_there(given);
    if args.verb == Verb::Amend && operands.iter().all(is_card) {
        return editor::edit(context, &operands).await.map(Contracts::Files);
    }
    if let [given] = operands.as_slice()
        && args.verb == Verb::Add
        && given.contains(' ')
        && !is_there(given)
    {
        return Err(Error::usage(
            "there is no file of that name",
            "for a one-line task, put --title before the text",
        ));
    }
    let mut drafts = Vec::new();
    for given in &operands {
        for name in contracts_in(context, given)? {
            drafts.push(Draft::new(&name, read(context, &name).await?));
        }
    }
    Ok(Contracts::Files(drafts))
}

fn terms(args: &Args) -> Terms {
    let one = |name| args.one(name).map(String::from);
    let all = |name| args.one(name).map(|_| args.all(name).map(String::from).collect());
    let mut terms = Terms::default();
    terms.card = one("id");
    terms.title = one("title");
    terms.goal = one("goal");
    terms.acceptance = all("criterion");
    terms.parent = one("parent");
    terms.priority = one("priority");
    terms.depends_on = all("after");
    terms.owns = all("owns");
    terms.shares = all("shares");
    terms.review = (args.is_set("review") || args.is_set("no-review")).then(|| args.is_set("review"));
    terms
}

/// The work item on which an agent has found a new task: the one that it took last, or else the one that it was given.
async fn item_in_hand(context: &Context<'_>, agent: &str) -> Option<String> {
    let name = Actor::new(agent, None).agent;
    let ask = async |reader: &Reader| {
        let held = reader.items().await?.held_by(std::slice::from_ref(&name))?;
        let latest = held.into_iter().max_by_key(|item| item.holder.as_ref().map(|holder| holder.since));
        Ok(latest.map(|item| item.package))
    };
    match context.read(Freshness::Silent, ask).await.ok().flatten() {
        Some(held) => Some(held),
        None => options::items_in_hand(context, agent).await.into_iter().next(),
    }
}

/// The file itself, or the `.md` files of a folder.
fn contracts_in(context: &Context, given: &str) -> Result<Vec<String>> {
    let path = confinement::input(context, given)?;
    if given == "-" || context.host.kind_of(&path) != Some(FileKind::Folder) {
        return Ok(vec![given.to_owned()]);
    }
    let is_contract =
        |name: &&String| !layout::is_ignored(name) && name.to_ascii_lowercase().ends_with(".md");
    let names: Vec<String> = context
        .host
        .names_in(&path)
        .iter()
        .filter(is_contract)
        .map(|name| paths::join(given, name))
        .collect();
    let none = || {
        Error::usage(
            format!("{given} holds no .md file"),
            "`agent-board card new ID` prints a contract to fill in",
        )
    };
    Some(names).filter(|names| !names.is_empty()).ok_or_else(none)
}

/// A file that the user named, or standard input.
pub async fn read(context: &Context<'_>, given: &str) -> Result<Vec<u8>> {
    if given == "-" {
        return context.console.read_input().await;
    }
    context
        .host
        .read_input_file(&confinement::input(context, given)?)
        .map_err(|error| Error::io("read", given, &error))
}
