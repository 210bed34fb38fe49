//! A plain note as it lands. It may have waited in the queue, so it is judged again by what its writer had seen.

use serde::{Deserialize, Serialize};

use super::gate::held;
use super::{Actor, Ground, Item, Log, Overrides, WorkItems, Written, as_overtaken};
use crate::cards::{Refusal, Request, Verb, is_action};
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

impl<L: Log> WorkItems<'_, L> {
    /// What the writer of a note sees now, for its [`Basis`].
    pub fn in_sight(&self, note: &Entry) -> Result<Vec<String>, L::Error> {
        if !may_be_overtaken(note) {
            return Ok(Vec::new());
        }
        let ids = self.items_of(note)?.into_iter().flat_map(|item| {
            let blockers = item.blockers.into_iter().map(|blocker| blocker.note.id);
            blockers.chain(item.holder.map(|holder| holder.taken_by))
        });
        Ok(ids.collect())
    }

    /// Why a note may no longer land as it is: it would end a hold, or close a blocker, that its writer had not seen.
    pub fn overtaken(&self, note: &Entry, basis: &Basis) -> Result<Option<String>, L::Error> {
        if !may_be_overtaken(note) {
            return Ok(None);
        }
        let actor = Actor::new(&note.agent, note.session.as_deref());
        let is_unseen = |id: &String| !basis.seen.contains(id) && !note.resolves.contains(id);
        let conflict = |item: &Item| {
            let is_named = note.has_package(&item.package);
            let rival = item.rival(&actor).filter(|rival| is_named && is_unseen(&rival.taken_by));
            if note.kind == Kind::Start {
                // Any other hold outranks a plain start by itself.
                let rival = rival.filter(|rival| rival.ground == Ground::Start && note.id < rival.taken_by);
                return rival.map(|rival| held(item, rival, &actor));
            }
            // A `done` closes the blockers before it. The action that finishes a card closes the later ones too.
            let finishes_card = item.card.is_some() && item.own_hold(&actor).is_some();
            let mut blockers = item.blockers.iter().map(|blocker| &blocker.note);
            let blocker = blockers.find(|blocker| {
                let is_closed = finishes_card || (is_named && blocker.id < note.id);
                is_closed && blocker.agent != actor.agent && is_unseen(&blocker.id)
            });
            let blocked =
                blocker.map(|blocker| format!("{} has an open blocker, {}", item.package, blocker.id));
            rival.map(|rival| held(item, rival, &actor)).or(blocked)
        };
        Ok(self.items_of(note)?.iter().find_map(conflict))
    }

    /// What lands for a note, on a board that lacks it: the note, or a finding in its place, and its card actions.
    pub fn settle(&self, note: &Entry, basis: &Basis) -> Result<Written<Entry>, L::Error> {
        let alone = |result: Entry, warning| Written {
            entries: vec![result.clone()],
            result,
            warnings: vec![warning],
        };
        let as_finding = |why: &str| {
            let warning =
                format!("the {} {} has landed as a finding, and changes nothing: {why}", note.kind, note.id);
            alone(as_overtaken(note), warning)
        };
        if let Some(why) = self.overtaken(note, basis)? {
            return Ok(as_finding(&why));
        }
        // A redaction, or the stand-in that comes with one, says nothing new.
        if note.is_redacted() || is_action(note) {
            return self.take_actions(note, &[], basis);
        }
        let taken = self.actions_of(note).and_then(|requests| self.take_actions(note, &requests, basis));
        match taken.map_err(L::refusal_in) {
            Ok(written) => Ok(written),
            Err(Ok(why)) if note.kind == Kind::Done => Ok(as_finding(&why)),
            Err(Ok(why)) => Ok(alone(note.clone(), format!("{} has moved no card: {why}", note.id))),
            Err(Err(failure)) => Err(failure),
        }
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
