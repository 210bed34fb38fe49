//! Card actions, judged against the holds as well as the cards.

use super::log::by_agent;
use super::start::second_session;
use super::writer::Writer;
use super::{Actor, Holder, Item, Log, Overrides, WorkItems, Written};
use crate::cards::{Acted, Attachments, Card, List, Performed, Refusal, Request, Verb};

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

    /// Takes an action that brings no files along.
    pub fn act(&self, request: &Request, overrides: Overrides) -> Result<Written<Acted>, L::Error> {
        let card = self.cards.find(&request.card)?;
        let (actor, item) = (Actor::new(&request.agent, request.session.as_deref()), self.one(card.id())?);
        let mut writer = self.writer();
        let is_as_implementer =
            request.verb.is_report() || matches!(request.verb, Verb::Release | Verb::Done);
        if let Some(rival) =
            item.rivals(&actor).find(|rival| rival.has_card && rival.actor.agent == actor.agent)
            && is_as_implementer
        {
            return Err(second_session(self.held(&item, rival, &actor)).into());
        }
        let acted = match request.verb {
            Verb::Claim => self.claim(&mut writer, card, &item, request, overrides)?,
            Verb::Done if !card.contract.review && card.implementer.as_ref() == Some(&actor.agent) => {
                finish_task(&mut writer, card, request)?
            }
            _ => self.move_card(&mut writer, card, &item, request)?,
        };
        if acted.list == List::HumanReview && acted.entry.is_some() && self.config.identity.humans.is_empty()
        {
            let fix = "name one under `[identity] humans` in board/config.toml";
            writer
                .warnings
                .push(format!("{} now waits for a human, and this board has none: {fix}", acted.card));
        }
        Ok(writer.finish(acted))
    }

    /// The claim of the most urgent ready card. `request.card` is not used. An agent whose last entry is a claim
    /// gets that card again, so that a lost reply costs no second one.
    pub fn next_claim(&self, request: &Request) -> Result<Request, L::Error> {
        let actor = Actor::new(&request.agent, request.session.as_deref());
        let latest = self.log.newest(&by_agent(&actor.agent, self.now), 1)?.pop();
        let latest = latest.filter(|latest| Actor::new(&latest.agent, latest.session.as_deref()).is(&actor));
        let mut in_hand =
            self.cards.iter().filter(|card| card.list == List::InProgress).filter_map(Card::taken);
        let is_latest = |id: &str| latest.as_ref().is_some_and(|latest| latest.id == id);
        if let Some(claim) = in_hand.find(|taken| taken.verb == Verb::Claim && is_latest(&taken.id)) {
            let (card, text, branch) = (claim.card.clone(), claim.text.clone(), claim.branch.clone());
            return Ok(Request { card, text, branch, pr: claim.pr, ..request.clone() });
        }
        let Some(next) = self.ready()?.first().copied() else {
            let hint = match self.cards.iter().filter(|card| card.list != List::Done).count() {
                0 => "no card is open, so there is nothing to wait for".to_owned(),
                open => format!("{open} open cards are taken, blocked or waiting: see `agent-board status`"),
            };
            return Err(Refusal::new("none-ready", "no card is ready to be claimed", hint).into());
        };
        // An agent that comes straight from one card is still on that card's branch.
        let is_taken = |branch: &String| {
            self.cards.iter().any(|card| card.id() != next.id() && card.branch.as_ref() == Some(branch))
        };
        let branch = request.branch.clone().filter(|branch| !is_taken(branch));
        Ok(Request { card: next.id().to_owned(), branch, ..request.clone() })
    }

    fn claim(
        &self,
        writer: &mut Writer<L>,
        card: &Card,
        item: &Item,
        request: &Request,
        overrides: Overrides,
    ) -> Result<Acted, L::Error> {
        let actor = Actor::new(&request.agent, request.session.as_deref());
        let is_with_another =
            card.implementer.as_ref().is_some_and(|implementer| *implementer != actor.agent);
        // The card's own refusal says more than that it is held.
        if overrides.take_over || !is_with_another {
            self.check_rivals(&actor, std::slice::from_ref(item), overrides)?;
        }
        let mut request = request.clone();
        if let Some(wanted) = request.if_version.filter(|_| overrides.take_over && is_with_another) {
            card.check_version(wanted)?;
            request.if_version = None;
        }
        request.resolves.extend(self.take_from_rivals(writer, &actor, item, overrides)?);
        let is_own_already = writer.entries.is_empty() && card.holder() == Some(&actor.agent);
        let earlier = card.taken().filter(|_| is_own_already && overrides.take_over);
        if let Some(acted) = earlier.and_then(|taken| card.acted(taken.number)) {
            return Ok(acted);
        }
        let acted = self.claim_anew(writer, item, &request)?;
        if acted.entry.is_some() {
            writer.warnings.extend(self.check_clock()?);
            let blocker = item.blockers.iter().find(|blocker| !blocker.is_action);
            let blocked = blocker.map(|blocker| format!("{} has an open blocker, {}", card.id(), blocker.id));
            writer.warnings.extend(blocked);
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

    /// Any other action. One that changes who has the card also ends the plain holds that would contradict it.
    fn move_card(
        &self,
        writer: &mut Writer<L>,
        card: &Card,
        item: &Item,
        request: &Request,
    ) -> Result<Acted, L::Error> {
        let (actor, mut request) = (Actor::new(&request.agent, request.session.as_deref()), request.clone());
        if matches!(request.verb, Verb::Dispatch | Verb::ReviewChanges | Verb::Decide) {
            request.resolves.extend(item.lapsed.iter().cloned());
        }
        if item.holders.iter().any(|holder| holder.start.is_some()) {
            let mut trial = self.writer();
            let is_new = trial.act(&request)?.entry.is_some();
            let after = trial.cards.find(card.id())?;
            let must_end = |holder: &&Holder| match (card.holder(), after.holder()) {
                (None, Some(implementer)) => holder.actor.agent != implementer,
                // The implementer's own `release` is a handoff already.
                (Some(_), None) => {
                    after.list == List::Backlog && holder.has_card && holder.actor.agent != actor.agent
                }
                _ => false,
            };
            for holder in item.holders.iter().filter(must_end).filter(|_| is_new) {
                if request.verb == Verb::Dispatch && holder.actor.agent != actor.agent {
                    let agent = &holder.actor.agent;
                    let hint = format!(
                        "dispatch it to {agent}; or if that agent has stopped for good, run `agent-board sweep --push --agent {agent}`"
                    );
                    return Err(Refusal::new("held", self.held(item, holder, &actor), hint).into());
                }
                request.resolves.extend(holder.start_id());
            }
        }
        writer.act(&request)
    }
}

/// Ends a card that needs no review. Its implementer's word stands for every criterion.
fn finish_task<L: Log>(writer: &mut Writer<L>, card: &Card, request: &Request) -> Result<Acted, L::Error> {
    if let Some(acted) = card.latest(Verb::Done).and_then(|done| card.acted(done.number)) {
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
