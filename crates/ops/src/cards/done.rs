//! What `done` must know: that all of a card's work is on the default branch.

use agent_board_core::cards::{Card, List, NO_COMMIT, REDACTED_BRANCH};
use agent_board_core::items::{Actor, Item, Merged, WorkItems};
use agent_board_core::text::shell_word;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_index::Reader;
use agent_board_sync::Workspace;

use crate::origin::origin_link;
use crate::work::{Comparer, DefaultBranch, Place, list_paths};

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
        let is_reviewed = card.contract.review || (card.list != List::Done && card.needs_review());
        let is_named = self.commit.is_some() || card.merged_commit.is_some();
        if !is_named && card.is_approved() && is_reviewed && card.has_criteria() {
            let command = card.next_command().unwrap_or("agent-board card done --help".to_owned());
            let message = format!("{} was reviewed, so `done` needs --commit", card.id());
            return Err(Error::usage(message, format!("run `{command}`")));
        }
        let commit = self.commit().map_or(NO_COMMIT.to_owned(), |commit| commit.to_string());
        Ok(Merged { commit, branch: self.default.name.clone() })
    }

    /// Refuses unless the commit has all of the card's work. It gives a warning of what could not be looked at.
    pub async fn check(&self, comparer: &Comparer<'_>) -> Result<Option<String>> {
        let commit = self.commit();
        if let Some(commit) = commit.filter(|commit| Some(*commit) != self.default.tip) {
            self.default.check_has(self.workspace, commit).await?;
        }
        let item = self.items.one(self.card.id())?;
        let places = self.places(comparer, &item).await?;
        if places.is_empty() && self.commit.is_none() && self.must_see_work(&item)? {
            let id = self.card.id();
            let message = format!(
                "no branch of {id} is here or on the remote, so nothing shows that its work is merged"
            );
            let hint = format!(
                "have it pushed and merged; or if it is, run `agent-board card done {id} --commit REV` with the commit that has it"
            );
            return Err(Error::refused(ErrorKind::NotMerged, message, hint));
        }
        for place in places {
            let is_merged = match commit {
                Some(commit) => comparer
                    .is_merged(&place, &self.default, commit)
                    .await
                    .map_err(|why| unknown(&place, why))?,
                None => false,
            };
            if !is_merged || !place.is_clean() {
                return Err(self.refusal(comparer, &item, &place, is_merged).await);
            }
        }
        self.blind_spot(comparer, &item).await
    }

    /// Whether a human ends a task on which no worker has said that the work is ready.
    fn is_for_another(&self, item: &Item) -> bool {
        self.card.is_open_task() && !self.card.is_proposed() && item.held_by(&self.actor.agent).is_none()
    }

    /// Whether the card is known to have work, or may have some that its worker has not spoken for.
    fn must_see_work(&self, item: &Item) -> Result<bool> {
        if self.card.needs_review() {
            return Ok(self.recorded_commit(item)?.is_some());
        }
        Ok(self.is_for_another(item) && (self.card.attempt > 0 || item.holder.is_some()))
    }

    /// A branch that is nowhere has usually been deleted after its merge, or was never needed. These cases are doubtful.
    async fn blind_spot(&self, comparer: &Comparer<'_>, item: &Item<'_>) -> Result<Option<String>> {
        let id = self.card.id();
        let named = self.card.branches();
        if named.contains(&REDACTED_BRANCH) {
            return Ok(Some(format!(
                "a branch of {id} was redacted, so it was not compared with the commit"
            )));
        }
        let Some(own) = origin_link(self.workspace, None).await else { return Ok(None) };
        let is_unseen = item.is_claimed_elsewhere(&own) && comparer.on_branches(&named).await?.is_empty();
        let warning = format!("{id} was claimed in another clone, and its work there was not looked at");
        Ok(is_unseen.then_some(warning))
    }

    async fn places(&self, comparer: &Comparer<'_>, item: &Item<'_>) -> Result<Vec<Place>> {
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
        let is_unspoken_for = self.is_for_another(item) && self.commit.is_none();
        let mut branches = card.branches();
        // Work on a task in the Backlog may be that of a plain start, of an earlier holder, or of nobody known.
        let usual_branch = card.proposed_branch();
        if branches.is_empty() && is_unspoken_for {
            branches = item.branches();
            branches.push(&usual_branch);
        }
        let mut places = comparer.on_branches(&branches).await?;
        if places.is_empty()
            && let Some(recorded) = self.recorded_commit(item)?
            && comparer.obtain(recorded, None).await
        {
            places.push(Place::at(None, recorded));
        }
        // Of a task that nobody else has taken, any work is that of whoever ends it.
        let is_in_hand = item.held_by(&self.actor.agent).is_some() && card.list != List::Qa;
        if is_in_hand || (is_unspoken_for && !self.must_see_work(item)?) {
            comparer.add_checkout(&mut places, self.items, item).await?;
        }
        Ok(places)
    }

    /// What the board itself knows of work whose branch is gone.
    fn recorded_commit(&self, item: &Item) -> Result<Option<Oid>> {
        let proposed = self.items.proposal_of(item)?.map(|proposal| proposal.commit);
        let approved = self.card.approved_commit.clone().filter(|commit| commit != NO_COMMIT);
        Ok(proposed.or(approved).and_then(|commit| Oid::parse(&commit)))
    }

    async fn refusal(
        &self,
        comparer: &Comparer<'_>,
        item: &Item<'_>,
        place: &Place,
        is_merged: bool,
    ) -> Error {
        let default = &self.default.name;
        if place.is_clean() && self.is_merged_only_here(comparer, place).await {
            let message =
                format!("this clone's {default} has the changes of {}, but is not pushed", place.name());
            return Error::refused(ErrorKind::NotMerged, message, "push it");
        }
        let mut hint = self.how_to_merge(place).await;
        if !place.is_clean() {
            hint = format!("commit the work, and {hint}");
        }
        hint.extend(
            self.way_out(place, is_merged, self.is_for_another(item)).map(|other| format!("; or {other}")),
        );

        if let Some(root) = place.worktree.as_deref().filter(|_| is_merged) {
            let whose = if comparer.is_here(place) { "this checkout" } else { root };
            let message =
                format!("{whose} has uncommitted changes: {}", list_paths(&place.uncommitted_paths()));
            return Error::refused(ErrorKind::Uncommitted, message, hint);
        }
        let message = match self.commit {
            Some(commit) => format!("commit {} lacks the changes of {}", commit.short(), place.name()),
            None if place.branch.as_ref() == Some(default) => {
                format!("this clone's {default} has commits that are not pushed")
            }
            None => format!("{default} lacks the changes of {}", place.name()),
        };
        Error::refused(ErrorKind::NotMerged, message, hint)
    }

    async fn is_merged_only_here(&self, comparer: &Comparer<'_>, place: &Place) -> bool {
        let is_other_branch = place.branch.as_ref().is_some_and(|branch| *branch != self.default.name);
        let own = comparer.known_tip(&self.default.name).filter(|own| Some(*own) != self.default.tip);
        match own.filter(|_| is_other_branch && self.commit.is_none()) {
            Some(own) => comparer.has_changes(own, place.tip).await.unwrap_or(false),
            None => false,
        }
    }

    async fn how_to_merge(&self, place: &Place) -> String {
        if self.card.is_proposed() {
            return "merge its pull request".to_owned();
        }
        if self.workspace.config().await.settings.merge.check.is_some() {
            return format!("run `agent-board merge --package {}` where the work is", self.card.id());
        }
        let default = &self.default.name;
        let work = place.branch.as_deref().unwrap_or("it");
        match self.workspace.home_remote() {
            Some(_) if work == default => "push it".to_owned(),
            Some(_) => format!("merge {work} into {default} and push that"),
            None if work == default => "run this again".to_owned(),
            None => format!("merge {work} into {default}"),
        }
    }

    /// What to do where the place has no work of this card that is still wanted.
    fn way_out(&self, place: &Place, is_merged: bool, is_for_another: bool) -> Option<String> {
        if self.card.is_proposed() {
            return Some(format!(
                "if that is closed, run `agent-board card release {} 'WHY'`",
                self.card.id()
            ));
        }
        if self.card.list == List::Backlog && is_for_another {
            let id = self.card.id();
            return Some(format!(
                "if other work has finished it, run `agent-board card done {id} --commit REV`"
            ));
        }
        let claimed = *self.card.branches().last()?;
        if self.branch.is_some() || place.branch.as_deref() == Some(claimed) {
            let own = if is_merged {
                "put aside what is not this card's"
            } else {
                "delete the branch, if it is out of date"
            };
            return Some(own.to_owned());
        }
        let is_only_recorded = place.branch.is_none() && place.worktree.is_none();
        let condition =
            if is_only_recorded { "it was merged in another form" } else { "that is not this card's work" };
        Some(format!("if {condition}, give `card done` the option --branch {}", shell_word(claimed)))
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
    let warning = finishing.check(&Comparer::open(workspace, true).await).await?;
    Ok((finishing.merged()?, warning))
}
