//! The gate: `check` before a merge or a subagent's launch.

use agent_board_core::cards::List;
use agent_board_core::items::{Cause, Purpose};
use agent_board_git::Repo;
use agent_board_host::{Result, paths};
use agent_board_index::Reader;
use agent_board_ops::items;
use agent_board_sync::{Freshness, USUAL_DEFAULTS, remote};

use super::step::Step;
use super::{Hook, Payload, Reply};
use crate::{frame, obstacles};

impl Hook<'_> {
    /// The branch of another worktree of this clone.
    fn branch_in(&self, folder: &str) -> Option<String> {
        let (host, own) = (self.context.host, self.context.repo()?);
        let other = Repo::discover(host, &paths::resolve(&self.context.folder, folder), false)?;
        other.branch(host).filter(|_| other.common_dir == own.common_dir && other.git_dir != own.git_dir)
    }

    pub(super) async fn gate(&self, payload: &Payload) -> Result<Reply> {
        let steps = Step::of(payload, &|folder| self.branch_in(folder));
        if steps.is_empty() {
            return Ok(Reply::Nothing);
        }
        let (branch, default) = (
            self.context.git.branch(),
            remote::tracked_default_branch(self.context).await.unwrap_or_default(),
        );
        let is_default =
            |name: &str| USUAL_DEFAULTS.contains(&name) || default.ends_with(&format!("/{name}"));
        let Some(step) = steps
            .into_iter()
            .filter(|step| step.moves_work(branch.as_deref(), self.context.home_name(), is_default))
            .max()
        else {
            return Ok(Reply::Nothing);
        };
        let packages = self.work_items(step != Step::Launch).await?;
        if packages.is_empty() {
            return Ok(Reply::Nothing);
        }
        let actor = self.actor(&self.session.agent);
        let ask = async |reader: &Reader| {
            let all = reader.cards().await?;
            let cards: Vec<_> = packages.iter().filter_map(|package| all.get(package)).collect();
            let purpose = if step == Step::Launch { Purpose::Work } else { Purpose::Merge };
            let mut checked = items::check(self.context, reader, &actor, &packages, purpose).await?;
            // With several cards, the approved one is meant, and any whose branch is merged.
            if cards.iter().any(|card| card.list == List::Qa && card.is_approved()) {
                let is_merged = |package: &str| {
                    all.get(package).is_some_and(|card| {
                        card.branches().iter().any(|name| step.merges(name, branch.as_deref()))
                    })
                };
                checked
                    .reasons
                    .retain(|reason| reason.cause != Cause::Unapproved || is_merged(&reason.package));
            }
            Ok((checked.reasons, checked.warnings))
        };
        let Ok((mut obstacles, warnings)) = self.context.read(Freshness::Required, ask).await else {
            let text = "Agent board: it could not be fetched, so holds and blockers were not checked before this step.";
            return Ok(Reply::Tell(text.to_owned()));
        };
        // A subagent works for its parent.
        obstacles.retain(|obstacle| {
            let is_parents =
                self.session.is_subagent() && obstacle.agent.as_ref() == Some(&self.session.main);
            obstacle.cause != Cause::Held || !is_parents
        });
        if obstacles.is_empty() {
            let text = format!("Agent board: {}.", frame::clip(&warnings.join("; "), 400));
            return Ok(if warnings.is_empty() { Reply::Nothing } else { Reply::Tell(text) });
        }
        obstacles.truncate(4);
        let advice =
            "Agent board: `check` says no to this merge or launch. Clear the cause, or tell the user.\n";
        Ok(Reply::Deny(advice.to_owned() + &obstacles::describe(&obstacles)))
    }
}
