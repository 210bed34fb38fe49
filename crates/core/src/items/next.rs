//! `claim --next`: which card an agent should take, and whether one may yet come.

use super::actions::actor_of;
use super::event::is_failed_run;
use super::intent::named_paths;
use super::jobs::is_job;
use super::log::by_agent;
use super::record::End;
use super::{Actor, Item, Log, State, WorkItems};
use crate::Timestamp;
use crate::cards::{Action, Card, Glob, List, Refusal, Request, Verb};
use crate::limits::HOUR;

/// For so long after an agent has given a card back, it gets any other first.
const GIVEN_BACK_FOR: i64 = HOUR;

/// What an agent that wants work can expect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    /// A card can be claimed now.
    Ready,
    /// Work that others have, or that waits for an answer, may still free a card.
    Coming,
    /// Only the agent's own work in hand can.
    OwnWork,
    /// Every card is closed or parked, or waits for one that is.
    NoneLeft,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// The claim of the best ready card. `request.card` is not used. `changed` are the files that other work has
    /// changed. An agent whose last entry is a claim gets that card again, so that a lost reply costs no second one.
    pub fn next_claim(&self, request: &Request, changed: &[String]) -> Result<Request, L::Error> {
        let actor = actor_of(request);
        if let Some(repeated) = self.repeated_claim(&actor, request)? {
            return Ok(repeated);
        }
        let candidates = self.candidates(&actor)?;
        let Some(first) = candidates.first() else { return Err(self.none_ready(&actor)?.into()) };
        let next = if candidates.len() == 1 {
            first
        } else {
            let busy = self.busy_paths(&actor, changed)?;
            candidates.iter().find(|card| !busy.touch(card)).unwrap_or(first)
        };
        if is_job(actor.session.as_deref()) {
            return Ok(Request {
                card: next.id().to_owned(),
                branch: Some(next.job_branch()),
                ..request.clone()
            });
        }
        // An agent that comes straight from one card is still on that card's branch.
        let is_taken = |branch: &String| {
            let mut others = self.cards.iter().filter(|card| card.id() != next.id() && card.attempt > 0);
            others.any(|card| card.branch.as_deref().or_else(|| card.last_branch()) == Some(branch))
        };
        let branch = request.branch.clone().filter(|branch| !is_taken(branch));
        Ok(Request { card: next.id().to_owned(), branch, ..request.clone() })
    }

    /// Whether the files that other work has changed can make a difference to an actor's next claim.
    pub fn has_choice_of_paths(&self, actor: &Actor) -> Result<bool, L::Error> {
        let candidates = self.candidates(actor)?;
        let has_paths = |card: &Card| card.paths().next().is_some() || !named_paths(card).is_empty();
        Ok(candidates.len() > 1 && has_paths(candidates[0]))
    }

    /// Whether a card is ready for an actor, or may yet be.
    pub fn outlook(&self, actor: &Actor) -> Result<Outlook, L::Error> {
        let mut outlook = Outlook::NoneLeft;
        for item in self.of_cards(|card| card.list != List::Done && card.parked.is_none()) {
            let item = item?;
            match item.state {
                State::Ready => return Ok(Outlook::Ready),
                State::Waiting => {}
                State::Held if item.own_hold(actor).is_some() => {
                    if outlook == Outlook::NoneLeft {
                        outlook = Outlook::OwnWork;
                    }
                }
                _ => outlook = Outlook::Coming,
            }
        }
        Ok(outlook)
    }

    fn repeated_claim(&self, actor: &Actor, request: &Request) -> Result<Option<Request>, L::Error> {
        let Some(latest) = self.log.newest(&by_agent(&actor.agent, self.now), 1)?.pop() else {
            return Ok(None);
        };
        let held = self.held_by(std::slice::from_ref(&actor.agent))?;
        let mut in_hand =
            held.iter().filter(|item| item.own_hold(actor).is_some()).filter_map(|item| item.card);
        let just_claimed = in_hand.find(|card| card.list == List::InProgress && card.arrival.id == latest.id);
        let claim =
            just_claimed.and_then(|card| card.latest(Verb::Claim)).filter(|claim| claim.id == latest.id);
        Ok(claim.map(|claim| Request {
            card: claim.card.clone(),
            text: claim.text.clone(),
            branch: claim.branch.clone(),
            pr: claim.pr,
            ..request.clone()
        }))
    }

    /// The most urgent ready cards, in the order of claims. Only where the actor has just given back every ready card
    /// does it get one of those: the one that it left first.
    fn candidates(&self, actor: &Actor) -> Result<Vec<&'a Card>, L::Error> {
        let mut fresh: Vec<&Card> = Vec::new();
        let mut given_back = Vec::new();
        for card in self.ready()? {
            if fresh.first().is_some_and(|first| first.contract.priority != card.contract.priority) {
                break;
            }
            match self.given_back_at(&self.one(card.id())?, actor) {
                Some(time) => given_back.push((time, card)),
                None => fresh.push(card),
            }
        }
        if fresh.is_empty() {
            fresh.extend(given_back.into_iter().min_by_key(|(time, _)| *time).map(|(_, card)| card));
        }
        Ok(fresh)
    }

    /// When an actor's name left this item, if that was just now. A card that an answer has freed is wanted again.
    fn given_back_at(&self, item: &Item, actor: &Actor) -> Option<Timestamp> {
        let last = item.formers.iter().rfind(|former| former.end != End::Refused)?;
        let End::Left(note) = &last.end else { return None };
        let is_answered = matches!(item.card?.arrival.verb, Verb::Answer | Verb::Decide);
        let is_recent = note.ts.age_at(self.now).0 < GIVEN_BACK_FOR;
        // A job goes on with what it has left, and counts the runs, unless all of those have failed.
        let has_failed = |release: &Action| release.links.iter().any(|link| is_failed_run(link));
        let is_paused =
            is_job(actor.session.as_deref()) && !item.card?.latest(Verb::Release).is_some_and(has_failed);
        (last.actor.agent == actor.agent && is_recent && !is_answered && !is_paused).then_some(note.ts)
    }

    fn busy_paths(&self, actor: &Actor, changed: &[String]) -> Result<Busy<'a>, L::Error> {
        let mut busy = Busy { patterns: Vec::new(), paths: changed.to_vec() };
        for intent in self.intents()?.into_iter().filter(|intent| intent.agent != actor.agent) {
            let cards = intent.packages.iter().filter_map(|package| self.cards.get(package));
            busy.patterns.extend(cards.flat_map(Card::paths));
            busy.paths.extend(intent.paths);
            busy.paths.extend(intent.named);
        }
        Ok(busy)
    }

    fn none_ready(&self, actor: &Actor) -> Result<Refusal, L::Error> {
        let open = self.cards.iter().filter(|card| card.list != List::Done).count();
        let not_yet = |hint| Refusal::new("none-ready", "no card is ready to be claimed", hint);
        let none_left = |hint| Refusal::new("none-left", "no card is left to be claimed", hint);
        Ok(match self.outlook(actor)? {
            Outlook::NoneLeft if open == 0 => none_left("no card is open, so there is nothing to wait for"),
            Outlook::NoneLeft => none_left(
                "each open card is parked, or waits for one that is parked or dropped: see `agent-board status`",
            ),
            Outlook::OwnWork => not_yet("finish the work that you hold first: see `agent-board status`"),
            Outlook::Ready | Outlook::Coming => not_yet(
                "the open cards are taken, blocked or waiting: add --wait, or see `agent-board status`",
            ),
        })
    }
}

/// What other agents have changed, or have said that they will.
struct Busy<'a> {
    patterns: Vec<&'a Glob>,
    paths: Vec<String>,
}

impl Busy<'_> {
    /// Whether a card owns, shares or names any of it.
    fn touch(&self, card: &Card) -> bool {
        let meets_pattern = |own: &Glob| {
            self.paths.iter().any(|path| own.matches(path))
                || self.patterns.iter().any(|other| own.overlap(other).is_some())
        };
        let meets_word = |word: &String| {
            self.paths.iter().any(|path| has_part(path, word) || has_part(word, path))
                || self.patterns.iter().any(|other| other.matches(word))
        };
        card.paths().any(meets_pattern) || named_paths(card).iter().any(meets_word)
    }
}

/// Whether `part` is a path, one of its folders, or its end. A card may name a file without its folder.
fn has_part(path: &str, part: &str) -> bool {
    format!("/{path}/").contains(&format!("/{part}/"))
}
