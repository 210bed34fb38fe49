//! A `start` that only one of many racers can post.

use agent_board_core::posting::{self as rules, Plan};
use agent_board_core::{Draft, Entry, Kind, Timestamp};
use agent_board_host::{Error, ErrorKind, Exit, Result};

use crate::gate::{self, Cause, Obstacle};
use crate::posting::{self, Effects, Posted, Status};
use crate::{Changes, Destination, Freshness, Outcome, Reader, Transaction, Workspace, holds};

/// Lands where there is a remote, whatever the configuration says: in a checkout it would exclude nobody.
/// `lands` is what the user said of that, if anything.
pub async fn post(
    workspace: &Workspace<'_>,
    draft: &Draft,
    lands: Option<bool>,
    timeout_seconds: u32,
) -> Result<Posted> {
    if !workspace.config().await.is_local_only() && (lands == Some(false) || timeout_seconds == 0) {
        return Err(Error::usage(
            "an exclusive start must land at once",
            "leave out --no-push and --timeout 0",
        ));
    }
    settle(workspace, draft, Destination::Board { timeout_seconds }).await
}

/// The entry that would be posted now.
pub async fn dry_run(workspace: &Workspace<'_>, draft: &Draft) -> Result<Entry> {
    Ok(settle(workspace, draft, Destination::DryRun(Freshness::Recent)).await?.entry)
}

async fn settle(workspace: &Workspace<'_>, draft: &Draft, destination: Destination) -> Result<Posted> {
    if draft.kind != Kind::Start || draft.packages.is_empty() {
        return Err(Error::usage(
            "--exclusive is for a start that names a work item",
            "give --kind start and --package ID",
        ));
    }
    posting::check_alone(workspace, draft).await?;
    let judge = async |transaction: &Transaction| {
        let reader = transaction.reader().await?;
        let obstacles = gate::obstacles(reader, &draft.agent, &draft.packages).await?;
        let (held, warnings): (Vec<Obstacle>, _) =
            obstacles.into_iter().partition(|obstacle| obstacle.cause == Cause::Held);
        let (entry, is_new) = match plan(reader, draft, workspace.now())? {
            Plan::Retry(entry) if held.iter().all(|other| came_later(other, &entry)) => (entry, false),
            Plan::New(entry) if held.is_empty() => (entry, true),
            _ => {
                let holders: Vec<&str> = held.iter().map(|obstacle| obstacle.message.as_str()).collect();
                let hint = "nothing was posted: take other work, or tell whoever gave you this";
                return Err(Error::refused(ErrorKind::Held, holders.join("; "), hint));
            }
        };
        let changes = Changes::of_entries(Vec::from_iter(is_new.then(|| entry.clone())));
        Ok((changes, (Effects::of(reader, &entry)?, entry, warnings)))
    };
    let ((effects, entry, warnings), outcome) =
        workspace.transact(destination, judge).await.map_err(|mut error| {
            if error.exit == Exit::Failed {
                error.hint +=
                    "; nothing was posted or queued. A start without --exclusive can wait in the queue";
            }
            error
        })?;
    for warning in warnings {
        workspace.messages.say(&format!("warning: {}", warning.message));
    }
    Ok(Posted {
        entry,
        status: if outcome == Outcome::Landed { Status::Landed } else { Status::Written },
        effects,
    })
}

/// A plain `start` that someone posted since does not undo a win.
fn came_later(other: &Obstacle, own: &Entry) -> bool {
    other.entry.as_ref().is_some_and(|start| start.entry.id > own.id)
}

fn plan(reader: &Reader, draft: &Draft, now: Timestamp) -> Result<Plan> {
    let note = posting::stamp(reader, draft)?;
    let known = reader.known(&note)?;
    posting::check_resolves(&note, &known)?;
    let own =
        holds::on(reader, &note.packages, now)?.into_iter().filter(|hold| hold.agent == note.agent).count();
    let ts = match rules::plan(&note, &known) {
        Plan::Retry(earlier) if own == note.packages.len() => return Ok(Plan::Retry(earlier)),
        Plan::Retry(earlier) => {
            known.latest_done.iter().chain([&earlier]).map(|entry| entry.ts.plus(1)).fold(now, Ord::max)
        }
        Plan::New(entry) => entry.ts,
    };
    reader.with_free_id(note.restamped(ts)).map(Plan::New)
}
