//! An object database, read and written by the `git` program.

use agent_board_host::{Object, Oid};
use async_trait::async_trait;

use super::cache::Cache;
use crate::fault::Outcome;
use crate::objects::Database;
use crate::objects::pack::pack;
use crate::{Cause, Client, Git};

const OBJECTS_PER_BATCH: usize = 8192;
/// A batch that is larger holds a file that is too large to read.
const BATCH_BYTES: u32 = 64 << 20;

/// The user's clone or a private cache, read and written by git.
pub(super) struct GitDatabase<'a> {
    pub git: Git<'a>,
    pub cache: Option<Cache<'a>>,
}

impl<'a> GitDatabase<'a> {
    pub fn clone_of(client: &'a Client<'a>) -> Self {
        GitDatabase { git: client.git(), cache: None }
    }

    /// For reading alone, which needs none of the clone's settings.
    pub fn cached(client: &'a Client<'a>, cache: Cache<'a>) -> Self {
        GitDatabase { git: client.git().at(&cache.git_dir), cache: Some(cache) }
    }

    /// For each name its object id, size and content; with `--batch-check`, no content.
    async fn cat(
        &self,
        mode: &str,
        names: &[String],
        limit: u32,
    ) -> Outcome<Vec<Option<(Oid, usize, Vec<u8>)>>> {
        let mut git = self.git.clone().offline();
        git.output_limit = limit;
        let output = git.read(&["cat-file", mode, "--buffer"], (names.join("\n") + "\n").as_bytes()).await?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)?);
            rest = &after[1..];
            let mut words = std::str::from_utf8(header).ok()?.split(' ');
            let (oid, size) = (Oid::parse(words.next()?)?, words.nth(1)?.parse::<usize>().ok()?);
            let (content, after) = rest.split_at_checked(if mode == "--batch" { size + 1 } else { 0 })?;
            rest = after;
            Some((oid, size, content[..size.min(content.len())].to_vec()))
        };
        Ok(names.iter().map(|_| next()).collect())
    }

    async fn read_in_batches(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        let mut contents = Vec::with_capacity(oids.len());
        for batch in oids.chunks(OBJECTS_PER_BATCH) {
            let names: Vec<String> = batch.iter().map(Oid::to_string).collect();
            match self.cat("--batch", &names, BATCH_BYTES).await {
                Err(fault) if fault.cause == Cause::Silent => {
                    contents.extend(self.read_by_size(&names, limit).await?)
                }
                found => contents.extend(found?.into_iter().map(|found| Some(found?.2))),
            }
        }
        Ok(contents)
    }

    async fn read_by_size(&self, names: &[String], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        let sizes = self.cat("--batch-check", names, u32::MAX).await?;
        let small: Vec<String> = sizes
            .iter()
            .flatten()
            .filter(|found| found.1 <= limit)
            .map(|found| found.0.to_string())
            .collect();
        let mut contents = self.cat("--batch", &small, u32::MAX).await?.into_iter();
        let mut content =
            |size| if size > limit { Some(vec![0; limit + 1]) } else { Some(contents.next()??.2) };
        Ok(sizes.into_iter().map(|found| content(found?.1)).collect())
    }
}

#[async_trait(?Send)]
impl Database for GitDatabase<'_> {
    async fn read(&self, oids: &[Oid], limit: usize) -> Outcome<Vec<Option<Vec<u8>>>> {
        let read = self.read_in_batches(oids, limit).await;
        self.cache.iter().for_each(|cache| cache.watch(oids, &read));
        read
    }

    async fn read_ahead(&self, commit: Oid, paths: &[&str]) -> Vec<(Oid, Vec<u8>)> {
        let names: Vec<String> =
            paths.iter().map(|path| format!("{commit}:{path}")).chain([commit.to_string()]).collect();
        let found = self.cat("--batch", &names, BATCH_BYTES).await.unwrap_or_default();
        found.into_iter().flatten().map(|(oid, _, content)| (oid, content)).collect()
    }

    async fn write(&self, objects: &[Object]) -> Outcome {
        let pack = pack(objects);
        self.cache.iter().for_each(|cache| cache.count_written(pack.len()));
        self.git.read(&["unpack-objects", "-q"], &pack).await.map(drop)
    }

    async fn git(&self) -> Outcome<Git<'_>> {
        Ok(self.git.clone())
    }

    fn discard(&self) -> bool {
        self.cache.as_ref().is_some_and(|cache| {
            cache.discard();
            cache.prepare().is_ok()
        })
    }
}
