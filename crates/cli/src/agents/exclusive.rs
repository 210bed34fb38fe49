//! A `start` that only one of many racers can post.

use agent_board_core::cards::Cards;
use agent_board_core::posting::{self as rules, Plan};
use agent_board_core::{Draft, Entry, Kind, Timestamp};

use super::gate::{self, Cause, Obstacle};
use super::holds;
use super::judged::{self, Place};
use crate::posting::{self, Delivery, Posted, Status};
use crate::remote::Setup;
use crate::view::{Freshness, View};
use crate::{Context, Error, Exit, Result, landing};

/// Lands where there is a remote, whatever the configuration says: in a checkout it would exclude nobody.
pub async fn post(context: &Context<'_>, draft: &Draft, delivery: Delivery) -> Result<Posted> {
    let setup = Setup::find(context).await;
    if !setup.is_local_only() && (delivery.no_push || delivery.timeout == 0) {
        return Err(Error::usage(
            "an exclusive start must land at once",
            "leave out --no-push and --timeout 0",
        ));
    }
    if delivery.push {
        delivery.lands(context, &setup)?;
    }
    let place = Place::of(&setup);
    let entry = settle(context, draft, place, landing::deadline(context, delivery.timeout)).await?;
    Ok(Posted { entry, status: if place == Place::Remote { Status::Landed } else { Status::Written } })
}

/// The entry that would be posted now.
pub async fn dry_run(context: &Context<'_>, draft: &Draft) -> Result<Entry> {
    settle(context, draft, Place::Nowhere(Freshness::Recent), 0).await
}

async fn settle(context: &Context<'_>, draft: &Draft, place: Place, deadline_ms: i64) -> Result<Entry> {
    if draft.kind != Kind::Start || draft.packages.is_empty() {
        return Err(Error::usage(
            "--exclusive is for a start that names a work item",
            "give --kind start and --package ID",
        ));
    }
    posting::check(context, draft, &Setup::find(context).await.config.leaks)?;
    let judge = |view: &View, setup: &Setup, cards: Cards| {
        posting::check(context, draft, &setup.config.leaks)?;
        let obstacles = gate::obstacles(view, &cards, &draft.agent, &draft.packages, context.now())?;
        let (held, warnings): (Vec<Obstacle>, _) =
            obstacles.into_iter().partition(|obstacle| obstacle.cause == Cause::Held);
        match plan(view, draft, context.now())? {
            Plan::Retry(entry) if held.iter().all(|other| came_later(other, &entry)) => {
                Ok((Vec::new(), (entry, warnings)))
            }
            Plan::New(entry) if held.is_empty() => Ok((vec![entry.clone()], (entry, warnings))),
            _ => {
                let holders: Vec<&str> = held.iter().map(|obstacle| obstacle.message.as_str()).collect();
                let hint = "nothing was posted: take other work, or tell whoever gave you this";
                Err(Error::refused("held", holders.join("; "), hint))
            }
        }
    };
    let (entry, warnings) =
        judged::post(context, place, deadline_ms, &judge).await.map_err(|mut error| {
            if error.exit == Exit::Failed {
                error.hint +=
                    "; nothing was posted or queued. A start without --exclusive can wait in the queue";
            }
            error
        })?;
    for warning in warnings {
        context.console.say(&format!("warning: {}", warning.message));
    }
    Ok(entry)
}

/// A plain `start` that someone posted since does not undo a win.
fn came_later(other: &Obstacle, own: &Entry) -> bool {
    other.entry.as_ref().is_some_and(|start| start.entry.id > own.id)
}

fn plan(view: &View, draft: &Draft, now: Timestamp) -> Result<Plan> {
    let note = draft.stamp(now);
    let known = posting::known(view, &note)?;
    if let Some(id) = note.resolves.iter().find(|id| known.resolved.iter().all(|entry| entry.id != **id)) {
        let message = format!("`resolves` names {id}, which is not on the board");
        return Err(Error::refused("unknown-resolves", message, "land that note first, or correct the id"));
    }
    let own =
        holds::on(view, &note.packages, now)?.into_iter().filter(|hold| hold.agent == note.agent).count();
    let ts = match rules::plan(&note, &known) {
        Plan::Retry(earlier) if own == note.packages.len() => return Ok(Plan::Retry(earlier)),
        Plan::Retry(earlier) => {
            known.latest_done.iter().chain([&earlier]).map(|entry| entry.ts.plus(1)).fold(now, Ord::max)
        }
        Plan::New(entry) => entry.ts,
    };
    judged::with_free_id(view, note.restamped(ts)).map(Plan::New)
}
