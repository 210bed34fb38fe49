//! A user's file, read so that writing it back changes only what we change.

use std::collections::BTreeMap;
use std::io;

use agent_board_core::limits::INPUT_BYTES;
use agent_board_host::disk::Keep;
use agent_board_host::{Error, ErrorKind, FileKind, Host, Result, paths};
use bstr::{BString, ByteSlice};

use crate::context::Context;

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// What a file had before `init` that would pass for ours: each empty place that `init` has filled, with its text, and
/// each of our rules that was there already. A JSON object or list goes by its JSON pointer, and the whole file by [`WHOLE_FILE`].
pub type Originals = BTreeMap<String, String>;
pub const WHOLE_FILE: &str = "file";

pub struct File {
    /// The folder that `path` starts from: usually the top of the working tree.
    pub root: String,
    /// With links followed.
    pub path: String,
    /// `None` where there is no such file.
    pub before: Option<BString>,
    /// Without a BOM. It is never decoded, so a user's text stays in whatever encoding it has. A file that we leave
    /// empty is removed, unless it was there before `init`.
    pub text: BString,
    pub originals: Originals,
    has_bom: bool,
}

/// A repository's files. In a sparse checkout, those that are only committed count too.
pub struct Checkout<'a> {
    pub context: &'a Context<'a>,
    left_out: Vec<(String, Vec<u8>)>,
}

impl<'a> Checkout<'a> {
    /// `paths` are all that will be asked for.
    pub async fn with(context: &'a Context<'a>, paths: &[&str]) -> Result<Self> {
        Ok(Checkout { context, left_out: context.git.left_out(paths).await? })
    }

    /// The files on the disk alone, which takes no git.
    pub fn on_disk(context: &'a Context<'a>) -> Self {
        Checkout { context, left_out: Vec::new() }
    }

    /// The committed content of a file that a sparse checkout leaves out.
    pub fn left_out(&self, root: &str, path: &str) -> Option<&[u8]> {
        let (_, content) = self.left_out.iter().find(|(own, _)| own == path)?;
        (root == self.context.root() && !self.context.host.exists(&paths::join(root, path)))
            .then_some(content)
    }

    /// `None` for a link that leads nowhere, or out of the repository.
    pub fn open(&self, path: &str) -> Result<Option<File>> {
        self.open_in(self.context.root(), path)
    }

    /// The same, in another worktree or in the git folder.
    pub fn open_in(&self, root: &str, path: &str) -> Result<Option<File>> {
        let host = self.context.host;
        let Some(path) = follow_links(host, root, path) else { return Ok(None) };
        let bytes = match host.read_input_file(&paths::join(root, &path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.left_out(root, &path).map(Vec::from)
            }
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
        let has_bom = content.starts_with(BOM);
        Ok(Some(File { root: root.to_owned(), path, before, text, originals: Originals::new(), has_bom }))
    }

    pub fn has(&self, path: &str) -> bool {
        let root = self.context.root();
        self.context.host.exists(&paths::join(root, path)) || self.left_out(root, path).is_some()
    }
}

impl File {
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

    pub fn is_removed(&self) -> bool {
        self.text.is_empty() && !self.originals.contains_key(WHOLE_FILE)
    }

    /// Says that the file holds nothing of the user's, but is theirs all the same.
    pub fn mark_as_empty(&mut self) {
        if let Some(before) = &self.before {
            self.originals.entry(WHOLE_FILE.to_owned()).or_insert(before.to_string());
        }
    }

    /// The originals that `--remove` will still need.
    pub fn originals_to_keep(&self) -> Originals {
        let mut filled = self.originals.clone();
        filled.retain(|place, before| place != WHOLE_FILE || self.text != before.as_bytes());
        filled
    }

    /// Whether it is one user's, and no part of the repository.
    pub fn is_personal(&self) -> bool {
        [super::instructions::PERSONAL, super::hooks::PERSONAL_SETTINGS, super::local::EXCLUDE]
            .contains(&&*self.path)
    }

    /// Takes all out, and leaves what was there before `init`.
    pub fn clear(&mut self) {
        self.text = self.originals.get(WHOLE_FILE).cloned().unwrap_or_default().into();
    }

    pub fn save(&self, context: &Context) -> Result {
        let (host, path) = (context.host, paths::join(&self.root, &self.path));
        if self.is_removed() {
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
    let real = host.real_as_far_as_it_exists(&paths::join(root, path))?;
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
