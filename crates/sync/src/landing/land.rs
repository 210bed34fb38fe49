//! The ways to start a landing. One process on a machine lands at a time.

use std::cell::RefCell;

use agent_board_git::{Cause, Fault};
use agent_board_host::state::Cache;
use agent_board_host::{Error, ErrorKind, Exit, Lock, Result};

use super::action::{Action, Render};
use super::driver;
use super::driver::open_board;
use super::import::{Import, Imported, Importing};
use super::landed::Landed;
use super::limits::HostLimits;
use super::lookout::{IDLE_MS, busy};
use super::own_ref::OwnRef;
use super::steps::Withdrawal;
use crate::changes::Changes;
use crate::remote::{Budget, Freshness};
use crate::workspace::Workspace;

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 60;

/// Lands the queue, for all the processes on this machine. The others wait, and stop once `is_needless`. While the
/// host throttles, it fails at once, so that notes gather in the queue.
pub async fn land<'a>(
    workspace: &'a Workspace<'a>,
    deadline_ms: i64,
    is_needless: &dyn Fn() -> bool,
) -> Landed<'a> {
    let must_wait = || HostLimits::notes_wait_until(workspace).is_some();
    let throttled = || Landed::failed(Fault::new(Cause::Throttled, "HTTP 429, a moment ago").into());
    let has_notes = !workspace.queue().waiting().await.is_empty();
    workspace.messages.progress("Waiting for another landing on this machine");
    let gives_up = || is_needless() || (has_notes && must_wait());
    match Lock::take_unless(workspace.host, &lock_path(workspace), deadline_ms, &gives_up).await {
        _ if is_needless() => Landed::default(),
        _ if has_notes && must_wait() => throttled(),
        Some(lock) => run(workspace, lock, None, deadline_ms).await,
        None => Landed::failed(busy()),
    }
}

/// The same for a caller that no later one may follow. It waits out the host's throttling, as far as its time allows.
pub async fn drain<'a>(
    workspace: &'a Workspace<'a>,
    deadline_ms: i64,
    is_needless: &dyn Fn() -> bool,
) -> Landed<'a> {
    loop {
        let landed = land(workspace, deadline_ms, is_needless).await;
        let is_throttled = landed.failure.as_ref().is_some_and(|error| error.kind == ErrorKind::Throttled);
        match HostLimits::notes_wait_until(workspace) {
            Some(until_ms) if is_throttled && until_ms < deadline_ms && landed.notes.is_empty() => {
                workspace.messages.progress("Waiting, since the remote limits pushes");
                workspace.host.clock.sleep(until_ms - workspace.now_ms()).await;
            }
            _ => return landed,
        }
    }
}

/// Lands an action, and the queue with it. Gives what the action changed.
pub(crate) async fn land_action<'a>(
    workspace: &'a Workspace<'a>,
    action: &dyn Action<'a>,
    deadline_ms: i64,
) -> Result<Changes> {
    let landed = land_with(workspace, action, deadline_ms).await;
    match (landed.action, landed.failure) {
        (None, Some(error)) if error.exit == Exit::Unsettled => {
            Err(Error { hint: "it may have landed: the same command again settles that".into(), ..error })
        }
        (None, Some(error)) => Err(error),
        (changes, _) => Ok(changes.unwrap_or_default()),
    }
}

/// Lands the queue too.
pub async fn land_import<'a>(
    workspace: &'a Workspace<'a>,
    import: Import,
    deadline_ms: i64,
) -> (Landed<'a>, Imported) {
    let importing = Importing { import, latest: RefCell::default() };
    let landed = land_with(workspace, &importing, deadline_ms).await;
    let imported = if landed.action.is_some() { importing.latest.take() } else { Imported::default() };
    (landed, imported)
}

/// Heals and renders the remote's board, and lands the queue.
pub async fn render<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Landed<'a> {
    land_with(workspace, &Render, deadline_ms).await
}

async fn land_with<'a>(
    workspace: &'a Workspace<'a>,
    action: &dyn Action<'a>,
    deadline_ms: i64,
) -> Landed<'a> {
    workspace.messages.progress("Waiting for another landing on this machine");
    match lock(workspace, deadline_ms).await {
        Ok(lock) => run(workspace, lock, Some(action), deadline_ms).await,
        Err(error) => Landed::failed(error),
    }
}

async fn run<'a>(
    workspace: &'a Workspace<'a>,
    lock: Lock<'_>,
    action: Option<&dyn Action<'a>>,
    deadline_ms: i64,
) -> Landed<'a> {
    if let Err(error) = workspace.config().await.check_is_clear() {
        return Landed::failed(error);
    }
    let landed = driver::run(workspace, action, deadline_ms).await;
    drop(lock);
    let processes = workspace.host.processes;
    if processes.is_interrupted() && action.is_some() {
        workspace.messages.say(match (&landed.action, &landed.failure) {
            (Some(_), _) => "interrupted, but too late: it has landed",
            (None, Some(Error { exit: Exit::Unsettled, .. })) => {
                "interrupted: it may still land, and the same command again settles that"
            }
            (None, _) => "interrupted: it is withdrawn, and will not land",
        });
    }
    processes.resume_signals();
    landed
}

/// Keeps every landing on this machine waiting, for as long as the lock is held.
pub async fn lock<'a>(workspace: &Workspace<'a>, deadline_ms: i64) -> Result<Lock<'a>> {
    Lock::take(workspace.host, &lock_path(workspace), deadline_ms).await.ok_or_else(busy)
}

/// The same, and no other writer can land a queued note either: a ref that a killed landing left is withdrawn. Then it
/// fetches as `freshness` says, and in any case where another writer had taken the ref.
pub async fn withdraw<'a>(
    workspace: &'a Workspace<'a>,
    deadline_ms: i64,
    mut freshness: Freshness,
) -> Result<Lock<'a>> {
    let lock = lock(workspace, deadline_ms).await?;
    if let Some(own) = OwnRef::load(workspace) {
        let patience = Budget::new(IDLE_MS, deadline_ms).patience(workspace);
        match own.withdraw(workspace, &open_board(workspace).await?, patience).await {
            Withdrawal::Deleted | Withdrawal::Refused { .. } => {}
            Withdrawal::WasGone => freshness = Freshness::Required,
            Withdrawal::Failed(error) => {
                let danger = "queued notes wait on the remote too, where another writer could land them";
                return Err(Error { message: format!("{danger}, and {}", error.message), ..error });
            }
        }
    }
    workspace.freshen(freshness).await?;
    OwnRef::forget(workspace);
    Ok(lock)
}

/// Whether a ref of this machine may be waiting on the remote.
pub fn is_waiting(workspace: &Workspace) -> bool {
    OwnRef::load(workspace).is_some()
}

fn lock_path(workspace: &Workspace) -> String {
    workspace.state().cache(Cache::LandingLock)
}
