//! Transactions: changes that are judged against the very board that they are made to, and never queued.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use agent_board_git::Edit;
use agent_board_host::{Error, ErrorKind, Lock, Result};
use async_trait::async_trait;
use serde::Serialize;

use crate::changes::add_entries;
use crate::identity::{self, Policy, SigningOptions};
use crate::index::{Trust, outdated};
use crate::landing::{self, Action};
use crate::remote::Fetched;
use crate::{Changes, Freshness, Reader, Tree, Workspace};

/// In the checkout, since those who share one need not share a state folder.
const LOCK: &str = ".agent-board-cards.lock";

/// Where a transaction's changes go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The board that everyone sees. A push settles a race, or with no remote a lock does.
    Board { timeout_seconds: u32 },
    /// The working tree, to travel with the user's commits.
    Checkout,
    /// Nowhere.
    DryRun(Freshness),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Written,
    Landed,
    Queued,
    DryRun,
}

/// The board as one try of a transaction finds it.
pub struct Transaction<'a> {
    workspace: &'a Workspace<'a>,
    /// The files that the changes will be made to.
    pub tree: Tree<'a>,
    reader: OnceCell<Reader<'a>>,
    freshness: Freshness,
    trust: Trust,
}

impl<'a> Transaction<'a> {
    /// Opened on first use, so that a change to plain files needs no index.
    pub async fn reader(&self) -> Result<&Reader<'a>> {
        match self.reader.get() {
            Some(reader) => Ok(reader),
            None => {
                let opened = Reader::open(self.workspace, self.freshness, self.trust).await?;
                Ok(self.reader.get_or_init(|| opened))
            }
        }
    }
}

impl<'a> Workspace<'a> {
    /// Makes the changes that `judge` gives, and returns what it said of them. `judge` is called again
    /// whenever the board has moved, so it must do nothing but read. Its error refuses the change.
    pub async fn transact<T>(
        &'a self,
        destination: Destination,
        judge: impl AsyncFn(&Transaction<'a>) -> Result<(Changes, T)>,
    ) -> Result<(T, Outcome)> {
        let tries = Tries { judge, verdicts: RefCell::default() };
        let (made, outcome) = self.run_transaction(destination, &tries).await?;
        // After a lost reply, the try that landed need not be the last.
        let found = tries.verdicts.into_inner().into_iter().rfind(|(entries, _)| *entries == made.entries);
        Ok((found.ok_or_else(outdated)?.1, outcome))
    }

    /// A transaction that writes files of the checkout, whatever is on the board.
    pub async fn edit_checkout(&'a self, files: Vec<Edit>) -> Result {
        self.transact(Destination::Checkout, async |_| Ok((Changes::of_files(files.clone()), ())))
            .await
            .map(drop)
    }

    async fn run_transaction(
        &'a self,
        destination: Destination,
        judge: &dyn Judge<'a>,
    ) -> Result<(Changes, Outcome)> {
        let config = self.config().await;
        let (freshness, _lock) = match destination {
            Destination::Board { timeout_seconds } if !config.is_local_only() => {
                let landed =
                    landing::land_action(self, &OnRemote(judge), self.deadline(timeout_seconds)).await?;
                return Ok((landed, Outcome::Landed));
            }
            Destination::Board { timeout_seconds } => {
                config.check_for_landing(0)?;
                let lock = Lock::take(self.host, &self.path(LOCK), self.deadline(timeout_seconds)).await;
                let message = "another card action still holds this checkout";
                (
                    Freshness::Offline,
                    Some(lock.ok_or_else(|| Error::failed(ErrorKind::Timeout, message, "try again"))?),
                )
            }
            Destination::Checkout => (Freshness::Silent, None),
            Destination::DryRun(freshness) => (freshness, None),
        };
        let changes = self.with_fresh_index(freshness, async |trust| {
            let transaction =
                Transaction { workspace: self, tree: self.tree(), reader: OnceCell::new(), freshness, trust };
            (judge.changes(&transaction).await, transaction.reader.into_inner())
        });
        let changes = changes.await?;
        if matches!(destination, Destination::DryRun(_)) {
            return Ok((changes, Outcome::DryRun));
        }
        self.write(&changes).await.map(|()| (changes, Outcome::Written))
    }

    /// Entries come last, so that a crash leaves none without its blob or its signature.
    async fn write(&self, changes: &Changes) -> Result {
        let mut edits = changes.files.clone();
        if !changes.entries.is_empty() {
            let (policy, mut entries) = (Policy::in_force(self).await?, BTreeMap::new());
            edits.extend(
                identity::signatures(self, Some(&policy), &changes.entries, &SigningOptions::now(self))
                    .await?,
            );
            add_entries(&self.tree(), &changes.entries, &self.config().await.settings.leaks, &mut entries)
                .await?;
            edits.extend(entries);
        }
        self.checkout().apply(self.host, &edits)
    }
}

/// A caller's closure behind one type, so that the code above is compiled once.
#[async_trait(?Send)]
trait Judge<'a> {
    async fn changes(&self, transaction: &Transaction<'a>) -> Result<Changes>;
}

struct Tries<F, T> {
    judge: F,
    /// The entries of each try, and what the judge said of them.
    verdicts: RefCell<Vec<(Vec<agent_board_core::Entry>, T)>>,
}

#[async_trait(?Send)]
impl<'a, T, F: AsyncFn(&Transaction<'a>) -> Result<(Changes, T)>> Judge<'a> for Tries<F, T> {
    async fn changes(&self, transaction: &Transaction<'a>) -> Result<Changes> {
        let (changes, verdict) = (self.judge)(transaction).await?;
        self.verdicts.borrow_mut().push((changes.entries.clone(), verdict));
        Ok(changes)
    }
}

struct OnRemote<'j, 'a>(&'j dyn Judge<'a>);

#[async_trait(?Send)]
impl<'a> Action<'a> for OnRemote<'_, 'a> {
    async fn changes(&self, reader: &Reader<'a>) -> Result<Changes> {
        let (workspace, tree) = (reader.workspace, reader.tip().map_or(Tree::Empty, Fetched::tree));
        let reader = reader.clone().into();
        self.0
            .changes(&Transaction {
                workspace,
                tree,
                reader,
                freshness: Freshness::Silent,
                trust: Trust::Full,
            })
            .await
    }
}
