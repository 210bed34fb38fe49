//! The board's branch, as one fetch found it.

use std::rc::Rc;

use agent_board_git::ObjectStore;
use agent_board_host::{Oid, Result};
use agent_board_index::{Layer, Tree, Trust, rebuild_if_outdated};

use crate::config::{BoardConfig, Branch};
use crate::workspace::Workspace;

/// The board as the remote has it now.
#[derive(Clone)]
pub struct Fetched<'a> {
    pub config: Rc<BoardConfig>,
    pub branch: Branch,
    pub store: ObjectStore<'a>,
    /// `None` where the branch does not exist yet.
    pub commit: Option<Oid>,
    /// The default branch of the home remote, where the board is somewhere else.
    pub home: Option<(ObjectStore<'a>, Oid)>,
    /// What the board's own copy of the configuration says. An archive raises it.
    pub(super) version: u32,
    /// The refs that wait to land on it, or on the default branch that the board has left. `None`
    /// where they were not, or could not be, asked for.
    pub(crate) waiting: Option<Vec<(String, Oid)>>,
}

impl<'a> Fetched<'a> {
    pub async fn layer(&self, workspace: &Workspace<'_>) -> Result<Option<Layer>> {
        rebuild_if_outdated(async |trust| self.layer_with(workspace, trust).await).await
    }

    pub async fn layer_with(&self, workspace: &Workspace<'_>, trust: Trust) -> Result<Option<Layer>> {
        let Some(commit) = self.commit else { return Ok(None) };
        Layer::of_commit(
            workspace,
            &self.branch.key(),
            (&self.store, commit),
            None,
            &self.config.settings.leaks,
            trust,
        )
        .await
        .map(Some)
    }

    pub fn check_for_landing(&self) -> Result {
        self.config.check_for_landing(self.version)
    }

    pub fn tree(&self) -> Tree<'a> {
        self.commit.map_or(Tree::Empty, |commit| Tree::Commit(self.store.clone(), commit))
    }
}
