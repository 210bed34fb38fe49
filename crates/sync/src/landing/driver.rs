//! Taking the steps that the state machine chooses. Each one does its I/O, and gives an event.

use agent_board_git::ObjectStore;
use agent_board_host::{Error, ErrorKind, Oid, Result, Update};
use agent_board_index::{Tree, Trust, is_outdated};

use super::action::Action;
use super::batch::Batch;
use super::commit;
use super::groundwork::Groundwork;
use super::landed::Landed;
use super::limits::HostLimits;
use super::line::Ref;
use super::lookout::{CLOSING_MS, Lookout};
use super::offer::{Offer, Turn};
use super::own_ref::OwnRef;
use super::pause::Pause;
use super::proposal::{Proposal, Round};
use super::state::{Cargo, REFS_PER_PUSH, Start, State};
use super::steps::{Event, Look, Request, Sight, Step, Time, Withdrawal, Work};
use crate::changes::Changes;
use crate::remote::{Budget, Fetched};
use crate::workspace::Workspace;

/// A server's own hooks may run for a while without a word.
const PUSH_IDLE_MS: i64 = 30_000;
/// A pause is slept in pieces, so that a signal ends it.
const SLEEP_PIECE_MS: i64 = 100;

struct Driver<'a, 'b> {
    workspace: &'a Workspace<'a>,
    /// Until it has landed.
    action: Option<&'b dyn Action<'a>>,
    deadline_ms: i64,
    landed: Landed<'a>,
    lookout: Lookout<'a>,
    /// What the latest look found, unless a step has failed since.
    round: Option<Round<'a>>,
    groundwork: Groundwork,
    /// Each form of the action that may have landed without our hearing of it.
    sent: Vec<Sent>,
    /// Our waiting ref, while it may be on the remote.
    own: Option<OwnRef>,
    trust: Trust,
}

/// The action as it went out: in a push that had no clear answer, or on our waiting ref.
struct Sent {
    /// That of the push.
    commit: Option<Oid>,
    changes: Changes,
}

/// Runs one landing. The caller holds the landing lock, and resumes the signals afterwards.
pub(super) async fn run<'a>(
    workspace: &'a Workspace<'a>,
    action: Option<&dyn Action<'a>>,
    deadline_ms: i64,
) -> Landed<'a> {
    // Another landing may have fetched while this one waited for the lock.
    workspace.forget_config();
    let mut driver = Driver {
        workspace,
        action,
        deadline_ms,
        landed: Landed::default(),
        lookout: Lookout::new(workspace, deadline_ms),
        round: None,
        groundwork: Groundwork::default(),
        sent: Vec::new(),
        own: OwnRef::load(workspace),
        trust: Trust::Full,
    };
    let mut state = State::new(Start {
        cargo: if action.is_some() { Cargo::Action } else { Cargo::Notes },
        may_guess: driver.lookout.may_guess() && !driver.is_repair(),
        has_inherited_ref: driver.own.is_some(),
        most_refs: HostLimits::most_refs(workspace),
        was_throttled: HostLimits::was_throttled(workspace),
    });
    let mut event = Event::Began;
    loop {
        let step;
        (state, step) = state.next(event, driver.time());
        if !state.has_waiting_ref() {
            driver.forget_own_ref();
        }
        let taken = match step {
            Step::Look(look) => driver.look(look).await,
            Step::Prepare => driver.prepare().await,
            Step::Push { most_refs } => driver.push(most_refs).await,
            Step::Leave(request) => driver.leave(request).await,
            Step::Withdraw => Ok(Event::Withdrew(driver.withdraw().await)),
            Step::Pause(pause) => Ok(driver.pause(pause).await),
            Step::Finish(outcome) => return driver.finish(outcome, state.most_refs),
        };
        event = taken.unwrap_or_else(|error| driver.event_of(error));
    }
}

impl<'a> Driver<'a, '_> {
    fn time(&self) -> Time {
        if self.workspace.host.processes.is_interrupted() {
            Time::Interrupted
        } else if self.workspace.now_ms() >= self.deadline_ms {
            Time::Up
        } else {
            Time::Left
        }
    }

    fn is_repair(&self) -> bool {
        self.action.is_some_and(|action| action.is_repair())
    }

    fn push_budget(&self) -> Budget {
        Budget::new(PUSH_IDLE_MS, self.deadline_ms)
    }

    /// After an error, the next look fetches everything again.
    fn event_of(&mut self, error: Error) -> Event {
        if let Some(round) = self.round.take() {
            discard_if_damaged(&round.tip.store, &error);
        }
        if is_outdated(&error) && self.trust == Trust::Full {
            self.trust = Trust::None;
            return Event::Unsure;
        }
        Event::Failed(error)
    }

    async fn look(&mut self, look: Look) -> Result<Event> {
        let fetched = self.round.take().filter(|round| round.look != Look::Saved).map(|round| round.tip);
        let Some(tip) = self.lookout.tip(look, fetched).await? else { return Ok(Event::Unsure) };
        let store = tip.store.clone();
        self.examine(look, tip).await.inspect_err(|error| discard_if_damaged(&store, error))
    }

    /// Finds what of ours a tip has, and what is left to land on it.
    async fn examine(&mut self, look: Look, tip: Fetched<'a>) -> Result<Event> {
        let workspace = self.workspace;
        self.find_sent_action(&tip).await?;
        let reader = workspace.reader_at(&tip, self.trust).await?;
        self.landed.reader = Some(reader.clone());
        if !self.is_repair() {
            workspace.warn_all(&workspace.alarms(&reader)?);
        }

        let queued = workspace.queue().waiting().await;
        let has_cargo = self.action.is_some() || !queued.is_empty();
        let mut batch = Batch::default();
        let work = if self.groundwork.find(workspace, &tip, &reader, has_cargo, self.trust).await? {
            Work::Groundwork
        } else {
            batch = Batch::gather(workspace, &tip.tree(), &reader, &queued).await?;
            if look == Look::Saved && !(batch.stuck.is_empty() && batch.held.is_empty()) {
                return Ok(Event::Unsure);
            }
            self.landed.stuck = std::mem::take(&mut batch.stuck);
            self.landed.dequeue(workspace, std::mem::take(&mut batch.held), reader.leaks()).await;
            if batch.fresh.is_empty() && self.action.is_none() { Work::None } else { Work::Ours }
        };
        if work != Work::None {
            tip.check_for_landing()?;
        }

        let (waiters, line) = self.lookout.line(look, &tip, self.own.as_ref()).await?;
        let sight =
            Sight { work, has_moved: self.lookout.complete(&tip), own_ref: waiters.own_listing(), line };
        self.round = Some(Round { tip, look, reader, batch, waiters });
        Ok(Event::Looked(sight))
    }

    /// An action that was sent has landed where its files are on the board's branch. They may be on the default branch
    /// instead, if the board has only just left that.
    async fn find_sent_action(&mut self, tip: &Fetched<'_>) -> Result {
        let left = if self.lookout.has_left_branch(tip) { tip.home.clone() } else { None };
        let left = left.map(|(store, commit)| Tree::Commit(store, commit));
        for Sent { commit, changes } in &self.sent {
            let mut has_landed = commit.is_some() && *commit == tip.commit;
            for tree in [&tip.tree()].into_iter().chain(&left) {
                has_landed = has_landed || changes.are_in(tree).await?;
            }
            if has_landed && self.action.take().is_some() {
                self.landed.action = Some(changes.clone());
            }
        }
        Ok(())
    }

    async fn prepare(&mut self) -> Result<Event> {
        let patience = self.push_budget().patience(self.workspace);
        let Some(round) = &mut self.round else { return Ok(Event::Unsure) };
        self.groundwork.push(self.workspace, round, patience).await.map(|()| Event::Prepared)
    }

    async fn push(&mut self, most_refs: usize) -> Result<Event> {
        let workspace = self.workspace;
        let budget = self.push_budget();
        let Some(round) = &mut self.round else { return Ok(Event::Unsure) };
        let Proposal { reader, taken, changes, deletions } =
            round.propose(workspace, self.action, most_refs).await?;
        let built =
            commit::build(workspace, &round.tip, reader.clone(), &round.batch, &taken, &changes).await?;
        let tip = &mut round.tip;
        let mut deleted_own_ref = false;
        match built {
            // With nothing to push, nothing would prove a saved tip current.
            None if round.look == Look::Saved => return Ok(Event::Unsure),
            None if most_refs > 0 => {
                delete_abandoned(workspace, &tip.store, &round.waiters.abandoned, budget).await
            }
            None => {}
            Some(built) => {
                workspace.messages.progress("Pushing");
                // Git goes on without us, so a signal must not end the program before it can say what became of an action.
                if self.action.is_some() {
                    workspace.host.processes.defer_signals();
                }
                let moved = (tip.commit, built.commit);
                if let Err(fault) =
                    tip.store.push(&tip.branch.name, moved, &deletions, budget.patience(workspace)).await
                {
                    if !fault.is_certain() && self.action.is_some() {
                        self.sent.push(Sent { commit: Some(built.commit), changes });
                    }
                    return Ok(Event::PushFailed { fault, refs: deletions.len() });
                }
                deleted_own_ref = round.waiters.own.as_ref().is_some_and(|own| deletions.contains(own));
                tip.advance(workspace, built.commit).await;
                self.landed.healed = built.healed;
                workspace.warn_of_skipped(reader.skipped().unwrap_or_default());
            }
        }
        if self.action.take().is_some() {
            self.landed.action = Some(changes);
        }
        let Batch { fresh, companions, .. } = std::mem::take(&mut round.batch);
        self.landed.warnings.extend(companions.into_iter().map(|(id, companions)| (id, companions.warnings)));
        self.landed.dequeue(workspace, fresh, reader.leaks()).await;
        self.landed.reader = Some(reader);
        Ok(Event::Landed { deleted_own_ref })
    }

    async fn leave(&mut self, wanted: Request) -> Result<Event> {
        let workspace = self.workspace;
        let Some(round) = &self.round else { return Ok(Event::Unsure) };
        // An action that would be refused must not wait for that.
        let changes = match self.action {
            Some(action) => Some(round.propose(workspace, Some(action), 0).await?.changes),
            None => None,
        };
        let offer = match wanted {
            Request::Offer => round.offer(workspace, changes.as_ref(), self.deadline_ms).await,
            Request::Turn => None,
        };
        let request = if offer.is_some() { Request::Offer } else { Request::Turn };
        let turn = Turn { try_ms: self.lookout.try_ms(), deadline_ms: self.deadline_ms };
        let own = OwnRef::prepare(workspace, &round.tip, &offer.unwrap_or(Offer::of_turn(turn))).await?;
        workspace.host.processes.defer_signals();
        let answer = own.push(&round.tip.store, self.push_budget().patience(workspace)).await;
        self.own = Some(own);
        if request == Request::Offer {
            self.sent.extend(changes.map(|changes| Sent { commit: None, changes }));
        }
        Ok(Event::Left(request, answer))
    }

    async fn withdraw(&mut self) -> Withdrawal {
        let workspace = self.workspace;
        let Some(own) = &self.own else { return Withdrawal::WasGone };
        let store = match &self.round {
            Some(round) => Ok(round.tip.store.clone()),
            None => open_board(workspace).await,
        };
        let store = match store {
            Ok(store) => store,
            Err(error) => return Withdrawal::Failed(error),
        };
        let patience = Budget::new(CLOSING_MS, workspace.now_ms() + CLOSING_MS).patience(workspace);
        let withdrawal = own.withdraw(workspace, &store, patience).await;
        if matches!(withdrawal, Withdrawal::Refused { .. }) {
            self.forget_own_ref();
        }
        withdrawal
    }

    async fn pause(&mut self, pause: Pause) -> Event {
        let workspace = self.workspace;
        self.lookout.rest();
        workspace.messages.progress("Waiting to push again");
        let below = |bound: i64| i64::from(workspace.host.clock.random()) % bound;
        let mut left_ms =
            pause.length_ms(self.lookout.try_ms(), self.deadline_ms - workspace.now_ms(), below);
        while left_ms > 0 && self.time() != Time::Interrupted {
            workspace.host.clock.sleep(left_ms.min(SLEEP_PIECE_MS)).await;
            left_ms -= SLEEP_PIECE_MS;
        }
        Event::Paused
    }

    /// Call this once our waiting ref is off the remote, or beyond our reach.
    fn forget_own_ref(&mut self) {
        if self.own.take().is_some() {
            OwnRef::forget(self.workspace);
        }
    }

    fn finish(self, outcome: Result, most_refs: usize) -> Landed<'a> {
        let failure = outcome.as_ref().err().map(|error| error.kind);
        // Where the branch itself is refused, the refusals say nothing of the refs.
        if !matches!(failure, Some(ErrorKind::PushRefused | ErrorKind::Login)) {
            HostLimits::lower_refs(self.workspace, most_refs);
        }
        if failure == Some(ErrorKind::Throttled) {
            HostLimits::note_throttle(self.workspace);
        }
        Landed { failure: outcome.err(), ..self.landed }
    }
}

/// An object that cannot be read must not fail the next try too.
fn discard_if_damaged(store: &ObjectStore, error: &Error) {
    if error.kind == ErrorKind::Git {
        store.discard();
    }
}

/// With no commit to carry them, a few at a time. A failure leaves them to the next lander.
async fn delete_abandoned(workspace: &Workspace<'_>, store: &ObjectStore<'_>, refs: &[Ref], budget: Budget) {
    for few in refs.chunks(REFS_PER_PUSH[1]) {
        let _ =
            store.update(&Vec::from_iter(few.iter().map(Update::deletion)), budget.patience(workspace)).await;
    }
}

/// The way to the board's remote, with no request yet.
pub(super) async fn open_board<'a>(workspace: &'a Workspace<'a>) -> Result<ObjectStore<'a>> {
    Ok(workspace.transports().open(&workspace.config().await.remote.clone()?).await?)
}
