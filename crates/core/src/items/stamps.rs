//! What a new entry's stamp must follow, and whether it is a retry.

use super::log::{by_agent, on_items};
use super::{Header, Log};
use crate::cards::Action;
use crate::limits::RETRY_WINDOW;
use crate::posting::{self, Known};
use crate::{Entry, Kind, Query};

/// A note is followed by up to two actions for each of its cards.
const MOST_ACTIONS: usize = 16;

/// The entries of a log that bear on a new note. `queued` are the notes of the log that wait to land.
pub fn known<L: Log>(log: &L, note: &Entry, queued: &[Entry]) -> Result<Known, L::Error> {
    let mut known = Known { latest_own: log.latest_of(&note.agent, note.ts)?, ..Known::default() };
    for id in &note.resolves {
        known.earlier.extend(log.entry(id)?);
    }
    // A note comes after all that it ends or takes up, and after all that could undo it.
    let followed: &[Kind] = match note.kind {
        Kind::Done => &[Kind::Start, Kind::Blocker, Kind::Handoff],
        Kind::Start => &[Kind::Start, Kind::Handoff, Kind::Done],
        Kind::Blocker => &[Kind::Done],
        // Or a start that took nothing would take the item after all.
        Kind::Handoff => &[Kind::Start],
        Kind::Progress | Kind::Finding => &[],
    };
    if !followed.is_empty() && !note.packages.is_empty() {
        let until = Some(posting::horizon(note.ts));
        known.earlier.extend(log.latest(&Query { until, ..on_items(&note.packages, followed) })?);
    }
    if note.kind == Kind::Start && !note.packages.is_empty() {
        known.earlier.extend(later_leaving(log, note)?);
    }

    let just_posted =
        last_word(log, &note.agent, note.ts)?.filter(|last| last.ts.age_at(note.ts).0 <= RETRY_WINDOW);
    let mut candidates = queued.iter().rev().chain(&just_posted);
    if let Some(earlier) = candidates.find(|earlier| says_the_same(note, earlier))
        && !is_outdated(log, earlier)?
    {
        known.repeated = Some(earlier.clone());
    }
    Ok(known)
}

/// A closing note that names no work item ends its agent's holds too. This is the latest such note by an agent that
/// has started any of a start's items, where that is not before the start already.
fn later_leaving<L: Log>(log: &L, start: &Entry) -> Result<Option<Entry>, L::Error> {
    let kinds = vec![Kind::Handoff, Kind::Done];
    let until = Some(posting::horizon(start.ts));
    let later = log.all(&Query { kinds, since: Some(start.ts), until, ..Query::default() })?;
    for leaving in later.iter().filter(|note| note.names_nothing()) {
        let own_starts =
            Query { agents: vec![leaving.agent.clone()], ..on_items(&start.packages, &[Kind::Start]) };
        if !log.newest(&own_starts, 1)?.is_empty() {
            return log.entry(&leaving.id);
        }
    }
    Ok(None)
}

/// Whether `earlier` is the note, apart from its stamp and from the holds that it was made to resolve.
pub(super) fn says_the_same(note: &Entry, earlier: &Entry) -> bool {
    let may_end_holds = matches!(note.kind, Kind::Start | Kind::Done);
    if may_end_holds && note.resolves.iter().all(|id| earlier.resolves.contains(id)) {
        posting::repeats(&Entry { resolves: earlier.resolves.clone(), ..note.clone() }, earlier)
    } else {
        posting::repeats(note, earlier)
    }
}

/// Whether a later entry has undone a note, so that saying it again means something. Any other entry in between
/// is no reason to write a second copy.
fn is_outdated<L: Log>(log: &L, note: &Entry) -> Result<bool, L::Error> {
    let undoing: &[Kind] = match note.kind {
        Kind::Start => &[Kind::Handoff, Kind::Done],
        Kind::Blocker => &[Kind::Done],
        Kind::Handoff => &[Kind::Start],
        Kind::Done => &[Kind::Start, Kind::Blocker],
        Kind::Progress | Kind::Finding => &[],
    };
    let mut related = log.resolving(&[&note.id])?;
    let later = Query {
        kinds: undoing.to_vec(),
        since: Some(note.ts),
        until: Some(posting::horizon(note.ts)),
        ..Query::default()
    };
    if !undoing.is_empty() && !note.packages.is_empty() {
        related.extend(log.all(&Query { packages: note.packages.clone(), ..later })?);
    } else if note.kind.is_closing() {
        related.extend(log.all(&Query { agents: vec![note.agent.clone()], ..later })?);
    }
    related.retain(|other| other.id > note.id);
    Ok(log.whole(&related)?.iter().any(|other| note_behind(other).as_ref() != Some(&note.id)))
}

/// An agent's latest entry, apart from the card actions that were taken for a note.
pub(super) fn last_word<L: Log>(
    log: &L,
    agent: &str,
    now: crate::Timestamp,
) -> Result<Option<Entry>, L::Error> {
    for header in log.newest(&by_agent(agent, now), MOST_ACTIONS + 1)? {
        let entry = log.entry(&header.id)?;
        if entry.as_ref().and_then(note_behind).is_none() {
            return Ok(entry);
        }
    }
    Ok(None)
}

/// For a card action that was taken for a plain note: that note's id.
pub(super) fn note_behind(entry: &Entry) -> Option<String> {
    crate::cards::is_action(entry).then(|| Action::read(entry).ok()?.fields.note)?
}

/// The card actions that were taken for a note. They have its first line.
pub fn actions_for<L: Log>(log: &L, note: &Entry) -> Result<Vec<Entry>, L::Error> {
    let query = Query { agents: vec![note.agent.clone()], ..Query::words(&note.id) };
    let actions: Vec<Header> = log.all(&query)?.into_iter().filter(|header| header.is_action).collect();
    let mut actions = log.whole(&actions)?;
    // A stand-in goes by the id of the action that was redacted, and has none of its words.
    let is_for_it = |entry: &Entry, action: Action| action.id == entry.id && action.note() == Some(&note.id);
    actions.retain(|entry| Action::read(entry).is_ok_and(|action| is_for_it(entry, action)));
    Ok(actions)
}

/// The other entries that have an entry's words: a note and the card actions that were taken for it share them.
pub fn said_with<L: Log>(log: &L, entry: &Entry) -> Result<Vec<Entry>, L::Error> {
    let Some(note) = note_behind(entry).map_or(Ok(None), |id| log.entry(&id))? else {
        return actions_for(log, entry);
    };
    let mut others = actions_for(log, &note)?;
    others.retain(|action| action.id != entry.id);
    others.push(note);
    Ok(others)
}
