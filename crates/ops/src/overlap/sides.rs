//! The pieces of work that are compared: worktrees, holders' branches, and the default branch.

use agent_board_core::items::{Intent, Precedence};
use agent_board_git::Filters;
use agent_board_host::parallel::side_by_side;
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_sync::{Freshness, remote};

use super::found::Party;
use super::tips::{branch_tips, may_fetch};
use crate::work::{Comparer, DefaultBranch, Place};

#[derive(Default)]
pub(super) struct Side {
    pub party: Party,
    /// `None` where only its intent is known.
    pub place: Option<Place>,
    pub intents: Vec<Intent>,
    /// That of the work on its branch. What only the asker knows has no part in it, so both sides get the same order.
    precedence: Option<Precedence>,
}

#[derive(Default)]
pub(super) struct Sides {
    /// This checkout comes first, and the default branch last.
    pub all: Vec<Side>,
    pub gaps: Vec<Error>,
    pub staleness: Option<String>,
    /// So many of the first are worktrees.
    worktrees: usize,
}

impl Side {
    fn on_branch(name: Option<String>) -> Side {
        Side { party: Party { branch: name, ..Party::default() }, ..Side::default() }
    }

    /// Work that no note names comes after that of the board, and the names decide the rest.
    pub fn goes_before(&self, other: &Side) -> bool {
        let rank = |side: &Side| (side.precedence.is_none(), side.precedence);
        (rank(self), &self.party.branch, &self.party.worktree)
            < (rank(other), &other.party.branch, &other.party.worktree)
    }

    /// The error for a step that has failed for this side.
    pub fn gap(&self, why: Error) -> Error {
        Error { message: format!("{} was not compared: {}", self.party.describe(), why.message), ..why }
    }

    fn take(&mut self, intent: Intent) {
        if intent.branch.is_some() && intent.branch == self.party.branch {
            self.precedence = self.precedence.into_iter().chain([intent.precedence]).min();
        }
        self.party.agent.get_or_insert(intent.agent.clone());
        self.party.packages.extend(intent.packages.iter().cloned());
        self.intents.push(intent);
    }
}

impl Sides {
    /// Looks into each worktree of the clone. It uses no network.
    pub async fn of_worktrees(comparer: &Comparer<'_>) -> Result<Sides> {
        let (workspace, trials) = (comparer.workspace, comparer.trials()?);
        let roots = workspace.repo().map(|repo| repo.worktrees(workspace.host)).unwrap_or_default();
        let look = async |root: &String| match trials.stopped_at(root) {
            Some(status) => Ok(Some(status)),
            None => trials.status(root, Filters::Off).await,
        };
        let statuses = side_by_side(roots.iter().map(look)).await;
        let mut sides = Sides::default();
        for (root, status) in roots.iter().zip(statuses) {
            let mut side = Side::default();
            side.party.worktree = Some(root.clone());
            let is_here = sides.all.is_empty();
            match status {
                Ok(Some(status)) => {
                    side.party.branch.clone_from(&status.branch);
                    side.place = Some(comparer.place_of(root, status));
                }
                Ok(None) => {}
                Err(fault) if is_here => return Err(fault.into()),
                Err(fault) => sides.gaps.push(side.gap(fault.into())),
            }
            if is_here || side.place.is_some() {
                sides.all.push(side);
            }
        }
        sides.worktrees = sides.all.len();
        Ok(sides)
    }

    /// Gives each intent to the side with its branch, or to a new one. `agent` is who asks.
    pub fn add_intents(&mut self, intents: Vec<Intent>, agent: Option<&str>) {
        for intent in intents {
            let is_on_branch = |side: &Side| intent.branch.is_some() && side.party.branch == intent.branch;
            // An agent's branch may be one that was only proposed, while it works here.
            let own = (agent == Some(&intent.agent)).then_some(0);
            let place = self.all.iter().position(is_on_branch).or(own).unwrap_or_else(|| {
                self.all.push(Side::on_branch(intent.branch.clone()));
                self.all.len() - 1
            });
            self.all[place].take(intent);
        }
    }

    /// Forgets the work on these branches, unless an agent has taken it up again.
    pub fn leave_out(&mut self, branches: &[String]) {
        for side in self.all.iter_mut().filter(|side| side.intents.is_empty()) {
            side.place.take_if(|place| place.branch.as_ref().is_some_and(|name| branches.contains(name)));
        }
    }

    /// Finds the commits of the sides that are in no worktree here, and adds the default branch.
    pub async fn add_pushed(&mut self, comparer: &Comparer<'_>, freshness: Freshness) -> Result {
        let workspace = comparer.workspace;
        let branches = |sides: &[Side]| -> Vec<String> {
            sides.iter().flat_map(|side| &side.intents).filter_map(|intent| intent.branch.clone()).collect()
        };
        let (here, pushed) = self.all.split_at_mut(self.worktrees);
        let (tips, staleness) = branch_tips(workspace, &branches(pushed), &branches(here), freshness).await;
        self.staleness = staleness;
        for side in pushed {
            let name = side.party.branch.as_deref();
            side.place = name.and_then(|name| tips.get(name)).map(|tip| Place::at(name, *tip));
        }
        let DefaultBranch { name, tip } = DefaultBranch::known(workspace).await;
        let place = tip.map(|tip| Place::at(Some(&name), tip));
        self.all.push(Side { place, ..Side::on_branch(Some(name)) });
        self.fetch_missing(comparer, freshness).await?;
        if self.default_side().place.is_none() {
            self.stand_in_for_default(comparer).await?;
        }
        Ok(())
    }

    pub fn default_side(&self) -> &Side {
        &self.all[self.all.len() - 1]
    }

    async fn fetch_missing(&mut self, comparer: &Comparer<'_>, freshness: Freshness) -> Result {
        let workspace = comparer.workspace;
        let is_missing = async |side: &Side| match &side.place {
            Some(place) => !comparer.has(place.tip).await,
            None => false,
        };
        let pushed = &mut self.all[self.worktrees..];
        let missing = side_by_side(pushed.iter().map(is_missing)).await;
        let missing: Vec<&mut Side> = pushed
            .iter_mut()
            .zip(missing)
            .filter_map(|(side, is_missing)| is_missing.then_some(side))
            .collect();
        let names: Vec<&str> = missing.iter().filter_map(|side| side.party.branch.as_deref()).collect();
        let hint = "run it with --fetch, where the remote can be reached";
        let mut why = Error::failed(ErrorKind::NoBase, "its commits are not in this clone", hint);
        if !names.is_empty()
            && may_fetch(workspace, freshness)
            && let Err(fault) = comparer.trials()?.fetch(workspace.home_name(), &names).await
        {
            why = fault.into();
        }
        for side in missing {
            if is_missing(side).await {
                self.gaps.push(side.gap(why.clone()));
                side.place = None;
            }
        }
        Ok(())
    }

    /// Where the default branch's tip is not here, the clone's older copy of it must do, or else what all the work shares.
    async fn stand_in_for_default(&mut self, comparer: &Comparer<'_>) -> Result {
        let workspace = comparer.workspace;
        let mut tip =
            remote::tracked_default_branch(workspace).await.and_then(|name| workspace.git.reference(&name));
        let tips: Vec<_> = self.all.iter().filter_map(|side| Some(side.place.as_ref()?.tip)).collect();
        if tip.is_none() && !tips.is_empty() {
            tip = Some(comparer.trials()?.common_base(&tips).await?);
        }
        if let Some(default) = self.all.last_mut() {
            default.place = tip.map(|tip| Place::at(default.party.branch.as_deref(), tip));
        }
        Ok(())
    }
}
