//! A board's files as they really are, in a folder or in a commit, with no index in between.

use agent_board_core::{Board, Leaks, archive, layout, parse_entry_with};
use agent_board_git::{ObjectStore, TreeEntry};
use agent_board_host::{Oid, Result, parallel, paths};
use rustc_hash::FxHashSet;

use crate::folder::{Content, Folder, Listed, stray};

#[derive(Clone)]
pub enum Tree<'a> {
    Folder(Folder<'a>),
    Commit(ObjectStore<'a>, Oid),
    /// A branch that does not exist yet, or whose objects are not on this machine.
    Empty,
}

impl Tree<'_> {
    pub fn is_folder(&self) -> bool {
        matches!(self, Tree::Folder(_))
    }

    /// The names in one folder, in the order of their paths and without dot files.
    pub async fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        match self {
            Tree::Folder(own) => return own.list(folder),
            Tree::Commit(store, commit) => {
                let mut add = |entry: TreeEntry| {
                    let name = entry.name();
                    if !layout::is_ignored(&name) {
                        let path = paths::join(folder, &name);
                        files.push(Listed { path, is_file: entry.is_file(), oid: Some(entry.oid) });
                    }
                };
                store.list(*commit, folder, &mut add).await?;
            }
            Tree::Empty => {}
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// The files that hold notes: the archive, then the entries.
    pub async fn notes(&self) -> Result<Vec<Listed>> {
        let mut all = self.list(layout::ARCHIVE).await?;
        all.extend(self.list(layout::ENTRIES).await?);
        all.dedup_by(|a, b| a.path == b.path);
        Ok(all)
    }

    /// The contents of listed files, in their order.
    pub async fn read(&self, files: &[Listed]) -> Result<Vec<Content>> {
        self.read_within(files, archive::size_limit).await
    }

    async fn read_within(
        &self,
        files: &[Listed],
        limit: impl Fn(&str) -> usize + Sync,
    ) -> Result<Vec<Content>> {
        match self {
            Tree::Folder(folder) => {
                Ok(parallel::map(files, |listed| folder.read_at_most(listed, limit(&listed.path))))
            }
            Tree::Commit(store, _) => {
                let limit = files.iter().map(|listed| limit(&listed.path)).max();
                let oids: Vec<Oid> = files.iter().filter_map(Listed::blob).collect();
                let mut contents = store.read(&oids, limit.unwrap_or_default()).await?.into_iter();
                Ok(files
                    .iter()
                    .map(|listed| listed.blob().and_then(|_| contents.next()).ok_or_else(stray))
                    .collect())
            }
            Tree::Empty => Ok(Vec::new()),
        }
    }

    /// Any one file, or `None` where there is nothing.
    pub async fn file(&self, path: &str) -> Result<Option<Content>> {
        Ok(self.read(self.find(path).await?.as_slice()).await?.pop())
    }

    async fn find(&self, path: &str) -> Result<Option<Listed>> {
        Ok(match self {
            Tree::Folder(folder) => folder.find(path),
            Tree::Commit(store, commit) => {
                let listed = |(oid, is_file)| Listed { path: path.to_owned(), is_file, oid: Some(oid) };
                store.find(*commit, path).await?.map(listed)
            }
            Tree::Empty => None,
        })
    }

    /// The bytes of a plain file that can be read.
    pub async fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.file(path).await?.and_then(Content::ok))
    }

    /// Calls `work` with the path and content of each listed file, on several threads.
    pub async fn map<R: Send>(
        &self,
        files: &[Listed],
        work: impl Fn(&str, Content<&[u8]>) -> R + Sync,
    ) -> Result<Vec<R>> {
        let visit =
            |listed: &Listed, content: &Content| work(&listed.path, content.as_deref().map_err(Clone::clone));
        // A folder's files are read one at a time, so that they are never all in memory.
        if let Tree::Folder(folder) = self {
            return Ok(parallel::map(files, |listed| visit(listed, &folder.read(listed))));
        }
        let read: Vec<_> = files.iter().zip(self.read(files).await?).collect();
        Ok(parallel::map(&read, |(listed, content)| visit(listed, content)))
    }

    /// Every entry, and how many notes do not parse.
    pub async fn board(&self, leaks: &Leaks) -> Result<(Board, usize)> {
        let parse = |path: &str, content: Content<&[u8]>| -> Vec<_> {
            let notes = archive::notes_in(path, content.unwrap_or_default());
            notes.iter().map(|note| parse_entry_with(note.name(), &note.content, leaks).entry).collect()
        };
        let parsed = self.map(&self.notes().await?, parse).await?;
        let skipped = parsed.iter().flatten().filter(|entry| entry.is_none()).count();
        Ok((Board::new(parsed.into_iter().flatten().flatten().collect()), skipped))
    }

    /// The file name of every note. Only archives are opened.
    pub async fn names(&self) -> Result<FxHashSet<String>> {
        let mut names = FxHashSet::default();
        for listed in self.notes().await? {
            let content =
                if layout::is_archived(&listed.path) { self.file(&listed.path).await? } else { None };
            let content = content.and_then(Content::ok).unwrap_or_default();
            names.extend(archive::notes_in(&listed.path, &content).iter().map(|note| note.name().to_owned()));
        }
        Ok(names)
    }

    /// Whether its `AGENT-BOARD.md` is this text, however its lines end.
    pub async fn has_digest(&self, digest: &str) -> Result<bool> {
        // A digest may be larger than any input, and twice as large again with CRLF.
        let stored =
            self.read_within(self.find(layout::DIGEST).await?.as_slice(), |_| 2 * digest.len() + 3).await?;
        let stored = stored.into_iter().flatten().next().and_then(|bytes| String::from_utf8(bytes).ok());
        Ok(stored.is_some_and(|stored| stored.trim_start_matches('\u{FEFF}').replace("\r\n", "\n") == digest))
    }
}
