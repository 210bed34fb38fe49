//! A `start` that only one of many racers can post, and what it shares with a claim.

use super::gate::finished;
use super::log::by_agent;
use super::writer::Writer;
use super::{Actor, Holder, Item, Log, Overrides, State, WorkItems, Written};
use crate::cards::{Action, Card, List, Refusal, Request, Verb, contract_path};
use crate::limits::RETRY_WINDOW;
use crate::state::Logged;
use crate::{Draft, Entry, Kind, Query, posting};

impl<L: Log> WorkItems<'_, L> {
    /// Judges an exclusive start. On a card that can be claimed, it is the claim.
    pub fn start(&self, draft: &Draft, overrides: Overrides) -> Result<Written<Entry>, L::Error> {
        let note = draft.stamp(self.now);
        let (actor, items) = (Actor::new(&note.agent, note.session.as_deref()), self.get(&note.packages)?);
        let mut writer = self.writer();
        if let Some(earlier) = self.won_before(&note, &actor, &items)? {
            for item in &items {
                writer.warnings.extend(item.rivals(&actor).map(|rival| self.held(item, rival, &actor)));
            }
            return Ok(writer.finish(earlier));
        }
        writer.warnings.extend(self.check_clock()?);
        self.check_rivals(&actor, &items, overrides)?;

        let (mut plain, mut claims) = (draft.clone(), Vec::new());
        for item in &items {
            self.check_unfinished(&mut writer, item, overrides)?;
            let ended = self.take_from_rivals(&mut writer, &actor, item, overrides)?;
            match writer.cards.get(&item.package).filter(|card| writer.cards.is_ready(card)) {
                Some(card) => claims.push((item, self.claim_for(draft, card, ended))),
                None => plain.resolves.extend(ended),
            }
            let blocker = item.blockers.iter().find(|blocker| !note.resolves.contains(&blocker.id));
            let blocked = blocker.map(|blocker| {
                let named = blocker.packages().find(|own| own.eq_ignore_ascii_case(&item.package));
                format!("{} has an open blocker, {}", named.unwrap_or(&item.package), blocker.id)
            });
            writer.warnings.extend(blocked);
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
        let then = WorkItems::new(self.log, self.cards, self.config, entry.ts);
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
            _ if entry.is_action() => return false,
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

    /// The entry with which this very start has won already. A plain `start` that someone has posted since does
    /// not undo a win.
    fn won_before(&self, note: &Entry, actor: &Actor, items: &[Item]) -> Result<Option<Entry>, L::Error> {
        let recent = Query { since: Some(self.now.plus(-RETRY_WINDOW)), ..by_agent(&actor.agent, self.now) };
        let own = self.log.newest(&recent, 2 * items.len() + 1)?;
        for header in own {
            let Some(earlier) = self.log.entry(&header.id)? else { break };
            let is_same = match Action::read(&earlier).ok().filter(|_| header.is_action) {
                Some(action) => action.verb == Verb::Claim && action.text == note.body,
                // A take-over has added to `resolves`.
                None => {
                    note.resolves.iter().all(|id| earlier.resolves.contains(id))
                        && posting::repeats(
                            &Entry { resolves: earlier.resolves.clone(), ..note.clone() },
                            &earlier,
                        )
                }
            };
            let came_later = |rival: &Holder| {
                !rival.has_card && rival.start.as_ref().is_some_and(|start| start.id > earlier.id)
            };
            let is_won = |item: &Item| {
                let is_claimable = item.card.is_some_and(|card| self.cards.is_ready(card));
                let is_held = |holder: &Holder| holder.actor.is(actor) && holder.left_with.is_none();
                item.holders.iter().any(is_held) && item.rivals(actor).all(came_later) && !is_claimable
            };
            if is_same && header.kind == Kind::Start && items.iter().all(is_won) {
                return Ok(Some(earlier));
            }
            if !header.is_action {
                break;
            }
        }
        Ok(None)
    }

    /// Refuses what others hold, unless the actor takes it over.
    pub(super) fn check_rivals(
        &self,
        actor: &Actor,
        items: &[Item],
        overrides: Overrides,
    ) -> Result<(), Refusal> {
        let (mut held, mut by_own_name) = (Vec::new(), Vec::new());
        for (item, rival) in items.iter().flat_map(|item| item.rivals(actor).map(move |rival| (item, rival)))
        {
            let message = self.held(item, rival, actor);
            if let Some(card) = item.card.filter(|card| rival.has_card && card.list == List::HumanReview)
                && (rival.actor.agent != actor.agent || overrides.take_over)
            {
                let hint =
                    format!("a human must decide first: `{}`", card.next_command().unwrap_or_default());
                return Err(Refusal::new("held", message, hint));
            }
            if rival.actor.agent == actor.agent { &mut by_own_name } else { &mut held }.push(message);
        }
        if overrides.take_over {
            return Ok(());
        }
        if !held.is_empty() {
            let hint =
                "nothing was posted: take other work, or if that agent has stopped for good, add --take-over";
            return Err(Refusal::new("held", held.join("; "), hint));
        }
        by_own_name.into_iter().next().map_or(Ok(()), |message| Err(second_session(message)))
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
            return Ok(());
        };
        let in_review =
            (card.list == List::Qa).then(|| "is handed in, and waits for a review or its merge".to_owned());
        let Some(state) = self.standstill(card).or(in_review) else { return Ok(()) };
        let message = format!("the card {} {state}", card.id());
        match card.list {
            List::Done if overrides.reopen => {
                writer.warnings.push(format!("{message} for good, so this start holds only its id"));
                Ok(())
            }
            List::Done => {
                let hint =
                    "nothing was posted: add a new card for further work, or add --reopen to hold this id";
                Err(Refusal::new("finished", message, hint))
            }
            List::Backlog => {
                let first = self.cards.unmet(card).next().cloned().unwrap_or_default();
                let hint = format!("wait for it: `agent-board wait {first}`");
                Err(Refusal::new("not-ready", message + ", so it cannot be claimed yet", hint))
            }
            _ => {
                writer.warnings.push(message);
                Ok(())
            }
        }
    }

    /// Ends the holds of others, which takes `take_over` unless they have lapsed. Gives the ids that the actor's entry must resolve.
    pub(super) fn take_from_rivals(
        &self,
        writer: &mut Writer<L>,
        actor: &Actor,
        item: &Item,
        overrides: Overrides,
    ) -> Result<Vec<String>, L::Error> {
        let mut ended = item.lapsed.clone();
        for rival in item.rivals(actor).filter(|_| overrides.take_over) {
            ended.extend(rival.start_id());
            if let Some(card) = item.card.filter(|_| rival.has_card) {
                let why = format!("take-over: {} has taken over {}.", actor.agent, item.package);
                writer.release(card.id(), actor, &why)?;
                ended.extend(card.taken().map(|taken| taken.id.clone()));
            }
        }
        Ok(ended)
    }

    fn claim_for(&self, start: &Draft, card: &Card, resolves: Vec<String>) -> Request {
        let mut claim = Request::new(Verb::Claim, card.id(), &start.agent);
        claim.session.clone_from(&start.session);
        claim.branch.clone_from(&start.branch);
        claim.pr = start.pr;
        claim.links = [start.links.clone(), vec![contract_path(card.id())]].concat();
        claim.resolves = resolves;
        claim
    }
}

/// Whether a plain `handoff` puts the card back in the Backlog: it was taken with a plain command too, an
/// exclusive start, whose claim links to the contract; or it is a task, for which no owner stands by.
pub(super) fn returns_on_handoff(card: &Card) -> bool {
    let by_start = card.taken().is_some_and(|taken| taken.links.contains(&contract_path(card.id())));
    card.list == List::InProgress && (by_start || !card.needs_review())
}

pub(super) fn second_session(message: String) -> Refusal {
    let hint =
        "nothing was posted: use a name of your own, or if that session has ended, start with --take-over";
    Refusal::new("held", message, hint)
}
