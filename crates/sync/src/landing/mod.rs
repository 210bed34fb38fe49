//! Landing: fetch, build one commit for all that waits, push it, and try again where that loses.
//!
//! A push moves the branch from one exact commit or fails, and every try starts from what the remote
//! holds. So a try can be repeated, or cut off anywhere, without doubling a note.

mod batch;
mod commit;
mod deployments;
mod import;
mod retry;
mod tries;
mod waiting;

use std::collections::BTreeMap;

use agent_board_core::{Entry, Leaks, layout};
use agent_board_host::state::Cache;
use agent_board_host::{Error, ErrorKind, Exit, Lock, Result};
use async_trait::async_trait;

pub use self::deployments::SKIP_PREFIX;
pub use self::import::{Import, ImportSource, Imported, Skipped, land as land_import};
use self::tries::Landing;
use self::waiting::OwnRef;
use crate::queue::Queued;
use crate::remote::{Budget, Fetched};
use crate::{Changes, Workspace};
use agent_board_index::Reader;

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 60;
const IDLE_MS: i64 = 15_000;

/// What came of a landing, whether or not it ended well.
#[derive(Default)]
pub struct Landed<'a> {
    /// The board of the last try, with the notes that landed.
    pub reader: Option<Reader<'a>>,
    /// The queued notes that the remote now holds, each with the copy that it holds.
    pub notes: Vec<(Queued, Entry)>,
    /// The queued notes that cannot land, and why. They stay in the queue.
    pub stuck: Vec<(Queued, Error)>,
    /// What the writer of each note that has landed is to be told, by the note's id.
    pub warnings: BTreeMap<String, Vec<String>>,
    /// What the action changed.
    pub changes: Changes,
    /// Whether the action was found on the remote, so that a later failure concerns only the queue.
    has_action: bool,
    pub healed: Vec<String>,
    /// Why it ended early. The exit is `Unsettled` where a push may have gone through.
    pub failure: Option<Error>,
}

/// A transaction's part in a landing.
#[async_trait(?Send)]
pub(crate) trait Action<'a> {
    /// Called on each try. `reader` is the remote's board with the queued notes that land alongside.
    async fn changes(
        &self,
        workspace: &'a Workspace<'a>,
        tip: &Fetched<'a>,
        reader: &Reader<'a>,
    ) -> Result<Changes>;

    /// Whether it brings notes that the board lacks, so that a warning of those would mislead.
    fn mends(&self) -> bool {
        false
    }

    /// Whether it may be judged on a tip that has not just been fetched. It is never refused there.
    fn may_hurry(&self) -> bool {
        false
    }
}

/// Lands the queue. One process on a machine lands for all. The others wait, and stop once `is_needless`.
pub async fn land<'a>(
    workspace: &'a Workspace<'a>,
    deadline_ms: i64,
    is_needless: &dyn Fn() -> bool,
) -> Landed<'a> {
    land_with(workspace, None, deadline_ms, is_needless).await
}

/// Lands an action, and the queue with it. Gives what the action changed.
pub(crate) async fn land_action<'a>(
    workspace: &'a Workspace<'a>,
    action: &dyn Action<'a>,
    deadline_ms: i64,
) -> Result<Changes> {
    let landed = land_with(workspace, Some(action), deadline_ms, &|| false).await;
    match landed.failure.filter(|_| !landed.has_action) {
        Some(error) if error.exit == Exit::Unsettled => {
            Err(Error { hint: "it may have landed: the same command again settles that".into(), ..error })
        }
        failure => failure.map_or(Ok(landed.changes), Err),
    }
}

pub(crate) async fn land_with<'a>(
    workspace: &'a Workspace<'a>,
    action: Option<&dyn Action<'a>>,
    deadline_ms: i64,
    is_needless: &dyn Fn() -> bool,
) -> Landed<'a> {
    workspace.messages.progress("Waiting for another landing on this machine");
    let lock = Lock::take_unless(workspace.host, &lock_path(workspace), deadline_ms, is_needless).await;
    let mut landing = Landing::new(workspace, action, deadline_ms);
    let outcome = match lock {
        _ if is_needless() => Ok(()),
        Some(_lock) => landing.run().await,
        None => Err(busy()),
    };
    let exit = landing.is_unsettled().then_some(Exit::Unsettled);
    Landed {
        failure: outcome.err().map(|error| Error { exit: exit.unwrap_or(error.exit), ..error }),
        ..landing.landed
    }
}

/// Keeps every landing on this machine waiting, for as long as the lock is held.
pub async fn pause<'a>(workspace: &Workspace<'a>, deadline_ms: i64) -> Result<Lock<'a>> {
    Lock::take(workspace.host, &lock_path(workspace), deadline_ms).await.ok_or_else(busy)
}

/// The same, and no other writer can land a queued note either: a ref that a killed landing left is withdrawn.
/// Where another writer had taken it, the board is fetched, so that the caller can see what has landed.
pub async fn withdraw<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Result<Lock<'a>> {
    let lock = pause(workspace, deadline_ms).await?;
    if let Some((own, board)) = OwnRef::load(workspace).zip(workspace.config().await.board()) {
        let patience = Budget { idle_ms: IDLE_MS, deadline_ms, with_waiting: false }.patience(workspace);
        let withdrawn = own.withdraw(&workspace.transports().open(&board.remote).await?, patience).await;
        let was_there = withdrawn.map_err(Error::from).map_err(|error| Error {
            message: format!(
                "queued notes wait on the remote too, where another writer could land them, and {}",
                error.message
            ),
            ..error
        })?;
        if !was_there {
            workspace.freshen(crate::Freshness::Required).await?;
        }
        OwnRef::forget(workspace);
    }
    Ok(lock)
}

/// Whether a ref of this machine may be waiting on the remote.
pub fn is_waiting(workspace: &Workspace) -> bool {
    OwnRef::load(workspace).is_some()
}

fn lock_path(workspace: &Workspace) -> String {
    workspace.state().cache(Cache::LandingLock)
}

fn busy() -> Error {
    Error::failed(
        ErrorKind::Timeout,
        "another command on this machine is still using the remote",
        "try again, or raise --timeout",
    )
}

/// An untracked copy of a note that has landed would make `git pull` refuse.
pub async fn remove_untracked_copy(workspace: &Workspace<'_>, id: &str, landed: &Entry, leaks: &Leaks) {
    let (checkout, path) = (workspace.checkout(), layout::entry_path(id));
    if workspace.repo().is_some()
        && checkout.entry(id, leaks).is_some_and(|copy| landed.is_copy_of(&copy))
        && !workspace.git.may_track(&path).await
    {
        let _ =
            checkout.apply(workspace.host, &[(path, None), (agent_board_identity::signature_path(id), None)]);
    }
}
