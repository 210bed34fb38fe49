//! A board's files in a folder, such as the working tree. Links are never followed.

use std::io;

use agent_board_core::leaks::mask_secrets;
use agent_board_core::{Code, Entry, Leaks, Problem, archive, layout, parse_entry_with};
use agent_board_git::Edit;
use agent_board_host::disk::Keep;
use agent_board_host::{Error, ErrorKind, FileKind, Files, Host, Oid, Result, explain, paths};

/// Only the first edits of a change wait for the disk, or archiving would take minutes.
const MOST_DURABLE_EDITS: usize = 1000;

/// A file's content, or why it has none.
pub type Content<T = Vec<u8>> = Result<T, Problem>;

/// A name in one of the board's folders.
#[derive(Debug, Clone)]
pub struct Listed {
    /// From the repository's root. Only a file that the user named outside it has an absolute one.
    pub path: String,
    pub is_file: bool,
    /// Only in a commit.
    pub oid: Option<Oid>,
}

impl Listed {
    pub fn new(path: impl Into<String>, is_file: bool) -> Listed {
        Listed { path: path.into(), is_file, oid: None }
    }

    /// The object of a plain file in a commit.
    pub(crate) fn blob(&self) -> Option<Oid> {
        if self.is_file { self.oid } else { None }
    }
}

pub fn stray() -> Problem {
    Problem::whole_file(Code::StrayFile, "this is a link, or a folder or file in the wrong place")
}

/// It holds the host's files alone, so that threads can share it.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub files: &'a dyn Files,
    pub root: &'a str,
}

impl Folder<'_> {
    pub fn full_path(self, path: &str) -> String {
        if paths::is_absolute(path) { path.to_owned() } else { paths::join(self.root, path) }
    }

    fn kind_of(self, path: &str) -> Option<FileKind> {
        self.files.stat(&self.full_path(path)).ok().map(|stat| stat.kind)
    }

    /// The first part of a folder's path that is there and is no folder.
    fn obstacle(self, folder: &str) -> Option<&str> {
        let mut parts = folder.match_indices('/').map(|(slash, _)| &folder[..slash]).chain([folder]);
        parts.find(|part| self.kind_of(part).is_some_and(|kind| kind != FileKind::Folder))
    }

    fn obstacle_above(self, path: &str) -> Option<&str> {
        if paths::is_absolute(path) { None } else { self.obstacle(path.rsplit_once('/')?.0) }
    }

    /// The names in the order of their paths, without dot files. Where the folder or `board` is
    /// itself a link or a file, that is all there is.
    pub fn list(self, folder: &str) -> Result<Vec<Listed>> {
        if let Some(path) = self.obstacle(folder) {
            return Ok(vec![Listed::new(path, false)]);
        }
        let mut names = match self.files.list(&self.full_path(folder)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|error| Error::io("list", folder, &error))?,
        };
        names.retain(|(name, _)| !layout::is_ignored(name));
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let listed =
            |(name, kind): (String, _)| Listed::new(paths::join(folder, &name), kind == FileKind::File);
        Ok(names.into_iter().map(listed).collect())
    }

    pub fn read(self, listed: &Listed) -> Content {
        self.read_at_most(listed, archive::size_limit(&listed.path))
    }

    /// A file over `limit` bytes comes back cut, just past that limit.
    pub fn read_at_most(self, listed: &Listed, limit: usize) -> Content {
        if !listed.is_file {
            return Err(stray());
        }
        self.files.read(&self.full_path(&listed.path), limit + 1).map_err(|failure| {
            Problem::whole_file(Code::Unreadable, format!("cannot read it: {}", explain(&failure).0))
        })
    }

    /// Whatever is at a path. It counts as a file only with no link on the way to it.
    pub fn find(self, path: &str) -> Option<Listed> {
        Some(Listed::new(path, self.kind_of(path)? == FileKind::File && self.obstacle_above(path).is_none()))
    }

    /// One file by its path, or `None` where there is nothing.
    pub fn file(self, path: &str) -> Option<Content> {
        self.find(path).map(|listed| self.read(&listed))
    }

    /// The folder's own copy of an entry, unless it is archived.
    pub fn entry(self, id: &str, leaks: &Leaks) -> Option<Entry> {
        let path = layout::entry_path(id);
        parse_entry_with(&path, self.file(&path)?.ok()?, leaks).entry
    }

    /// Makes all of the edits in their order, or takes back those that it made.
    pub fn apply(self, host: Host, edits: &[Edit]) -> Result {
        let mut undo: Vec<Edit> = Vec::new();
        for (place, edit @ (path, content)) in edits.iter().enumerate() {
            let before = self.file(path).and_then(Content::ok);
            if before.is_some() && before == *content {
                continue;
            }
            let keep = if place < MOST_DURABLE_EDITS { Keep::Durable } else { Keep::Disposable };
            if let Err(error) = self.edit(host, edit, keep) {
                undo.iter().rev().for_each(|edit| drop(self.edit(host, edit, keep)));
                return Err(error);
            }
            undo.push((path.clone(), before));
        }
        Ok(())
    }

    fn edit(self, host: Host, (path, content): &Edit, keep: Keep) -> Result {
        if let Some(part) = self.obstacle_above(path) {
            let message = format!("{part} is a link or a file, not a folder");
            return Err(Error::failed(ErrorKind::Io, message, "move it out of the way"));
        }
        let full = self.full_path(path);
        match content {
            Some(content) => {
                host.replace(&full, content, keep).map_err(|error| Error::io("write", path, &error))
            }
            None => match self.files.remove_file(&full) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    Err(Error::io("remove", path, &error))
                }
                _ => Ok(()),
            },
        }
    }
}

/// Anyone can name a file, so a name may hold a secret, a line break or a command to a CI runner.
pub fn shown_path(path: &str, leaks: &Leaks) -> String {
    let name = layout::file_name(path);
    let shown = mask_secrets(&path[..path.len() - name.len()]) + &leaks.mask(name);
    shown.replace(['\n', '\r'], "\u{FFFD}").replace("##[", "##\u{FFFD}")
}
