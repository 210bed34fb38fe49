//! Reading and writing whole files, so that no crash or full disk leaves half of one.

use std::io::{self, ErrorKind};

use agent_board_core::limits::INPUT_BYTES;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Access, Error, FileKind, Host, Result, Stat, paths, short_hash};

/// Whether a write must survive a power cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Durable,
    Disposable,
}

const TEMPORARY: &str = ".agent-board-tmp-";
/// No write takes this long, so an older temporary file was left by a crash.
const ABANDONED_MS: i64 = 10 * 60 * 1000;
/// A folder that changed this lately is in a run of writes, and may be too large to list for each.
const BUSY_FOLDER_MS: i64 = 50;

impl Host<'_> {
    pub fn kind_of(&self, path: &str) -> Option<FileKind> {
        self.files.stat(path).ok().map(|stat| stat.kind)
    }

    pub fn exists(&self, path: &str) -> bool {
        self.kind_of(path).is_some()
    }

    /// A path with its links resolved, where its last parts need not exist.
    pub fn real_as_far_as_it_exists(&self, path: &str) -> Option<String> {
        let existing = paths::ancestors(path).find(|above| self.exists(above))?;
        Some(self.files.real_path(existing).ok()? + &path[existing.len()..])
    }

    /// One byte more than any input may have, so that the core can tell that it is too large.
    pub fn read_input_file(&self, path: &str) -> io::Result<Vec<u8>> {
        self.files.read(path, INPUT_BYTES + 1)
    }

    pub fn read_text(&self, path: &str) -> Option<String> {
        let bytes = self.files.read(path, usize::MAX).ok()?;
        Some(
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
        )
    }

    /// For caches, where a damaged file is as good as none.
    pub fn read_json<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        let text = self.read_text(path)?;
        let (checksum, json) = text.split_once('\n')?;
        serde_json::from_str(json).ok().filter(|_| checksum == checksum_of(json))
    }

    /// For caches, where a failed write costs only time.
    pub fn cache_json(&self, path: &str, value: &impl Serialize) {
        let _ = self.replace(path, checked_json(value).as_bytes(), Keep::Disposable);
    }

    /// The names in a folder, in order. A folder that cannot be listed has none.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let listed = self.files.list(folder).unwrap_or_default();
        let mut names: Vec<String> = listed.into_iter().map(|(name, _)| name).collect();
        names.sort_unstable();
        names
    }

    /// Writes the file in one step, over whatever is there.
    pub fn replace(&self, path: &str, content: &[u8], keep: Keep) -> io::Result<()> {
        self.through_temporary(path, content, keep, &|temporary| self.files.rename(temporary, path))
    }

    /// Writes the file that a user named as `given`, from `folder`.
    pub fn save_output(&self, folder: &str, given: &str, content: &[u8]) -> Result {
        let path = paths::resolve(folder, given);
        // It is renamed into place, which would replace a link, a pipe or a device.
        if given == "-" || self.kind_of(&path).is_some_and(|kind| kind != FileKind::File) {
            return Err(Error::usage(
                format!("cannot write {given}: it is not a plain file"),
                "name a plain file, or a new one",
            ));
        }
        self.replace(&path, content, Keep::Durable).map_err(|error| Error::io("write", given, &error))
    }

    /// Writes the file in one step, and fails with `AlreadyExists` rather than overwrite.
    pub fn create(&self, path: &str, content: &[u8], keep: Keep) -> io::Result<()> {
        self.through_temporary(path, content, keep, &|temporary| match self.files.link(temporary, path) {
            // Some file systems have no hard links. Reserving the name first is still exclusive.
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                self.files.write_new(path, b"", Access::Usual)?;
                self.files.rename(temporary, path).inspect_err(|_| drop(self.files.remove_file(path)))
            }
            linked => linked,
        })
    }

    fn through_temporary(
        &self,
        path: &str,
        content: &[u8],
        keep: Keep,
        publish: &dyn Fn(&str) -> io::Result<()>,
    ) -> io::Result<()> {
        let folder = paths::parent(path).unwrap_or(path);
        // Every write to a checkout is durable, and there `git add` would pick up what a kill has left.
        let is_quiet = |stat: Stat| (self.clock.now_ms() - stat.changed_ms).abs() > BUSY_FOLDER_MS;
        if keep == Keep::Durable && self.files.stat(folder).is_ok_and(is_quiet) {
            self.clear_temporaries(folder);
        }
        let temporary =
            format!("{folder}/{}{}-{:08x}", self.own_prefix(), self.processes.own_id(), self.clock.random());
        // A user's file keeps its mode, and its content is never open to more people meanwhile.
        let keeps_mode = keep == Keep::Durable && self.kind_of(path) == Some(FileKind::File);
        let write = || {
            self.files.write_new(&temporary, content, if keeps_mode { Access::Owner } else { Access::Usual })
        };
        let written = write().or_else(|error| match error.kind() {
            ErrorKind::NotFound => self.files.make_folders(folder, Access::Usual).and_then(|()| write()),
            _ => Err(error),
        });
        let flush = |path| if keep == Keep::Durable { self.files.flush(path) } else { Ok(()) };
        // Not every file system has modes.
        let published = written
            .and_then(|()| flush(&temporary))
            .inspect(|()| drop(keeps_mode.then(|| self.files.copy_mode(path, &temporary))))
            .and_then(|()| publish(&temporary));
        let _ = self.files.remove_file(&temporary);
        // Not every system can flush a folder.
        published.inspect(|()| drop(flush(folder)))
    }

    /// How the temporary files of this machine's processes start.
    fn own_prefix(&self) -> String {
        format!("{TEMPORARY}{}-", short_hash(&self.processes.machine()))
    }

    /// Removes the temporary files whose writer has died.
    fn clear_temporaries(&self, folder: &str) {
        let listed = self.files.list(folder).unwrap_or_default();
        for (name, _) in listed.iter().filter(|(name, _)| name.starts_with(TEMPORARY)) {
            let path = paths::join(folder, name);
            let writer =
                name.strip_prefix(&self.own_prefix()).and_then(|rest| rest.split('-').next()?.parse().ok());
            if writer.is_some_and(|writer| !self.processes.is_alive(writer))
                || self.is_older(&path, ABANDONED_MS)
            {
                let _ = self.files.remove_file(&path);
            }
        }
    }

    /// Whether a file or folder is there, and last changed longer ago than this.
    pub fn is_older(&self, path: &str, age_ms: i64) -> bool {
        self.files.stat(path).is_ok_and(|stat| self.clock.now_ms() - stat.changed_ms > age_ms)
    }

    /// Removes a folder and all that it holds, as far as it can. Links are not followed.
    pub fn remove_tree(&self, folder: &str) {
        for (name, kind) in self.files.list(folder).unwrap_or_default() {
            let path = paths::join(folder, &name);
            match kind {
                FileKind::Folder => self.remove_tree(&path),
                _ => drop(self.files.remove_file(&path)),
            }
        }
        let _ = self.files.remove_folder(folder);
    }

    /// Removes what crashes left in a folder, and files that have not changed for `max_age_ms`.
    pub fn prune(&self, folder: &str, max_age_ms: i64) {
        for name in self.names_in(folder) {
            let path = paths::join(folder, &name);
            let limit = if name.starts_with(TEMPORARY) { ABANDONED_MS } else { max_age_ms };
            if self.is_older(&path, limit) {
                let _ = self.files.remove_file(&path);
            }
        }
    }
}

/// What [`Host::read_json`] reads.
pub fn checked_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    format!("{}\n{json}", checksum_of(&json))
}

fn checksum_of(text: &str) -> String {
    adler2::adler32_slice(text.as_bytes()).to_string()
}
