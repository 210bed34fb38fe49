//! One machine's files.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use agent_board_host::paths;
use agent_board_host::{FileKind, OpenFile, Stat};

#[derive(Clone)]
pub struct Node {
    /// `None` for a folder.
    pub content: Option<Arc<Vec<u8>>>,
    pub changed_ms: i64,
    pub is_flushed: bool,
}

#[derive(Default)]
pub struct Disk(pub BTreeMap<String, Node>);

impl Disk {
    pub fn content(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        self.0.get(path).ok_or(ErrorKind::NotFound)?.content.clone().ok_or(ErrorKind::IsADirectory.into())
    }

    pub fn stat(&self, path: &str) -> io::Result<Stat> {
        let node = self.0.get(path).ok_or(ErrorKind::NotFound)?;
        let kind = if node.content.is_some() { FileKind::File } else { FileKind::Folder };
        let size = node.content.as_ref().map_or(0, |content| content.len() as u64);
        Ok(Stat { kind, size, changed_ms: node.changed_ms, is_private: true })
    }

    /// Every file and folder below a folder.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = (&String, &Node)> + use<'_> {
        self.0.range(format!("{folder}/")..format!("{folder}0"))
    }

    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, FileKind)>> {
        self.stat(folder)?;
        let children = self.below(folder).filter(|(path, _)| paths::parent(path) == Some(folder));
        children.map(|(path, _)| Ok((path[folder.len() + 1..].to_owned(), self.stat(path)?.kind))).collect()
    }

    fn touch_parent(&mut self, path: &str, now_ms: i64) -> io::Result<()> {
        if let Some(parent) = paths::parent(path) {
            self.0.get_mut(parent).ok_or(ErrorKind::NotFound)?.changed_ms = now_ms;
        }
        Ok(())
    }

    pub fn add(&mut self, path: &str, node: Node, now_ms: i64) -> io::Result<()> {
        if self.0.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.touch_parent(path, now_ms)?;
        self.0.insert(path.to_owned(), Node { changed_ms: now_ms, ..node });
        Ok(())
    }

    pub fn remove(&mut self, path: &str, now_ms: i64) -> io::Result<Node> {
        if self.below(path).next().is_some() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        let node = self.0.remove(path).ok_or(ErrorKind::NotFound)?;
        self.touch_parent(path, now_ms).map(|()| node)
    }

    pub fn make_folders(&mut self, path: &str, now_ms: i64) {
        for folder in paths::ancestors(path).collect::<Vec<_>>().into_iter().rev() {
            let _ = self.add(folder, Node { content: None, changed_ms: 0, is_flushed: true }, now_ms);
        }
    }

    /// As git writes a file.
    pub fn put(&mut self, path: &str, content: &[u8], now_ms: i64) {
        self.make_folders(paths::parent(path).unwrap(), now_ms);
        let _ = self.remove(path, now_ms);
        let node = Node { content: Some(Arc::new(content.to_vec())), changed_ms: 0, is_flushed: true };
        self.add(path, node, now_ms).unwrap();
    }

    /// Whatever was never flushed is left empty.
    pub fn lose_power(&mut self) {
        self.0
            .values_mut()
            .filter(|node| !node.is_flushed)
            .for_each(|node| node.content = Some(Arc::default()));
    }
}

pub struct Opened(pub Arc<Vec<u8>>);

impl OpenFile for Opened {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(
            self.0.get(offset as usize..offset as usize + buffer.len()).ok_or(ErrorKind::UnexpectedEof)?,
        );
        Ok(())
    }
}
