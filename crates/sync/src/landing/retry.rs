//! Whether to try again, and how long to pause first.

use agent_board_git::{Case, Cause, Fault};
use agent_board_host::{Error, ErrorKind};

use crate::workspace::Workspace;

const LONGEST_PAUSE_MS: i64 = 15_000;
/// A fault that is no lost race gets this many tries. So does a race that nobody seems to win.
const MOST_STRIKES: u32 = 4;
const SHORTEST_PAUSE_AFTER_FAULT_MS: i64 = 200;

pub(super) struct Retry {
    deadline_ms: i64,
    pub tries: u32,
    strikes: u32,
    /// Races in a row that were lost while the branch stood still.
    stalls: u32,
    is_hopeless: bool,
    has_lost: bool,
    /// A push had no clear answer, so one more look is owed even when no more tries are.
    must_check: bool,
    /// The fault that led to that last look.
    before_check: Option<Error>,
    latest: Option<Error>,
}

impl Retry {
    pub fn new(deadline_ms: i64) -> Retry {
        Retry {
            deadline_ms,
            tries: 0,
            strikes: 0,
            stalls: 0,
            is_hopeless: false,
            has_lost: false,
            must_check: false,
            before_check: None,
            latest: None,
        }
    }

    pub fn is_last_check(&self) -> bool {
        self.before_check.is_some()
    }

    /// Notes a push that failed, and gives its error. `has_moved` is whether the branch moved since the try before.
    pub fn note_push(&mut self, fault: Fault, has_moved: bool) -> Error {
        self.stalls = if fault.cause == Cause::LostRace && !has_moved { self.stalls + 1 } else { 0 };
        let must_check = !fault.is_certain();
        let error = Error::from(if self.stalls < MOST_STRIKES {
            fault
        } else {
            Fault::of(Case::STUCK, fault.detail)
        });
        self.note(&error, has_moved);
        self.must_check = must_check;
        error
    }

    pub fn note(&mut self, error: &Error, has_moved: bool) {
        self.tries += 1;
        self.has_lost |= error.kind == ErrorKind::Contended;
        match error.kind {
            ErrorKind::Contended if has_moved => self.strikes = 0,
            ErrorKind::Contended | ErrorKind::RemoteBusy | ErrorKind::Git => self.strikes += 1,
            _ => self.is_hopeless = true,
        }
        self.must_check = false;
        self.latest = Some(error.clone());
    }

    /// `None` to give up. Pauses grow with the crowd, and scale with how long a try takes here.
    pub fn pause(&mut self, workspace: &Workspace, duration_ms: i64, is_waiting: bool) -> Option<i64> {
        let left_ms = self.deadline_ms - workspace.now_ms();
        if self.is_last_check() {
            return None;
        }
        if self.is_hopeless || self.strikes >= MOST_STRIKES || left_ms <= 0 {
            self.before_check = self.latest.take().filter(|_| self.must_check);
            return self.is_last_check().then_some(0);
        }
        if is_waiting {
            // The first of a crowd to look again lands them all, so few must look early and most late.
            let late =
                (0..3).map(|_| i64::from(workspace.host.clock.random() % 1000)).max().unwrap_or_default();
            return Some((duration_ms * (300 + 5 * late / 2) / 1000).min(left_ms / 3));
        }
        let longest = (duration_ms.max(1) << (self.tries + 1).min(20)).min(LONGEST_PAUSE_MS);
        // Near the deadline there is room for a few quick tries, which beats one late one.
        let longest = longest.min((left_ms - duration_ms) / 2).max(1);
        let shortest = (SHORTEST_PAUSE_AFTER_FAULT_MS * i64::from(self.strikes)).min(left_ms);
        Some(shortest.max(i64::from(workspace.host.clock.random()) % longest))
    }

    /// The error to report: a last check only confirms the one before it.
    pub fn verdict(self, workspace: &Workspace, last: Error) -> Error {
        let error = self.before_check.unwrap_or(last);
        // A request that the deadline cut short says nothing of the network.
        if error.kind == ErrorKind::Timeout && self.has_lost && workspace.now_ms() >= self.deadline_ms {
            return Error::failed(
                ErrorKind::Timeout,
                "the time ran out while other pushes kept winning",
                "try again, or raise --timeout",
            );
        }
        error
    }
}
