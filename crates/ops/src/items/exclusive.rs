//! Landing a `start` that only one of many racers can post.

use agent_board_core::items::{Actor, Overrides, Written, known};
use agent_board_core::{Draft, Entry, Kind};
use agent_board_host::{Error, Exit, Result};
use agent_board_sync::{Changes, Destination, Freshness, Outcome, Transaction, Workspace};

use crate::origin::origin_link;
use crate::posting;
use crate::posting::{Effects, Posted, Status};

/// Lands where there is a remote, whatever the configuration says: in a checkout it would exclude nobody.
/// `lands` is what the user said of that, if anything.
pub async fn start(
    workspace: &Workspace<'_>,
    draft: &Draft,
    overrides: Overrides,
    lands: Option<bool>,
    timeout_seconds: u32,
) -> Result<Posted> {
    let stays_here = workspace.is_told_not_to_land(lands)?;
    if !workspace.config().await.is_local_only() && (stays_here || timeout_seconds == 0) {
        return Err(Error::usage(
            "an exclusive start must land at once",
            "leave out --no-push and --timeout 0, and do not set AGENT_BOARD_PUSH=0",
        ));
    }
    settle(workspace, draft, overrides, Destination::Board { timeout_seconds }).await
}

/// The entry that would be posted now.
pub async fn start_dry_run(workspace: &Workspace<'_>, draft: &Draft, overrides: Overrides) -> Result<Entry> {
    Ok(settle(workspace, draft, overrides, Destination::DryRun(Freshness::Recent)).await?.entry)
}

async fn settle(
    workspace: &Workspace<'_>,
    draft: &Draft,
    overrides: Overrides,
    destination: Destination,
) -> Result<Posted> {
    if draft.kind != Kind::Start || draft.packages.is_empty() {
        return Err(Error::usage(
            "--exclusive is for a start that names a work item",
            "give --kind start and --package ID",
        ));
    }
    posting::check_alone(workspace, draft).await?;
    let origin = origin_link(workspace, draft.session.as_deref()).await;
    let judge = async |transaction: &Transaction| {
        let reader = transaction.reader().await?;
        let note = posting::stamp(workspace, reader, draft)?;
        let mut whole = draft.clone();
        posting::check_resolves(&note, &known(reader, &note, &[])?)?;
        whole.resolves = note.resolves;
        whole.links.extend(origin.clone());
        let work = reader.items().await?;
        let Written { result: entry, entries, mut warnings, .. } = work.start(&whole, overrides)?;
        let actor = Actor::new(&draft.agent, draft.session.as_deref());
        warnings.extend(work.losses(&actor, &[], &entries)?);
        Ok((
            Changes { contested: Some(overrides), ..Changes::of_entries(entries) },
            (Effects::of(reader, &entry)?, entry, warnings),
        ))
    };
    let settled = workspace.transact(destination, judge).await;
    workspace.give_notice().await;
    let ((effects, entry, warnings), outcome) = settled.map_err(|mut error| {
        if error.exit == Exit::Failed {
            error.hint += "; nothing was posted or queued. A start without --exclusive can wait in the queue";
        }
        error
    })?;
    workspace.warn_all(&warnings);
    let status = if outcome == Outcome::Landed { Status::Landed } else { Status::Written };
    Ok(Posted { entry, status, effects })
}
