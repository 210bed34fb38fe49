//! Card actions, judged against the work item as well as its card.

use std::collections::BTreeSet;

use super::gate::{blocked, held};
use super::notes::check_session;
use super::start::{check_rivals, second_session, take_from_rival};
use super::writer::Writer;
use super::{Actor, Item, Log, Overrides, WorkItems, Written};
use crate::cards::{Acted, Attachments, Card, List, Performed, Refusal, Request, Verb};
use crate::import::{Backlog, Followed};

impl<L: Log> WorkItems<'_, L> {
    /// Takes any action, as [`Cards::perform`](crate::cards::Cards::perform) does. `in_files` words the refusal
    /// of a plan, whose problems only the caller can give file names.
    pub fn perform<B: AsRef<[u8]>>(
        &self,
        request: &Request,
        attachments: &Attachments,
        blob: impl Fn(&str) -> Option<B>,
        overrides: Overrides,
        in_files: impl Fn(Refusal) -> L::Error,
    ) -> Result<Written<Performed>, L::Error> {
        if !matches!(request.verb, Verb::Add | Verb::Amend | Verb::Put | Verb::ReviewApprove) {
            let Written { result, entries, warnings } = self.act(request, overrides)?;
            let result = Performed { actions: vec![result], files: Default::default() };
            return Ok(Written { result, entries, warnings });
        }
        // These change nobody's hold.
        let (mut cards, outside) = (self.cards.clone(), self.outside(request)?);
        let result = cards.perform(request, attachments, blob, &outside).map_err(&in_files)?;
        let entries = result.actions.iter().filter_map(|acted| acted.entry.clone()).collect();
        Ok(Written { result, entries, warnings: Vec::new() })
    }

    /// Makes the cards follow a backlog. `request` gives the actor. `secrets` are masked as any leak is, and `is_there`
    /// says whether a path from the repository's root exists.
    pub fn import(
        &self,
        backlog: Backlog,
        request: &Request,
        secrets: &[String],
        is_there: impl Fn(&str) -> bool,
    ) -> Result<Followed, L::Error> {
        check_session(request.session.as_deref())?;
        let mut outside = self.outside(request)?;
        secrets.iter().for_each(|secret| outside.leaks.deny_text(secret.clone()));
        let held: BTreeSet<String> = self.held()?.into_iter().map(|item| item.package).collect();
        Ok(backlog.follow(self.cards, (request, &outside), |card| held.contains(card.id()), is_there)?)
    }

    /// Takes an action that brings no files along.
    pub fn act(&self, request: &Request, overrides: Overrides) -> Result<Written<Acted>, L::Error> {
        let mut writer = self.writer();
        let acted = self.act_with(&mut writer, request, overrides)?;
        Ok(writer.finish(acted))
    }

    /// The same, as a part of a larger step.
    pub(super) fn act_with(
        &self,
        writer: &mut Writer<L>,
        request: &Request,
        overrides: Overrides,
    ) -> Result<Acted, L::Error> {
        check_session(request.session.as_deref())?;
        let card = &writer.cards.find(&request.card)?.clone();
        let item = self.one(card.id())?;
        let actor = actor_of(request);
        let is_as_implementer =
            request.verb.is_report() || matches!(request.verb, Verb::Release | Verb::Propose | Verb::Done);
        if let Some(rival) =
            item.rival(&actor).filter(|rival| rival.has_card() && rival.actor.agent == actor.agent)
            && is_as_implementer
        {
            return Err(second_session(held(&item, rival, &actor)).into());
        }
        let is_own_task = !card.contract.review && card.implementer.as_ref() == Some(&actor.agent);
        let acted = match request.verb {
            Verb::Claim => self.claim(writer, card, &item, request, overrides)?,
            Verb::Dispatch => dispatch(writer, &item, request)?,
            Verb::Answer | Verb::Decide => answer(writer, card, &item, request)?,
            Verb::Done if is_own_task || card.is_open_task() => finish_task(writer, card, request)?,
            verb if verb.is_report() => writer.act(&self.without_foreign_branch(card, request))?,
            _ => writer.act(request)?,
        };
        if acted.entry.is_none() {
            return Ok(acted);
        }
        let mut waiting = Vec::from_iter((acted.list == List::HumanReview).then(|| acted.card.clone()));
        if request.verb.is_report() && request.fields.spend.is_some() {
            for stop in writer.cards.stops_for_overspend(writer.cards.find(card.id())?, &actor.agent) {
                writer.act(&Request { session: request.session.clone(), ..stop.clone() })?;
                writer.warnings.push(format!("{} is over its cap, and waits for a human", stop.card));
                waiting.push(stop.card);
            }
        }
        if let Some(id) = waiting.first().filter(|_| self.config.identity.humans.is_empty()) {
            let fix = "name one under `[identity] humans` in board/config.toml";
            writer.warnings.push(format!("{id} now waits for a human, and this board has none: {fix}"));
        }
        Ok(acted)
    }

    fn claim(
        &self,
        writer: &mut Writer<L>,
        card: &Card,
        item: &Item,
        request: &Request,
        overrides: Overrides,
    ) -> Result<Acted, L::Error> {
        let actor = actor_of(request);
        let is_with_another =
            card.implementer.as_ref().is_some_and(|implementer| *implementer != actor.agent);
        // The card's own refusal says more than that it is held.
        if overrides.take_over || !is_with_another {
            check_rivals(&actor, std::slice::from_ref(item), overrides)?;
        }
        let mut request = request.clone();
        if let Some(wanted) = request.if_version.filter(|_| overrides.take_over && is_with_another) {
            card.check_version(wanted)?;
            request.if_version = None;
        }
        request.resolves.extend(take_from_rival(writer, &actor, item, overrides)?);
        let is_own_already = item.own_hold(&actor).is_some_and(|holder| holder.has_card());
        let earlier = card.latest(Verb::Claim).filter(|_| is_own_already && overrides.take_over);
        if let Some(acted) = earlier.and_then(|claim| card.acted(claim.number)) {
            return Ok(acted);
        }
        let acted = self.claim_anew(writer, item, &request)?;
        if acted.entry.is_some() {
            writer.warnings.extend(self.check_clock()?);
            let blocker =
                item.blockers.iter().find(|blocker| Some(&blocker.note.id) != card.blocker.as_ref());
            writer.warnings.extend(blocker.map(|blocker| blocked(card.id(), &blocker.note.id)));
        }
        Ok(acted)
    }

    /// The claim itself. With no branch it proposes one. A card that was taken over asks its question again.
    pub(super) fn claim_anew(
        &self,
        writer: &mut Writer<L>,
        item: &Item,
        request: &Request,
    ) -> Result<Acted, L::Error> {
        let card = self.cards.find(&item.package)?;
        let branch = request.branch.clone().or_else(|| Some(card.proposed_branch()));
        let acted = writer.act(&Request { branch, ..request.clone() })?;
        if let Some(question) = card.open_questions.last().filter(|_| acted.entry.is_some()) {
            let verb = if card.list == List::Question { Verb::ReportQuestion } else { Verb::ReportBlocked };
            let mut again = Request::new(verb, card.id(), &request.agent);
            again.text.clone_from(&question.text);
            again.session.clone_from(&request.session);
            writer.act(&again)?;
            writer.warnings.push(format!("{} still waits in {}", card.id(), card.list));
        }
        Ok(acted)
    }
}

pub(super) fn actor_of(request: &Request) -> Actor {
    Actor::of(&request.agent, request.session.as_deref(), &request.links)
}

/// Refuses to give away a card that a third agent holds by a start.
fn dispatch<L: Log>(writer: &mut Writer<L>, item: &Item, request: &Request) -> Result<Acted, L::Error> {
    let actor = actor_of(request);
    let acted = writer.act(request)?;
    let Some(holder) = item.holder.as_ref().filter(|_| acted.entry.is_some()) else { return Ok(acted) };
    let agent = &holder.actor.agent;
    if *agent == actor.agent || Some(agent) == request.fields.implementer.as_ref() {
        return Ok(acted);
    }
    let hint = format!(
        "dispatch it to {agent}; or if that agent has stopped for good, run `agent-board sweep --push --agent {agent}`"
    );
    Err(Refusal::new("held", held(item, holder, &actor), hint).into())
}

/// An answer or a decision sends a card back to its implementer. Where that agent has stopped, it frees the card.
fn answer<L: Log>(
    writer: &mut Writer<L>,
    card: &Card,
    item: &Item,
    request: &Request,
) -> Result<Acted, L::Error> {
    let usual = if request.verb == Verb::Decide { card.came_from } else { List::InProgress };
    let Some(holder) =
        item.stopped_holder().filter(|_| request.fields.to.unwrap_or(usual) == List::InProgress)
    else {
        return writer.act(request);
    };
    let mut freeing = request.clone();
    freeing.fields.to = Some(List::Backlog);
    let acted = writer.act(&freeing)?;
    // A job always moves on, so of that there is nothing to warn.
    if !card.is_with_job() {
        writer.warnings.push(format!(
            "{} has stopped, so {} is free for the next agent",
            holder.actor.agent,
            card.id()
        ));
    }
    Ok(acted)
}

/// Ends a card that needs no review. The word of whoever ends it stands for every criterion.
fn finish_task<L: Log>(writer: &mut Writer<L>, card: &Card, request: &Request) -> Result<Acted, L::Error> {
    if card.commit.is_some()
        && let Some(acted) = card.latest(Verb::Done).and_then(|done| card.acted(done.number))
    {
        return Ok(acted);
    }
    let agent = Actor::new(&request.agent, None).agent;
    if card.may_finish(&agent)
        && let Err((code, message)) = card.check_spend(Some(card.spend_of(&agent)))
    {
        let hint = format!("run `{}`, and then this again", card.command(Verb::ReportProgress));
        return Err(Refusal::new(code, message, hint).into());
    }
    let mut done = request.clone();
    done.checks_all |= done.fields.checked.is_empty();
    writer.act(&done)
}
