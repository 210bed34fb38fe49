use agent_board_core::text;
use agent_board_host::{Exit, Result, counted};
use agent_board_ops::cards::{self, Ownership};
use agent_board_sync::Freshness;
use serde::Serialize;

use super::read_cards;
use crate::context::Context;
use crate::options::Reading;

/// Fail when a card's branch changes a path that the card does not own
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card check API-7 --base origin/main")]
pub struct Args {
    /// The card
    id: String,
    /// What the branch will be merged into [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    card: &'a str,
    /// How many paths its work changes, committed or not.
    changed: usize,
    /// Those of them that the card does not own.
    strays: &'a [String],
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let freshness = args.reading.freshness(context)?;
    let all = read_cards(context, freshness).await?;
    let card = all.find(&args.id)?;
    let Ownership { is_stand_in, changed, strays } =
        cards::ownership(context, card, args.base.as_deref(), freshness != Freshness::Offline).await?;
    if is_stand_in {
        context
            .messages
            .warn(&format!("no branch of {} has any work, so this checkout was checked", card.id()));
    }

    let lines: Vec<String> =
        strays.iter().map(|path| text::defuse(&path.replace('\n', " ")).into_owned()).collect();
    context.console.answer(&Output { card: card.id(), changed, strays: &strays }, &lines);
    if !strays.is_empty() {
        let owns: Vec<&str> = card.paths().map(|glob| glob.as_str()).collect();
        context.console.say(&format!(
            "{} outside what {} owns ({}): undo that, or ask {} to amend the card",
            counted(strays.len(), "changed path is", "changed paths are"),
            card.id(),
            if owns.is_empty() { "nothing".to_owned() } else { owns.join(", ") },
            card.contract.owner,
        ));
    }
    Ok(Exit::done_if(strays.is_empty()))
}
