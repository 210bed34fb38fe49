use agent_board_host::{Exit, Result};

use super::read_cards;
use crate::context::Context;
use crate::options::Reading;

/// Print what a card and those below it took, as Markdown
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card retro EPIC-1")]
pub struct Args {
    /// The card
    id: String,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let cards = read_cards(context, args.reading.freshness(context)?).await?;
    let retro = cards.retro(cards.find(&args.id)?, context.now());
    context.console.answer(&retro, &[retro.markdown().trim_end().to_owned()]);
    Ok(Exit::Done)
}
