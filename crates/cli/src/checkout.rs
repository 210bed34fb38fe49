//! The board's files in the working tree. Links are never followed.

use std::io::ErrorKind;

use agent_board_core::{Code, Entry, Leaks, Problem, archive, layout, parse_entry_with};

use crate::disk::Keep;
use crate::git::{Edit, Git};
use crate::host::{FileKind, Files};
use crate::{Context, Error, Result, error, paths};

const MOST_DURABLE_EDITS: usize = 1000;

/// Something in `board/entries/` or `board/archive/`.
#[derive(Debug, Clone)]
pub struct Listed {
    /// From the repository's root. Only a file that the user named outside it has an absolute one.
    pub path: String,
    pub is_file: bool,
}

impl Listed {
    pub fn full_path(&self, root: &str) -> String {
        if paths::is_absolute(&self.path) { self.path.clone() } else { paths::join(root, &self.path) }
    }
}

/// The folder's entries in the order of their paths, without dot files. Where the folder or `board`
/// is itself a link or a file, that is all there is.
pub fn list_folder(context: &Context, folder: &str) -> Result<Vec<Listed>> {
    if let Some(path) = obstacle(context, folder) {
        return Ok(vec![Listed { path: path.to_owned(), is_file: false }]);
    }
    let mut names = match context.host.files.list(&context.path(folder)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|error| Error::io("list", folder, &error))?,
    };
    names.retain(|(name, _)| !layout::is_ignored(name));
    names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let listed = |(name, kind): (String, _)| Listed {
        path: paths::join(folder, &name),
        is_file: kind == FileKind::File,
    };
    Ok(names.into_iter().map(listed).collect())
}

/// The archive, then the entries.
pub fn list(context: &Context) -> Result<Vec<Listed>> {
    let mut all = list_folder(context, layout::ARCHIVE)?;
    all.extend(list_folder(context, layout::ENTRIES)?);
    all.dedup_by(|a, b| a.path == b.path);
    Ok(all)
}

/// The first part of a folder's path that is there and is no folder.
fn obstacle<'a>(context: &Context, folder: &'a str) -> Option<&'a str> {
    let parts = folder.match_indices('/').map(|(slash, _)| &folder[..slash]).chain([folder]);
    parts
        .into_iter()
        .find(|part| context.host.kind_of(&context.path(part)).is_some_and(|kind| kind != FileKind::Folder))
}

pub fn stray() -> Problem {
    Problem::whole_file(Code::StrayFile, "this is a link, or a folder or file in the wrong place")
}

/// It takes the files alone, so that threads can call it.
pub fn read(files: &dyn Files, root: &str, listed: &Listed) -> std::result::Result<Vec<u8>, Problem> {
    if !listed.is_file {
        return Err(stray());
    }
    let content = files.read(&listed.full_path(root), archive::size_limit(&listed.path) + 1);
    content.map_err(|failure| {
        Problem::whole_file(Code::Unreadable, format!("cannot read it: {}", error::explain(&failure).0))
    })
}

/// Whether a repo-relative path is a file, with no link on the way to it.
pub fn is_plain_file(context: &Context, path: &str) -> bool {
    context.host.kind_of(&context.path(path)) == Some(FileKind::File)
        && path.rsplit_once('/').is_none_or(|(folder, _)| obstacle(context, folder).is_none())
}

/// One file by its repo-relative path, or `None` where there is nothing.
pub fn read_path(context: &Context, path: &str) -> Option<std::result::Result<Vec<u8>, Problem>> {
    let is_file = is_plain_file(context, path);
    if !is_file && !context.host.exists(&context.path(path)) {
        return None;
    }
    Some(read(context.host.files, &context.root, &Listed { path: path.to_owned(), is_file }))
}

/// The checkout's own copy of an entry, unless it is archived.
pub fn entry(context: &Context, id: &str, leaks: &Leaks) -> Option<Entry> {
    let path = layout::entry_path(id);
    parse_entry_with(&path, read_path(context, &path)?.ok()?, leaks).entry
}

fn writable_path(context: &Context, path: &str) -> Result<String> {
    match path
        .rsplit_once('/')
        .filter(|_| !paths::is_absolute(path))
        .and_then(|(folder, _)| obstacle(context, folder))
    {
        Some(part) => Err(Error::failed(
            "io",
            format!("{part} is a link or a file, not a folder"),
            "move it out of the way",
        )),
        None => Ok(Listed { path: path.to_owned(), is_file: true }.full_path(&context.root)),
    }
}

/// Writes a file in one step, over whatever is there.
pub fn replace(context: &Context, path: &str, content: &[u8]) -> Result {
    let written = context.host.replace(&writable_path(context, path)?, content, Keep::Durable);
    written.map_err(|error| Error::io("write", path, &error))
}

pub fn remove(context: &Context, path: &str) -> Result {
    match context.host.files.remove_file(&writable_path(context, path)?) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("remove", path, &error)),
        _ => Ok(()),
    }
}

/// Makes many edits in their order. Only the first few wait for the disk, or this would take minutes.
pub fn apply(context: &Context, edits: &[Edit]) -> Result {
    for (place, (path, content)) in edits.iter().enumerate() {
        let Some(content) = content else {
            remove(context, path)?;
            continue;
        };
        let keep = if place < MOST_DURABLE_EDITS { Keep::Durable } else { Keep::Disposable };
        let written = context.host.replace(&writable_path(context, path)?, content, keep);
        written.map_err(|error| Error::io("write", path, &error))?;
    }
    Ok(())
}

/// Writes a new entry with its signature, and never over another. Gives it with the id that it took.
pub async fn add(context: &Context<'_>, entry: &Entry, leaks: &Leaks) -> Result<Entry> {
    crate::identity::sign_in_checkout(context, entry, || create(context, entry, leaks)).await
}

fn create(context: &Context, entry: &Entry, leaks: &Leaks) -> Result<Entry> {
    let mut candidate = entry.clone();
    for draw in 1.. {
        let path = layout::entry_path(&candidate.id);
        match context.host.create(
            &writable_path(context, &path)?,
            candidate.render().as_bytes(),
            Keep::Durable,
        ) {
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists && context.host.exists(&context.path(&path)) => {}
            Err(error) => return Err(Error::io("write", &path, &error)),
            Ok(()) => break,
        }
        if self::entry(context, &candidate.id, leaks).is_some_and(|there| there.is_copy_of(entry)) {
            break;
        }
        candidate = entry.clone().with_drawn_id(draw);
    }
    Ok(candidate)
}

/// An untracked copy of a note that has landed would make `git pull` refuse.
pub async fn remove_untracked_copy(context: &Context<'_>, id: &str, landed: &Entry, leaks: &Leaks) {
    let path = layout::entry_path(id);
    if entry(context, id, leaks).is_some_and(|copy| landed.is_copy_of(&copy))
        && !may_be_tracked(context, &path).await
    {
        let _ = remove(context, &path);
        let _ = remove(context, &agent_board_identity::signature_path(id));
    }
}

async fn may_be_tracked(context: &Context<'_>, path: &str) -> bool {
    if let Ok(listed) = Git::in_clone(context).read_line(&["ls-files", "--", path]).await {
        return !listed.is_empty();
    }
    // Without git: index versions 2 and 3 spell out each path, unless the index is split or sparse.
    let Some(repo) = &context.repo else { return true };
    match context.host.files.read(&paths::join(&repo.git_dir, "index"), usize::MAX) {
        Ok(index) => {
            let holds = |text: &str| memchr::memmem::find(&index, text.as_bytes()).is_some();
            !matches!(index.get(7), Some(2 | 3)) || holds(path) || holds("link\0\0") || holds("sdir\0\0")
        }
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}

/// The branch that is checked out, or `None` on a detached head.
pub async fn branch(context: &Context<'_>) -> Option<String> {
    let repo = context.repo.as_ref()?;
    if repo.has_reftable() {
        let name = Git::in_clone(context).read_line(&["symbolic-ref", "HEAD"]).await.ok()?;
        return name.strip_prefix("refs/heads/").map(str::to_owned);
    }
    repo.branch(context.host)
}

/// A file that the user named, with its path from the root where it is inside the repository.
pub fn named(context: &Context, given: &str) -> Result<Vec<Listed>> {
    let full = paths::resolve(&context.folder, given);
    let stat = context.host.files.stat(&full).map_err(|error| Error::io("read", given, &error))?;
    let path = paths::inside(&context.root, &full).unwrap_or(&full);
    match path {
        layout::BOARD => list(context),
        layout::ENTRIES | layout::ARCHIVE => list_folder(context, path),
        _ => Ok(vec![Listed { path: path.to_owned(), is_file: stat.kind == FileKind::File }]),
    }
}
