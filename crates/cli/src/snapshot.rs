//! A board's files as they really are, in the checkout or in a commit, with no index in between.

use agent_board_core::{Board, Leaks, Problem, archive, layout, parse_entry_with, text};
use rustc_hash::FxHashSet;

use crate::checkout::{self, Listed};
use crate::git::{Oid, Store};
use crate::remote::{self, Fetched, Setup};
use crate::{Context, Result, parallel};

/// A file's content, or why it has none.
pub type Content<T = Vec<u8>> = std::result::Result<T, Problem>;

#[derive(Clone)]
pub enum Snapshot<'a> {
    Checkout(&'a Context<'a>),
    /// Some files of the checkout, or beside it.
    Named(&'a Context<'a>, Vec<Listed>),
    Commit(Store<'a>, Oid),
    /// A branch that does not exist yet.
    Empty,
}

impl<'a> Snapshot<'a> {
    /// The files that the user named, or with none the whole checkout.
    pub fn of_files(context: &'a Context<'a>, given: &[String]) -> Result<Self> {
        if given.is_empty() {
            return Ok(Snapshot::Checkout(context));
        }
        let mut files =
            given.iter().map(|path| checkout::named(context, path)).collect::<Result<Vec<_>>>()?.concat();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        Ok(Snapshot::Named(context, files))
    }

    /// The remote's board as last fetched.
    pub async fn of_remote(context: &'a Context<'a>, setup: &Setup) -> Result<Self> {
        setup.remote.as_ref().map_err(Clone::clone)?;
        Ok(remote::last_fetched(context, setup)
            .await
            .map_or(Snapshot::Empty, |(store, commit)| Snapshot::Commit(store, commit)))
    }

    pub fn of_tip(tip: &Fetched<'a>) -> Self {
        tip.commit.map_or(Snapshot::Empty, |commit| Snapshot::Commit(tip.store.clone(), commit))
    }

    /// The archive, then the entries.
    pub async fn list(&self) -> Result<Vec<Listed>> {
        match self {
            Snapshot::Checkout(context) => checkout::list(context),
            Snapshot::Named(_, files) => Ok(files.clone()),
            Snapshot::Commit(store, commit) => {
                Ok(remote::list(store, *commit).await?.into_iter().map(|(listed, _)| listed).collect())
            }
            Snapshot::Empty => Ok(Vec::new()),
        }
    }

    /// Any one file, or `None` where there is nothing.
    pub async fn file(&self, path: &str) -> Result<Option<Content>> {
        Ok(match self {
            Snapshot::Checkout(context) | Snapshot::Named(context, _) => checkout::read_path(context, path),
            Snapshot::Commit(store, commit) => match store.find(*commit, path).await? {
                Some((oid, true)) => store.read(&[oid], archive::size_limit(path)).await?.pop().map(Ok),
                found => found.map(|_| Err(checkout::stray())),
            },
            Snapshot::Empty => None,
        })
    }

    /// Calls `work` with the path and content of each file of [`Snapshot::list`], on several threads.
    pub async fn map<R: Send>(&self, work: impl Fn(&str, Content<&[u8]>) -> R + Sync) -> Result<Vec<R>> {
        let visit = |path: &str, content: &Content| work(path, content.as_deref().map_err(Clone::clone));
        match self {
            Snapshot::Checkout(context) | Snapshot::Named(context, _) => {
                let (files, root) = (context.host.files, &context.root);
                Ok(parallel::map(&self.list().await?, |listed| {
                    visit(&listed.path, &checkout::read(files, root, listed))
                }))
            }
            Snapshot::Commit(store, commit) => {
                let listed = remote::list(store, *commit).await?;
                let contents = remote::read(store, &listed)
                    .await?
                    .into_iter()
                    .map(|content| content.ok_or_else(checkout::stray));
                Ok(parallel::map(
                    &listed.iter().zip(contents).collect::<Vec<_>>(),
                    |((listed, _), content)| visit(&listed.path, content),
                ))
            }
            Snapshot::Empty => Ok(Vec::new()),
        }
    }

    /// Every entry, and how many notes do not parse.
    pub async fn board(&self, leaks: &Leaks) -> Result<(Board, usize)> {
        let parse = |path: &str, content: Content<&[u8]>| -> Vec<_> {
            let notes = archive::notes_in(path, content.unwrap_or_default());
            notes.iter().map(|note| parse_entry_with(note.name(), &note.content, leaks).entry).collect()
        };
        let parsed = self.map(parse).await?;
        let skipped = parsed.iter().flatten().filter(|entry| entry.is_none()).count();
        Ok((Board::new(parsed.into_iter().flatten().flatten().collect()), skipped))
    }

    /// The file name of every note. Only archives are opened.
    pub async fn names(&self) -> Result<FxHashSet<String>> {
        let mut names = FxHashSet::default();
        for listed in self.list().await? {
            let content =
                if layout::is_archived(&listed.path) { self.file(&listed.path).await? } else { None };
            let content = content.and_then(Content::ok).unwrap_or_default();
            names.extend(archive::notes_in(&listed.path, &content).iter().map(|note| note.name().to_owned()));
        }
        Ok(names)
    }

    /// Whether its `AGENT-BOARD.md` is this text, however its lines end.
    pub async fn has_digest(&self, digest: &str) -> Result<bool> {
        let stored = self.file(layout::DIGEST).await?.and_then(Content::ok);
        Ok(stored.is_some_and(|stored| {
            stored == digest.as_bytes() || text::decode(&stored).is_ok_and(|text| text == digest)
        }))
    }
}
