use std::io::{self, ErrorKind};

use agent_board_cli::host::{Access, FileKind, Files, OpenFile, Stat};
use wasm_bindgen::prelude::*;

use crate::Node;
use crate::values::{Thrown, io_error};

#[wasm_bindgen(raw_module = "../../program/files.ts")]
extern "C" {
    #[wasm_bindgen(catch, js_name = readFile)]
    fn read_file(path: &str, limit: f64) -> Thrown<Option<Vec<u8>>>;
    #[wasm_bindgen(catch)]
    fn open(path: &str) -> Thrown<i32>;
    #[wasm_bindgen(catch, js_name = readAt)]
    fn read_at(file: i32, offset: f64, buffer: &mut [u8]) -> Thrown<()>;
    fn close(file: i32);
    #[wasm_bindgen(catch)]
    fn stat(path: &str, fields: &mut [f64]) -> Thrown<bool>;
    #[wasm_bindgen(catch)]
    fn list(folder: &str) -> Thrown<Option<String>>;
    #[wasm_bindgen(catch, js_name = realPath)]
    fn real_path(path: &str) -> Thrown<String>;
    #[wasm_bindgen(js_name = isWritable)]
    fn is_writable(path: &str) -> bool;
    #[wasm_bindgen(catch, js_name = writeNew)]
    fn write_new(path: &str, content: &[u8], is_private: bool) -> Thrown<()>;
    #[wasm_bindgen(catch)]
    fn flush(path: &str) -> Thrown<()>;
    #[wasm_bindgen(catch)]
    fn link(from: &str, to: &str) -> Thrown<()>;
    #[wasm_bindgen(catch)]
    fn rename(from: &str, to: &str) -> Thrown<()>;
    #[wasm_bindgen(catch, js_name = copyMode)]
    fn copy_mode(from: &str, to: &str) -> Thrown<()>;
    #[wasm_bindgen(catch, js_name = makeFolders)]
    fn make_folders(path: &str, is_private: bool) -> Thrown<()>;
    #[wasm_bindgen(catch, js_name = removeFile)]
    fn remove_file(path: &str) -> Thrown<()>;
    #[wasm_bindgen(catch, js_name = removeFolder)]
    fn remove_folder(path: &str) -> Thrown<()>;
}

fn kind(number: u8) -> FileKind {
    [FileKind::File, FileKind::Folder, FileKind::Link]
        .get(usize::from(number))
        .copied()
        .unwrap_or(FileKind::Other)
}

/// A missing file comes back as nothing, since it is common and an exception is slow.
fn found<T>(answer: Thrown<Option<T>>) -> io::Result<T> {
    answer.map_err(io_error)?.ok_or(ErrorKind::NotFound.into())
}

impl Files for Node {
    fn read(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        found(read_file(path, limit as f64))
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn OpenFile>> {
        self.stat(path)?;
        Ok(Box::new(Opened(open(path).map_err(io_error)?)))
    }

    fn stat(&self, path: &str) -> io::Result<Stat> {
        let mut fields = [0.0; 4];
        found(stat(path, &mut fields).map(|exists| exists.then_some(())))?;
        let [number, size, changed_ms, is_private] = fields;
        Ok(Stat {
            kind: kind(number as u8),
            size: size as u64,
            changed_ms: changed_ms as i64,
            is_private: is_private > 0.0,
        })
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, FileKind)>> {
        let describe = |item: &str| Some((item.get(1..)?.to_owned(), kind(item.as_bytes()[0] - b'0')));
        Ok(found(list(folder))?.split('/').filter_map(describe).collect())
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        real_path(path).map_err(io_error)
    }

    fn is_writable(&self, path: &str) -> bool {
        is_writable(path)
    }

    fn write_new(&self, path: &str, content: &[u8], access: Access) -> io::Result<()> {
        write_new(path, content, access == Access::Owner).map_err(io_error)
    }

    fn flush(&self, path: &str) -> io::Result<()> {
        flush(path).map_err(io_error)
    }

    fn link(&self, from: &str, to: &str) -> io::Result<()> {
        link(from, to).map_err(io_error)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        rename(from, to).map_err(io_error)
    }

    fn copy_mode(&self, from: &str, to: &str) -> io::Result<()> {
        copy_mode(from, to).map_err(io_error)
    }

    fn make_folders(&self, path: &str, access: Access) -> io::Result<()> {
        make_folders(path, access == Access::Owner).map_err(io_error)
    }

    fn remove_file(&self, path: &str) -> io::Result<()> {
        remove_file(path).map_err(io_error)
    }

    fn remove_folder(&self, path: &str) -> io::Result<()> {
        remove_folder(path).map_err(io_error)
    }
}

struct Opened(i32);

impl OpenFile for Opened {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        read_at(self.0, offset as f64, buffer).map_err(io_error)
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        close(self.0);
    }
}
