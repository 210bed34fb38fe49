//! A `start` that only one of many racers can post, and what it shares with a claim.

use super::event::is_exclusive_link;
use super::gate::{blocked, finished, held};
use super::log::by_agent;
use super::notes::check_session;
use super::stamps::says_the_same;
use super::writer::Writer;
use super::{Actor, Ground, Item, Log, Overrides, State, WorkItems, Written, exclusive_link};
use crate::cards::{Action, Card, List, Refusal, Request, Verb, contract_path};
use crate::limits::RETRY_WINDOW;
use crate::{Draft, Entry, Kind, Query};

impl<L: Log> WorkItems<'_, L> {
    /// Judges an exclusive start. On a card that can be claimed, it is the claim.
    pub fn start(&self, draft: &Draft, overrides: Overrides) -> Result<Written<Entry>, L::Error> {
        check_session(draft.session.as_deref())?;
        let mut plain = draft.clone();
        if !draft.links.iter().any(|link| is_exclusive_link(link)) {
            plain.links.push(exclusive_link(None));
        }
        let note = plain.stamp(self.now);
        let actor = Actor::of(&note.agent, note.session.as_deref(), &note.links);
        let items = self.get(&note.packages)?;
        let mut writer = self.writer();
        if let Some(earlier) = self.won_before(&note, &actor, &items)? {
            return Ok(writer.finish(earlier));
        }
        writer.warnings.extend(self.check_clock()?);
        check_rivals(&actor, &items, overrides)?;

        let mut claims = Vec::new();
        for item in &items {
            self.check_unfinished(&mut writer, item, overrides)?;
            let ended = take_from_rival(&mut writer, &actor, item, overrides)?;
            match writer.cards.get(&item.package).filter(|card| card.list == List::Backlog) {
                Some(card) => claims.push((item, claim_for(draft, card, ended))),
                None => {
                    self.check_can_follow(item)?;
                    plain.resolves.extend(ended);
                }
            }
            let mut blockers = item.blockers.iter().map(|blocker| (&blocker.note.id, &blocker.packages));
            let warning = blockers.find(|(id, _)| !note.resolves.contains(id)).map(|(id, packages)| {
                let named = packages.iter().find(|own| own.eq_ignore_ascii_case(&item.package));
                blocked(named.unwrap_or(&item.package), id)
            });
            writer.warnings.extend(warning);
        }
        let is_one_line =
            note.body.split(' ').all(|word| !word.is_empty() && !word.contains(char::is_whitespace));
        let start = match claims.as_mut_slice() {
            [(_, claim)] if items.len() == 1 && is_one_line && note.resolves.is_empty() => {
                claim.text.clone_from(&note.body);
                None
            }
            _ => Some(writer.post(&plain)?),
        };
        let mut claimed = None;
        for (item, claim) in claims {
            claimed = self.claim_anew(&mut writer, item, &claim)?.entry;
        }
        Ok(writer.finish(start.or(claimed).unwrap_or(note)))
    }

    /// Whether another writer's exclusive start or claim may land exactly as it is written.
    pub fn admits(&self, entry: &Entry, overrides: Overrides) -> bool {
        // The rules go by the entry's stamp, so that must be about now, or it could make holds lapse.
        if entry.kind != Kind::Start
            || entry.ts.unix().abs_diff(self.now.unix()) > RETRY_WINDOW.unsigned_abs()
        {
            return false;
        }
        let then = self.at(entry.ts);
        let Entry { agent, session, packages, kind, branch, pr, links, body, .. } = entry.clone();
        let entries = match Action::read(entry) {
            Ok(Action { verb: Verb::Claim, card, text, fields, .. }) => {
                let request = Request {
                    text,
                    fields,
                    session,
                    branch,
                    pr,
                    links,
                    ..Request::new(Verb::Claim, card, agent)
                };
                then.act(&request, overrides).map(|written| written.entries)
            }
            _ if crate::cards::is_action(entry) => return false,
            _ => {
                let draft = Draft {
                    agent,
                    session,
                    packages,
                    kind,
                    branch,
                    pr,
                    links,
                    resolves: entry.resolves.clone(),
                    body,
                };
                then.start(&draft, overrides).map(|written| written.entries)
            }
        };
        entries.is_ok_and(|entries| entries == std::slice::from_ref(entry))
    }

    /// The entry with which this very start has won already.
    fn won_before(&self, note: &Entry, actor: &Actor, items: &[Item]) -> Result<Option<Entry>, L::Error> {
        let is_won = |item: &Item| {
            let is_claimable = item.card.is_some_and(|card| card.list == List::Backlog);
            let holder = item.own_hold(actor).filter(|holder| holder.ground > Ground::Start);
            holder.is_some_and(|holder| holder.left_with.is_none()) && !is_claimable
        };
        if !items.iter().all(is_won) {
            return Ok(None);
        }
        let recent = Query { since: Some(self.now.plus(-RETRY_WINDOW)), ..by_agent(&actor.agent, self.now) };
        for earlier in self.log.whole(&self.log.newest(&recent, 2 * items.len() + 1)?)? {
            match Action::read(&earlier) {
                Ok(action) if action.verb == Verb::Claim && action.text == note.body => {
                    return Ok(Some(earlier));
                }
                Ok(_) => {}
                Err(_) => return Ok(says_the_same(note, &earlier).then_some(earlier)),
            }
        }
        Ok(None)
    }

    fn check_unfinished(
        &self,
        writer: &mut Writer<L>,
        item: &Item,
        overrides: Overrides,
    ) -> Result<(), Refusal> {
        let Some(card) = item.card else {
            let hint = "nothing was posted: take other work, or add --reopen if there is more to do";
            if item.state == State::Done && !overrides.reopen {
                return Err(Refusal::new("finished", finished(item), hint));
            }
            if item.proposed_in().is_some() && !overrides.reopen {
                let message = format!("{} waits for its pull request", item.package);
                return Err(Refusal::new("not-allowed", message, hint));
            }
            return Ok(());
        };
        let in_review =
            (card.list == List::Qa).then(|| "is handed in, and waits for a review or its merge".to_owned());
        let Some(state) = self.halt(item).or(in_review) else { return Ok(()) };
        let message = format!("the card {} {state}", card.id());
        match card.list {
            List::Done if overrides.reopen => {
                let reopen = card.command(Verb::Reopen);
                writer
                    .warnings
                    .push(format!("{message}, so this start holds only its id; `{reopen}` opens the card"));
                Ok(())
            }
            List::Done => {
                let hint = format!(
                    "nothing was posted: add a new card for further work; or to reopen this one, {}",
                    card.advice_to_reopen()
                );
                Err(Refusal::new("finished", message, hint))
            }
            List::Backlog => {
                let waits = self.family.waits(card, self.now);
                let hint = match waits.first() {
                    Some(wait) if card.parked.is_none() => wait.hint(),
                    _ => card.advice_to_unpark(),
                };
                Err(Refusal::new("not-ready", message + ", so it cannot be claimed yet", hint))
            }
            _ => {
                writer.warnings.push(message);
                Ok(())
            }
        }
    }
}

/// Refuses what others hold, unless the actor takes it over.
pub(super) fn check_rivals(actor: &Actor, items: &[Item], overrides: Overrides) -> Result<(), Refusal> {
    let mut by_others = Vec::new();
    let mut by_own_name = None;
    for (item, rival) in items.iter().filter_map(|item| Some((item, item.rival(actor)?))) {
        let message = held(item, rival, actor);
        if let Some(card) = item.card.filter(|card| rival.has_card() && card.list == List::HumanReview)
            && (rival.actor.agent != actor.agent || overrides.take_over)
        {
            let hint = card.advice_to_decide();
            return Err(Refusal::new("held", message, hint));
        }
        if rival.actor.agent == actor.agent {
            by_own_name.get_or_insert(message);
        } else {
            by_others.push(message);
        }
    }
    if overrides.take_over {
        return Ok(());
    }
    if !by_others.is_empty() {
        let hint =
            "nothing was posted: take other work, or if that agent has stopped for good, add --take-over";
        return Err(Refusal::new("held", by_others.join("; "), hint));
    }
    by_own_name.map_or(Ok(()), |message| Err(second_session(message)))
}

/// Ends another's hold, which takes `take_over` unless it has lapsed. Gives the ids that the actor's entry must resolve.
pub(super) fn take_from_rival<L: Log>(
    writer: &mut Writer<L>,
    actor: &Actor,
    item: &Item,
    overrides: Overrides,
) -> Result<Vec<String>, L::Error> {
    let Some(rival) = item.rival(actor).filter(|_| overrides.take_over) else {
        return Ok(Vec::from_iter(item.lapsed_exclusive_start()));
    };
    if rival.has_card() {
        let why = format!("take-over: {} has taken over {}.", actor.agent, item.package);
        writer.release(&item.package, actor, &why)?;
    }
    Ok(vec![rival.taken_by.clone()])
}

fn claim_for(start: &Draft, card: &Card, resolves: Vec<String>) -> Request {
    let mut claim = Request::new(Verb::Claim, card.id(), &start.agent);
    claim.session.clone_from(&start.session);
    claim.branch.clone_from(&start.branch);
    claim.pr = start.pr;
    claim.links = [start.links.clone(), vec![contract_path(card.id())]].concat();
    claim.resolves = resolves;
    claim
}

pub(super) fn second_session(message: String) -> Refusal {
    let hint =
        "nothing was posted: use a name of your own, or if that session has ended, start with --take-over";
    Refusal::new("held", message, hint)
}
