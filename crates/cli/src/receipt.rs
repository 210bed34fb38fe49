//! What a command prints for the note that it wrote.

use agent_board_host::{Error, Exit};
use agent_board_ops::overlap::Overlap;
use agent_board_ops::posting::{Posted, Status};
use agent_board_sync::Outcome;
use serde::Serialize;

use crate::confinement;
use crate::context::Context;
use crate::news::{self, News};

/// What a command prints for the note that it wrote.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Receipt {
    pub id: String,
    pub status: Outcome,
    /// Why it is queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// For a start: the other work in the paths that it links, or that its card names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlaps: Vec<Overlap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub news: Option<News>,
}

impl Receipt {
    pub fn print(&self, context: &Context) {
        context.console.answer(self, std::slice::from_ref(&self.id));
    }
}

/// Prints the id, and says what the user must know.
pub async fn report(
    context: &Context<'_>,
    posted: &Posted,
    overlaps: Vec<Overlap>,
    news: Option<News>,
) -> Exit {
    let (status, error, exit) = match &posted.status {
        Status::Written => {
            let is_whole_board = context.repo().is_some() && context.config().await.is_local_only();
            context.console.say(match is_whole_board {
                true => "written to this clone's board, which its worktrees share",
                false => "written into the checkout; others cannot see it yet (--push lands it)",
            });
            (Outcome::Written, None, Exit::Done)
        }
        Status::Landed => (Outcome::Landed, None, Exit::Done),
        Status::Queued(why) => (
            Outcome::Queued,
            Some(context.console.explain_queued(&confinement::blame_sandbox(context.host, why, None))),
            Exit::Queued,
        ),
    };
    let receipt = Receipt { id: posted.entry.id.clone(), status, error, overlaps, news };
    receipt.print(context);
    posted.effects.closed_blockers.iter().for_each(|id| context.console.say(&format!("closed blocker {id}")));
    news::say_who_else(context, &receipt.overlaps);
    receipt.news.inspect(|news| news.say(context));
    exit
}
