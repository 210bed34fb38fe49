//! What `done` must know: that all of a card's work is on the default branch.

use agent_board_core::cards::{Card, List, REDACTED_BRANCH};
use agent_board_core::items::{Actor, Item, Merged, WorkItems};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_index::Reader;
use agent_board_sync::Workspace;

use crate::work::{Comparer, DefaultBranch, NO_COMMIT, Place, list_paths};

/// A `done` on one card.
pub(super) struct Finishing<'f> {
    pub workspace: &'f Workspace<'f>,
    pub items: &'f WorkItems<'f, Reader<'f>>,
    pub card: &'f Card,
    pub actor: &'f Actor,
    pub default: DefaultBranch,
    /// The commit that the actor has named.
    pub commit: Option<Oid>,
    /// The branch that the actor has named as the only one with the card's work.
    pub branch: Option<&'f str>,
}

impl Finishing<'_> {
    /// The commit that `merge` has recorded, where none is named. A task is done as of the default branch's tip.
    fn commit(&self) -> Option<Oid> {
        self.commit.or_else(|| Oid::parse(self.card.merged_commit.as_ref()?)).or(self.default.tip)
    }

    /// The lines `commit` and `merged` of the action.
    pub fn merged(&self) -> Result<Merged> {
        let card = self.card;
        // A finished task has the report and the approval that `done` wrote for it.
        let is_reviewed = card.contract.review || (card.list != List::Done && card.needs_review());
        if self.commit.is_none() && card.merged_commit.is_none() && card.is_approved() && is_reviewed {
            let command = card.next_command().unwrap_or("agent-board card done --help".to_owned());
            let message = format!("{} was reviewed, so `done` needs --commit", card.id());
            return Err(Error::usage(message, format!("run `{command}`")));
        }
        let commit = self.commit().map_or(NO_COMMIT.to_owned(), |commit| commit.to_string());
        Ok(Merged { commit, branch: self.default.name.clone() })
    }

    /// Refuses unless the commit has all of the card's work. It gives a warning of what could not be looked at.
    pub async fn check(&self, comparer: &Comparer<'_>) -> Result<Option<String>> {
        let card = self.card;
        let commit = self.commit();
        if let Some(commit) = commit.filter(|commit| Some(*commit) != self.default.tip) {
            self.default.check_has(self.workspace, commit).await?;
        }
        for place in self.places(comparer).await? {
            let is_merged = match commit {
                Some(commit) => comparer
                    .is_merged(&place, &self.default, commit)
                    .await
                    .map_err(|why| unknown(&place, why))?,
                None => false,
            };
            if !is_merged || !place.is_clean() {
                return Err(self.refusal(comparer, &place, is_merged).await);
            }
        }
        let is_redacted = card.branches().contains(&REDACTED_BRANCH);
        Ok(is_redacted.then(|| {
            format!("a branch of {} was redacted, so it was not compared with the commit", card.id())
        }))
    }

    async fn places(&self, comparer: &Comparer<'_>) -> Result<Vec<Place>> {
        let card = self.card;
        // `merge` has landed just what was approved. The branch may have been used for other work since.
        if let Some(merged) = card.merged_commit.as_deref().and_then(Oid::parse) {
            return Ok(vec![Place::at(None, merged)]);
        }
        if let Some(name) = self.branch {
            if !card.branches().contains(&name) {
                let message = format!("{} has never named the branch {name}", card.id());
                return Err(Error::usage(message, format!("give one of: {}", card.branches().join(", "))));
            }
            return comparer.on_branches(&[name]).await;
        }
        let item = self.items.one(card.id())?;
        let mut places = comparer.on_branches(&card.branches()).await?;
        if places.is_empty()
            && let Some(recorded) = self.recorded_commit(&item)?
            && comparer.obtain(recorded, None).await
        {
            places.push(Place::at(None, recorded));
        }
        if card.list == List::InProgress && item.held_by(&self.actor.agent).is_some() {
            comparer.add_checkout(&mut places, self.items, &item).await?;
        }
        Ok(places)
    }

    /// What the board itself knows of work whose branch is gone.
    fn recorded_commit(&self, item: &Item) -> Result<Option<Oid>> {
        let proposed = self.items.proposal_of(item)?.map(|proposal| proposal.commit);
        let approved = self.card.approved_commit.clone().filter(|commit| commit != NO_COMMIT);
        Ok(proposed.or(approved).and_then(|commit| Oid::parse(&commit)))
    }

    async fn refusal(&self, comparer: &Comparer<'_>, place: &Place, is_merged: bool) -> Error {
        let id = self.card.id();
        let default = &self.default.name;
        let has_remote = self.workspace.home_remote().is_some();
        let (kind, message) = match (self.commit, &place.worktree) {
            (_, Some(root)) if is_merged => {
                let whose = if comparer.is_here(place) { "this checkout" } else { root };
                (
                    ErrorKind::Uncommitted,
                    format!("{whose} has uncommitted changes: {}", list_paths(&place.uncommitted())),
                )
            }
            (None, _) if place.branch.as_ref() == Some(default) => {
                (ErrorKind::NotMerged, format!("this clone's {default} has commits that are not pushed"))
            }
            _ => {
                let lacking =
                    self.commit().map_or(default.clone(), |commit| format!("commit {}", commit.short()));
                (ErrorKind::NotMerged, format!("{lacking} lacks the changes of {}", place.name()))
            }
        };
        let first = if place.is_clean() { "" } else { "commit the work, and " };
        let land = if self.workspace.config().await.settings.merge.check.is_some() {
            format!("run `agent-board merge --package {id}` where the work is")
        } else if place.branch.as_ref() == Some(default) {
            (if has_remote { "push it" } else { "run this again" }).to_owned()
        } else {
            let work = place.branch.as_deref().unwrap_or("it");
            format!("merge {work} into {default}{}", if has_remote { " and push that" } else { "" })
        };
        let named = self.card.branches();
        let is_claimed = place.branch.is_some() && place.branch.as_deref() == named.last().copied();
        let otherwise = match named.last() {
            _ if is_merged && (is_claimed || self.branch.is_some()) => {
                "; or put aside what is not this card's".to_owned()
            }
            _ if is_claimed || self.branch.is_some() => {
                "; or delete the branch, if it is out of date".to_owned()
            }
            Some(claimed) if place.branch.is_none() && place.worktree.is_none() => {
                format!("; or if it was merged in another form, add --branch {claimed}")
            }
            Some(claimed) => format!("; or if that is not this card's work, add --branch {claimed}"),
            None => String::new(),
        };
        Error::refused(kind, message, format!("{first}{land}{otherwise}"))
    }
}

fn unknown(place: &Place, why: Error) -> Error {
    Error { message: format!("whether {} is merged cannot be told: {}", place.name(), why.message), ..why }
}

/// For a plain `done` on a task: refuses unless the default branch has the task's work, as far as this clone knows.
/// It gives that branch's tip, and a warning of what could not be looked at.
pub(crate) async fn merged_now(
    workspace: &Workspace<'_>,
    reader: &Reader<'_>,
    actor: &Actor,
    id: &str,
) -> Result<(Merged, Option<String>)> {
    let items = &reader.items().await?;
    let card = items.cards().find(id)?;
    let default = DefaultBranch::known(workspace).await;
    let finishing = Finishing { workspace, items, card, actor, default, commit: None, branch: None };
    let warning = finishing.check(&Comparer::open(workspace, true).await).await.map_err(|error| {
        let hint =
            error.hint.replace("add --branch", &format!("run `agent-board card done {id}` with --branch"));
        Error { hint, ..error }
    })?;
    Ok((finishing.merged()?, warning))
}
