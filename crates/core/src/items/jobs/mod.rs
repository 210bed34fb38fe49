//! The rules of `run --next`. A job is one of its workers: it takes one task after another, and runs an agent on each.
//!
//! All that a job knows of a task is on the board, so any job on any machine can go on where another has stopped.

mod report;
mod suspects;

pub use report::JobReport;
pub use suspects::{Suspects, Verdict};

use super::event::{is_failed_run, is_stop_link};
use super::record::End;
use super::{Actor, Holder, Item, Log, RUN_SESSION, State, WorkItems, sort_by_urgency};
use crate::cards::{Action, Card, List, Verb, sha256};
use crate::id;
use crate::state::Logged;

/// How often an agent may run on a task and fail: once, and then in two fix cycles.
pub const MOST_RUNS: usize = 3;
/// How the names of the branches start that jobs make.
pub const JOB_BRANCH: &str = "run-";

/// Where a task stands for the job that has claimed it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// The job has it, and can go on.
    AtWork,
    /// The job has it, but its hours have run out, or a card above it is over a cap.
    OverCap,
    /// It waits for an answer or a decision.
    Asked,
    /// Its agent has handed it in, for a review or a pull request.
    HandedIn,
    /// Its agent has finished it.
    Finished,
    /// Its agent has put it back in the Backlog.
    GivenBack,
    /// Another has taken, released, finished or dropped it.
    Lost,
}

/// What a job that has no task can expect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prospect {
    /// A task can be claimed now.
    Ready,
    /// Another agent's work may still free one.
    Coming,
    /// Only a person can, or the work of this loop's own jobs.
    Nothing,
}

impl Actor {
    /// The job with this number in a clone. Its session is the same in every run, so that a run finds what a killed one
    /// has left. `clone` tells the clone from all others.
    pub fn of_job(name: &str, clone: &str, number: u32) -> Actor {
        Actor::new(&format!("{name}-{number}"), Some(&format!("{}{clone}-{number}", job_session())))
    }

    /// Its number, if it is a job of this clone.
    pub fn job_number(&self, clone: &str) -> Option<u32> {
        let own = self.session.as_ref()?.strip_prefix(&job_session())?.strip_prefix(clone)?;
        own.strip_prefix('-')?.parse().ok()
    }
}

fn job_session() -> String {
    format!("{RUN_SESSION}job-")
}

pub(super) fn is_job(session: Option<&str>) -> bool {
    session.is_some_and(|session| session.starts_with(&job_session()))
}

impl Card {
    /// The branch on which jobs work on it. No other card has the same, and a person's branch for it has another name.
    pub fn job_branch(&self) -> String {
        let own = self.id().to_ascii_lowercase();
        let slug = id::slug(&own);
        if slug == own {
            return format!("{JOB_BRANCH}{slug}");
        }
        format!("{JOB_BRANCH}{slug}-{}", &sha256(own.as_bytes())[..6])
    }

    /// Whether its latest claim is a job's.
    pub(super) fn is_with_job(&self) -> bool {
        self.latest(Verb::Claim).is_some_and(|claim| is_job(claim.session.as_deref()))
    }

    /// Whether a job has ever claimed it.
    pub fn has_had_job(&self) -> bool {
        self.actions().any(|action| action.verb == Verb::Claim && is_job(action.session.as_deref()))
    }
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// Where a task stands for a job that has claimed it.
    pub fn position(&self, item: &Item, job: &Actor) -> Position {
        let Some(card) = item.card else { return Position::Lost };
        let holder = item.held_by(&job.agent);
        // A hold names no session once its agent has posted a handoff, or a review has sent the card back.
        let has_it = holder.is_some_and(|holder| holder.actor == *job);
        if card.list.is_waiting() && (has_it || holder.is_some_and(|holder| holder.left_with.is_some())) {
            return Position::Asked;
        }
        if has_it {
            let is_late = !self.cards.stops_for_hours(card, &job.agent, self.now).is_empty();
            return if is_late || self.family.awaits_decision(card, self.now) {
                Position::OverCap
            } else {
                Position::AtWork
            };
        }
        match item.formers.iter().rfind(|former| former.actor.is(job)).map(|former| &former.end) {
            Some(End::HandedIn(_)) => Position::HandedIn,
            Some(End::Finished(note)) if note.agent == job.agent && !card.is_dropped() => Position::Finished,
            Some(End::Left(_)) => Position::GivenBack,
            _ => Position::Lost,
        }
    }

    /// How many runs on a task have failed since a job last stopped with it. Only an agent's own handoff carries the
    /// count over to the next claim, so that agents cannot pass a task round for ever.
    pub fn failed_runs(&self, package: &str) -> Result<usize, L::Error> {
        let notes = self.thread(&[package])?;
        let since_stop = notes.iter().take_while(|note| !note.links().any(is_stop_link));
        Ok(since_stop.filter(|note| note.links().any(is_failed_run)).count())
    }

    /// Whether a task was spared when all failed alike, and a job has finished another since. What has stopped the
    /// others is then over, so a further failure is its own.
    pub fn has_outlasted_common_fault(&self, card: &Card) -> bool {
        let is_spared = |action: &&Action| {
            action.verb == Verb::Release && action.links.iter().any(|link| is_failed_run(link))
        };
        let Some(spared) = card.actions().rfind(is_spared) else { return false };
        self.cards
            .iter()
            .any(|other| other.commit.is_some() && other.arrival.ts >= spared.ts && other.has_had_job())
    }

    /// The tasks that the jobs of a clone hold, each with its holder.
    pub fn tasks_of_jobs(&self, clone: &str) -> Result<Vec<(Actor, Item<'a>)>, L::Error> {
        let with_job = |item: Item<'a>| {
            let job = item.holder.as_ref().filter(|holder| holder.has_card())?.actor.clone();
            job.job_number(clone).map(|_| (job, item))
        };
        Ok(self.held()?.into_iter().filter_map(with_job).collect())
    }

    /// The cards that have come back to a job which has moved on, as when a review asks for changes.
    pub fn sent_back(&self) -> Result<Vec<Item<'a>>, L::Error> {
        let is_unattended = |item: &Item| {
            let Some((card, holder)) = item.card.zip(item.holder.as_ref()) else { return false };
            let is_claimant = card.latest(Verb::Claim).is_some_and(|claim| claim.agent == holder.actor.agent);
            card.list == List::InProgress
                && card.is_with_job()
                && is_claimant
                && holder.actor.session.is_none()
        };
        Ok(self.held()?.into_iter().filter(is_unattended).collect())
    }

    /// Whether a job must post, or a sweep would soon take it for dead.
    pub fn needs_sign_of_life(&self, item: &Item) -> bool {
        item.holder.as_ref().is_some_and(|holder| 2 * self.silence_of(holder) >= self.most_silence())
    }

    fn silence_of(&self, holder: &Holder) -> i64 {
        holder.quiet_since.age_at(self.now).0
    }

    fn most_silence(&self) -> i64 {
        self.config.sweep.silent_agent_hours.hours_in_seconds()
    }

    /// What a loop with these jobs can expect. Another loop's job may hand its task back, and so is always waited for.
    /// Any other holder is only where a card waits for its work. Nobody is waited for whom a sweep would take for dead.
    pub fn prospect(&self, own_jobs: &[Actor]) -> Result<Prospect, L::Error> {
        if !self.ready()?.is_empty() {
            return Ok(Prospect::Ready);
        }
        let may_free_task = |item: &Item| {
            let Some((card, holder)) = item.card.zip(item.holder.as_ref()) else { return false };
            let is_at_work = matches!(item.state, State::Held | State::InReview)
                && holder.left_with.is_none()
                && self.silence_of(holder) < self.most_silence();
            is_at_work
                && !own_jobs.contains(&holder.actor)
                && (is_job(holder.actor.session.as_deref()) || self.family.is_awaited(card, self.now))
        };
        Ok(if self.held()?.iter().any(may_free_task) { Prospect::Coming } else { Prospect::Nothing })
    }

    /// The cards above a card, the nearest first, and those just below it.
    pub fn relatives(&self, card: &'a Card) -> (Vec<&'a Card>, Vec<&'a Card>) {
        (self.cards.lineage(card).skip(1).collect(), self.family.children(card).collect())
    }

    /// The cards that are neither closed nor parked, the most urgent first.
    pub fn remaining(&self) -> Result<Vec<Item<'a>>, L::Error> {
        let open = self.of_cards(|card| card.list != List::Done && card.parked.is_none());
        let mut items = open.collect::<Result<Vec<_>, _>>()?;
        sort_by_urgency(&mut items);
        Ok(items)
    }
}
