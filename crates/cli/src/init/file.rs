//! A user's file, read so that writing it back changes only what we change.

use std::io;

use agent_board_core::limits::INPUT_BYTES;
use agent_board_host::disk::Keep;
use agent_board_host::{Error, ErrorKind, FileKind, Host, Result, paths};
use bstr::{BString, ByteSlice};

use crate::confinement;
use crate::context::Context;

const BOM: &[u8] = b"\xEF\xBB\xBF";

pub struct File {
    /// The folder that `path` starts from: usually the top of the working tree.
    pub root: String,
    /// With links followed.
    pub path: String,
    /// `None` where there is no such file.
    pub before: Option<BString>,
    /// Without a BOM. It is never decoded, so a user's text stays in whatever encoding it has. A file that we leave
    /// empty is removed.
    pub text: BString,
    has_bom: bool,
}

impl File {
    /// `None` for a link that leads nowhere, or out of the repository.
    pub fn open(context: &Context, path: &str) -> Result<Option<File>> {
        File::open_in(context, context.root(), path)
    }

    /// The same, in another worktree or in the git folder.
    pub fn open_in(context: &Context, root: &str, path: &str) -> Result<Option<File>> {
        let Some(path) = follow_links(context.host, root, path) else { return Ok(None) };
        let bytes = match context.host.read_input_file(&paths::join(root, &path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| Error::io("read", &path, &error))?),
        };
        let content = bytes.as_deref().unwrap_or_default();
        if content.len() > INPUT_BYTES {
            return Err(damaged(&path, 1, "the file is over 1 MiB, and was not read"));
        }
        if content.contains(&0) {
            return Err(damaged(&path, 1, "the file has NUL bytes, as UTF-16 does: save it as UTF-8"));
        }
        let text = BString::from(content.strip_prefix(BOM).unwrap_or(content));
        let before = bytes.is_some().then(|| text.clone());
        Ok(Some(File { root: root.to_owned(), path, before, text, has_bom: content.starts_with(BOM) }))
    }

    /// For the formats that must be UTF-8.
    pub fn utf8(&self) -> Result<&str> {
        self.text.to_str().map_err(|error| self.damaged_at(error.valid_up_to(), "the file is not UTF-8"))
    }

    /// The line end that most of its lines have.
    pub fn line_end(&self) -> &'static str {
        if self.text.find_iter("\r\n").count() * 2 > self.text.find_iter("\n").count() {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// An error about the line that holds this byte.
    pub fn damaged_at(&self, offset: usize, cause: &str) -> Error {
        damaged(&self.path, self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1, cause)
    }

    /// Its path from the top of the working tree, or its whole path where it is outside.
    pub fn name(&self, context: &Context) -> String {
        let whole = paths::join(&self.root, &self.path);
        paths::inside(context.root(), &whole).unwrap_or(&whole).to_owned()
    }

    pub fn is_changed(&self) -> bool {
        self.before.as_ref().map_or(!self.text.is_empty(), |before| *before != self.text)
    }

    pub fn save(&self, context: &Context) -> Result {
        let (host, path) = (context.host, paths::join(&self.root, &self.path));
        if self.text.is_empty() {
            host.files.remove_file(&path).map_err(|error| Error::io("remove", &self.path, &error))?;
            let folders = paths::ancestors(&path).skip(1).take(self.path.matches('/').count());
            folders.for_each(|folder| drop(host.files.remove_folder(folder)));
            return Ok(());
        }
        let bytes = [if self.has_bom { BOM } else { b"" }, &self.text].concat();
        host.replace(&path, &bytes, Keep::Durable).map_err(|error| Error::io("write", &self.path, &error))
    }
}

pub fn damaged(path: &str, line: usize, cause: &str) -> Error {
    Error::failed(
        ErrorKind::DamagedFile,
        format!("{path}:{line}: {cause}"),
        "mend the file, then run `init` again; nothing was changed",
    )
}

fn follow_links(host: Host, root: &str, path: &str) -> Option<String> {
    let real = confinement::real(host, &paths::join(root, path))?;
    let inside = paths::inside(&host.files.real_path(root).ok()?, &real)?.to_owned();
    // Where git makes no links, as on Windows, it checks one out as a file that holds its target.
    let is_small = host.files.stat(&real).is_ok_and(|stat| stat.kind == FileKind::File && stat.size < 200);
    let target = is_small.then(|| host.read_text(&real)).flatten();
    let target = target.filter(|text| {
        text.ends_with(".md") && !text.contains(char::is_whitespace) && !text.starts_with('@')
    });
    let target =
        target.and_then(|text| host.files.real_path(&paths::resolve(paths::parent(&real)?, &text)).ok());
    let followed = match target {
        Some(target) => paths::inside(&host.files.real_path(root).ok()?, &target)?.to_owned(),
        None => inside,
    };
    (!followed.starts_with(".git/")).then_some(followed)
}
