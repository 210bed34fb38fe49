//! The branches where the board was before it moved. Their notes are part of the board until a landing has copied
//! them, so that no move frees a hold or closes a blocker.

use agent_board_host::{Oid, Result};
use agent_board_index::{Layer, Tree, Trust, outdated};

use super::branches::{home_branch, store_with};
use super::seen::Seen;
use super::{last_fetch, signpost};
use crate::config::{BoardConfig, Branch};
use crate::workspace::Workspace;

/// A branch that has notes, and is not the board's.
pub(crate) struct Earlier {
    pub branch: Branch,
    commit: Oid,
}

/// The branch that a signpost names, where the configuration that was merged names another. Anyone who may push can put
/// up a signpost, so one that first appears beside a configured board with notes counts for nothing.
pub(super) fn signposted_earlier(workspace: &Workspace, board: &Branch) -> Option<Branch> {
    let signposted = Branch { remote: workspace.home_remote()?, name: signpost::saved(workspace)? };
    let counts = || Seen::had_notes(workspace, &signposted) || !Seen::had_notes(workspace, board);
    (signposted.key() != board.key() && counts()).then_some(signposted)
}

impl Earlier {
    /// The signposted branch and the default one, as last fetched.
    pub async fn all(workspace: &Workspace<'_>, config: &BoardConfig) -> Vec<Earlier> {
        let Some(board) = config.board() else { return Vec::new() };
        let default = home_branch(workspace).filter(|default| default.key() != board.key());
        let mut all = Vec::new();
        for branch in signposted_earlier(workspace, &board).into_iter().chain(default) {
            let seen = Seen::current(workspace, &branch).await.filter(|seen| seen.has_notes);
            all.extend(seen.and_then(|seen| seen.commit).map(|commit| Earlier { branch, commit }));
        }
        all
    }

    /// As a commit's subject calls it.
    pub fn name(&self, workspace: &Workspace) -> &str {
        let is_default = home_branch(workspace).is_some_and(|default| default.key() == self.branch.key());
        if is_default { "the default branch" } else { &self.branch.name }
    }

    /// `None` where only another clone on this machine has the commit.
    pub async fn tree<'a>(&self, workspace: &'a Workspace<'a>) -> Option<Tree<'a>> {
        Some(Tree::Commit(store_with(workspace, &self.branch, self.commit).await?, self.commit))
    }

    /// The index of its notes, without most of those that `board` has.
    pub async fn layer(
        &self,
        workspace: &Workspace<'_>,
        config: &BoardConfig,
        board: Option<&Layer>,
        trust: Trust,
    ) -> Result<Option<Layer>> {
        let name = format!("{} before {:?}", self.branch.key(), config.branch);
        let leaks = &config.settings.leaks;
        let saved = Layer::saved_of(workspace, &name, leaks, trust).map(|(layer, _)| layer);
        if saved.as_ref().is_some_and(|saved| saved.shows(self.commit, board)) {
            return Ok(saved);
        }
        if let Some(store) = store_with(workspace, &self.branch, self.commit).await {
            return Layer::of_commit(workspace, &name, (&store, self.commit), board, leaks, trust)
                .await
                .map(Some);
        }
        // Another clone has the objects. A fetch brings them here, and failing that an older layer must do.
        if trust != Trust::Full {
            return Ok(saved);
        }
        last_fetch::make_due(workspace);
        Err(outdated())
    }
}
