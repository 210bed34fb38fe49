//! Telling a hopeless task from a fault that fails every task, such as a spent quota or a red default branch.
//!
//! A task whose runs have all failed is at first only a suspect. It is blamed once an agent that began later has done
//! well on another task.

/// So many tasks that fail for the same reason, with no success after them, have one cause.
const ENOUGH_ALIKE: usize = 3;

/// The tasks of one loop that wait for a verdict.
#[derive(Debug)]
pub struct Suspects<T> {
    cases: Vec<Case<T>>,
    has_succeeded: bool,
}

#[derive(Debug)]
struct Case<T> {
    task: T,
    /// Why its last run failed.
    reason: String,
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
        Suspects { cases: Vec::new(), has_succeeded: false }
    }
}

impl<T> Suspects<T> {
    /// Takes a task whose last run has just failed, for this reason.
    pub fn add(&mut self, task: T, reason: &str, now_ms: i64) {
        self.cases.push(Case { task, reason: reason.to_owned(), since_ms: now_ms });
    }

    /// An agent that began at this time has done well. It gives the tasks that are thereby blamed.
    pub fn succeed(&mut self, began_ms: i64) -> Vec<T> {
        self.has_succeeded = true;
        self.cases.extract_if(.., |case| case.since_ms <= began_ms).map(|case| case.task).collect()
    }

    /// Drops the suspects that are no longer the loop's to judge.
    pub fn forget(&mut self, is_gone: impl Fn(&T) -> bool) {
        self.cases.retain(|case| !is_gone(&case.task));
    }

    /// Whether further claims would only add to the suspects.
    pub fn stop_claims(&self) -> bool {
        !self.reasons_of_at_least(ENOUGH_ALIKE).is_empty()
    }

    /// Judges all that are left. Two that fail alike are spared only where nothing has ever succeeded. One alone cannot
    /// be told from a hopeless task, and so is blamed.
    pub fn judge(&mut self) -> Verdict<T> {
        let common = self.reasons_of_at_least(if self.has_succeeded { ENOUGH_ALIKE } else { 2 });
        let spared = self.cases.extract_if(.., |case| common.contains(&case.reason));
        let spared = spared.map(|case| case.task).collect();
        Verdict { spared, blamed: self.cases.drain(..).map(|case| case.task).collect() }
    }

    fn reasons_of_at_least(&self, least: usize) -> Vec<String> {
        let reasons = || self.cases.iter().map(|case| &case.reason);
        reasons()
            .filter(|reason| reasons().filter(|other| other == reason).count() >= least)
            .cloned()
            .collect()
    }
}
