//! The gate: `check` before a merge, a push to the default branch, or a subagent's launch.

use std::collections::BTreeSet;

use agent_board_core::items::{Cause, Item, Purpose};
use agent_board_git::Repo;
use agent_board_host::{Result, paths};
use agent_board_index::Reader;
use agent_board_ops::items::{self, Checked};
use agent_board_sync::{Freshness, USUAL_DEFAULTS, remote};

use super::step::Step;
use super::{Hook, Payload, Reply};
use crate::{frame, obstacles};

const MOST_OBSTACLES: usize = 4;
const WARNING_BYTES: usize = 400;
const STALE: &str = "it could not be fetched, so this step was checked against the last copy";

impl Hook<'_> {
    pub(super) async fn gate(&self, payload: &Payload) -> Result<Reply> {
        let context = self.context;
        let steps = self.gated_steps(payload).await;
        if steps.is_empty() {
            return Ok(Reply::Nothing);
        }
        let is_launch = steps == [Step::Launch];
        let own = self.work_items(!is_launch).await?;
        if own.is_empty() && is_launch {
            return Ok(Reply::Nothing);
        }
        // With the remote down, the last known no stands.
        let is_stale = !matches!(context.freshen(Freshness::Fetch).await, Ok(None));
        let ask = async |reader: &Reader| self.judge(reader, &steps, &own, !is_stale).await;
        let Some(Checked { mut reasons, mut warnings, .. }) = context.read(Freshness::Silent, ask).await?
        else {
            return Ok(Reply::Nothing);
        };
        if reasons.is_empty() {
            warnings.splice(..0, is_stale.then(|| STALE.to_owned()));
            let text = format!("Agent board: {}.", frame::clip(&warnings.join("; "), WARNING_BYTES));
            return Ok(if warnings.is_empty() { Reply::Nothing } else { Reply::Tell(text) });
        }
        reasons.truncate(MOST_OBSTACLES);
        let advice =
            "Agent board: `check` says no to this merge or launch. Clear the cause, or tell the user.\n";
        Ok(Reply::Deny(advice.to_owned() + &obstacles::describe(&reasons)))
    }

    /// The steps of a tool call that take work anywhere.
    async fn gated_steps(&self, payload: &Payload) -> Vec<Step> {
        let context = self.context;
        let steps = Step::of(payload, &|folder| self.branch_in(folder));
        if steps.is_empty() {
            return steps;
        }
        let branch = context.git.branch();
        let default = remote::tracked_default_branch(context).await.unwrap_or_default();
        let is_default =
            |name: &str| USUAL_DEFAULTS.contains(&name) || default.ends_with(&format!("/{name}"));
        let settings = context.git.settings().await.ok().flatten();
        let pushed_to =
            |branch: &str| settings.map_or(branch, |settings| settings.push_target(branch)).to_owned();
        let steps = steps.into_iter().map(|step| step.spelled_out(branch.as_deref(), pushed_to));
        steps.filter(|step| step.moves_work(branch.as_deref(), context.home_name(), is_default)).collect()
    }

    /// The branch of another worktree of this clone.
    fn branch_in(&self, folder: &str) -> Option<String> {
        let (host, own) = (self.context.host, self.context.repo()?);
        let other = Repo::discover(host, &paths::resolve(&self.context.folder, folder), false)?;
        other.branch(host).filter(|_| other.common_dir == own.common_dir && other.git_dir != own.git_dir)
    }

    /// Judges the agent's `own` work items, and those of the branches that the steps move. `None` where there are none.
    async fn judge(
        &self,
        reader: &Reader<'_>,
        steps: &[Step],
        own: &[String],
        may_fetch: bool,
    ) -> Result<Option<Checked>> {
        let context = self.context;
        let work = reader.items().await?;
        let mut moved = Vec::new();
        let checked_out = context.git.branch();
        let branches =
            steps.iter().flat_map(|step| step.branches(checked_out.as_deref(), context.home_name()));
        for branch in BTreeSet::from_iter(branches) {
            moved.extend(work.on_branch(&branch)?.into_iter().map(|item| item.package));
        }
        let is_own = |package: &String| own.iter().any(|known| known.eq_ignore_ascii_case(package));
        let mut packages = own.to_vec();
        packages.extend(moved.iter().filter(|package| !is_own(package)).cloned());
        if packages.is_empty() {
            return Ok(None);
        }
        // Of several items, those whose branch is moved are meant, or else those that are approved.
        let is_approved = |item: &Item| item.card.is_some_and(|card| card.is_approved());
        let approved = work.get(own)?.into_iter().filter(is_approved).map(|item| item.package).collect();
        let meant = [moved, approved]
            .into_iter()
            .find(|some: &Vec<String>| !some.is_empty())
            .unwrap_or(packages.clone());

        let actor = self.actor(&self.session.agent);
        let purpose = if steps == [Step::Launch] { Purpose::Work } else { Purpose::Merge };
        let mut checked = items::check(context, reader, &actor, &packages, purpose).await?;
        checked.reasons.retain(|reason| match reason.cause {
            // A lead merges the branches of others, and a subagent works for its parent.
            Cause::Held => {
                let is_parents =
                    self.session.is_subagent() && reason.agent.as_ref() == Some(&self.session.main);
                is_own(&reason.package) && !is_parents
            }
            Cause::Unapproved => meant.iter().any(|package| package.eq_ignore_ascii_case(&reason.package)),
            _ => true,
        });
        if purpose == Purpose::Merge && checked.reasons.is_empty() {
            match items::check_work(context, reader, &actor, &meant, may_fetch).await {
                Ok((obstacles, _)) => checked.add(obstacles, Vec::new()),
                Err(error) => checked.warnings.push(error.message),
            }
            // Git itself stops at a conflict, and the agent may be about to resolve it.
            if steps.iter().any(|step| matches!(step, Step::GitMerge { .. })) {
                checked.reasons.retain(|reason| reason.cause != Cause::Conflict);
            }
        }
        Ok(Some(checked))
    }
}
