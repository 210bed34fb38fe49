use std::fs::{self, File, FileType};
use std::io::{self, Read, Write};

use agent_board_cli::host::{Access, FileKind, Files, OpenFile, Stat};

use crate::{Native, system};

fn kind(found: FileType) -> FileKind {
    match found {
        _ if found.is_symlink() => FileKind::Link,
        _ if found.is_file() => FileKind::File,
        _ if found.is_dir() => FileKind::Folder,
        _ => FileKind::Other,
    }
}

impl Files for Native {
    fn read(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        // Nearly every file is an entry. This reads one with no call for its size, and no spare room.
        let (mut file, mut start, mut len) = (File::open(path)?.take(limit as u64), [0; 4096], 0);
        while len < start.len() {
            match file.read(&mut start[len..])? {
                0 => return Ok(start[..len].to_vec()),
                more => len += more,
            }
        }
        let mut content = start.to_vec();
        file.read_to_end(&mut content).map(|_| content)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(Opened(File::open(path)?)))
    }

    fn stat(&self, path: &str) -> io::Result<Stat> {
        let found = fs::symlink_metadata(path)?;
        let (changed_ms, is_private) = (system::changed_ms(&found), system::is_private(&found));
        Ok(Stat { kind: kind(found.file_type()), size: found.len(), changed_ms, is_private })
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, FileKind)>> {
        let describe = |item: fs::DirEntry| {
            let name = item.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into());
            (name, item.file_type().map_or(FileKind::Other, kind))
        };
        fs::read_dir(folder)?.map(|item| item.map(describe)).collect()
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        fs::canonicalize(path).map(system::path_text)
    }

    fn is_writable(&self, path: &str) -> bool {
        system::is_writable(path)
    }

    fn write_new(&self, path: &str, content: &[u8], access: Access) -> io::Result<()> {
        system::file_options(access).write(true).create_new(true).open(path)?.write_all(content)
    }

    fn flush(&self, path: &str) -> io::Result<()> {
        File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()
    }

    fn link(&self, from: &str, to: &str) -> io::Result<()> {
        fs::hard_link(from, to)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn copy_mode(&self, from: &str, to: &str) -> io::Result<()> {
        fs::set_permissions(to, fs::metadata(from)?.permissions())
    }

    fn make_folders(&self, path: &str, access: Access) -> io::Result<()> {
        system::folder_options(access).recursive(true).create(path)
    }

    fn remove_file(&self, path: &str) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn remove_folder(&self, path: &str) -> io::Result<()> {
        fs::remove_dir(path)
    }
}

struct Opened(File);

impl OpenFile for Opened {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        system::read_at(&self.0, offset, buffer)
    }
}
