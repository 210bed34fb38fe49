//! From notes and cards to work items.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::log::on_items;
use super::{Actor, Header, Holder, Item, Log, Loss, State, WorkItems};
use crate::cards::{Card, List, SWEEP_AGENT, Verb, mentions};
use crate::holds::{self, End, ON_BEHALF, Span};
use crate::limits::HOLD_TOLERANCE;
use crate::state::{Logged, WorkItem, active_since};
use crate::{Kind, Query, Timestamp, posting};

/// The kinds that begin and end holds.
pub(super) const TURNS: [Kind; 3] = [Kind::Start, Kind::Handoff, Kind::Done];

/// An entry has room to resolve only so many.
const MOST_LAPSED: usize = 3;

/// The times with which a fold at `now` compares stamps. While no stamp passes one, the clock changes no work item.
pub fn turning_points(now: Timestamp) -> [Timestamp; 3] {
    [active_since(now).plus(-1), posting::horizon(now), now.plus(HOLD_TOLERANCE)]
}

/// What the notes say of one work item.
#[derive(Default)]
pub(super) struct Story<'n> {
    package: &'n str,
    spans: Vec<Span<'n, &'n Header>>,
    /// The latest of each kind. A `handoff` or a `done` that names no item counts for the holds that it ends.
    start: Option<&'n Header>,
    handoff: Option<&'n Header>,
    done: Option<&'n Header>,
    pub blockers: Vec<&'n Header>,
}

/// The notes that some work items are folded from.
pub(super) struct Notes {
    oldest_first: Vec<Header>,
    blockers: Vec<Header>,
    now: Timestamp,
}

impl Notes {
    /// Those that bear on these work items: each note on them, and all that was posted since by the agents
    /// who may still have one. `implementers` gives more such agents, each with the time from which.
    pub fn on<L: Log>(
        log: &L,
        packages: &[&str],
        implementers: Vec<(&str, Timestamp)>,
        now: Timestamp,
    ) -> Result<Notes, L::Error> {
        if packages.is_empty() {
            return Ok(Notes { oldest_first: Vec::new(), blockers: Vec::new(), now });
        }
        let mut notes = log.all(&on_items(packages, &[]))?;
        let wanted: BTreeSet<String> = packages.iter().map(|package| package.to_ascii_lowercase()).collect();
        // Without the agents' other notes a hold seems to lapse, so only an ending note rules one out.
        let spans = holds::spans(notes.iter().rev(), now);
        let unended = spans.iter().filter(|span| {
            !matches!(span.end, Some(End::Note(_)))
                && wanted.contains(&span.hold.package.to_ascii_lowercase())
        });
        let mut trails: BTreeMap<String, Timestamp> = BTreeMap::new();
        for (agent, since) in
            unended.map(|span| (&*span.hold.start.agent, span.hold.start.ts)).chain(implementers)
        {
            trails.entry(agent.to_owned()).and_modify(|known| *known = since.min(*known)).or_insert(since);
        }
        if let Some(since) = trails.values().min().copied() {
            let agents = trails.into_keys().collect();
            notes.extend(log.all(&Query { agents, since: Some(since), ..Query::default() })?);
        }
        Notes::new(log, notes, now)
    }

    fn new<L: Log>(log: &L, mut notes: Vec<Header>, now: Timestamp) -> Result<Notes, L::Error> {
        notes.retain(|note| note.ts <= now.plus(HOLD_TOLERANCE));
        notes.sort_by(|a, b| a.id.cmp(&b.id));
        notes.dedup_by(|a, b| a.id == b.id);
        Ok(Notes { oldest_first: notes, blockers: log.blockers(now)?, now })
    }

    pub fn stories(&self) -> FxHashMap<WorkItem<'_>, Story<'_>> {
        let mut stories: FxHashMap<WorkItem, Story> = FxHashMap::default();
        let horizon = posting::horizon(self.now);
        for note in self.oldest_first.iter().filter(|note| TURNS.contains(&note.kind)) {
            for package in note.packages() {
                let story = stories.entry(WorkItem(package)).or_insert(Story { package, ..Story::default() });
                match note.kind {
                    _ if note.ts > horizon => {}
                    Kind::Start => story.start = Some(note),
                    _ => story.close(note),
                }
            }
        }
        for span in holds::spans(&self.oldest_first, self.now) {
            let story = stories.entry(WorkItem(span.hold.package)).or_default();
            story.package = span.hold.package;
            if let Some(End::Note(note)) = span.end.filter(|_| span.hold.start.ts <= horizon) {
                story.close(note);
            }
            story.spans.push(span);
        }
        for blocker in &self.blockers {
            for package in blocker.packages() {
                let story = stories.entry(WorkItem(package)).or_insert(Story { package, ..Story::default() });
                story.blockers.push(blocker);
            }
        }
        stories
    }

    /// Each of these agents' notes, oldest first.
    fn trails<'n>(&'n self, agents: impl Iterator<Item = &'n str>) -> FxHashMap<&'n str, Vec<&'n Header>> {
        let mut trails: FxHashMap<&str, Vec<&Header>> = agents.map(|agent| (agent, Vec::new())).collect();
        for note in self.oldest_first.iter().filter(|note| note.ts <= posting::horizon(self.now)) {
            trails.get_mut(&*note.agent).into_iter().for_each(|trail| trail.push(note));
        }
        trails
    }
}

impl<'n> Story<'n> {
    fn close(&mut self, note: &'n Header) {
        let latest = match note.kind {
            Kind::Done => &mut self.done,
            Kind::Handoff => &mut self.handoff,
            _ => return,
        };
        *latest = latest.filter(|known| known.id > note.id).or(Some(note));
    }

    /// A claim is no such hold. A card says itself who has it, as its owner can take it back from an agent
    /// that never let go. Only the card knows that a redacted start was a claim.
    fn plain_spans(&self, card: Option<&Card>) -> impl DoubleEndedIterator<Item = &Span<'n, &'n Header>> {
        let is_claim = move |start: &Header| {
            card.is_some_and(|card| {
                start.is_action || (start.is_redacted && card.actions().any(|action| action.id == start.id))
            })
        };
        self.spans.iter().filter(move |span| !is_claim(span.hold.start))
    }

    pub fn plain_holders(&self, card: Option<&Card>) -> Vec<Holder> {
        let holder = |span: &Span<&Header>| Holder {
            actor: actor_of(span.hold.start),
            since: span.hold.start.ts,
            start: Some(span.hold.start.clone()),
            has_card: false,
            latest: Some(span.hold.latest.clone()),
            left_with: None,
        };
        self.plain_spans(card).filter(|span| span.end.is_none()).map(holder).collect()
    }

    fn lapsed(&self, card: Option<&Card>) -> Vec<String> {
        let is_unfinished = |start: &Header| self.done.is_none_or(|done| done.id < start.id);
        let spans = self.plain_spans(card).rev().filter(|span| matches!(span.end, Some(End::Lapse)));
        let starts = spans.map(|span| span.hold.start).filter(|start| is_unfinished(start));
        starts.take(MOST_LAPSED).map(|start| start.id.clone()).collect()
    }

    fn losses(&self, card: Option<&Card>) -> Vec<Loss> {
        let mut seen = BTreeSet::new();
        let spans = self.plain_spans(card).rev();
        let last_of_each =
            spans.filter(|span| seen.insert((&span.hold.start.agent, &span.hold.start.session)));
        let loss = |span: &Span<&Header>| {
            let Some(End::Note(note)) = span.end else { return None };
            let by = (!note.is_on_behalf()).then(|| note.agent.clone());
            let is_forced = note.is_on_behalf()
                || note.kind == Kind::Start
                || (note.kind != Kind::Done && note.agent != span.hold.start.agent);
            is_forced.then(|| Loss {
                actor: actor_of(span.hold.start),
                entry: note.id.clone(),
                ts: note.ts,
                by,
            })
        };
        last_of_each.filter_map(loss).collect()
    }
}

fn actor_of(note: &Header) -> Actor {
    Actor { agent: note.agent.clone(), session: note.session.clone() }
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// One work item. One that nothing names is `ready`.
    pub fn one(&self, package: &str) -> Result<Item<'a>, L::Error> {
        Ok(self.get(&[package])?.swap_remove(0))
    }

    /// These work items, in this order.
    pub fn get(&self, packages: &[impl AsRef<str>]) -> Result<Vec<Item<'a>>, L::Error> {
        let packages: Vec<&str> = packages.iter().map(AsRef::as_ref).collect();
        let cards = packages.iter().filter_map(|package| self.cards.get(package));
        let implementers = cards.filter_map(|card| Some((card.holder()?, card.taken()?.ts))).collect();
        let notes = Notes::on(self.log, &packages, implementers, self.now)?;
        self.fold(&notes, &notes.stories(), &packages)
    }

    /// Every card, and every other work item that has been started, handed off, finished or blocked, or that
    /// has a `progress` note from `since` on.
    pub fn all(&self, since: Timestamp) -> Result<Vec<Item<'a>>, L::Error> {
        let notes = Notes::new(self.log, self.log.all(&Query::default())?, self.now)?;
        let stories = notes.stories();
        let lately = notes.oldest_first.iter().filter(|note| note.ts >= since && note.kind == Kind::Progress);
        let named = stories.keys().map(|key| key.0).chain(lately.flat_map(Logged::packages));
        let packages = distinct(named.chain(self.cards.iter().map(Card::id)));
        self.fold(&notes, &stories, &packages)
    }

    /// The work items that any of these agents holds.
    pub fn held_by(&self, agents: &[String]) -> Result<Vec<Item<'a>>, L::Error> {
        let mut starts = Vec::new();
        if !agents.is_empty() {
            let own = self.log.all(&Query {
                agents: agents.to_vec(),
                kinds: TURNS.to_vec(),
                ..Query::default()
            })?;
            let spans = holds::spans(own.iter().rev(), self.now);
            let unended = spans.iter().filter(|span| !matches!(span.end, Some(End::Note(_))));
            starts.extend(unended.map(|span| span.hold.package.to_owned()));
        }
        let is_among = |agent: &str| agents.iter().any(|other| other == agent);
        let cards = self.cards.iter().filter(|card| card.holder().is_some_and(is_among));
        let mut items = self.get(&distinct(starts.iter().map(String::as_str).chain(cards.map(Card::id))))?;
        items.retain(|item| item.holders.iter().any(|holder| is_among(&holder.actor.agent)));
        Ok(items)
    }

    /// The agents that posted in the last day. Nobody else holds anything by a `start`.
    pub(super) fn recent_agents(&self) -> Result<Vec<String>, L::Error> {
        let recent = self.log.all(&Query { since: Some(active_since(self.now)), ..Query::default() })?;
        Ok(Vec::from_iter(recent.into_iter().map(|note| note.agent).collect::<BTreeSet<_>>()))
    }

    fn fold(
        &self,
        notes: &Notes,
        stories: &FxHashMap<WorkItem, Story>,
        packages: &[&str],
    ) -> Result<Vec<Item<'a>>, L::Error> {
        let trails = notes.trails(self.cards.iter().filter_map(Card::holder));
        let item = |package: &&str| {
            let untold = Story { package, ..Story::default() };
            let story = stories.get(&WorkItem(package)).unwrap_or(&untold);
            let mut item = match self.cards.get(package) {
                Some(card) => {
                    let trail = card.holder().and_then(|agent| trails.get(agent));
                    self.of_card(card, story, trail.map_or(&[], Vec::as_slice))
                }
                None => of_notes(story),
            };
            self.add_blockers(&mut item, story)?;
            let Item { losses, holders, .. } = &mut item;
            losses.retain(|loss| holders.iter().all(|holder| !holder.actor.is(&loss.actor)));
            Ok(item)
        };
        packages.iter().map(item).collect()
    }

    fn of_card(&self, card: &'a Card, story: &Story, trail: &[&Header]) -> Item<'a> {
        let mut holders = story.plain_holders(Some(card));
        if let Some(mut implementer) = self.implementer(card, trail) {
            let own = holders.iter().position(|holder| holder.actor.agent == implementer.actor.agent);
            implementer.start = own.and_then(|place| holders.remove(place).start);
            holders.insert(0, implementer);
        }
        let state = match card.list {
            List::Done => State::Done,
            List::HumanReview => State::NeedsHuman,
            List::Question | List::Blockers if self.config.identity.humans.contains(&card.contract.owner) => {
                State::NeedsHuman
            }
            List::Question | List::Blockers => State::Blocked,
            List::Qa => State::InReview,
            _ if !holders.is_empty() => State::Held,
            _ if self.cards.is_ready(card) => State::Ready,
            _ => State::Waiting,
        };
        let entered = card.entered();
        let left_with = holders.iter().find_map(|holder| holder.left_with.as_ref());
        let handoff = match (card.list, entered) {
            (List::Backlog, Some(action)) if action.verb == Verb::Release && holders.is_empty() => {
                Some(&action.id)
            }
            (List::Qa, Some(action)) if action.verb == Verb::ReportQa && !card.is_approved() => {
                Some(&action.id)
            }
            _ => left_with.filter(|note| note.kind == Kind::Handoff).map(|note| &note.id),
        };
        let mut losses = story.losses(Some(card));
        if let Some((agent, action)) = card.predecessor() {
            let is_on_behalf = action.agent == SWEEP_AGENT || action.session.as_deref() == Some(ON_BEHALF);
            let taker =
                card.taken().filter(|claim| claim.number == action.number + 1 && !claim.resolves.is_empty());
            let by = taker.or((!is_on_behalf).then_some(action)).map(|action| action.agent.clone());
            let loss = Loss { actor: Actor::new(agent, None), entry: action.id.clone(), ts: action.ts, by };
            let has_come_back = card.implementer.as_deref() == Some(agent);
            losses.extend((!has_come_back && (is_on_behalf || action.agent != agent)).then_some(loss));
        }
        let held_since = holders.first().filter(|_| state == State::Held).map(|holder| holder.since);
        Item {
            package: card.id().to_owned(),
            state,
            since: held_since.or(entered.map(|action| action.ts)),
            card: Some(card),
            blockers: Vec::new(),
            finished_by: entered.filter(|_| state == State::Done).map(|action| action.id.clone()),
            handoff: handoff.cloned(),
            last_agent: card.implementer.clone(),
            holders,
            losses,
            lapsed: story.lapsed(Some(card)),
        }
    }

    /// `trail` is the implementer's. Its first start or action on the card binds the card to a session, and a
    /// closing note unbinds it, so that the next session under that name can go on.
    fn implementer(&self, card: &Card, trail: &[&Header]) -> Option<Holder> {
        let (agent, taken) = (card.holder()?, card.taken()?);
        let (mut session, mut latest, mut left_with) = (None, None, None);
        for &note in trail.iter().filter(|note| note.ts >= taken.ts) {
            if taken.verb != Verb::Claim && note.id == taken.id {
                continue;
            }
            latest = Some(note);
            if !holds::is_same_session(session, note.session()) {
                continue;
            }
            if !note.is_action && note.lets_go_of(card.id()) {
                (left_with, session) = (Some(note), None);
            } else if note.names(card.id()) && (note.is_action || note.kind != Kind::Finding) {
                left_with = None;
                if (note.is_action || note.kind == Kind::Start) && !note.is_on_behalf() {
                    session = note.session().or(session);
                }
            }
        }
        Some(Holder {
            actor: Actor::new(agent, session),
            since: taken.ts,
            start: None,
            has_card: true,
            latest: latest.cloned(),
            left_with: left_with.cloned(),
        })
    }

    /// A blocker outranks every state but that of a closed card.
    fn add_blockers(&self, item: &mut Item, story: &Story) -> Result<(), L::Error> {
        item.blockers = story.blockers.iter().copied().cloned().collect();
        let Some(oldest) = item.blockers.last() else { return Ok(()) };
        if item.state == State::NeedsHuman || (item.card.is_some() && item.state == State::Done) {
            return Ok(());
        }
        if item.state != State::Blocked {
            item.since = Some(oldest.ts);
        }
        let humans = &self.config.identity.humans;
        let texts = if humans.is_empty() { Vec::new() } else { self.log.whole(&item.blockers)? };
        let is_for_human =
            texts.iter().flat_map(|entry| mentions(&entry.body)).any(|name| humans.contains(&name));
        item.state = if is_for_human { State::NeedsHuman } else { State::Blocked };
        Ok(())
    }
}

fn of_notes<'a>(story: &Story) -> Item<'a> {
    let holders = story.plain_holders(None);
    let is_last = |note: &&Header| holders.is_empty() && story.start.is_none_or(|start| start.id < note.id);
    let done = story.done.filter(is_last);
    let handoff = story.handoff.filter(is_last).filter(|_| done.is_none());
    let lapsed = story.spans.last().filter(|span| span.end.is_some()).map(|span| span.hold.start);
    let (state, turn) = match (holders.first(), done, handoff.or(lapsed)) {
        (Some(holder), ..) => (State::Held, holder.start.as_ref()),
        (_, Some(done), _) => (State::Done, Some(done)),
        (.., Some(left)) => (State::HandedOff, Some(left)),
        _ => (State::Ready, None),
    };
    Item {
        package: story.package.to_owned(),
        state,
        since: turn.map(|note| note.ts),
        card: None,
        blockers: Vec::new(),
        finished_by: done.map(|note| note.id.clone()),
        handoff: handoff.map(|note| note.id.clone()),
        last_agent: turn.map(|note| note.agent.clone()),
        losses: story.losses(None),
        lapsed: story.lapsed(None),
        holders,
    }
}

/// Each id once, whatever its letter case, in the order of their first appearance.
pub(super) fn distinct<'p>(packages: impl Iterator<Item = &'p str>) -> Vec<&'p str> {
    let mut seen = rustc_hash::FxHashSet::default();
    packages.filter(|package| seen.insert(WorkItem(package))).collect()
}
