//! Posting a draft: stamping it, telling a retry, and writing or queueing it.

use agent_board_core::items::{Basis, Written, known};
use agent_board_core::posting::Known;
use agent_board_core::{Draft, Entry, id, layout};
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_index::Reader;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::queue::Queued;
use agent_board_sync::{Changes, Destination, Freshness, Transaction, Workspace, identity};

use super::check::check;
use super::delivery::{Delivery, Outgoing, deliver, still_queued};
use super::posted::{Effects, Posted, Status, closes_blockers};

/// [`check`], before the board is there to give the whole ids for `resolves`.
pub(crate) async fn check_alone(workspace: &Workspace<'_>, draft: &Draft) -> Result {
    let mut whole = draft.clone();
    whole.resolves.retain(|id| id::parse(id).is_some());
    check(workspace, &whole, &workspace.config().await.settings.leaks)
}

/// Refuses what can be refused without the board, and fetches where the note depends on others' blockers.
async fn prepare(workspace: &Workspace<'_>, draft: &Draft, lands: bool) -> Result {
    check_alone(workspace, draft).await?;
    // Landing fetches anyway, but only after the ids are settled.
    if draft.resolves.iter().any(|id| id::parse(id).is_none())
        || (!lands && closes_blockers(draft.kind, &draft.resolves))
    {
        workspace.freshen(workspace.usual_freshness()?).await?.inspect(|stale| workspace.messages.say(stale));
    }
    Ok(())
}

/// A draft as an entry of this moment, with whole ids where its `resolves` has the ends of ids.
pub(crate) fn stamp(workspace: &Workspace, reader: &Reader, draft: &Draft) -> Result<Entry> {
    let mut whole = draft.clone();
    for given in whole.resolves.iter_mut().filter(|id| id::parse(id).is_none()) {
        *given = reader.identify(given)?.id().to_owned();
    }
    // The ids are longer now, and a fetch may have brought other patterns.
    check(workspace, &whole, reader.leaks())?;
    Ok(whole.stamp(workspace.now()))
}

pub(crate) fn check_resolves(note: &Entry, known: &Known) -> Result {
    known.dangling(note).map_or(Ok(()), |id| {
        let message = format!("`resolves` names {id}, which is not on the board");
        Err(Error::refused(ErrorKind::UnknownResolves, message, "find the id with `agent-board blockers`"))
    })
}

/// What becomes of a draft.
struct Planned {
    /// A new entry, or the one that the draft repeats.
    entry: Entry,
    is_retry: bool,
    /// Whether the remote has it already.
    is_landed: bool,
    /// The id of the agent's latest note before a new one.
    follows: Option<String>,
    effects: Effects,
}

pub(crate) fn known_with_queue(reader: &Reader, note: &Entry, waiting: &[Queued]) -> Result<Known> {
    let queued = waiting.iter().filter_map(|queued| queued.entry(reader.leaks()));
    let queued = queued.map(|queued| reader.current_copy(queued)).collect::<Result<Vec<_>>>()?;
    known(reader, note, &queued)
}

fn plan(
    workspace: &Workspace,
    reader: &Reader,
    draft: &Draft,
    waiting: &[Queued],
    lands: bool,
) -> Result<Planned> {
    let note = stamp(workspace, reader, draft)?;
    let known = known_with_queue(reader, &note, waiting)?;
    // Landing judges `resolves` itself, once it has fetched.
    if !lands {
        check_resolves(&note, &known)?;
    }
    let is_retry = known.repeated.is_some();
    let entry = match known.repeated.clone() {
        Some(earlier) => earlier,
        None if lands => known.stamp(&note),
        None => known.stamp(&note).with_free_id(|entry| reader.holds_another(entry))?,
    };
    let follows = if is_retry { None } else { known.latest_own.map(|latest| latest.id) };
    let is_landed = is_retry && reader.landed()?.find(&entry.id)?.is_some();
    Ok(Planned { is_landed, effects: Effects::of(reader, &entry)?, entry, is_retry, follows })
}

/// The entry that a draft would be now.
pub async fn dry_run(workspace: &Workspace<'_>, draft: &Draft) -> Result<Entry> {
    prepare(workspace, draft, false).await?;
    let waiting = workspace.queue().waiting().await;
    Ok(workspace
        .read(Freshness::Silent, async |reader| plan(workspace, reader, draft, &waiting, false))
        .await?
        .entry)
}

/// Posts a draft that is refused for nothing on the board, once however often this is called.
pub async fn post(workspace: &Workspace<'_>, draft: &Draft, delivery: Delivery) -> Result<Posted> {
    post_on(workspace, draft, Basis::default(), delivery).await
}

/// The same for a draft whose writer has looked at its work items.
pub(crate) async fn post_on(
    workspace: &Workspace<'_>,
    draft: &Draft,
    basis: Basis,
    delivery: Delivery,
) -> Result<Posted> {
    let deadline_ms = delivery.deadline(workspace);
    prepare(workspace, draft, delivery.lands).await?;
    let queue = workspace.queue();
    let stamped = draft.stamp(workspace.now());
    identity::check(workspace, &*workspace.config().await, &stamped)?;
    let lock = queue.lock_agent(&stamped.id).await;
    let waiting = queue.waiting().await;
    let queued =
        |planned: &Planned| waiting.iter().find(|note| planned.is_retry && note.id == planned.entry.id);
    if delivery.lands {
        let planned = workspace
            .read(Freshness::Silent, async |reader| plan(workspace, reader, draft, &waiting, true))
            .await?;
        let mut new = queue.draft(&planned.entry, planned.is_retry);
        new.follows = planned.follows.clone();
        new.basis = basis;
        let outgoing = Outgoing::unless_queued(workspace, queued(&planned).cloned(), new)?;
        drop(lock);
        return deliver(workspace, &outgoing, planned.entry, planned.effects, deadline_ms).await;
    }
    // With no remote, this is where a note lands. Card actions then need the board's lock.
    let moves_cards = async |reader: &Reader| {
        if !reader.is_local_only() || !reader.has_cards()? {
            return Ok(false);
        }
        let planned = plan(workspace, reader, draft, &waiting, false)?;
        Ok(reader.items().await?.moves_cards(&planned.entry))
    };
    let moves_cards = workspace.read(Freshness::Silent, moves_cards).await?;
    let judge = async |transaction: &Transaction| {
        let reader = transaction.reader().await?;
        let mut planned = plan(workspace, reader, draft, &waiting, false)?;
        let mut entries = Vec::from_iter((!planned.is_retry).then(|| planned.entry.clone()));
        if moves_cards && !planned.is_retry {
            let Written { result, entries: settled, warnings, .. } =
                reader.items().await?.settle(&planned.entry, &basis)?;
            planned.effects = Effects { warnings, ..Effects::of(reader, &result)? };
            planned.entry = result;
            entries = settled;
        }
        Ok((Changes::of_entries(entries), planned))
    };
    let timeout_seconds = delivery.timeout_seconds.max(DEFAULT_TIMEOUT_SECONDS);
    let destination =
        if moves_cards { Destination::Board { timeout_seconds } } else { Destination::Checkout };
    let (planned, _) = workspace.transact(destination, judge).await?;
    drop(lock);
    if let Some(note) = queued(&planned) {
        let hint = "`agent-board sync --into-checkout` moves it here";
        let why = Error::failed(ErrorKind::Queued, "the same note already waits in the queue", hint);
        return still_queued(workspace, note, planned.entry, planned.effects, why).await;
    }
    workspace.update_index().await;
    let Planned { entry, effects, is_landed, .. } = planned;
    let is_here = !is_landed || workspace.checkout().find(&layout::entry_path(&entry.id)).is_some();
    Ok(Posted { entry, status: if is_here { Status::Written } else { Status::Landed }, effects })
}
