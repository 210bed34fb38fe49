//! Landing: fetch, build one commit for all that waits, push it, and try again where that loses.
//!
//! A push moves the branch from one exact commit or fails, and every try starts from what the remote
//! holds. So a try can be repeated, or cut off anywhere, without doubling a note.

mod action;
mod batch;
mod commit;
mod rerender;
mod retry;

use agent_board_core::Entry;

pub use self::action::{Action, Changes, Verdicts, land_action};
use self::batch::Batch;
pub use self::rerender::Rerender;
use self::retry::Retry;
use crate::git::{Fault, Oid};
use crate::index::{Trust, is_outdated};
use crate::lock::Lock;
use crate::queue::{Queue, Queued};
use crate::remote::{self, Budget, Fetched, fetch_lock};
use crate::view::{Source, View};
use crate::{Context, Error, Exit, Result, checkout};

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 60;
const IDLE_MS: i64 = 15_000;
/// A server's own hooks may run for a while without a word.
const PUSH_IDLE_MS: i64 = 30_000;
/// Time past the deadline for finding out what became of a push.
const CHECK_MS: i64 = 5000;

/// What came of a landing, whether or not it ended well.
#[derive(Default)]
pub struct Landed {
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

pub fn deadline(context: &Context, timeout_seconds: u32) -> i64 {
    context.now_ms() + i64::from(timeout_seconds) * 1000
}

/// One process on a machine lands for all. The others wait, and stop once `is_needless`.
pub async fn land(
    context: &Context<'_>,
    action: Option<&dyn Action>,
    deadline_ms: i64,
    is_needless: &dyn Fn() -> bool,
) -> Landed {
    context.console.progress("Waiting for another landing on this machine");
    let lock = Lock::take_unless(context.host, &lock_path(context), deadline_ms, is_needless).await;
    let mut landing =
        Landing { context, action, deadline_ms, landed: Landed::default(), unsettled: Vec::new() };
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
pub async fn pause<'a>(context: &Context<'a>, deadline_ms: i64) -> Result<Lock<'a>> {
    Lock::take(context.host, &lock_path(context), deadline_ms).await.ok_or_else(busy)
}

fn lock_path(context: &Context) -> String {
    context.state().cache("land.lock")
}

fn busy() -> Error {
    Error::failed(
        "timeout",
        "another command on this machine is still using the remote",
        "try again, or raise --timeout",
    )
}

struct Landing<'a> {
    context: &'a Context<'a>,
    action: Option<&'a dyn Action>,
    deadline_ms: i64,
    landed: Landed,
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

impl<'a> Landing<'a> {
    async fn run(&mut self) -> Result {
        let context = self.context;
        let (mut retry, mut tip, mut trust) = (Retry::new(self.deadline_ms), None, Trust::Full);
        loop {
            let (started_ms, parent) = (context.now_ms(), tip.as_ref().map(|tip: &Fetched| tip.commit));
            let error = match self.try_once(&mut tip, trust, retry.is_last_check()).await {
                Ok(()) => return Ok(()),
                Err(Setback::Other(error)) if is_outdated(&error) && trust == Trust::Full => {
                    trust = Trust::None;
                    continue;
                }
                Err(Setback::Other(error)) => {
                    tip = None;
                    retry.note(&error, false);
                    error
                }
                Err(Setback::Push(fault)) => {
                    let must_check = !fault.is_certain();
                    let error = Error::from(fault);
                    retry.note(&error, parent != tip.as_ref().map(|tip| tip.commit));
                    retry.must_check |= must_check;
                    error
                }
            };
            let Some(pause_ms) = retry.pause(context, context.now_ms() - started_ms) else {
                return Err(retry.verdict(error));
            };
            context.console.progress(&format!("Landing, try {}", retry.tries + 1));
            context.host.clock.sleep(pause_ms).await;
        }
    }

    async fn try_once(
        &mut self,
        kept: &mut Option<Fetched<'a>>,
        trust: Trust,
        only_checks: bool,
    ) -> std::result::Result<(), Setback> {
        let context = self.context;
        let deadline_ms = if only_checks { context.now_ms() + CHECK_MS } else { self.deadline_ms };
        let _lock = Lock::take(context.host, &fetch_lock(context), deadline_ms).await.ok_or_else(busy)?;
        let budget = Budget { idle_ms: IDLE_MS, deadline_ms };
        let fetched = match kept.take() {
            Some(earlier) => earlier.again(context, budget).await?,
            None => remote::fetch(context, budget).await?,
        };
        let tip = kept.insert(fetched);
        self.settle_earlier_pushes(tip).await?;

        let (layer, leaks) = (tip.layer_with(context, trust).await?, tip.setup.config.leaks.clone());
        let empty = View::empty(context, &leaks);
        let view = layer.iter().try_fold(empty, |view, layer| view.with_layer(Source::Remote, layer))?;
        let view = view.with_identity(&tip.setup, trust).await?;
        let mut batch = Batch::gather(context, tip, &view).await?;
        self.landed.stuck = std::mem::take(&mut batch.stuck);
        self.dequeue(std::mem::take(&mut batch.held), &view).await;
        if batch.fresh.is_empty() && self.action.is_none() {
            return Ok(());
        }
        tip.check_for_landing()?;
        if only_checks {
            return Err(Error::failed(retry::NOT_LANDED, "", "").into());
        }

        let view = view.with_entries(Source::Landing, &batch.entries())?;
        let changes = match self.action {
            Some(action) => action.changes(tip, &view).await?,
            None => Changes::default(),
        };
        if let Some((commit, healed)) = commit::build(context, tip, view.clone(), &batch, &changes).await? {
            context.console.progress("Pushing");
            let patience = Budget { idle_ms: PUSH_IDLE_MS, ..budget }.patience(context);
            if let Err(fault) = tip.store.push(&tip.branch.name, tip.commit, commit, patience).await {
                self.unsettled.extend((!fault.is_certain()).then_some((tip.commit, commit, changes)));
                return Err(Setback::Push(fault));
            }
            tip.advance(context, commit).await;
            self.landed.healed = healed;
            crate::view::warn_of_skipped(context, view.skipped().unwrap_or_default());
        }
        self.unsettled.clear();
        if self.action.is_some() {
            self.landed.changes = changes;
        }
        self.dequeue(batch.fresh, &view).await;
        Ok(())
    }

    /// A push with no clear answer went through where its files are on the branch. It never will
    /// once the branch has moved on without them.
    async fn settle_earlier_pushes(&mut self, tip: &Fetched<'_>) -> Result {
        for (_, commit, changes) in &self.unsettled {
            if self.action.is_some() && (tip.commit == Some(*commit) || commit::is_in(tip, changes).await?) {
                (self.action, self.landed.changes) = (None, changes.clone());
            }
        }
        self.unsettled.retain(|(parent, ..)| *parent == tip.commit);
        Ok(())
    }

    async fn dequeue(&mut self, notes: Vec<(Queued, Entry)>, view: &View<'_>) {
        let queue = Queue::open(self.context);
        for (note, entry) in notes {
            checkout::remove_untracked_copy(self.context, &note.id, &entry, view.leaks()).await;
            let _lock = queue.lock_agent(&note.id).await;
            let now_queued = queue.read(&note.file).and_then(|current| current.entry(view.leaks()));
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
