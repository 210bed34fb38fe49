//! Where a note goes, and seeing a queued one onto the remote.

use agent_board_core::items::is_landed_as;
use agent_board_core::limits::RETRY_WINDOW;
use agent_board_core::{Entry, Query, posting};
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_index::Reader;
use agent_board_sync::queue::{FALLBACK, Queued};
use agent_board_sync::{Freshness, Workspace, landing};

use super::posted::{Effects, Posted, Status};

/// How long one try to land an agent's queued notes may take, while that agent runs.
pub const DRAIN_SECONDS: u32 = 20;

/// Where a note goes.
#[derive(Debug, Clone, Copy)]
pub struct Delivery {
    /// On the remote, as against into the checkout.
    pub lands: bool,
    /// With 0, a note that is to land is only queued.
    pub timeout_seconds: u32,
}

impl Delivery {
    /// Whether a note that is to land gets no time for that.
    pub fn is_only_queued(self) -> bool {
        self.lands && self.timeout_seconds == 0
    }

    /// `None` where there is no time to land at all.
    pub(crate) fn deadline(self, workspace: &Workspace) -> Option<i64> {
        (self.timeout_seconds > 0).then(|| workspace.deadline(self.timeout_seconds))
    }
}

/// A queued note that this command is to see onto the remote.
pub(super) struct Outgoing {
    note: Queued,
    /// Whether this command queued it. An earlier command has promised to keep any other.
    is_new: bool,
}

impl Outgoing {
    /// Puts `new` into the queue, unless the same note waits there already.
    pub fn unless_queued(workspace: &Workspace, waiting: Option<Queued>, new: Queued) -> Result<Outgoing> {
        match waiting {
            Some(note) => Ok(Outgoing { note, is_new: false }),
            None => Ok(Outgoing { note: workspace.enqueue(new)?, is_new: true }),
        }
    }
}

/// Lands a queued note, or waits while another process does. With no deadline it stays queued. A new note that
/// cannot land is dropped.
pub(super) async fn deliver(
    workspace: &Workspace<'_>,
    Outgoing { note, is_new }: &Outgoing,
    entry: Entry,
    effects: Effects,
    deadline_ms: Option<i64>,
) -> Result<Posted> {
    let Some(deadline_ms) = deadline_ms else {
        return still_queued(
            workspace,
            note,
            entry,
            effects,
            Error::failed(ErrorKind::Timeout, "--timeout is 0", "run `agent-board sync`"),
        )
        .await;
    };
    let landed = landing::land(workspace, deadline_ms, &|| !workspace.host.exists(&note.file)).await;
    if let Some((_, entry)) = landed.notes.into_iter().find(|(landed, _)| landed.file == note.file) {
        // The note is safe by now, so a failure to read the board changes nothing.
        let mut on_remote =
            landed.reader.and_then(|reader| Effects::of(&reader, &entry).ok()).unwrap_or_default();
        on_remote.warnings = landed.warnings.get(&entry.id).cloned().unwrap_or_default();
        on_remote.closed_blockers.extend(effects.closed_in_checkout);
        on_remote.closed_blockers.sort_by(|a, b| b.cmp(a));
        on_remote.closed_blockers.dedup();
        return Ok(Posted { entry, status: Status::Landed, effects: on_remote });
    }
    if let Some((stuck, refusal)) = landed.stuck.into_iter().find(|(stuck, _)| stuck.file == note.file) {
        if *is_new {
            workspace.queue().remove(&stuck)?;
        }
        return Err(refusal);
    }
    let why = landed.failure.unwrap_or_else(|| {
        Error::failed(ErrorKind::Io, "the queue could not be read", "run `agent-board sync`")
    });
    still_queued(workspace, note, entry, effects, why).await
}

pub(super) async fn still_queued(
    workspace: &Workspace<'_>,
    note: &Queued,
    mut entry: Entry,
    effects: Effects,
    mut why: Error,
) -> Result<Posted> {
    let Some(note) = workspace.queue().announce(note).await else {
        return confirm(workspace, &entry).await;
    };
    if note.is_in_checkout() {
        why.hint += &format!(
            ". It waits in {FALLBACK}/ in this checkout, as the state folder cannot be written: removing this worktree would delete it"
        );
    }

    entry.id = note.id;
    Ok(Posted { entry, status: Status::Queued(why), effects })
}

/// Another process took the note out of the queue. Only the remote's board shows that it landed.
async fn confirm(workspace: &Workspace<'_>, entry: &Entry) -> Result<Posted> {
    let mut own = Query::default();
    own.agents = vec![entry.agent.clone()];
    own.since = Some(entry.ts.plus(-RETRY_WINDOW));
    workspace.forget_config();
    for freshness in [Freshness::Silent, Freshness::Fetch] {
        let find = async |reader: &Reader| {
            let landed = reader.landed()?;
            let mut candidates = landed.entries(&landed.search(&own, usize::MAX)?.0)?;
            candidates.retain(|landed| is_landed_as(entry, landed) || posting::repeats(entry, landed));
            let exact = candidates.iter().position(|landed| landed.ts == entry.ts);
            let Some(entry) = candidates.into_iter().nth(exact.unwrap_or(0)) else { return Ok(None) };
            Ok(Some(Posted { effects: Effects::of(reader, &entry)?, entry, status: Status::Landed }))
        };
        if let Some(posted) = workspace.read(freshness, find).await? {
            let config = workspace.config().await;
            landing::remove_untracked_copy(workspace, &entry.id, &posted.entry, &config.settings.leaks).await;
            return Ok(posted);
        }
    }
    let message = "another command took the note out of the queue, and it is not seen on the remote";
    Err(Error::failed(ErrorKind::Dequeued, message, "post it again: a note that did land is not doubled"))
}

/// Lands the notes that are queued now, as those of an agent in a sandbox are. With 0 seconds it does nothing.
pub async fn drain(workspace: &Workspace<'_>, seconds: u32) -> Result {
    let waiting = workspace.queue().waiting().await;
    let is_empty = || waiting.iter().all(|note| !workspace.host.exists(&note.file));
    if seconds == 0 || is_empty() {
        return Ok(());
    }
    let mut landed = landing::drain(workspace, workspace.deadline(seconds), &is_empty).await;
    landed.warnings.values().for_each(|warnings| workspace.warn_all(warnings));
    landed.failure.or(landed.stuck.pop().map(|(_, why)| why)).map_or(Ok(()), Err)
}
