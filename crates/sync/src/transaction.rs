//! Transactions: changes that are judged against the very board that they are made to, and never queued.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use agent_board_core::cards::ARTIFACTS;
use agent_board_core::{Entry, layout};
use agent_board_git::Edit;
use agent_board_host::{Error, ErrorKind, Lock, Result};
use agent_board_identity::SIGNATURES;
use agent_board_index::{Reader, Tree, Trust, outdated};
use async_trait::async_trait;
use serde::Serialize;

use crate::changes::{Changes, add_entries};
use crate::identity::SigningOptions;
use crate::landing::Action;
use crate::remote::{Fetched, Freshness};
use crate::workspace::Workspace;
use crate::{identity, landing};

/// It is not in the state folder, since those who share a clone need not share that.
pub const LOCK: &str = ".agent-board-cards.lock";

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
    pub workspace: &'a Workspace<'a>,
    /// The commit that the changes will land on, where they go to the remote.
    pub tip: Option<Fetched<'a>>,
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
                let opened = self.workspace.reader(self.freshness, self.trust).await?;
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
                (Freshness::Offline, Some(self.lock_board(self.deadline(timeout_seconds)).await?))
            }
            Destination::Checkout => (Freshness::Silent, None),
            Destination::DryRun(freshness) => (freshness, None),
        };
        let changes = self.with_fresh_index(freshness, async |trust| {
            let transaction = Transaction {
                workspace: self,
                tip: None,
                tree: self.tree(),
                reader: OnceCell::new(),
                freshness,
                trust,
            };
            (judge.changes(&transaction).await, transaction.reader.into_inner())
        });
        let changes = changes.await?;
        if matches!(destination, Destination::DryRun(_)) {
            return Ok((changes, Outcome::DryRun));
        }
        self.write(&changes).await.map(|()| (changes, Outcome::Written))
    }

    /// Keeps every other action in the clone waiting. A lone checkout holds the lock itself, since a sandbox may
    /// not write the git folder.
    async fn lock_board(&self, deadline_ms: i64) -> Result<Lock<'a>> {
        let path = match self.repo().filter(|repo| repo.has_linked_worktrees(self.host)) {
            None => self.checkout().full_path(LOCK),
            Some(repo) if self.host.files.is_writable(&repo.common_dir) => {
                format!("{}/{LOCK}", repo.common_dir)
            }
            Some(_) => {
                let message = "the clone's git folder cannot be written, so its worktrees could not agree on one winner";
                let hint = "run this outside the sandbox, or as the clone's owner";
                return Err(Error::failed(ErrorKind::Io, message, hint));
            }
        };
        let busy = || {
            Error::failed(ErrorKind::Timeout, "another card action still holds this checkout", "try again")
        };
        Lock::take(self.host, &path, deadline_ms).await.ok_or_else(busy)
    }

    /// Entries come last, so that a crash leaves none without its blob or its signature.
    async fn write(&self, changes: &Changes) -> Result {
        let mut edits = changes.files.clone();
        if !changes.entries.is_empty() {
            let policy = self.policy().await?;
            let mut entries = BTreeMap::new();
            edits.extend(
                identity::signatures(self, Some(&policy), &changes.entries, &SigningOptions::now(self))
                    .await?,
            );
            add_entries(&self.tree(), &changes.entries, &self.config().await.settings.leaks, &mut entries)
                .await?;
            edits.extend(entries);
        }
        self.checkout().apply(self.host, &edits)?;
        if !changes.entries.is_empty() {
            // The other worktrees read this one too, so a failure hides nothing from them.
            let _ = self.copy_into_clone(&changes.entries, edits).await;
        }
        Ok(())
    }

    /// With no remote, a note must outlive its worktree, and the branch that is checked out there.
    async fn copy_into_clone(&self, entries: &[Entry], mut edits: Vec<Edit>) -> Result {
        let (config, Some((repo, folder))) = (self.config().await, self.repo().zip(self.clone_folder()))
        else {
            return Ok(());
        };
        let is_used = repo.has_linked_worktrees(self.host) || folder.find(layout::ENTRIES).is_some();
        if self.is_private() || !config.is_local_only() || !is_used {
            return Ok(());
        }
        edits.retain(|(path, _)| [ARTIFACTS, SIGNATURES].iter().any(|kept| path.starts_with(kept)));
        let mut own = BTreeMap::new();
        add_entries(&Tree::Folder(folder), entries, &config.settings.leaks, &mut own).await?;
        edits.extend(own);
        folder.apply(self.host, &edits)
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
    verdicts: RefCell<Vec<(Vec<Entry>, T)>>,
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
    async fn changes(
        &self,
        workspace: &'a Workspace<'a>,
        tip: &Fetched<'a>,
        reader: &Reader<'a>,
    ) -> Result<Changes> {
        let transaction = Transaction {
            workspace,
            tip: Some(tip.clone()),
            tree: tip.tree(),
            reader: reader.clone().into(),
            freshness: Freshness::Silent,
            trust: Trust::Full,
        };
        self.0.changes(&transaction).await
    }
}
