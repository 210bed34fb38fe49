//! `init --local`: a private board, with a set-up that git does not see.

use agent_board_core::layout;
use agent_board_host::{Error, Result, paths};
use agent_board_sync::home::PRIVATE;

use super::instructions::{self, AGENTS, PERSONAL};
use super::marked::{BEGIN, HASH, MARKDOWN};
use super::{Plan, Wanted, hooks};
use crate::harness::Harness;

pub const EXCLUDE: &str = "info/exclude";
const MARK: &str =
    "While this file is here, the board is private to this clone. `agent-board sync --share` shares it.\n";

pub fn add(plan: &mut Plan, wanted: &Wanted) -> Result {
    let context = plan.context;
    let repo =
        context.repo().ok_or_else(|| Error::usage("--local needs a git repository", "run it in a clone"))?;
    let wanted = &Wanted { is_hooked: false, ..wanted.clone() };
    plan.within(&repo.common_dir, |plan| {
        let hidden = format!("/{PERSONAL}\n/{}\n", hooks::PERSONAL_SETTINGS);
        plan.edit(EXCLUDE, &mut |file| file.put_block(HASH, &hidden))?;
        if wanted.check.is_some() {
            plan.edit(&format!("agent-board/{}", layout::CONFIG), &mut |file| file.set_check(wanted))?;
        }
        plan.edit(&mark_path(), &mut |file| {
            file.text = MARK.into();
            Ok(())
        })
    })?;
    for root in repo.worktrees(context.host).iter().filter(|root| context.host.exists(root)) {
        plan.within(root, |plan| {
            // Claude Code reads AGENTS.md only where it finds no instructions of its own.
            let would_mask = plan.has_file(AGENTS) && !instructions::has_claude_file(plan);
            let text = instructions::protocol(plan, wanted) + if would_mask { "\n@AGENTS.md\n" } else { "" };
            if !wanted.tracked.contains(&paths::join(root, PERSONAL)) {
                plan.edit(PERSONAL, &mut |file| file.put_block(MARKDOWN, &text))?;
            }
            let has_hooks =
                !wanted.hooks.is_empty() || hooks::are_in(plan, hooks::PERSONAL_SETTINGS, Harness::Claude);
            if !has_hooks || wanted.tracked.contains(&paths::join(root, hooks::PERSONAL_SETTINGS)) {
                Ok(())
            } else {
                hooks::add_to(plan, hooks::PERSONAL_SETTINGS, wanted, Harness::Claude)
            }
        })?;
    }
    plan.notices
        .extend(wanted.tracked.iter().map(|path| format!("git tracks {path}, so it is left as it is")));
    Ok(())
}

pub fn remove(plan: &mut Plan) -> Result {
    let context = plan.context;
    let Some(repo) = context.repo() else { return Ok(()) };
    plan.within(&repo.common_dir, |plan| {
        if !plan.mentions(EXCLUDE, BEGIN) {
            return Ok(());
        }
        plan.edit(EXCLUDE, &mut |file| file.remove_block(HASH))?;
        plan.edit(&mark_path(), &mut |file| {
            file.text.clear();
            Ok(())
        })?;
        repo.worktrees(context.host).iter().filter(|root| context.host.exists(root)).try_for_each(|root| {
            plan.within(root, |plan| {
                plan.edit(PERSONAL, &mut |file| file.remove_block(MARKDOWN))?;
                hooks::remove_from(plan, hooks::PERSONAL_SETTINGS, Harness::Claude)
            })
        })
    })
}

fn mark_path() -> String {
    format!("agent-board/{PRIVATE}")
}

/// The personal files that git tracks all the same, by their whole paths.
pub async fn tracked(context: &crate::context::Context<'_>) -> Vec<String> {
    let mut tracked = Vec::new();
    for root in context.repo().into_iter().flat_map(|repo| repo.worktrees(context.host)) {
        let worktree = agent_board_git::Client::at(context.host, &root);
        for path in [PERSONAL, hooks::PERSONAL_SETTINGS] {
            let whole = paths::join(&root, path);
            if context.host.exists(&whole) && worktree.may_track(path).await {
                tracked.push(whole);
            }
        }
    }
    tracked
}
