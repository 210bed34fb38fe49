mod act;
pub mod check;
mod contracts;
mod editor;
pub mod get;
pub mod import;
pub mod inbox;
pub mod list;
pub mod new;
pub mod report;
mod retro;
pub mod show;
mod syntax;
mod usage;

use agent_board_core::cards::Cards;
use agent_board_host::{Exit, Result};
use agent_board_sync::Freshness;

use crate::context::Context;

/// Who owns new cards where nobody is named.
const USUAL_OWNER: &str = "lead";

/// Add, claim, review and finish tasks and other cards
#[derive(clap::Args)]
#[command(after_help = "Example:
  agent-board card list --ready
  agent-board card claim API-7 --agent worker-1 --branch api-7")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    List(list::Args),
    Show(show::Args),
    Inbox(inbox::Args),
    Get(get::Args),
    Check(check::Args),
    Retro(retro::Args),
    New(new::Args),
    Import(import::Args),
    #[command(flatten)]
    Act(syntax::Args),
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    match args.command {
        Command::List(args) => list::run(context, args).await,
        Command::Show(args) => show::run(context, args).await,
        Command::Inbox(args) => inbox::run(context, args).await,
        Command::Get(args) => get::run(context, args).await,
        Command::Check(args) => check::run(context, args).await,
        Command::Retro(args) => retro::run(context, args).await,
        Command::New(args) => new::run(context, args),
        Command::Import(args) => import::run(context, args).await,
        Command::Act(args) => act::run(context, &args).await,
    }
}

/// Whether a word of a command line sets a part of a contract.
pub fn is_term(word: &str) -> bool {
    let sets = |name: &str| {
        word.strip_prefix("--")
            .and_then(|rest| rest.strip_prefix(name))
            .is_some_and(|rest| rest.starts_with('='))
    };
    ["--review", "--no-review"].contains(&word) || usage::TERMS.iter().any(|(name, ..)| sets(name))
}

async fn read_cards(context: &Context<'_>, freshness: Freshness) -> Result<Cards> {
    context.read(freshness, async |reader| reader.cards().await.cloned()).await
}
