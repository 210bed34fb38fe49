//! What must be on the remote before a note lands, so that the board stays one board.

use agent_board_core::layout;
use agent_board_git::{Cause, Fault};
use agent_board_host::{Error, ErrorKind, Patience, Result};
use agent_board_index::{Reader, Trust, outdated};

use super::batch::Batch;
use super::import::Plan;
use super::proposal::Round;
use super::taken::Taken;
use super::{commit, empty_commit};
use crate::changes::Changes;
use crate::remote::{Earlier, Fetched, signpost};
use crate::workspace::Workspace;

#[derive(Default)]
pub(super) struct Groundwork {
    signpost: Signpost,
    /// What the latest look found to do.
    task: Option<Task>,
}

#[derive(Default)]
enum Signpost {
    #[default]
    Untried,
    /// Only a fetch shows whether other clones can see it.
    Pushed,
    Refused(Fault),
}

enum Task {
    Signpost,
    Copy(Changes),
}

impl Groundwork {
    /// Gives whether there is any at this tip. With nothing to land, no new board gets a signpost, and no
    /// existing one a copy.
    pub async fn find<'a>(
        &mut self,
        workspace: &'a Workspace<'a>,
        tip: &Fetched<'a>,
        reader: &Reader<'a>,
        has_cargo: bool,
        trust: Trust,
    ) -> Result<bool> {
        self.task = if (has_cargo || tip.commit.is_some()) && self.lacks_signpost(workspace, tip)? {
            Some(Task::Signpost)
        } else if has_cargo || tip.commit.is_none() {
            notes_to_copy(workspace, tip, reader, trust).await?.map(Task::Copy)
        } else {
            None
        };
        Ok(self.task.is_some())
    }

    /// Fails where the host takes no signpost, rather than begin a board that only this clone would find.
    fn lacks_signpost(&self, workspace: &Workspace, tip: &Fetched) -> Result<bool> {
        let cause = match &self.signpost {
            _ if !tip.config.needs_signpost => return Ok(false),
            Signpost::Untried => return Ok(true),
            Signpost::Pushed => "the remote hides it".to_owned(),
            Signpost::Refused(fault) => format!("the remote refuses it ({})", fault.detail),
        };
        let message = format!(
            "only this checkout's {} puts the board on the branch {}, and other clones cannot be given a ref that says so: {cause}",
            layout::CONFIG,
            tip.branch.name
        );
        let hint = format!("bring {} to {}'s default branch", layout::CONFIG, workspace.home_name());
        if tip.commit.is_none() {
            return Err(Error::failed(ErrorKind::PushRefused, message, hint));
        }
        // The board is there already, so holding a note back would not help anyone find it.
        workspace.messages.warn(&format!("{message}; {hint}"));
        Ok(false)
    }

    /// Does what [`Groundwork::find`] found, in a push of its own. Where another writer is first, that one has done it.
    pub async fn push(
        &mut self,
        workspace: &Workspace<'_>,
        round: &mut Round<'_>,
        patience: Patience,
    ) -> Result {
        let Round { tip, reader, .. } = round;
        match self.task.take() {
            Some(Task::Signpost) => self.signpost = push_signpost(workspace, tip, patience).await?,
            Some(Task::Copy(copy)) => {
                let built = commit::build(
                    workspace,
                    tip,
                    reader.clone(),
                    &Batch::default(),
                    &Taken::default(),
                    &copy,
                )
                .await?;
                let commit = built.ok_or_else(outdated)?.commit;
                tip.store.push(&tip.branch.name, (tip.commit, commit), &[], patience).await?;
                tip.advance(workspace, commit).await;
            }
            None => {}
        }
        Ok(())
    }
}

async fn push_signpost(workspace: &Workspace<'_>, tip: &Fetched<'_>, patience: Patience) -> Result<Signpost> {
    let branch = &tip.branch.name;
    let message = format!("board: signpost\n\nThe board is on the branch {branch}.\n");
    let commit = empty_commit::write(workspace, &tip.store, &message).await?;
    for name in [&signpost::ref_naming(branch), signpost::CHOSEN] {
        match tip.store.create(name, commit, patience).await {
            Err(fault) if fault.is_refusal() => return Ok(Signpost::Refused(fault)),
            Err(fault) if fault.cause != Cause::LostRace => return Err(fault.into()),
            // Where another clone was first, the next look follows that one's choice.
            _ => {}
        }
    }
    Ok(Signpost::Pushed)
}

/// The entries that the board lacks and its earlier branches have. They are on the remote already, so none is judged.
async fn notes_to_copy<'a>(
    workspace: &'a Workspace<'a>,
    tip: &Fetched<'a>,
    reader: &Reader<'a>,
    trust: Trust,
) -> Result<Option<Changes>> {
    for earlier in Earlier::all(workspace, &tip.config).await {
        let board = tip.layer_with(workspace, trust).await?;
        let layer =
            earlier.layer(workspace, &tip.config, board.as_ref(), trust).await?.ok_or_else(outdated)?;
        if !layer.adds_to(board.as_ref())? {
            continue;
        }
        let tree = earlier.tree(workspace).await.ok_or_else(outdated)?;
        let plan = Plan::new(reader, tip.tree(), &[tree], None).await?;
        let copy = plan.changes(|entries| format!("copy {entries} from {}", earlier.name(workspace))).await?;
        if copy.is_some() {
            return Ok(copy);
        }
    }
    Ok(None)
}
