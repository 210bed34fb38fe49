//! Derived state: who holds a work item.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::limits::{ACTIVE_WINDOW, HOLD_TOLERANCE};
use crate::state::{Logged, WorkItem};
use crate::{Kind, Timestamp, posting};

/// One agent's hold on one work item. Several agents can hold the same one, unless each started
/// exclusively.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Hold<'a, T> {
    /// The work item, as the `start` spells it.
    pub package: &'a str,
    /// The `start` that took it.
    pub start: T,
    /// The holder's latest entry.
    pub latest: T,
}

/// The session of a handoff that was written for an agent, and not by it.
pub const ON_BEHALF: &str = "sweep";

/// Whether two notes under one name can be from one session. A note with no session matches any.
pub(crate) fn is_same_session(a: Option<&str>, b: Option<&str>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b || a == ON_BEHALF || b == ON_BEHALF)
}

/// A hold, in force or not.
pub(crate) struct Span<'a, T> {
    pub hold: Hold<'a, T>,
    pub end: Option<End<T>>,
}

#[derive(Clone, Copy)]
pub(crate) enum End<T> {
    /// A `handoff`, a `done`, or a take-over: a `start` or a card action that resolves the hold's `start`.
    Note(T),
    /// A day of silence.
    Lapse,
}

/// Every hold that there has been, oldest first. A hold belongs to a name and a session.
///
/// A `start` holds its work items until the same agent's `handoff` or `done` that names them or names
/// none, anyone's `done` on the item, a take-over, or 24 hours without any entry from that agent.
/// Entries from far ahead count for nothing, or one wrong clock could hold an item for years.
pub(crate) fn spans<'a, T: Logged<'a>>(
    oldest_first: impl IntoIterator<Item = T>,
    now: Timestamp,
) -> Vec<Span<'a, T>> {
    let mut fold = Fold {
        horizon: posting::horizon(now),
        spans: Vec::new(),
        agents: FxHashMap::default(),
        unfinished: FxHashMap::default(),
    };
    let mut take_overs = FxHashMap::default();
    for entry in oldest_first.into_iter().filter(|entry| entry.ts() <= now.plus(HOLD_TOLERANCE)) {
        fold.take(entry);
        if entry.kind() == Kind::Start || entry.is_action() {
            for start in entry.resolves() {
                take_overs.extend(entry.packages().map(|package| ((start, WorkItem(package)), entry)));
            }
        }
    }
    for Span { hold, end } in &mut fold.spans {
        hold.latest = fold.agents[&hold.start.agent_slug()].latest;
        // An agent that lets go only after a take-over has lost its hold all the same.
        let had_let_go = |taker: T| match *end {
            Some(End::Note(note)) => note.session() != Some(ON_BEHALF) && note.id() < taker.id(),
            _ => false,
        };
        match take_overs.get(&(hold.start.id(), WorkItem(hold.package))) {
            Some(taker) if !had_let_go(*taker) => *end = Some(End::Note(*taker)),
            _ if end.is_none() && has_lapsed(hold.latest, now) => *end = Some(End::Lapse),
            _ => {}
        }
    }
    fold.spans.sort_unstable_by_key(|span| (span.hold.start.id(), span.hold.package));
    fold.spans
}

fn has_lapsed<'a>(latest: impl Logged<'a>, at: Timestamp) -> bool {
    latest.ts().age_at(at).0 >= ACTIVE_WINDOW
}

/// Places in [`Fold::spans`], by work item. Some of them may have ended since.
type Places<'a> = FxHashMap<WorkItem<'a>, Vec<usize>>;

struct Agent<'a, T> {
    latest: T,
    held: Places<'a>,
}

struct Fold<'a, T> {
    horizon: Timestamp,
    spans: Vec<Span<'a, T>>,
    agents: FxHashMap<Cow<'a, str>, Agent<'a, T>>,
    unfinished: Places<'a>,
}

impl<'a, T: Logged<'a>> Fold<'a, T> {
    fn take(&mut self, entry: T) {
        let spans = &mut self.spans;
        let agent =
            self.agents.entry(entry.agent_slug()).or_insert(Agent { latest: entry, held: Places::default() });
        let is_own = |start: T| is_same_session(start.session(), entry.session());
        // The time up to a stamp from over a day ahead has not passed, and so is no silence.
        if has_lapsed(agent.latest, entry.ts()) && entry.ts() <= self.horizon {
            agent.held.drain().for_each(|(_, mut places)| end(spans, &mut places, End::Lapse, |_| true));
        }
        agent.latest = entry;
        if entry.kind().is_closing() && entry.packages().next().is_none() {
            agent.held.retain(|_, places| {
                end(spans, places, End::Note(entry), is_own);
                !places.is_empty()
            });
        }
        for package in entry.packages() {
            let key = WorkItem(package);
            match entry.kind() {
                Kind::Start => {
                    let places = agent.held.entry(key).or_default();
                    places.retain(|place| spans[*place].end.is_none());
                    let hold = Hold { package, start: entry, latest: entry };
                    let is_renewed = |start: T| is_own(start) && entry.resolves().all(|id| id != start.id());
                    match places.iter().find(|place| is_renewed(spans[**place].hold.start)) {
                        Some(place) if outranks(spans[*place].hold.start, entry) => {}
                        Some(place) => spans[*place].hold = hold,
                        None => {
                            places.push(spans.len());
                            self.unfinished.entry(key).or_default().push(spans.len());
                            spans.push(Span { hold, end: None });
                        }
                    }
                }
                Kind::Handoff => end(spans, agent.held.entry(key).or_default(), End::Note(entry), is_own),
                Kind::Done => {
                    // A `done` from over a day ahead ends only what was begun by such a clock too.
                    let counts = |start: T| entry.ts() <= self.horizon || start.ts() > self.horizon;
                    end(spans, self.unfinished.entry(key).or_default(), End::Note(entry), counts);
                }
                _ => {}
            }
        }
    }
}

/// Ends those of the holds at `places` whose `start` is chosen, and keeps the places of the others.
fn end<T: Copy>(spans: &mut [Span<T>], places: &mut Vec<usize>, how: End<T>, is_chosen: impl Fn(T) -> bool) {
    places.retain(|place| {
        let span = &mut spans[*place];
        if span.end.is_none() && is_chosen(span.hold.start) {
            span.end = Some(how);
        }
        span.end.is_none()
    });
}

/// Whether a hold keeps its `start` when its agent starts again. A redacted claim looks like a plain start
/// beside its stand-in, and a start with no session must not unbind a hold from its session.
fn outranks<'a, T: Logged<'a>>(start: T, again: T) -> bool {
    !again.is_action()
        && match start.is_action() {
            true => start.ts() == again.ts(),
            false => start.session().is_some() && again.session().is_none(),
        }
}
