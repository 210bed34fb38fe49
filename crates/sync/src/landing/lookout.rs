//! Getting the board's tip for each try, and following the line of other writers from one try to the next.

use agent_board_host::{Error, ErrorKind, Lock, Oid, Result};

use super::limits::BlindPushes;
use super::line::{TurnTimer, Waiters};
use super::own_ref::OwnRef;
use super::steps::{Line, Look};
use crate::remote;
use crate::remote::{Budget, Fetched, fetch_lock};
use crate::workspace::Workspace;

pub(super) const IDLE_MS: i64 = 15_000;
/// Time past the deadline for withdrawing our ref, and again for finding out what became of a push.
pub(super) const CLOSING_MS: i64 = 5000;

pub(super) struct Lookout<'a> {
    workspace: &'a Workspace<'a>,
    deadline_ms: i64,
    /// After half of its time, a landing no longer waits for other writers' turns.
    patient_until_ms: i64,
    /// Held from a look until the next pause, so that no fetch on this machine comes between a look and its push.
    fetch_lock: Option<Lock<'a>>,
    /// When the latest look began.
    began_ms: i64,
    /// The key of the board's branch and its commit, at the latest look that was completed.
    last_seen: Option<(String, Option<Oid>)>,
    turns: TurnTimer,
    blind_pushes: BlindPushes,
}

impl<'a> Lookout<'a> {
    pub fn new(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Self {
        let now_ms = workspace.now_ms();
        Lookout {
            workspace,
            deadline_ms,
            patient_until_ms: now_ms + (deadline_ms - now_ms) / 2,
            fetch_lock: None,
            began_ms: now_ms,
            last_seen: None,
            turns: TurnTimer::default(),
            blind_pushes: BlindPushes::load(workspace),
        }
    }

    pub fn may_guess(&self) -> bool {
        self.blind_pushes.allows_another()
    }

    /// How long the current try has taken.
    pub fn try_ms(&self) -> i64 {
        self.workspace.now_ms() - self.began_ms
    }

    /// Lets this machine's readers fetch, until the next look.
    pub fn rest(&mut self) {
        self.fetch_lock = None;
    }

    /// With the tip that an earlier look has `fetched`, it asks only for that branch. `None` where there is no saved tip
    /// that a push could prove current.
    pub async fn tip(&mut self, look: Look, fetched: Option<Fetched<'a>>) -> Result<Option<Fetched<'a>>> {
        let workspace = self.workspace;
        self.began_ms = workspace.now_ms();
        let is_last = look == Look::Last;
        let deadline_ms = if is_last { self.began_ms + CLOSING_MS } else { self.deadline_ms };
        if self.fetch_lock.is_none() {
            let gives_up = || !is_last && workspace.host.processes.is_interrupted();
            let lock =
                Lock::take_unless(workspace.host, &fetch_lock(workspace), deadline_ms, &gives_up).await;
            self.fetch_lock = Some(lock.ok_or_else(busy)?);
        }
        let has_firm_place = |tip: &Fetched| tip.has_firm_place(workspace);
        if look == Look::Saved {
            return Ok(Fetched::lately(workspace).await.filter(has_firm_place));
        }
        let budget =
            Budget { with_waiting: true, is_interruptible: !is_last, ..Budget::new(IDLE_MS, deadline_ms) };
        match fetched.filter(has_firm_place) {
            Some(fetched) => fetched.again(workspace, budget).await.map(Some),
            None => remote::fetch(workspace, budget).await.map(Some),
        }
    }

    /// The waiting refs at a tip, and what they mean for us.
    pub async fn line(
        &mut self,
        look: Look,
        tip: &Fetched<'_>,
        own: Option<&OwnRef>,
    ) -> Result<(Waiters, Line)> {
        let workspace = self.workspace;
        let mut waiters = Waiters::read(tip, own).await?;
        self.turns.end_turns(&mut waiters, workspace.now_ms());
        if look == Look::Saved {
            self.blind_pushes.count_one(workspace);
        } else {
            self.blind_pushes.note_look(workspace, waiters.is_crowd());
        }
        let line = match waiters.line() {
            // A ref at another URL might be one that no fetch shows.
            _ if tip.store.pushes_home != Some(true) => Line::Closed,
            Line::TurnsAhead(_) if workspace.now_ms() >= self.patient_until_ms => Line::Open,
            line => line,
        };
        Ok((waiters, line))
    }

    /// Whether the board is on another branch than at the last look.
    pub fn has_left_branch(&self, tip: &Fetched) -> bool {
        self.last_seen.as_ref().is_some_and(|(branch, _)| *branch != tip.branch.key())
    }

    /// Completes a look, and gives whether the tip differs from that of the one before.
    pub fn complete(&mut self, tip: &Fetched) -> bool {
        let seen = (tip.branch.key(), tip.commit);
        self.last_seen.replace(seen.clone()) != Some(seen)
    }
}

pub(super) fn busy() -> Error {
    Error::failed(
        ErrorKind::Timeout,
        "another command on this machine is still using the remote",
        "try again, or raise --timeout",
    )
}
