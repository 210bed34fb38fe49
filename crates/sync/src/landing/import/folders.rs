//! Importing from folders on this machine: a private board, or what a rewrite took off the remote's.

use std::cell::RefCell;
use std::collections::BTreeSet;

use agent_board_host::Result;
use agent_board_index::{Reader, Tree};
use async_trait::async_trait;

use super::plan::{Plan, Skipped};
use crate::changes::Changes;
use crate::landing::Action;
use crate::remote::Fetched;
use crate::workspace::Workspace;

#[derive(Default)]
pub struct Imported {
    pub ids: Vec<String>,
    pub skipped: Vec<Skipped>,
}

pub struct Import {
    /// The first word of the commit's subject.
    pub verb: &'static str,
    /// Folders that are laid out as a checkout is.
    pub roots: Vec<String>,
    /// The ids on the board that these entries have stood beside before, and so cannot conflict with.
    pub settled: BTreeSet<String>,
    /// Narrows the entries to these ids.
    pub only: Option<BTreeSet<String>>,
}

/// An import while it lands.
pub(crate) struct Importing {
    pub import: Import,
    /// What the latest try would bring.
    pub latest: RefCell<Imported>,
}

#[async_trait(?Send)]
impl<'a> Action<'a> for Importing {
    async fn changes(
        &self,
        workspace: &'a Workspace<'a>,
        tip: &Fetched<'a>,
        reader: &Reader<'a>,
    ) -> Result<Changes> {
        let Import { verb, roots, settled, only } = &self.import;
        let trees: Vec<Tree> = roots.iter().map(|root| Tree::Folder(workspace.folder_at(root))).collect();
        let mut plan = Plan::new(reader, tip.tree(), &trees, only.as_ref()).await?;
        plan.skip_conflicts(settled, workspace.now()).await?;
        let changes = plan.changes(|entries| format!("{verb} {entries}")).await?;
        self.latest.replace(Imported { ids: plan.entries.into_keys().collect(), skipped: plan.skipped });
        changes.map_or_else(|| Changes::rendering(reader), Ok)
    }

    fn is_repair(&self) -> bool {
        true
    }
}
