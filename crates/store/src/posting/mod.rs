//! From a draft to a note in the checkout, in the queue, or on the remote.

mod check;
mod delivery;
mod effects;
mod redact;

use agent_board_core::items::known;
use agent_board_core::posting::{self, Known, Plan};
use agent_board_core::{Draft, Entry, id, layout};
use agent_board_host::{Error, ErrorKind, Result};

use self::delivery::{deliver, still_queued};
use self::effects::closes_blockers;
use crate::queue::Queued;
use crate::{Changes, Destination, Freshness, Reader, Transaction, Workspace, identity};

pub use self::check::check;
pub use self::delivery::Delivery;
pub use self::effects::Effects;
pub use self::redact::{move_into_checkout, redact};

pub enum Status {
    Written,
    Landed,
    /// With the reason.
    Queued(Error),
}

pub struct Posted {
    pub entry: Entry,
    pub status: Status,
    pub effects: Effects,
}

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
pub(crate) fn stamp(reader: &Reader, draft: &Draft) -> Result<Entry> {
    let mut whole = draft.clone();
    for given in whole.resolves.iter_mut().filter(|id| id::parse(id).is_none()) {
        *given = reader.identify(given)?.id().to_owned();
    }
    // The ids are longer now, and a fetch may have brought other patterns.
    check(reader.workspace, &whole, reader.leaks())?;
    Ok(whole.stamp(reader.workspace.now()))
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

fn plan(reader: &Reader, draft: &Draft, waiting: &[Queued], lands: bool) -> Result<Planned> {
    let note = stamp(reader, draft)?;
    let mut known = known(reader, &note)?;
    for queued in waiting.iter().filter_map(|queued| queued.entry(reader.leaks())) {
        known.queued.push(reader.current_copy(queued)?);
    }
    // Landing judges `resolves` itself, once it has fetched.
    if !lands {
        check_resolves(&note, &known)?;
    }
    let (entry, is_retry) = match posting::plan(&note, &known) {
        Plan::New(entry) if !lands => (entry.with_free_id(|entry| reader.holds_another(entry))?, false),
        Plan::New(entry) => (entry, false),
        Plan::Retry(entry) => (entry, true),
    };
    let follows = known.latest_own.filter(|_| !is_retry).map(|latest| latest.id);
    let is_landed = is_retry && reader.landed()?.find(&entry.id)?.is_some();
    Ok(Planned { is_landed, effects: Effects::of(reader, &entry)?, entry, is_retry, follows })
}

/// The entry that a draft would be now.
pub async fn dry_run(workspace: &Workspace<'_>, draft: &Draft) -> Result<Entry> {
    prepare(workspace, draft, false).await?;
    let waiting = workspace.queue().waiting().await;
    Ok(workspace.read(Freshness::Silent, async |reader| plan(reader, draft, &waiting, false)).await?.entry)
}

/// Posts a draft, once however often this is called.
pub async fn post(workspace: &Workspace<'_>, draft: &Draft, delivery: Delivery) -> Result<Posted> {
    let deadline_ms = delivery.deadline(workspace);
    prepare(workspace, draft, delivery.lands).await?;
    let (queue, stamped) = (workspace.queue(), draft.stamp(workspace.now()));
    identity::check(workspace, &*workspace.config().await, &stamped)?;
    let lock = queue.lock_agent(&stamped.id).await;
    let waiting = queue.waiting().await;
    let queued =
        |planned: &Planned| waiting.iter().find(|note| planned.is_retry && note.id == planned.entry.id);
    if delivery.lands {
        let planned =
            workspace.read(Freshness::Silent, async |reader| plan(reader, draft, &waiting, true)).await?;
        let mut new = queue.draft(&planned.entry, planned.is_retry);
        new.follows = planned.follows.clone();
        let is_new = queued(&planned).is_none();
        let note = queued(&planned).cloned().map_or_else(|| workspace.enqueue(new), Ok)?;
        drop(lock);
        return deliver(workspace, (&note, is_new), planned.entry, planned.effects, deadline_ms).await;
    }
    let judge = async |transaction: &Transaction| {
        let planned = plan(transaction.reader().await?, draft, &waiting, false)?;
        Ok((Changes::of_entries(Vec::from_iter((!planned.is_retry).then(|| planned.entry.clone()))), planned))
    };
    let (planned, _) = workspace.transact(Destination::Checkout, judge).await?;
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
