//! A plain note as it lands. It may have waited in the queue, so it is judged again by what its writer had seen.

use serde::{Deserialize, Serialize};

use super::event::{as_overtaken, refused_link};
use super::gate::{blocked, held};
use super::{Actor, Item, Log, Overrides, WorkItems, Written};
use crate::cards::{List, Refusal, Request, Verb, is_action};
use crate::limits::ENTRY_BYTES;
use crate::{Entry, Kind};

/// What a note's writer knew. It waits in the queue with the note.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Basis {
    /// The ids of the holds and the open blockers that were on the note's work items.
    pub seen: Vec<String>,
    /// For a `done` that finishes a task: where its work was found to be merged.
    pub merged: Option<Merged>,
}

/// The tip of the default branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the lines `commit` and `merged` of a `done`")]
pub struct Merged {
    pub commit: String,
    pub branch: String,
}

/// Whether a note can take an item, end another's hold or close a blocker without naming that.
pub fn may_be_overtaken(note: &Entry) -> bool {
    matches!(note.kind, Kind::Start | Kind::Done) && !is_action(note)
}

/// A note that cannot land as it was written.
pub struct Overtaken {
    /// What lands in its place, with the same id and text.
    pub entry: Entry,
    /// What its writer is told.
    pub warning: String,
}

impl Overtaken {
    fn as_finding(note: &Entry, why: &str) -> Overtaken {
        let warning =
            format!("the {} {} has landed as a finding, and changes nothing: {why}", note.kind, note.id);
        Overtaken { entry: as_overtaken(note), warning }
    }

    fn written(self) -> Written<Entry> {
        Written { entries: vec![self.entry.clone()], result: self.entry, warnings: vec![self.warning] }
    }
}

impl<L: Log> WorkItems<'_, L> {
    /// What the writer of a note sees now, for its [`Basis`].
    pub fn in_sight(&self, note: &Entry) -> Result<Vec<String>, L::Error> {
        if note.kind != Kind::Done {
            return Ok(Vec::new());
        }
        let ids = self.items_of(note)?.into_iter().flat_map(|item| {
            let blockers = item.blockers.into_iter().map(|blocker| blocker.note.id);
            blockers.chain(item.holder.map(|holder| holder.taken_by))
        });
        Ok(ids.collect())
    }

    /// What becomes of a note that would take or end a hold, or close a blocker, that its writer had not seen.
    pub fn overtaken(&self, note: &Entry, basis: &Basis) -> Result<Option<Overtaken>, L::Error> {
        if !may_be_overtaken(note) {
            return Ok(None);
        }
        let items = self.items_of(note)?;
        if note.kind == Kind::Start {
            return Ok(overtaken_start(note, &items));
        }
        let why = items.iter().find_map(|item| unseen_by_done(note, basis, item));
        Ok(why.map(|why| Overtaken::as_finding(note, &why)))
    }

    /// What lands for a note, on a board that lacks it: the note or what takes its place, and its card actions.
    pub fn settle(&self, note: &Entry, basis: &Basis) -> Result<Written<Entry>, L::Error> {
        if let Some(overtaken) = self.overtaken(note, basis)? {
            return Ok(overtaken.written());
        }
        // A redaction, or the stand-in that comes with one, says nothing new.
        if note.is_redacted() || is_action(note) {
            return self.take_actions(note, &[], basis);
        }
        let taken = self.actions_of(note).and_then(|requests| {
            self.check_still_finishes(note, basis, &requests)?;
            self.take_actions(note, &requests, basis)
        });
        match taken.map_err(L::refusal_in) {
            Ok(written) => Ok(written),
            Err(Ok(why)) if note.kind == Kind::Done => Ok(Overtaken::as_finding(note, &why).written()),
            Err(Ok(why)) => {
                let warning = format!("{} has moved no card: {why}", note.id);
                Ok(Overtaken { entry: note.clone(), warning }.written())
            }
            Err(Err(failure)) => Err(failure),
        }
    }

    /// Refuses a `done` that was to finish a task, where that task has left its writer's hands since.
    fn check_still_finishes(
        &self,
        note: &Entry,
        basis: &Basis,
        requests: &[Request],
    ) -> Result<(), L::Error> {
        if basis.merged.is_none() || requests.iter().any(|request| request.verb == Verb::Done) {
            return Ok(());
        }
        let mut cards = note.packages.iter().filter_map(|package| self.cards.get(package));
        let (message, hint) = match cards.find(|card| card.list != List::Done) {
            Some(card) => (
                format!("{} no longer holds {}", note.agent, card.id()),
                format!("to finish it, run `agent-board card claim {}` and post this again", card.id()),
            ),
            None if note.packages.is_empty() => {
                (format!("{} no longer holds a task", note.agent), "see `agent-board status`".to_owned())
            }
            None => return Ok(()),
        };
        Err(Refusal::new("not-allowed", message, hint).into())
    }

    /// The note and its card actions. They go by the note's clock, so that whoever lands them writes the same.
    pub(super) fn take_actions(
        &self,
        note: &Entry,
        requests: &[Request],
        basis: &Basis,
    ) -> Result<Written<Entry>, L::Error> {
        let then = self.at(note.ts);
        let mut writer = then.writer();
        writer.entries.push(note.clone());
        for request in requests {
            let mut request = request.clone();
            if let Some(merged) = basis.merged.as_ref().filter(|_| request.verb == Verb::Done) {
                request.set("commit", &merged.commit)?;
                request.set("merged", &merged.branch)?;
            } else if request.verb == Verb::Done {
                let message =
                    format!("the work on {} has not been checked against the default branch", request.card);
                return Err(Refusal::new(
                    "not-merged",
                    message,
                    format!("run `agent-board card done {}`", request.card),
                )
                .into());
            }
            then.act_with(&mut writer, &request, Overrides::default())?;
        }
        Ok(writer.finish(note.clone()))
    }
}

/// A start gets a link for each of its work items that another agent has taken meanwhile.
fn overtaken_start(note: &Entry, items: &[Item]) -> Option<Overtaken> {
    let actor = Actor::new(&note.agent, note.session.as_deref());
    let mut entry = note.clone();
    let mut reasons = Vec::new();
    for item in items.iter().filter(|item| note.has_package(&item.package) && !note.is_redacted()) {
        let link = refused_link(&item.package);
        let is_marked = note.links.iter().any(|own| own.eq_ignore_ascii_case(&link));
        let rival = item.rival(&actor).filter(|rival| !note.resolves.contains(&rival.taken_by));
        if let Some(rival) = rival.filter(|_| !is_marked) {
            entry.links.push(link);
            reasons.push(held(item, rival, &actor));
        }
    }
    if reasons.is_empty() {
        return None;
    }
    let why = reasons.join("; ");
    if entry.render().len() > ENTRY_BYTES {
        return Some(Overtaken::as_finding(note, &why));
    }
    Some(Overtaken { entry, warning: format!("{why}, so the start {} has not taken that", note.id) })
}

/// The hold or the blocker on an item that a `done` would end, and that its writer had not seen.
fn unseen_by_done(note: &Entry, basis: &Basis, item: &Item) -> Option<String> {
    let actor = Actor::new(&note.agent, note.session.as_deref());
    let is_unseen = |id: &String| !basis.seen.contains(id) && !note.resolves.contains(id);
    let is_named = note.has_package(&item.package);
    if let Some(rival) = item.rival(&actor).filter(|rival| is_named && is_unseen(&rival.taken_by)) {
        return Some(held(item, rival, &actor));
    }
    // A `done` closes the blockers before it. The action that finishes a card closes the later ones too.
    let finishes_card = item.card.is_some() && item.own_hold(&actor).is_some();
    let blocker = item.blockers.iter().map(|blocker| &blocker.note).find(|blocker| {
        let is_closed = finishes_card || (is_named && blocker.id < note.id);
        is_closed && blocker.agent != actor.agent && is_unseen(&blocker.id)
    })?;
    Some(blocked(&item.package, &blocker.id))
}
