//! The steps of a merge. Each round starts from a fresh fetch, and ends with a check or a push.

use agent_board_core::id;
use agent_board_core::items::{Delivered, Merging};
use agent_board_git::{Fault, Rebased};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_sync::Workspace;
use agent_board_sync::landing::HoldBack;
use futures_util::lock::Mutex;

use super::admission::Admission;
use super::check::check;
use super::journal::Candidate;
use super::push::{self, Pusher};
use super::request::MergeReport;
use super::step::check_uninterrupted;
use super::subject::Subject;
use super::target::Target;
use super::turn::Turn;
use super::worktree::{Untracked, Worktree};
use crate::work::Place;

/// Merges take turns, so only other pushes of code can make a merge check again. It gives up after so many checks.
const MOST_CHECKS: u32 = 10;
/// The same for pushes that lose to the board's own commits.
const MOST_PUSHES: usize = 30;
/// The same for pushes that fail while the default branch stands still.
const MOST_PUSHES_ON_ONE_TIP: usize = 3;
/// After so many lost pushes, the board's writers are asked to wait.
const PUSHES_BEFORE_HOLDING_BACK: usize = 2;

pub(super) struct Rounds<'a> {
    workspace: &'a Workspace<'a>,
    subject: &'a Subject<'a>,
    worktree: Worktree<'a>,
    /// The default branch, as last fetched.
    target: Target,
    /// The tip of that branch that this run last put the work on, and the commit which that gave.
    rebased: Option<(Oid, Oid)>,
    /// The commit that has last passed a check in this run, and that check.
    passed: Option<(Oid, String)>,
    checks: u32,
    /// Each push that was not confirmed, with the tip that it was made on.
    failed_pushes: Vec<(Oid, Fault)>,
    hold_back: Option<HoldBack<'a>>,
}

/// How a round has ended.
enum Round {
    /// The check has passed, so the next round can push.
    Checked,
    /// The push was not confirmed. The next round's fetch tells what became of it.
    PushFailed,
    Arrived(Box<Merging>, Delivered),
}

impl<'a> Rounds<'a> {
    pub fn new(subject: &'a Subject<'a>, worktree: Worktree<'a>, target: Target) -> Rounds<'a> {
        let workspace = subject.workspace;
        Rounds {
            workspace,
            subject,
            worktree,
            target,
            rebased: None,
            passed: None,
            checks: 0,
            failed_pushes: Vec::new(),
            hold_back: None,
        }
    }

    /// `line` is held from the turn on.
    pub async fn run(mut self, line: &Mutex<()>) -> Result<MergeReport> {
        let target = self.target.clone();
        let here = self.worktree.look().await?;
        if let Some(report) = self.settle(&here).await? {
            return Ok(report);
        }
        // All that can be refused now is, so that nobody waits in line for a refusal.
        self.admission(&here, &target).check_once().await?;
        self.worktree.begin(&self.subject.package, &here, &target).await?;
        self.admission(&here, &target).merged_tree().await?;

        let _in_line = line.lock().await;
        let processes = self.workspace.host.processes;
        processes.defer_signals();
        let report = self.in_turn().await;
        if processes.is_interrupted() {
            self.workspace.messages.say("interrupted: the same command again settles the merge");
        }
        processes.resume_signals();
        report
    }

    /// Finishes the item where an earlier run has pushed its work, and was then cut off.
    pub async fn settle(&self, here: &Place) -> Result<Option<MergeReport>> {
        let Some(merging) = self.landed_before(here, &self.target).await else { return Ok(None) };
        self.subject.deliver(merging, Delivered::Merged, 0).await.map(Some)
    }

    async fn in_turn(&mut self) -> Result<MergeReport> {
        let mut turn = Turn::take(self.workspace, self.worktree.upstream).await?;
        let arrival = loop {
            match self.round(&mut turn).await {
                Ok(Round::Checked | Round::PushFailed) => {}
                Ok(Round::Arrived(merging, delivered)) => break Ok((*merging, delivered)),
                Err(error) => break Err(error),
            }
        };
        self.let_writers_go().await;
        // The board is told first, so that the next merge can name this item in a conflict.
        let report = match arrival {
            Ok((merging, delivered)) => self.subject.deliver(merging, delivered, self.checks).await,
            Err(error) => Err(error),
        };
        turn.end().await;
        report
    }

    async fn round(&mut self, turn: &mut Turn<'_>) -> Result<Round> {
        let began_ms = self.workspace.now_ms();
        check_uninterrupted(self.workspace)?;
        turn.keep_alive().await;
        let fetched = Target::fetch_after(self.workspace, Some(&self.target)).await;
        let target = fetched.map_err(|error| self.unless_in_doubt(error))?;
        self.target = target.clone();
        let here = self.worktree.look().await?;
        if let Some(merging) = self.landed_before(&here, &target).await {
            return Ok(Round::Arrived(merging.into(), Delivered::Merged));
        }
        self.check_pushes_left(&target)?;
        self.worktree.require_clean(&here, "", self.untracked())?;
        self.subject.check_board().await?;

        let commit = self.rebase(&here, &target).await?;
        self.rebased = Some((target.tip, commit));
        let has_passed = self.has_passed(commit, &target).await?;
        let passed = has_passed.then(|| target.check.clone());
        self.worktree.move_to(&here, &target, Candidate { base: target.tip, commit, passed }).await?;
        if !has_passed {
            return self.check(turn, &target, commit).await.map(|()| Round::Checked);
        }
        let round = self.push(turn, &target, commit).await?;
        if matches!(round, Round::PushFailed) && self.failed_pushes.len() >= PUSHES_BEFORE_HOLDING_BACK {
            self.hold_writers_back(&target, self.workspace.now_ms() - began_ms).await?;
        }
        Ok(round)
    }

    fn untracked(&self) -> Untracked {
        if self.passed.is_some() { Untracked::Allowed } else { Untracked::Refused }
    }

    fn admission<'r>(&'r self, here: &'r Place, target: &'r Target) -> Admission<'r> {
        Admission { subject: self.subject, worktree: &self.worktree, here, target }
    }

    /// The checked commit of this or an earlier run, if the default branch has it and there is no newer work.
    async fn landed_before(&self, here: &Place, target: &Target) -> Option<Merging> {
        let Candidate { base, commit, passed } = self.worktree.landed(target).await?;
        if !here.edited_paths().is_empty() || !target.has(self.workspace, here.tip).await {
            return None;
        }
        Some(Merging { check: passed.clone()?, ..self.subject.merging(target, *base, *commit).await })
    }

    /// The work on top of the target. This changes no file and no branch.
    async fn rebase(&self, here: &Place, target: &Target) -> Result<Oid> {
        if self.rebased == Some((target.tip, here.tip)) {
            return self.admission(here, target).check_mergeable().await.map(|()| here.tip);
        }
        let tree = self.admission(here, target).merged_tree().await?;
        let squashes = self.subject.request.squash.unwrap_or(target.squash);
        let Rebased { commit, had_to_squash } =
            self.worktree.rebase.onto(target.tip, here.tip, tree, squashes, &self.subject.title).await?;
        if had_to_squash {
            self.workspace.messages.warn("the commits cannot be rebased one by one, so they become one");
        }
        Ok(commit)
    }

    /// The board's own commits change nothing that the check is about, so they cost no second one.
    async fn has_passed(&self, commit: Oid, target: &Target) -> Result<bool> {
        let Some((checked, line)) = &self.passed else { return Ok(false) };
        Ok(*line == target.check && self.worktree.comparer.differing(*checked, commit).await?.is_empty())
    }

    async fn check(&mut self, turn: &mut Turn<'_>, target: &Target, commit: Oid) -> Result {
        if self.checks >= MOST_CHECKS {
            return Err(contended(target));
        }
        self.let_writers_go().await;
        self.checks += 1;
        let seconds = self.subject.request.timeout_seconds.unwrap_or(target.timeout_seconds);
        check(&self.worktree, turn, target, self.untracked(), seconds).await?;
        self.passed = Some((commit, target.check.clone()));
        Ok(())
    }

    async fn push(&mut self, turn: &mut Turn<'_>, target: &Target, commit: Oid) -> Result<Round> {
        let mut merging = self.subject.merging(target, target.tip, commit).await;
        let pusher = Pusher { worktree: &self.worktree, commit, seconds: target.timeout_seconds };
        let fault = if commit == target.tip { None } else { pusher.to_default(turn, &target.name).await? };
        match fault {
            None => Ok(Round::Arrived(merging.into(), Delivered::Merged)),
            Some(fault) if fault.is_refusal() && self.workspace.home_remote().is_some() => {
                // The rest is git's own line about the ref.
                let said = fault.detail.split(" ! ").next().unwrap_or_default();
                self.workspace.messages.say(&format!(
                    "{} takes no push, so the work goes to its own branch ({said})",
                    target.name
                ));
                let named = merging.branch.take().or(self.subject.branches.first().cloned());
                let branch = named.unwrap_or(id::slug(&self.subject.package).into_owned());
                pusher.to_branch(turn, &branch).await?;
                Ok(Round::Arrived(Merging { branch: Some(branch), ..merging }.into(), Delivered::Proposed))
            }
            Some(fault) => {
                self.failed_pushes.push((target.tip, fault));
                Ok(Round::PushFailed)
            }
        }
    }

    /// Gives up where more pushes would only repeat the last ones.
    fn check_pushes_left(&self, target: &Target) -> Result {
        let on_this_tip = self.failed_pushes.iter().filter(|(tip, _)| *tip == target.tip).count();
        match self.failed_pushes.last() {
            Some((_, fault)) if on_this_tip >= MOST_PUSHES_ON_ONE_TIP => Err(push::failure(fault.clone())),
            _ if self.failed_pushes.len() >= MOST_PUSHES => Err(contended(target)),
            _ => Ok(()),
        }
    }

    /// With no fetch, a push whose reply was lost stays in doubt.
    fn unless_in_doubt(&self, error: Error) -> Error {
        match self.failed_pushes.last() {
            Some((_, fault)) if !fault.is_certain() => {
                Error { message: error.message, ..push::failure(fault.clone()) }
            }
            _ => error,
        }
    }

    /// Where the board is on the default branch, writers that never pause would win every race against a push of code.
    async fn hold_writers_back(&mut self, target: &Target, try_ms: i64) -> Result {
        let config = self.workspace.config().await;
        let is_on_default = config.board().is_some_and(|board| board.name == target.name);
        if is_on_default && config.settings.remote.is_none() && self.hold_back.is_none() {
            self.hold_back = Some(HoldBack::begin(self.workspace, try_ms).await?);
        }
        Ok(())
    }

    async fn let_writers_go(&mut self) {
        if let Some(hold_back) = self.hold_back.take() {
            hold_back.end().await;
        }
    }
}

fn contended(target: &Target) -> Error {
    let message = format!("other pushes kept moving {}", target.name);
    Error::failed(ErrorKind::Contended, message, "nothing was merged: run this again")
}
