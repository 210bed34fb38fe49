//! Where a note goes, and seeing a queued one onto the remote.

use agent_board_core::items::is_landed_as;
use agent_board_core::limits::RETRY_WINDOW;
use agent_board_core::{Entry, Query, fields, posting};
use agent_board_git::Backend;
use agent_board_host::{Error, ErrorKind, Result};

use super::Effects;
use crate::posting::{Posted, Status};
use crate::queue::{FALLBACK, Queued};
use crate::{Freshness, Reader, Workspace, landing};

/// Where a note goes.
#[derive(Debug, Clone, Copy)]
pub struct Delivery {
    /// On the remote, as against into the checkout.
    pub lands: bool,
    /// With 0, a note that is to land is only queued.
    pub timeout_seconds: u32,
}

impl Delivery {
    /// `None` where there is no time to land at all.
    pub(crate) fn deadline(self, workspace: &Workspace) -> Option<i64> {
        (self.timeout_seconds > 0).then(|| workspace.deadline(self.timeout_seconds))
    }
}

impl Workspace<'_> {
    /// Whether notes go to the remote. A flag wins over the environment, which wins over the configuration.
    pub async fn lands(&self, flag: Option<bool>) -> Result<bool> {
        let config = self.config().await;
        let asked = flag.map_or_else(|| self.host.switch("AGENT_BOARD_PUSH"), |flag| Ok(Some(flag)))?;
        // The file may ask for `push`, and a note that quietly stayed here would pass for shared.
        if asked.is_none() {
            config.check_config()?;
        }
        let lands = asked.unwrap_or(config.settings.push && !config.is_local_only());
        if lands {
            Backend::demanded(self.host)?;
        }
        match &config.remote {
            Err(error) if lands && (config.is_local_only() || config.check_is_clear().is_err()) => {
                Err(error.clone())
            }
            // Its first note would give the clone a board of its own, and so end the refusal.
            Err(error) if error.kind == ErrorKind::NestedClone && flag.is_none() => Err(error.clone()),
            _ => Ok(lands),
        }
    }

    /// Whether the user has said that notes are to stay in the checkout.
    pub(crate) fn is_told_not_to_land(&self, flag: Option<bool>) -> Result<bool> {
        Ok(flag.or(self.host.switch("AGENT_BOARD_PUSH")?) == Some(false))
    }

    /// The same as [`Workspace::lands`] for notes that nobody is there to commit: they land wherever there is a remote, unless told not to.
    pub async fn lands_unattended(&self, flag: Option<bool>) -> Result<bool> {
        let is_told = flag.is_some() || self.host.switch("AGENT_BOARD_PUSH")?.is_some();
        if is_told { self.lands(flag).await } else { Ok(!self.config().await.is_local_only()) }
    }

    /// The branch for a note's `branch`. `None` on the board's or the default branch, on a detached head, or where an
    /// entry could not hold the name.
    pub async fn work_branch(&self) -> Option<String> {
        let config = self.config().await;
        let name = self.repo()?.branch(self.host).filter(|name| !config.is_common_branch(name))?;
        let leaks = &config.settings.leaks;
        fields::branch(&name)
            .ok()
            .filter(|name| leaks.problems(name).is_empty() && leaks.denied(name).is_empty())
    }
}

/// Lands a queued note, or waits while another process does. With no deadline it stays queued. A note that
/// cannot land is dropped only where it `is_new`: an earlier command has promised to keep any other.
pub(super) async fn deliver(
    workspace: &Workspace<'_>,
    (note, is_new): (&Queued, bool),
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
        if is_new {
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
