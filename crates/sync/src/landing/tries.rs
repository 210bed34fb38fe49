//! The tries of one landing.

use agent_board_core::Entry;
use agent_board_git::{Cause, Fault};
use agent_board_host::{Error, ErrorKind, Lock, Oid, Result};
use agent_board_index::{Reader, Source, Trust, is_outdated};

use super::batch::{Batch, Companions};
use super::import::Import;
use super::retry::Retry;
use super::waiting::{Contested, Offer, Offered, OwnRef, Taken};
use super::{Action, Landed, commit, remove_untracked_copy};
use super::{IDLE_MS, busy};
use crate::changes::Changes;
use crate::identity::SigningOptions;
use crate::queue::Queued;
use crate::remote::{Budget, Fetched, fetch_lock};
use crate::workspace::Workspace;
use crate::{identity, remote};

/// A server's own hooks may run for a while without a word.
const PUSH_IDLE_MS: i64 = 30_000;
/// Time past the deadline for finding out what became of a push.
const CHECK_MS: i64 = 5000;

pub(super) struct Landing<'a, 'b> {
    workspace: &'a Workspace<'a>,
    action: Option<&'b dyn Action<'a>>,
    deadline_ms: i64,
    pub landed: Landed<'a>,
    /// Pushes with no clear answer: the parent, the commit, and what the action had in it.
    unsettled: Vec<(Option<Oid>, Oid, Changes)>,
    /// Our waiting ref, while it may be on the remote.
    own: Option<OwnRef>,
    /// What the action has on that ref. Another writer may land it until the ref is seen to be gone.
    offered: Option<Changes>,
    /// The same afterwards. A fetch can see the ref gone a moment before it sees the branch move.
    was_offered: Option<Changes>,
    /// Whether the push of that ref had no clear answer, and the ref has not been seen since.
    may_arrive: bool,
    /// A landing leaves a ref once. One that comes back would only be turned down again.
    may_wait: bool,
    /// Until a push with others' refs in it is refused.
    takes_others: bool,
    /// Until the default branch's notes have been copied onto a new board branch.
    may_fill: bool,
}

/// Why a try did not end the landing.
enum Setback {
    Push(Fault),
    /// Only a fresh fetch can tell.
    Unsure,
    /// The push would create a board branch without the notes that the default branch has.
    Unfilled,
    Other(Error),
}

impl<T: Into<Error>> From<T> for Setback {
    fn from(error: T) -> Self {
        Setback::Other(error.into())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// On the tip that was seen within the last minute.
    Hurried,
    Usual,
    /// Only to learn what became of an earlier push.
    Checking,
}

impl<'a, 'b> Landing<'a, 'b> {
    pub fn new(workspace: &'a Workspace<'a>, action: Option<&'b dyn Action<'a>>, deadline_ms: i64) -> Self {
        let (landed, unsettled, own, offered, was_offered) = Default::default();
        Landing {
            workspace,
            action,
            deadline_ms,
            landed,
            unsettled,
            own,
            offered,
            was_offered,
            may_arrive: false,
            may_wait: true,
            takes_others: true,
            may_fill: action.is_none_or(|action| !action.mends()),
        }
    }

    pub fn is_unsettled(&self) -> bool {
        !self.unsettled.is_empty() || self.offered.is_some() || (self.may_arrive && self.action.is_some())
    }

    pub async fn run(&mut self) -> Result {
        let workspace = self.workspace;
        workspace.config().await.check_is_clear()?;
        self.own = OwnRef::load(workspace);
        let mut tip = None;
        // Another landing may have fetched while this one waited for its turn.
        workspace.forget_config();
        let outcome = self.try_until_settled(&mut tip).await;
        if self.own.is_none() {
            return outcome;
        }
        match (self.withdraw().await, outcome) {
            // Another writer may have landed it at the last moment.
            (false, Err(error)) => match self.try_once(&mut tip, Trust::Full, Mode::Checking).await {
                Ok(()) => Ok(()),
                Err(_) => Err(error),
            },
            (_, outcome) => outcome,
        }
    }

    async fn try_until_settled(&mut self, tip: &mut Option<Fetched<'a>>) -> Result {
        let workspace = self.workspace;
        let (mut retry, mut trust) = (Retry::new(self.deadline_ms), Trust::Full);
        let mut hurries = self.own.is_none() && self.action.is_none_or(|action| action.may_hurry());
        loop {
            let (started_ms, parent) = (workspace.now_ms(), tip.as_ref().map(|tip| tip.commit));
            let mode = match std::mem::take(&mut hurries) {
                true => Mode::Hurried,
                false if retry.is_last_check() => Mode::Checking,
                false => Mode::Usual,
            };
            let error = match (self.try_once(tip, trust, mode).await, mode) {
                (Ok(()), _) => return Ok(()),
                // A tip that has moved within a minute is no sign of a crowd.
                (
                    Err(Setback::Push(Fault { cause: Cause::LostRace, .. }) | Setback::Other(_)),
                    Mode::Hurried,
                )
                | (Err(Setback::Unsure), _) => {
                    *tip = None;
                    continue;
                }
                (Err(Setback::Unfilled), _) => {
                    *tip = None;
                    self.fill().await?;
                    continue;
                }
                (Err(Setback::Other(error)), _) if is_outdated(&error) && trust == Trust::Full => {
                    trust = Trust::None;
                    continue;
                }
                (Err(Setback::Other(error)), _) => {
                    // An object that cannot be read must not fail the next try too.
                    if let Some(tip) = tip.take().filter(|_| error.kind == ErrorKind::Git) {
                        tip.store.discard();
                    }
                    retry.note(&error, false);
                    error
                }
                (Err(Setback::Push(fault)), _) => {
                    retry.note_push(fault, parent != tip.as_ref().map(|tip| tip.commit))
                }
            };
            let is_waiting = self.own.is_some() && error.kind == ErrorKind::Contended;
            let Some(pause_ms) = retry.pause(workspace, workspace.now_ms() - started_ms, is_waiting) else {
                return Err(retry.verdict(workspace, error));
            };
            workspace.messages.progress(&format!("Landing, try {}", retry.tries + 1));
            workspace.host.clock.sleep(pause_ms).await;
        }
    }

    /// Copies the default branch's notes first, or the new branch would free every hold and close every blocker.
    async fn fill(&mut self) -> Result {
        self.may_fill = false;
        let copy = Import::from_default_branch();
        let mut filling = Landing::new(self.workspace, Some(&copy), self.deadline_ms);
        let outcome = Box::pin(filling.run()).await;
        self.landed.notes.extend(filling.landed.notes);
        outcome
    }

    async fn try_once(
        &mut self,
        kept: &mut Option<Fetched<'a>>,
        trust: Trust,
        mode: Mode,
    ) -> Result<(), Setback> {
        let workspace = self.workspace;
        let deadline_ms =
            if mode == Mode::Checking { workspace.now_ms() + CHECK_MS } else { self.deadline_ms };
        let _lock = Lock::take(workspace.host, &fetch_lock(workspace), deadline_ms).await.ok_or_else(busy)?;
        let budget = Budget { idle_ms: IDLE_MS, deadline_ms, with_waiting: true };
        let fetched = match kept.take() {
            _ if mode == Mode::Hurried => Fetched::lately(workspace).await.ok_or(Setback::Unsure)?,
            Some(earlier) => earlier.again(workspace, budget).await?,
            None => remote::fetch(workspace, budget).await?,
        };
        let tip = kept.insert(fetched);
        self.settle_earlier_pushes(tip).await?;

        let reader = workspace.reader_at(tip, trust).await?;
        self.landed.reader = Some(reader.clone());
        if self.may_fill && mode != Mode::Checking && workspace.is_half_moved(&tip.config) {
            return Err(Setback::Unfilled);
        }
        if self.action.is_none_or(|action| !action.mends()) {
            workspace.warn_all(&workspace.alarms(&reader).await?);
        }
        // A branch that the configuration does not name yet has no readers, so a note there has not landed.
        let is_moving = workspace.moving_to.borrow().is_some();
        let mut batch =
            if is_moving { Batch::default() } else { Batch::gather(workspace, &tip.tree(), &reader).await? };
        if mode == Mode::Hurried && !(batch.stuck.is_empty() && batch.held.is_empty()) {
            return Err(Setback::Unsure);
        }
        self.landed.stuck = std::mem::take(&mut batch.stuck);
        self.dequeue(std::mem::take(&mut batch.held), &reader).await;
        if batch.fresh.is_empty() && self.action.is_none() {
            return if mode == Mode::Hurried { Err(Setback::Unsure) } else { Ok(()) };
        }
        tip.check_for_landing()?;
        if mode == Mode::Checking {
            return Err(Error::failed(ErrorKind::NotLanded, "", "").into());
        }
        // With our ref out of sight, this push could not delete it, and the action could land twice.
        if self.offered.is_some() && (tip.waiting.is_none() || !self.takes_others) {
            return if self.withdraw().await {
                Err(Setback::Unsure)
            } else {
                Err(Setback::Push(Fault::new(Cause::LostRace, "")))
            };
        }

        let reader = reader.with_entries(Source::Landing, &batch.entries())?;
        let mut taken = if self.takes_others {
            Taken::gather(workspace, tip, &reader, self.own.as_ref()).await?
        } else {
            Taken::default()
        };
        let with_others = reader.clone().with_entries(Source::Landing, &taken.entries)?;
        let (reader, changes) = match self.action {
            None => (with_others, Changes::default()),
            Some(action) => match action.changes(workspace, tip, &with_others).await {
                Ok(changes) => (with_others, changes),
                // What only waits may yet be withdrawn, so it is no ground for a refusal.
                Err(_) if !taken.entries.is_empty() => {
                    taken = Taken::default();
                    let changes = action.changes(workspace, tip, &reader).await?;
                    (reader, changes)
                }
                Err(error) => return Err(error.into()),
            },
        };
        let own = self.own.as_ref().filter(|_| self.takes_others && tip.waiting.is_some());
        taken.refs.extend(own.map(|own| (own.name.clone(), own.commit)));

        match commit::build(workspace, tip, reader.clone(), &batch, &taken, &changes).await? {
            None if mode == Mode::Hurried => return Err(Setback::Unsure),
            None => {}
            Some((commit, healed)) => {
                workspace.messages.progress("Pushing");
                let budget = Budget { idle_ms: PUSH_IDLE_MS, ..budget };
                let pushed = tip
                    .store
                    .push(&tip.branch.name, (tip.commit, commit), &taken.refs, budget.patience(workspace))
                    .await;
                if let Err(fault) = pushed {
                    if fault.cause == Cause::Refused && !taken.refs.is_empty() {
                        (self.takes_others, self.may_wait) = (false, false);
                        return Err(Setback::Unsure);
                    }
                    if fault.cause == Cause::LostRace && mode == Mode::Usual {
                        self.wait(tip, &reader, &batch, &changes, budget).await;
                    }
                    self.unsettled.extend((!fault.is_certain()).then_some((tip.commit, commit, changes)));
                    return Err(Setback::Push(fault));
                }
                if own.is_some() {
                    self.forget_own();
                }
                tip.advance(workspace, commit).await;
                self.landed.healed = healed;
                workspace.warn_of_skipped(reader.skipped().unwrap_or_default());
            }
        }
        self.unsettled.clear();
        if self.action.is_some() {
            self.landed.changes = changes;
        }
        self.landed
            .warnings
            .extend(batch.companions.into_iter().map(|(id, companions)| (id, companions.warnings)));
        self.dequeue(batch.fresh, &reader).await;
        self.landed.reader = Some(reader);
        Ok(())
    }

    /// Leaves what has just lost a race on a ref of our own, where all of it may go that way.
    async fn wait(
        &mut self,
        tip: &Fetched<'_>,
        reader: &Reader<'_>,
        batch: &Batch,
        changes: &Changes,
        budget: Budget,
    ) {
        if self.own.is_some() || !std::mem::take(&mut self.may_wait) || tip.store.pushes_home != Some(true) {
            return;
        }
        let Some(offer) = self.offer(reader, batch, changes).await else { return };
        let Some(own) = OwnRef::prepare(self.workspace, tip, &offer).await else { return };
        match own.push(&tip.store, budget.patience(self.workspace)).await {
            Err(fault) if fault.is_certain() => OwnRef::forget(self.workspace),
            pushed => {
                self.may_arrive = pushed.is_err();
                (self.own, self.offered) = (Some(own), self.action.map(|_| changes.clone()));
            }
        }
    }

    async fn offer(&self, reader: &Reader<'_>, batch: &Batch, changes: &Changes) -> Option<Offer> {
        let workspace = self.workspace;
        let contested = match (self.action, changes.contested, changes.entries.as_slice()) {
            (None, ..) => None,
            (_, Some(overrides), entries @ [entry]) if !overrides.take_over => {
                let signatures = identity::signatures(
                    workspace,
                    reader.policy(),
                    entries,
                    &SigningOptions::now(workspace),
                )
                .await
                .ok()?;
                Some(Contested {
                    entry: Offered::of(entry, &signatures),
                    reopen: overrides.reopen,
                    deadline_ms: self.deadline_ms,
                })
            }
            _ => return None,
        };
        let mut notes = Vec::new();
        for (note, entry) in &batch.fresh {
            // Once others can land a note, it must never be stamped again.
            workspace
                .queue()
                .announce(note)
                .await
                .filter(|note| note.id == entry.id && note.text == entry.render() && !entry.is_redacted())?;
            let Companions { actions, signatures, warnings } = batch.companions.get(&entry.id)?;
            // Only its own landing can tell a writer what has gone wrong with its note.
            if !warnings.is_empty() {
                return None;
            }
            notes.push(Offered { basis: note.basis.clone(), ..Offered::of(entry, signatures) });
            notes.extend(actions.iter().map(|action| Offered::of(action, signatures)));
        }
        Offer::new(notes, contested)
    }

    /// Gives whether our ref was still waiting, so that nothing of it has landed or will.
    async fn withdraw(&mut self) -> bool {
        let workspace = self.workspace;
        let withdrawn = async {
            let store = workspace.transports().open(&workspace.config().await.board()?.remote).await.ok()?;
            let budget =
                Budget { idle_ms: CHECK_MS, deadline_ms: workspace.now_ms() + CHECK_MS, with_waiting: false };
            self.own.as_ref()?.withdraw(&store, budget.patience(workspace)).await.ok()
        };
        match withdrawn.await {
            Some(true) => {
                self.may_arrive = false;
                self.forget_own();
            }
            // The next fetch tells what became of it.
            Some(false) => {
                OwnRef::forget(workspace);
                self.own = None;
                return false;
            }
            None => return false,
        }
        true
    }

    fn forget_own(&mut self) {
        OwnRef::forget(self.workspace);
        (self.own, self.offered) = (None, None);
    }

    /// A push with no clear answer went through where its files are on the branch. It never will once the branch
    /// has moved on without them. So it is with our ref, once that is gone.
    async fn settle_earlier_pushes(&mut self, tip: &Fetched<'_>) -> Result {
        let pushes = self.unsettled.iter().map(|(_, commit, changes)| (Some(*commit), changes));
        for (commit, changes) in
            pushes.chain(self.offered.iter().chain(&self.was_offered).map(|changes| (None, changes)))
        {
            if self.action.is_some()
                && (commit.is_some_and(|commit| tip.commit == Some(commit))
                    || commit::is_in(tip, changes).await?)
            {
                self.action = None;
                (self.landed.changes, self.landed.has_action) = (changes.clone(), true);
            }
        }
        self.unsettled.retain(|(parent, ..)| *parent == tip.commit);
        let is_gone = |own: &OwnRef| {
            tip.waiting.as_ref().is_some_and(|waiting| waiting.iter().all(|(name, _)| *name != own.name))
        };
        self.may_arrive &= tip.waiting.is_none() || self.own.as_ref().is_none_or(is_gone);
        if self.own.as_ref().is_none_or(is_gone) && (self.own.is_some() || self.offered.is_some()) {
            self.was_offered = self.offered.take();
            self.forget_own();
        }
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
