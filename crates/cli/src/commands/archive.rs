use std::cell::Cell;

use agent_board_core::Timestamp;
use async_trait::async_trait;
use serde::Serialize;

use crate::archiving::{Moves, Task};
use crate::console::counted;
use crate::index::{Layer, Trust};
use crate::landing::{self, Action, Changes};
use crate::listing::checked;
use crate::posting::{Delivery, Outcome};
use crate::remote::{Fetched, Setup};
use crate::snapshot::Snapshot;
use crate::view::{Source, View};
use crate::{Context, Exit, Result, checkout};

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
    delivery: Delivery,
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
    let setup = Setup::find(context).await;
    setup.warn(context);
    let archived = if args.delivery.lands(context, &setup)? {
        let action = OnRemote { task, moved: Cell::new(0) };
        landing::land_action(context, &action, landing::deadline(context, args.delivery.timeout)).await?;
        Archived { moved: action.moved.get(), status: Outcome::Landed }
    } else {
        let leaks = &setup.config.leaks;
        let layer = Layer::of_checkout(context, None, leaks, Trust::None).await?;
        let view = View::empty(context, leaks).with_layer(Source::Checkout, &layer)?;
        let moves = Moves::plan(task, &Snapshot::Checkout(context), &view).await?;
        context.console.progress("Moving the entries");
        checkout::apply(context, &moves.edits)?;
        if !moves.edits.is_empty() {
            context.console.say("commit board/ to share this; --push does it on the remote instead");
        }
        Archived { moved: moves.count, status: Outcome::Written }
    };
    context.console.answer(&archived, &[describe(task, archived.moved)]);
    Ok(Exit::Done)
}

fn describe(task: Task, count: usize) -> String {
    format!(
        "{} {}",
        if task == Task::Restore { "restored" } else { "archived" },
        counted(count, "entry", "entries")
    )
}

struct OnRemote {
    task: Task,
    moved: Cell<usize>,
}

#[async_trait(?Send)]
impl Action for OnRemote {
    async fn changes(&self, tip: &Fetched<'_>, view: &View<'_>) -> Result<Changes> {
        let moves = Moves::plan(self.task, &Snapshot::of_tip(tip), view).await?;
        self.moved.set(moves.count);
        let subject = (!moves.edits.is_empty()).then(|| describe(self.task, moves.count));
        Ok(Changes { files: moves.edits, subject, ..Changes::default() })
    }
}
