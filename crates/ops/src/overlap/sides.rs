//! The pieces of work that are compared: worktrees, holders' branches, and the default branch.

use agent_board_core::items::Intent;
use agent_board_git::Trials;
use agent_board_host::{Error, Oid, Result};
use agent_board_sync::{Freshness, Workspace};

use super::found::{Party, Question};
use super::tips::{branch_tips, may_fetch};
use crate::trials::is_board_file_or_setting;
use crate::work::DefaultBranch;

#[derive(Default)]
pub(super) struct Side {
    pub party: Party,
    /// Its last commit, and the one that also has its uncommitted work. `None` where only its intent is known.
    pub commits: Option<(Oid, Oid)>,
    pub intents: Vec<Intent>,
    pub is_default: bool,
}

pub(super) struct Sides {
    /// This checkout comes first.
    pub all: Vec<Side>,
    pub default: Option<Oid>,
    pub warnings: Vec<String>,
}

impl Side {
    fn of_branch(name: Option<String>, tip: Option<Oid>) -> Side {
        Side {
            party: Party { branch: name, ..Party::default() },
            commits: tip.map(|tip| (tip, tip)),
            ..Side::default()
        }
    }

    fn take(&mut self, intent: Intent) {
        self.party.agent.get_or_insert(intent.agent.clone());
        self.party.packages.extend(intent.packages.iter().cloned());
        self.intents.push(intent);
    }
}

impl Sides {
    pub async fn gather(
        workspace: &Workspace<'_>,
        trials: &Trials<'_>,
        intents: Vec<Intent>,
        question: &Question,
        freshness: Freshness,
    ) -> Result<Sides> {
        let mut sides = Sides { all: Vec::new(), default: None, warnings: Vec::new() };
        sides.add_worktrees(workspace, trials).await?;
        let first_pushed = sides.all.len();
        for intent in intents {
            let on_its_branch = sides
                .all
                .iter()
                .position(|side| intent.branch.is_some() && side.party.branch == intent.branch);
            // An agent's branch may be one that was only proposed, while it works here.
            let own = (question.agent.as_ref() == Some(&intent.agent)).then_some(0);
            let place = on_its_branch.or(own).unwrap_or_else(|| {
                sides.all.push(Side::of_branch(intent.branch.clone(), None));
                sides.all.len() - 1
            });
            sides.all[place].take(intent);
        }
        let branches = |sides: &[Side]| -> Vec<String> {
            sides.iter().flat_map(|side| &side.intents).filter_map(|intent| intent.branch.clone()).collect()
        };
        let (here, pushed) = sides.all.split_at_mut(first_pushed);
        let (tips, warning) = branch_tips(workspace, &branches(pushed), &branches(here), freshness).await;
        for side in pushed {
            side.commits = side.party.branch.as_ref().and_then(|name| tips.get(name)).map(|tip| (*tip, *tip));
        }
        sides.warnings.extend(warning);
        if let DefaultBranch { name, tip: Some(tip) } = DefaultBranch::known(workspace).await {
            sides.all.push(Side { is_default: true, ..Side::of_branch(Some(name), Some(tip)) });
        }
        sides.fetch_missing(workspace, trials, first_pushed, freshness).await;
        sides.default =
            sides.all.last().filter(|side| side.is_default).and_then(|side| Some(side.commits?.0));
        Ok(sides)
    }

    async fn add_worktrees(&mut self, workspace: &Workspace<'_>, trials: &Trials<'_>) -> Result {
        for root in workspace.repo().iter().flat_map(|repo| repo.worktrees(workspace.host)) {
            let party = Party { worktree: Some(root.clone()), ..Party::default() };
            match trials.snapshot(&root, is_board_file_or_setting).await {
                Ok(Some(snapshot)) => {
                    let skipped = snapshot.skipped.iter().map(|path| {
                        format!("{path} in {root} was not compared: it is untracked, and over 16 MiB")
                    });
                    self.warnings.extend(skipped);
                    let party = Party { branch: snapshot.branch, ..party };
                    self.all.push(Side {
                        party,
                        commits: Some((snapshot.head, snapshot.commit)),
                        ..Side::default()
                    });
                }
                Ok(None) if self.all.is_empty() => self.all.push(Side { party, ..Side::default() }),
                Ok(None) => {}
                Err(fault) if self.all.is_empty() => return Err(fault.into()),
                Err(fault) => self
                    .warnings
                    .push(format!("the worktree {root} was not compared: {}", Error::from(fault).message)),
            }
        }
        Ok(())
    }

    async fn fetch_missing(
        &mut self,
        workspace: &Workspace<'_>,
        trials: &Trials<'_>,
        first: usize,
        freshness: Freshness,
    ) {
        let mut missing = Vec::new();
        for side in &mut self.all[first..] {
            if let Some((tip, _)) = side.commits
                && !trials.has(tip).await
            {
                missing.push((tip, side));
            }
        }
        let names: Vec<&str> = missing.iter().filter_map(|(_, side)| side.party.branch.as_deref()).collect();
        if !names.is_empty() && may_fetch(workspace, freshness) {
            let _ = trials.fetch(workspace.home_name(), &names).await;
        }
        for (tip, side) in missing {
            if !trials.has(tip).await {
                self.warnings.push(format!(
                    "{} was not compared: its commits are not in this clone; try --fetch",
                    side.party.describe()
                ));
                side.commits = None;
            }
        }
    }
}
