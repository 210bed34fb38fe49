//! The state machine of a landing. [`State::next`] says what to do after each event, and does no I/O.
//!
//! ```text
//!            ┌───────────── Pause ◀──── Leave ◀──┐ a lost race, or another's turn
//!            ▼                                   │
//! Began ─▶ Look ─▶ Push ─────────────────────────┤
//!            │                                   ▼ landed, refused, or out of time
//!            └─▶ Prepare, then Look again     Withdraw ─▶ a last Look ─▶ Finish
//! ```

use agent_board_git::{Case, Cause, Fault};
use agent_board_host::{Error, ErrorKind, Exit, Result};

use super::pause::Pause;
use super::steps::{Event, Line, Listing, Look, Request, Sight, Step, Time, Withdrawal, Work};

/// How many waiting refs one push deletes, from the most to the fewest, as a host refuses each number. Each ref adds
/// two arguments, and Windows allows a command line 32,000 characters. Four and the branch make GitHub's usual limit.
pub(super) const REFS_PER_PUSH: [usize; 4] = [180, 4, 1, 0];
/// A fault that may pass gets this many tries.
const MOST_FAULTS: u32 = 4;
/// A branch that stands still while we lose this many races is stuck.
const MOST_STALLS: u32 = 5;

/// What a landing is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cargo {
    /// Only queued notes, which are safe where they are.
    Notes,
    /// An action too, which lands now or not at all.
    Action,
}

/// Whether a push of ours could still move the board's branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum LastPush {
    /// Each one has had a clear answer, or the branch has moved since.
    Settled,
    /// One had no clear answer, and the branch is still at its parent.
    Unanswered,
}

/// Where our waiting ref is. It usually goes from `Unmade` to `Accepted` to `Listed`, and back once a push deletes it.
/// The other states are for a ref whose fate is in doubt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum WaitingRef {
    /// We have none, or no longer.
    Unmade,
    /// An earlier command left one, and was killed.
    Inherited,
    /// Its push had no clear answer.
    Unanswered,
    /// Its push had no clear answer and it is not there, though it may yet arrive.
    Overdue,
    /// The remote has taken it, and no fetch has shown it.
    Accepted,
    /// The remote has taken it, and a fetch that should have shown it did not.
    Missing,
    /// A fetch has shown it.
    Listed,
    /// Another writer has deleted it, and only a fetch can tell whether it landed.
    Gone,
    /// It could not be deleted, and the landing goes on without it.
    Stranded,
}

#[derive(Debug, Clone)]
enum Phase {
    /// Trying on the tip that was saved within the last minute. Nothing is refused there.
    Guessing,
    Trying,
    /// Deleting our waiting ref, before ending with this.
    Withdrawing(Result),
    /// Looking whether all has landed after all, before ending with this error.
    Checking(Error),
}

#[derive(Debug, Clone)]
pub(super) struct State {
    cargo: Cargo,
    phase: Phase,
    push: LastPush,
    waiting_ref: WaitingRef,
    /// What our waiting ref asks, or the next one will.
    request: Request,
    /// As the last look found it.
    line: Line,
    /// How many waiting refs the host is thought to take in one push.
    pub most_refs: usize,
    failures: Failures,
}

#[derive(Debug, Clone, Copy, Default)]
struct Failures {
    lost_races: u32,
    /// Races that were lost since the branch last moved.
    stalls: u32,
    /// Faults that may pass, since the last race.
    faults: u32,
    /// Answers of HTTP 429.
    throttles: u32,
}

/// What is known before a landing begins.
pub(super) struct Start {
    pub cargo: Cargo,
    /// Whether to save a fetch by trying on the saved tip first.
    pub may_guess: bool,
    pub has_inherited_ref: bool,
    pub most_refs: usize,
    /// Whether the host has answered HTTP 429 lately.
    pub was_throttled: bool,
}

impl State {
    pub fn new(start: Start) -> State {
        State {
            cargo: start.cargo,
            phase: if start.may_guess && !start.has_inherited_ref { Phase::Guessing } else { Phase::Trying },
            push: LastPush::Settled,
            waiting_ref: if start.has_inherited_ref { WaitingRef::Inherited } else { WaitingRef::Unmade },
            request: Request::Offer,
            line: Line::Open,
            most_refs: start.most_refs,
            failures: Failures { throttles: start.was_throttled.into(), ..Failures::default() },
        }
    }

    pub fn next(mut self, event: Event, time: Time) -> (State, Step) {
        self.learn(&event);
        let step = match self.phase.clone() {
            Phase::Withdrawing(outcome) => self.check_or_finish(outcome),
            Phase::Checking(_) if has_all_landed(&event) => Step::Finish(Ok(())),
            Phase::Checking(error) => self.fail(error),
            Phase::Guessing => self.guess(event, time),
            Phase::Trying => self.try_on(event, time),
        };
        (self, step)
    }

    /// Whether a ref of this machine could be on the remote.
    pub fn has_waiting_ref(&self) -> bool {
        !matches!(self.waiting_ref, WaitingRef::Unmade | WaitingRef::Gone)
    }

    /// Notes what an event says of our push and our waiting ref, whatever the phase.
    fn learn(&mut self, event: &Event) {
        match event {
            Event::Looked(sight) => self.learn_from_look(sight),
            Event::Landed { deleted_own_ref } => {
                self.push = LastPush::Settled;
                if *deleted_own_ref {
                    self.waiting_ref = WaitingRef::Unmade;
                }
            }
            Event::PushFailed { fault, .. } if !fault.is_certain() => self.push = LastPush::Unanswered,
            Event::Left(request, answer) => self.learn_from_leaving(*request, answer),
            Event::Withdrew(withdrawal) => self.learn_from_withdrawal(withdrawal),
            _ => {}
        }
    }

    fn learn_from_look(&mut self, sight: &Sight) {
        use WaitingRef::*;
        self.line = sight.line;
        if sight.has_moved {
            self.push = LastPush::Settled;
            self.failures.stalls = 0;
        }
        let has_offer_landed = self.request == Request::Offer && sight.work == Work::None;
        self.waiting_ref = match (self.waiting_ref, sight.own_ref) {
            (Unanswered | Overdue | Accepted | Missing, Listing::Listed) => Listed,
            (Unanswered, Listing::Absent) => Overdue,
            // A host may hide the ref, so one that we never saw is known to be gone only where its offer has landed.
            (Accepted, Listing::Absent) if has_offer_landed => Unmade,
            (Accepted, Listing::Absent) => Missing,
            (Listed, Listing::Unknown) => Accepted,
            (Listed, Listing::Absent) | (Gone, _) => {
                // If there is still work, the offer was turned down, and would be again.
                self.request = Request::Turn;
                Unmade
            }
            (unchanged, _) => unchanged,
        };
    }

    fn learn_from_leaving(&mut self, request: Request, answer: &Result<(), Fault>) {
        self.request = request;
        let Err(fault) = answer else {
            self.waiting_ref = WaitingRef::Accepted;
            return;
        };
        if !fault.is_certain() {
            self.waiting_ref = WaitingRef::Unanswered;
        }
        if fault.is_refusal() {
            self.most_refs = 0;
        }
        if fault.cause == Cause::Throttled {
            self.failures.throttles += 1;
        }
    }

    fn learn_from_withdrawal(&mut self, withdrawal: &Withdrawal) {
        use WaitingRef::*;
        use Withdrawal::*;
        // A ref that was there, though no fetch showed it, is one that the host hides.
        if matches!((self.waiting_ref, withdrawal), (Missing, Deleted) | (_, Refused { .. })) {
            self.most_refs = 0;
        }
        self.waiting_ref = match (self.waiting_ref, withdrawal) {
            (_, Deleted | Refused { is_emptied: true }) | (Inherited, WasGone) => Unmade,
            (Unanswered | Overdue, WasGone) => Overdue,
            (_, WasGone) => Gone,
            (_, Refused { is_emptied: false }) | (Inherited, Failed(_)) => Stranded,
            (unchanged, Failed(_)) => unchanged,
        };
    }

    /// A guess that fails proves nothing, since the tip may only be old.
    fn guess(&mut self, event: Event, time: Time) -> Step {
        match event {
            Event::Began => Step::Look(Look::Saved),
            Event::Looked(Sight { work: Work::Ours, .. }) => Step::Push { most_refs: 0 },
            Event::Landed { .. } => self.close(Ok(())),
            Event::PushFailed { ref fault, .. } if fault.cause != Cause::LostRace => {
                self.phase = Phase::Trying;
                self.try_on(event, time)
            }
            _ => {
                self.phase = Phase::Trying;
                Step::Look(Look::Fresh)
            }
        }
    }

    fn try_on(&mut self, event: Event, time: Time) -> Step {
        if has_all_landed(&event) {
            return self.close(Ok(()));
        }
        if time == Time::Interrupted {
            return self.close(Err(interrupted()));
        }
        match event {
            Event::Began if self.waiting_ref == WaitingRef::Inherited => Step::Withdraw,
            Event::Looked(Sight { work: Work::Groundwork, .. }) => Step::Prepare,
            Event::Looked(_) => self.push_or_wait(),
            Event::PushFailed { fault, refs } if refs > 0 && fault.is_refusal() => {
                // A login that may not touch one such ref may not touch fewer either.
                let is_fewer = |most: &usize| *most < refs && fault.cause != Cause::Login;
                self.most_refs = REFS_PER_PUSH.into_iter().find(is_fewer).unwrap_or(0);
                self.push_or_wait()
            }
            Event::PushFailed { fault, .. } if fault.cause == Cause::LostRace => self.lose_race(fault, time),
            Event::PushFailed { fault, .. } => self.meet_fault(fault.into(), time),
            Event::Left(..) => Step::Pause(self.pause_in_crowd()),
            Event::Withdrew(Withdrawal::Failed(error)) if self.waiting_ref != WaitingRef::Stranded => {
                self.meet_fault(error, time)
            }
            Event::Failed(error) => self.meet_fault(error, time),
            Event::Began
            | Event::Unsure
            | Event::Prepared
            | Event::Paused
            | Event::Withdrew(_)
            | Event::Landed { .. } => Step::Look(Look::Fresh),
        }
    }

    /// After a look that has found work of ours.
    fn push_or_wait(&self) -> Step {
        let is_others_turn = matches!(self.line, Line::TurnsAhead(_));
        match self.waiting_ref {
            // Our push could not delete the ref, so what it holds could land twice.
            WaitingRef::Unanswered | WaitingRef::Accepted | WaitingRef::Missing => Step::Withdraw,
            WaitingRef::Listed if self.most_refs == 0 => Step::Withdraw,
            WaitingRef::Listed if is_others_turn => Step::Pause(self.pause_in_crowd()),
            _ if is_others_turn && self.may_leave_ref() => Step::Leave(self.request),
            _ => Step::Push { most_refs: self.most_refs },
        }
    }

    /// A ref costs a push, which a host that throttles cannot spare.
    fn may_leave_ref(&self) -> bool {
        self.waiting_ref == WaitingRef::Unmade
            && self.push == LastPush::Settled
            && self.line != Line::Closed
            && self.most_refs > 0
            && self.failures.throttles == 0
    }

    fn lose_race(&mut self, fault: Fault, time: Time) -> Step {
        self.failures.lost_races += 1;
        self.failures.stalls += 1;
        self.failures.faults = 0;
        if self.failures.stalls >= MOST_STALLS {
            self.close(Err(Fault::of(Case::STUCK, fault.detail).into()))
        } else if time == Time::Up {
            self.close(Err(fault.into()))
        } else if self.may_leave_ref() {
            Step::Leave(self.request)
        } else {
            Step::Pause(self.pause_in_crowd())
        }
    }

    fn meet_fault(&mut self, error: Error, time: Time) -> Step {
        let pause = match error.kind {
            ErrorKind::Throttled => {
                self.failures.throttles += 1;
                // Notes go back to the queue, which leaves the host's next push to an action.
                (self.cargo == Cargo::Action || self.failures.throttles == 1).then_some(Pause::Throttled)
            }
            ErrorKind::Contended | ErrorKind::RemoteBusy | ErrorKind::Git => {
                self.failures.faults += 1;
                (self.failures.faults < MOST_FAULTS).then(|| self.back_off())
            }
            _ => None,
        };
        match pause {
            Some(pause) if time == Time::Left => Step::Pause(pause),
            // A request that the deadline cut short says nothing of the network.
            _ if error.kind == ErrorKind::Timeout && time == Time::Up && self.has_met_crowd() => {
                self.close(Err(out_of_time_in_crowd()))
            }
            _ => self.close(Err(error)),
        }
    }

    fn has_met_crowd(&self) -> bool {
        self.failures.lost_races > 0 || self.waiting_ref != WaitingRef::Unmade
    }

    fn pause_in_crowd(&self) -> Pause {
        let is_in_line = matches!(self.waiting_ref, WaitingRef::Accepted | WaitingRef::Listed);
        match (self.request, self.line) {
            _ if !is_in_line || self.failures.stalls > 1 => self.back_off(),
            (Request::Offer, _) => Pause::Offered,
            (Request::Turn, Line::TurnsAhead(turns_ahead)) => Pause::InLine { turns_ahead },
            (Request::Turn, _) => Pause::InLine { turns_ahead: 0 },
        }
    }

    fn back_off(&self) -> Pause {
        let Failures { lost_races, stalls, faults, .. } = self.failures;
        Pause::BackOff { tries: lost_races + faults, faults: faults + stalls.saturating_sub(1) }
    }

    /// Begins to end the landing, which must leave nothing behind that could land later.
    fn close(&mut self, outcome: Result) -> Step {
        use WaitingRef::*;
        if matches!(self.waiting_ref, Unanswered | Overdue | Accepted | Missing | Listed) {
            self.phase = Phase::Withdrawing(outcome);
            return Step::Withdraw;
        }
        self.check_or_finish(outcome)
    }

    fn check_or_finish(&mut self, outcome: Result) -> Step {
        match outcome {
            Err(error) if self.push == LastPush::Unanswered || self.is_offer_out() => {
                self.phase = Phase::Checking(error);
                Step::Look(Look::Last)
            }
            outcome => Step::Finish(outcome),
        }
    }

    /// Whether another writer may have landed our entries, or still could.
    fn is_offer_out(&self) -> bool {
        self.request == Request::Offer && self.waiting_ref != WaitingRef::Unmade
    }

    fn fail(&self, error: Error) -> Step {
        let may_land_later = self.cargo == Cargo::Action && self.is_offer_out();
        let exit =
            if self.push == LastPush::Unanswered || may_land_later { Exit::Unsettled } else { error.exit };
        Step::Finish(Err(Error { exit, ..error }))
    }
}

fn has_all_landed(event: &Event) -> bool {
    matches!(event, Event::Landed { .. } | Event::Looked(Sight { work: Work::None, .. }))
}

fn interrupted() -> Error {
    Error::failed(ErrorKind::Interrupted, "a signal ended the landing", "run the command again")
}

fn out_of_time_in_crowd() -> Error {
    Error::failed(
        ErrorKind::Timeout,
        "the time ran out while other pushes kept winning",
        "try again, or raise --timeout",
    )
}

#[cfg(test)]
#[path = "state_tests.rs"]
mod tests;
