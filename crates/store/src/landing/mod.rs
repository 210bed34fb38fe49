//! Landing: fetch, build one commit for all that waits, push it, and try again where that loses.
//!
//! A push moves the branch from one exact commit or fails, and every try starts from what the remote
//! holds. So a try can be repeated, or cut off anywhere, without doubling a note.

mod batch;
mod commit;

mod retry;

use agent_board_core::{Entry, Leaks, layout};
use agent_board_git::Fault;
use agent_board_host::{Error, ErrorKind, Exit, Lock, Oid, Result};
use async_trait::async_trait;

use self::batch::Batch;
use self::retry::Retry;
use crate::index::{Trust, is_outdated};
use crate::queue::Queued;
use crate::reader::{Source, warn_of_skipped};
use crate::remote::{self, Budget, Fetched, fetch_lock};
use crate::{Changes, Reader, Workspace};

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 60;
const IDLE_MS: i64 = 15_000;
/// A server's own hooks may run for a while without a word.
const PUSH_IDLE_MS: i64 = 30_000;
/// Time past the deadline for finding out what became of a push.
const CHECK_MS: i64 = 5000;

/// What came of a landing, whether or not it ended well.
#[derive(Default)]
pub struct Landed<'a> {
    /// The board of the last try, with the notes that landed.
    pub reader: Option<Reader<'a>>,
    /// The queued notes that the remote now holds, each with the copy that it holds.
    pub notes: Vec<(Queued, Entry)>,
    /// The queued notes that cannot land, and why. They stay in the queue.
    pub stuck: Vec<(Queued, Error)>,
    /// What the action changed.
    pub changes: Changes,
    pub healed: Vec<String>,
    /// Why it ended early. The exit is `Unsettled` where a push may have gone through.
    pub failure: Option<Error>,
}

/// A transaction's part in a landing.
#[async_trait(?Send)]
pub(crate) trait Action<'a> {
    /// Called on each try. `reader` is the remote's board with the queued notes that land alongside.
    async fn changes(&self, reader: &Reader<'a>) -> Result<Changes>;

    /// Whether it brings notes that the board lacks, so that a warning of those would mislead.
    fn mends(&self) -> bool {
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
    match landed.failure {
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
    let mut landing =
        Landing { workspace, action, deadline_ms, landed: Landed::default(), unsettled: Vec::new() };
    let outcome = match lock {
        _ if is_needless() => Ok(()),
        Some(_lock) => landing.run().await,
        None => Err(busy()),
    };
    let exit = if landing.unsettled.is_empty() { None } else { Some(Exit::Unsettled) };
    Landed {
        failure: outcome.err().map(|error| Error { exit: exit.unwrap_or(error.exit), ..error }),
        ..landing.landed
    }
}

/// Keeps every landing on this machine waiting, for as long as the lock is held.
pub async fn pause<'a>(workspace: &Workspace<'a>, deadline_ms: i64) -> Result<Lock<'a>> {
    Lock::take(workspace.host, &lock_path(workspace), deadline_ms).await.ok_or_else(busy)
}

fn lock_path(workspace: &Workspace) -> String {
    workspace.state().cache("land.lock")
}

fn busy() -> Error {
    Error::failed(
        ErrorKind::Timeout,
        "another command on this machine is still using the remote",
        "try again, or raise --timeout",
    )
}

struct Landing<'a, 'b> {
    workspace: &'a Workspace<'a>,
    action: Option<&'b dyn Action<'a>>,
    deadline_ms: i64,
    landed: Landed<'a>,
    /// Pushes with no clear answer: the parent, the commit, and what the action had in it.
    unsettled: Vec<(Option<Oid>, Oid, Changes)>,
}

/// Why a try did not end the landing.
enum Setback {
    Push(Fault),
    Other(Error),
}

impl<T: Into<Error>> From<T> for Setback {
    fn from(error: T) -> Self {
        Setback::Other(error.into())
    }
}

impl<'a> Landing<'a, '_> {
    async fn run(&mut self) -> Result {
        let workspace = self.workspace;
        workspace.config().await.check_is_clear()?;
        let (mut retry, mut tip, mut trust) = (Retry::new(self.deadline_ms), None, Trust::Full);
        loop {
            let (started_ms, parent) = (workspace.now_ms(), tip.as_ref().map(|tip: &Fetched| tip.commit));
            let error = match self.try_once(&mut tip, trust, retry.is_last_check()).await {
                Ok(()) => return Ok(()),
                Err(Setback::Other(error)) if is_outdated(&error) && trust == Trust::Full => {
                    trust = Trust::None;
                    continue;
                }
                Err(Setback::Other(error)) => {
                    // An object that cannot be read must not fail the next try too.
                    if let Some(tip) = tip.take().filter(|_| error.kind == ErrorKind::Git) {
                        tip.store.discard();
                    }
                    retry.note(&error, false);
                    error
                }
                Err(Setback::Push(fault)) => {
                    retry.note_push(fault, parent != tip.as_ref().map(|tip| tip.commit))
                }
            };
            let Some(pause_ms) = retry.pause(workspace, workspace.now_ms() - started_ms) else {
                return Err(retry.verdict(error));
            };
            workspace.messages.progress(&format!("Landing, try {}", retry.tries + 1));
            workspace.host.clock.sleep(pause_ms).await;
        }
    }

    async fn try_once(
        &mut self,
        kept: &mut Option<Fetched<'a>>,
        trust: Trust,
        only_checks: bool,
    ) -> Result<(), Setback> {
        let workspace = self.workspace;
        let deadline_ms = if only_checks { workspace.now_ms() + CHECK_MS } else { self.deadline_ms };
        let _lock = Lock::take(workspace.host, &fetch_lock(workspace), deadline_ms).await.ok_or_else(busy)?;
        let budget = Budget { idle_ms: IDLE_MS, deadline_ms };
        let fetched = match kept.take() {
            Some(earlier) => earlier.again(workspace, budget).await?,
            None => remote::fetch(workspace, budget).await?,
        };
        let tip = kept.insert(fetched);
        self.settle_earlier_pushes(tip).await?;

        let reader = Reader::at_tip(workspace, tip, trust).await?;
        self.landed.reader = Some(reader.clone());
        if self.action.is_none_or(|action| !action.mends()) {
            workspace.warn_all(&reader.alarms()?);
        }
        let mut batch = Batch::gather(workspace, &reader).await?;
        self.landed.stuck = std::mem::take(&mut batch.stuck);
        self.dequeue(std::mem::take(&mut batch.held), &reader).await;
        if batch.fresh.is_empty() && self.action.is_none() {
            return Ok(());
        }
        tip.check_for_landing()?;
        if only_checks {
            return Err(Error::failed(ErrorKind::NotLanded, "", "").into());
        }

        let reader = reader.with_entries(Source::Landing, &batch.entries())?;
        let changes = match self.action {
            Some(action) => action.changes(&reader).await?,
            None => Changes::default(),
        };
        if let Some((commit, healed)) =
            commit::build(workspace, tip, reader.clone(), &batch, &changes).await?
        {
            workspace.messages.progress("Pushing");
            let patience = Budget { idle_ms: PUSH_IDLE_MS, ..budget }.patience(workspace);
            if let Err(fault) = tip.store.push(&tip.branch.name, tip.commit, commit, patience).await {
                self.unsettled.extend((!fault.is_certain()).then_some((tip.commit, commit, changes)));
                return Err(Setback::Push(fault));
            }
            tip.advance(workspace, commit).await;
            self.landed.healed = healed;
            warn_of_skipped(workspace, reader.skipped().unwrap_or_default());
        }
        self.unsettled.clear();
        if self.action.is_some() {
            self.landed.changes = changes;
        }
        self.dequeue(batch.fresh, &reader).await;
        self.landed.reader = Some(reader);
        Ok(())
    }

    /// A push with no clear answer went through where its files are on the branch. It never will
    /// once the branch has moved on without them.
    async fn settle_earlier_pushes(&mut self, tip: &Fetched<'_>) -> Result {
        for (_, commit, changes) in &self.unsettled {
            if self.action.is_some() && (tip.commit == Some(*commit) || commit::is_in(tip, changes).await?) {
                self.action = None;
                self.landed.changes = changes.clone();
            }
        }
        self.unsettled.retain(|(parent, ..)| *parent == tip.commit);
        Ok(())
    }

    async fn dequeue(&mut self, notes: Vec<(Queued, Entry)>, reader: &Reader<'_>) {
        let queue = self.workspace.queue();
        for (note, entry) in notes {
            remove_untracked_copy(self.workspace, &note.id, &entry, reader.leaks()).await;
            let _lock = queue.lock_agent(&note.id).await;
            let now_queued = queue.read(&note.file).and_then(|current| current.entry(reader.leaks()));
            // One that was redacted during the push has yet to land as such.
            if entry.is_redacted() || !now_queued.is_some_and(|current| current.is_redacted()) {
                // A note that cannot be removed is found on the remote next time, and does no harm.
                let _ = queue.remove(&note);
            }
            if self.landed.notes.iter().all(|(earlier, _)| earlier.file != note.file) {
                self.landed.notes.push((note, entry));
            }
        }
    }
}

/// An untracked copy of a note that has landed would make `git pull` refuse.
pub(crate) async fn remove_untracked_copy(
    workspace: &Workspace<'_>,
    id: &str,
    landed: &Entry,
    leaks: &Leaks,
) {
    let (checkout, path) = (workspace.checkout(), layout::entry_path(id));
    if workspace.repo().is_some()
        && checkout.entry(id, leaks).is_some_and(|copy| landed.is_copy_of(&copy))
        && !workspace.git.may_track(&path).await
    {
        let _ =
            checkout.apply(workspace.host, &[(path, None), (agent_board_identity::signature_path(id), None)]);
    }
}
