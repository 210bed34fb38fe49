use agent_board_core::Timestamp;
use agent_board_host::{Exit, Result};
use agent_board_ops::archiving;
use agent_board_ops::archiving::Task;
use agent_board_ops::posting::Delivery;
use agent_board_sync::{Destination, Outcome};
use serde::Serialize;

use crate::context::Context;
use crate::options::{DeliveryArgs, checked};

/// Move old entries into a few text files under board/archive/
///
/// Every command's output stays the same, and landing gets faster. The board's version becomes 2,
/// since a reader of the 1.0 format does not see archived entries.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agent-board archive --before 90d --push\n  agent-board archive --restore --push"
)]
pub struct Args {
    /// Archive what is older: 90d, 12w, a timestamp, or a UTC date
    #[arg(long, value_name = "WHEN", required_unless_present = "restore")]
    before: Option<String>,
    /// Put every archived entry back into board/entries/, byte for byte
    #[arg(long, conflicts_with = "before")]
    restore: bool,
    #[command(flatten)]
    delivery: DeliveryArgs,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Archived {
    /// How many entries moved.
    moved: usize,
    status: Outcome,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let task = match &args.before {
        Some(when) => {
            Task::Archive { before: checked("--before", when, |when| Timestamp::since(when, context.now()))? }
        }
        None => Task::Restore,
    };
    context.config().await.warn(context.messages);
    let destination = match args.delivery.resolve(context).await? {
        Delivery { lands: true, timeout_seconds } => Destination::Board { timeout_seconds },
        _ => Destination::Checkout,
    };
    let (moved, status) = archiving::run(context, task, destination).await?;
    if status == Outcome::Written && moved > 0 {
        context.console.say("commit board/ to share this; --push does it on the remote instead");
    }
    context.console.answer(&Archived { moved, status }, &[task.describe(moved)]);
    Ok(Exit::Done)
}
