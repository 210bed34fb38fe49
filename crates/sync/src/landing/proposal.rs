//! What one try would land on one tip: our notes, other writers' offers, and the action.

use agent_board_host::Result;
use agent_board_index::{Reader, Source};

use super::action::Action;
use super::batch::{Batch, Companions};
use super::line::{Ref, Waiters};
use super::offer::{Contested, Offer, Offered};
use super::steps::Look;
use super::taken::Taken;
use crate::changes::Changes;
use crate::identity;
use crate::identity::SigningOptions;
use crate::remote::Fetched;
use crate::workspace::Workspace;

/// The board at one tip, and what waits to land on it.
pub(super) struct Round<'a> {
    pub tip: Fetched<'a>,
    /// How the tip was found.
    pub look: Look,
    /// Exactly the tip.
    pub reader: Reader<'a>,
    pub batch: Batch,
    pub waiters: Waiters,
}

pub(super) struct Proposal<'a> {
    /// The board with the batch and with what is taken.
    pub reader: Reader<'a>,
    pub taken: Taken,
    /// The action's. They are empty where there is none.
    pub changes: Changes,
    /// The waiting refs that the push deletes, with ours first.
    pub deletions: Vec<Ref>,
}

impl<'a> Round<'a> {
    /// Judges up to `most_refs` waiting refs, and then the action. Its error refuses the action.
    pub async fn propose(
        &self,
        workspace: &'a Workspace<'a>,
        action: Option<&dyn Action<'a>>,
        most_refs: usize,
    ) -> Result<Proposal<'a>> {
        let Waiters { own, offers, abandoned, .. } = &self.waiters;
        // A dead writer's turn keeps everyone waiting, so it goes before the offers.
        let mut deletions: Vec<Ref> = own.iter().chain(abandoned).take(most_refs).cloned().collect();
        let offers = &offers[..offers.len().min(most_refs - deletions.len())];

        let with_ours = self.reader.clone().with_entries(Source::Landing, &self.batch.entries())?;
        let mut taken = Taken::gather(&with_ours, offers, workspace.now_ms()).await?;
        let mut reader = with_ours.clone().with_entries(Source::Landing, &taken.entries)?;
        let mut changes = Changes::default();
        if let Some(action) = action {
            changes = match action.changes(workspace, &self.tip, &reader).await {
                // What only waits may yet be withdrawn, so it is no ground for a refusal.
                Err(_) if !taken.entries.is_empty() => {
                    taken = Taken::default();
                    reader = with_ours;
                    action.changes(workspace, &self.tip, &reader).await?
                }
                judged => judged?,
            };
        }
        deletions.extend(taken.refs.iter().cloned());
        Ok(Proposal { reader, taken, changes, deletions })
    }

    /// The batch and the action's `changes` as an offer. `None` where another writer could not land all of it for us.
    pub async fn offer(
        &self,
        workspace: &Workspace<'_>,
        changes: Option<&Changes>,
        deadline_ms: i64,
    ) -> Option<Offer> {
        let contested = match changes {
            Some(changes) => Some(self.contested(workspace, changes, deadline_ms).await?),
            None => None,
        };
        let mut notes = Vec::new();
        for (note, entry) in &self.batch.fresh {
            // Once others can land a note, it must never be stamped again.
            let announced = workspace.queue().announce(note).await?;
            let is_as_queued = announced.id == entry.id && announced.text == entry.render();
            let Companions { actions, signatures, warnings } = self.batch.companions.get(&entry.id)?;
            // Only its own landing can tell a writer what has gone wrong with its note.
            if !is_as_queued || entry.is_redacted() || !warnings.is_empty() {
                return None;
            }
            notes.push(Offered { basis: note.basis.clone(), ..Offered::of(entry, signatures) });
            notes.extend(actions.iter().map(|action| Offered::of(action, signatures)));
        }
        Offer::of_entries(notes, contested)
    }

    /// Of all actions, others can judge only an exclusive start or a claim that takes nothing over.
    async fn contested(
        &self,
        workspace: &Workspace<'_>,
        changes: &Changes,
        deadline_ms: i64,
    ) -> Option<Contested> {
        let overrides = changes.contested.filter(|overrides| !overrides.take_over)?;
        let [entry] = changes.entries.as_slice() else { return None };
        let options = SigningOptions::now(workspace);
        let signatures =
            identity::signatures(workspace, self.reader.policy(), &changes.entries, &options).await.ok()?;
        Some(Contested { entry: Offered::of(entry, &signatures), reopen: overrides.reopen, deadline_ms })
    }
}
