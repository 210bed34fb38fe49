//! The contracts and artifacts of the board as it was last fetched.

use std::collections::BTreeSet;

use agent_board_host::Result;
use agent_board_index::{BlobSource, Blobs, Gathered, read_blobs};
use async_trait::async_trait;

use crate::remote::{Earlier, Freshness, saved_tree};
use crate::workspace::Workspace;

/// Clones on one machine share the index but not their objects. So a reader can be ahead of its clone, which must
/// then fetch to get a blob.
pub(crate) struct FetchedBlobs<'a> {
    pub workspace: &'a Workspace<'a>,
    pub may_fetch: bool,
}

#[async_trait(?Send)]
impl BlobSource for FetchedBlobs<'_> {
    async fn gather(&self, hashes: &BTreeSet<String>, at_hand: &Blobs) -> Result<Gathered> {
        let workspace = self.workspace;
        let read_fetched = async || {
            let mut trees = vec![workspace.last_fetched().await];
            for earlier in Earlier::all(workspace, &*workspace.config().await).await {
                trees.push(saved_tree(workspace, &earlier.branch).await);
            }
            read_blobs(&trees, hashes, at_hand).await
        };
        let fetched = read_fetched().await.unwrap_or_default();
        if fetched.len() == hashes.len() {
            return Ok(Gathered { blobs: fetched, is_whole: true });
        }
        if self.may_fetch && workspace.freshen(Freshness::Required).await.is_ok() {
            return Ok(Gathered { blobs: read_fetched().await?, is_whole: true });
        }
        let mut blobs = read_blobs(&[workspace.tree()], hashes, at_hand).await?;
        blobs.extend(hashes.iter().filter_map(|hash| Some((hash.clone(), at_hand.get(hash)?.clone()))));
        blobs.extend(fetched);
        Ok(Gathered { blobs, is_whole: false })
    }
}
