use agent_board_core::cards::{Refusal, card_id, handle, template};
use agent_board_host::{Exit, Result};
use serde::Serialize;

use crate::context::Context;
use crate::options;

/// Print a contract to fill in
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card new API-7 --agent lead --parent EPIC-1 > API-7.md")]
pub struct Args {
    /// The new card
    id: String,
    /// Its owner [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The card that it is a part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output {
    card: String,
    /// The text of the contract's file.
    template: String,
}

pub fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let owner = args.agent.or_else(|| options::own_name(context));
    let owner = handle(owner.as_deref().unwrap_or(super::USUAL_OWNER)).map_err(Refusal::from)?;
    let parent = args.parent.as_deref().map(card_id).transpose().map_err(Refusal::from)?;
    let card = card_id(&args.id).map_err(Refusal::from)?;
    let template = template(&card, &owner, parent.as_deref());
    let lines = [template.trim_end().to_owned()];
    context.console.answer(&Output { card, template }, &lines);
    Ok(Exit::Done)
}
