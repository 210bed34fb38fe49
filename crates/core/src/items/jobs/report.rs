//! What a job writes on the board, beside its claims and merges.

use super::Position;
use crate::cards::{Card, NO_CHECK, Request, Verb};
use crate::items::event::{FAILED_RUN, STOPPED, commit_link};
use crate::items::writer::Writer;
use crate::items::{Actor, Log, WorkItems, Written, stop};
use crate::{Draft, Kind, rewrap_body};

/// A job's word on its task. Each text is a sentence or two of ours, and never an agent's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum JobReport {
    /// The agent is still at work.
    Alive,
    /// A run of the agent has failed.
    Failed(String),
    /// The job leaves the task to any other. One that waits for an answer is free once it has that.
    Paused(String),
    /// The same for a task that has failed as all others did. This job takes it last from now on.
    Spared(String),
    /// Every run has failed, so a person must look at it.
    Hopeless(String),
    /// It is over a cap, or a card above it is.
    OverCap,
    /// The work is on its branch at this commit, for a review or a pull request.
    Finished(String),
}

impl<L: Log> WorkItems<'_, L> {
    /// The entries for a report. There are none where the task is no longer the job's, or the board has them already.
    pub fn report_for_job(&self, job: &Actor, id: &str, report: &JobReport) -> Result<Written<()>, L::Error> {
        let card = self.cards.find(id)?;
        let mut author = Author { writer: self.writer(), job, card };
        let item = self.one(id)?;
        let has_stopped = item.holder.as_ref().is_some_and(|holder| holder.left_with.is_some());
        match (report, self.position(&item, job)) {
            (JobReport::Failed(text), _) if self.has_just_said(job, text)? => {}
            (JobReport::Failed(text), _) => author.remark(text, &[FAILED_RUN])?,
            (_, Position::HandedIn | Position::Finished | Position::GivenBack | Position::Lost) => {}
            (JobReport::Alive, _) if !self.needs_sign_of_life(&item) => {}
            (JobReport::Alive, _) => author.remark("The job is still at work.", &[])?,
            (_, Position::Asked) if has_stopped => {}
            (_, Position::Asked) => author.stop()?,
            (JobReport::Paused(text), _) => author.act(Verb::Release, text, &[STOPPED])?,
            (JobReport::Spared(text), _) => author.act(Verb::Release, text, &[STOPPED, FAILED_RUN])?,
            (JobReport::Hopeless(text), _) => {
                author.act(Verb::ReportBlocked, &self.for_a_person(card, text), &[])?;
                author.stop()?;
            }
            (JobReport::OverCap, _) => {
                author.stop_at_cap(self.cards.stops_for_hours(card, &job.agent, self.now))?
            }
            (JobReport::Finished(commit), _) => author.hand_in(commit)?,
        }
        Ok(author.writer.finish(()))
    }

    /// Puts the cards that were [sent back](WorkItems::sent_back) in the Backlog, where any job can claim them.
    pub fn free_sent_back(&self, job: &Actor) -> Result<Written<()>, L::Error> {
        let mut writer = self.writer();
        for item in self.sent_back()? {
            writer.release(&item.package, job, "It has come back, and is free for the next job.")?;
        }
        Ok(writer.finish(()))
    }

    fn has_just_said(&self, job: &Actor, text: &str) -> Result<bool, L::Error> {
        Ok(self.last_word(&job.agent)?.is_some_and(|note| note.body == rewrap_body(text)))
    }

    /// A blocker waits for a human where its card's owner is one, or where it mentions one.
    fn for_a_person(&self, card: &Card, text: &str) -> String {
        let humans = &self.config.identity.humans;
        match humans.first() {
            Some(human) if !humans.contains(&card.contract.owner) => format!("@{human} {text}"),
            _ => text.to_owned(),
        }
    }
}

/// A job that writes about one card.
struct Author<'w, L> {
    writer: Writer<'w, L>,
    job: &'w Actor,
    card: &'w Card,
}

impl<L: Log> Author<'_, L> {
    /// A finding moves no card, and so needs no report of the spend.
    fn remark(&mut self, text: &str, links: &[&str]) -> Result<(), L::Error> {
        let mut draft = Draft::new(&self.job.agent, Kind::Finding, rewrap_body(text));
        draft.packages.push(self.card.id().to_owned());
        draft.links.extend(links.iter().map(|link| link.to_string()));
        self.post(draft)
    }

    /// With this handoff, the answer puts the card back in the Backlog.
    fn stop(&mut self) -> Result<(), L::Error> {
        let text = "The job has moved on. Once this is answered, any job goes on with it.".to_owned();
        self.post(stop(&self.job.agent, vec![self.card.id().to_owned()], text))
    }

    fn post(&mut self, mut draft: Draft) -> Result<(), L::Error> {
        draft.session.clone_from(&self.job.session);
        draft.branch = Some(self.card.job_branch());
        self.writer.post(&draft).map(drop)
    }

    fn request(&self, verb: Verb, text: &str) -> Request {
        let mut request = Request::new(verb, self.card.id(), &self.job.agent);
        request.text = text.to_owned();
        request.session.clone_from(&self.job.session);
        request.branch = Some(self.card.job_branch());
        request
    }

    fn act(&mut self, verb: Verb, text: &str, links: &[&str]) -> Result<(), L::Error> {
        let mut request = self.request(verb, text);
        request.links.extend(links.iter().map(|link| link.to_string()));
        self.writer.act(&request).map(drop)
    }

    /// Each card that is over its cap goes to Human Review. A task below such a card waits in the Backlog.
    fn stop_at_cap(&mut self, stops: Vec<Request>) -> Result<(), L::Error> {
        let is_own_cap = stops.iter().any(|stop| stop.card == self.card.id());
        for stop in stops {
            self.writer.act(&Request { session: self.job.session.clone(), ..stop })?;
        }
        if is_own_cap {
            return self.stop();
        }
        self.act(Verb::Release, "The agent was stopped, as a card above this one is over a cap.", &[STOPPED])
    }

    fn hand_in(&mut self, commit: &str) -> Result<(), L::Error> {
        if self.card.needs_review() {
            let mut report = self.request(Verb::ReportQa, "");
            report.links.push(commit_link(commit));
            report.fields.spend = Some(self.card.spend_of(&self.job.agent));
            return self.writer.act(&report).map(drop);
        }
        let text = format!("Ready for a pull request, and not checked: {}", self.card.contract.title);
        let mut proposal = self.request(Verb::Propose, &text);
        proposal.set("commit", commit)?;
        proposal.set("check", NO_CHECK)?;
        self.writer.act(&proposal).map(drop)
    }
}
