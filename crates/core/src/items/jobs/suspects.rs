//! Telling a hopeless task from a fault that fails every task, such as a spent quota or a red default branch.
//!
//! A task whose runs have all failed is at first only a suspect. It is blamed once an agent that began later has done
//! well on another task.

/// So many tasks that fail alike, with no success after them, have one cause.
const ENOUGH_ALIKE: usize = 3;

/// How a run of an agent has failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The agent did not exit 0.
    Crash,
    /// It ran out of time.
    Timeout,
    /// It changed nothing, or gave the task back.
    NoWork,
    /// The work conflicts with the default branch.
    Conflict,
    /// The project's check failed.
    Check,
    /// Git, a hook or the board refused the work.
    Refused,
}

/// The tasks of one loop that wait for a verdict.
#[derive(Debug)]
pub struct Suspects<T> {
    waiting: Vec<Suspect<T>>,
    has_succeeded: bool,
}

#[derive(Debug)]
struct Suspect<T> {
    task: T,
    kind: FailureKind,
    since_ms: i64,
}

/// What becomes of the suspects that are left when no further run can tell more.
#[derive(Debug, PartialEq, Eq)]
pub struct Verdict<T> {
    /// These go to a person.
    pub blamed: Vec<T>,
    /// These have failed for one cause, which is not theirs. The loop stops.
    pub spared: Vec<T>,
}

impl<T> Default for Suspects<T> {
    fn default() -> Self {
        Suspects { waiting: Vec::new(), has_succeeded: false }
    }
}

impl<T> Suspects<T> {
    /// Takes a task whose last run has just failed. It gives the task back where it can be blamed at once.
    pub fn add(&mut self, task: T, kind: FailureKind, now_ms: i64) -> Option<T> {
        if kind == FailureKind::Conflict {
            return Some(task);
        }
        self.waiting.push(Suspect { task, kind, since_ms: now_ms });
        None
    }

    /// An agent that began at this time has done well. It gives the tasks that are thereby blamed.
    pub fn succeed(&mut self, began_ms: i64) -> Vec<T> {
        self.has_succeeded = true;
        let earlier = self.waiting.extract_if(.., |suspect| suspect.since_ms <= began_ms);
        earlier.map(|suspect| suspect.task).collect()
    }

    /// Drops the suspects that are no longer the loop's to judge.
    pub fn forget(&mut self, is_gone: impl Fn(&T) -> bool) {
        self.waiting.retain(|suspect| !is_gone(&suspect.task));
    }

    /// The tasks that wait for a verdict.
    pub fn tasks(&self) -> impl Iterator<Item = &T> {
        self.waiting.iter().map(|suspect| &suspect.task)
    }

    /// Whether further claims would only add to the suspects.
    pub fn stop_claims(&self) -> bool {
        !self.kinds_of_at_least(ENOUGH_ALIKE).is_empty()
    }

    /// Judges all that are left. Two that fail alike are spared only where nothing has ever succeeded. One alone cannot
    /// be told from a hopeless task, and so is blamed.
    pub fn judge(&mut self) -> Verdict<T> {
        let common = self.kinds_of_at_least(if self.has_succeeded { ENOUGH_ALIKE } else { 2 });
        let spared = self.waiting.extract_if(.., |suspect| common.contains(&suspect.kind));
        let spared = spared.map(|suspect| suspect.task).collect();
        Verdict { spared, blamed: self.waiting.drain(..).map(|suspect| suspect.task).collect() }
    }

    fn kinds_of_at_least(&self, least: usize) -> Vec<FailureKind> {
        let kinds = || self.waiting.iter().map(|suspect| suspect.kind);
        kinds().filter(|kind| kinds().filter(|other| other == kind).count() >= least).collect()
    }
}
