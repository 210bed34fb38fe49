//! A person's choice after the board was rewritten.

use agent_board_host::{FileKind, Lock, Result, counted};

use crate::landing::import::{self, Import, Imported, Source};
use crate::landing::{self, Landed};
use crate::remote::{self, Lost};
use crate::{Freshness, Workspace};

/// What the caches hold besides copies of notes.
const KEPT_CACHES: [&str; 6] = ["seen-", "default-", "sessions", "news", "lost", "waiting"];

/// Lands what is gone again, in one new commit.
pub async fn restore<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Result<(Landed<'a>, Imported)> {
    workspace.freshen(Freshness::Required).await?;
    let missing = workspace.read(Freshness::Silent, async |reader| reader.lost()).await?;
    let lost = Lost::of(workspace);
    let (root, only) = (lost.folder().root.to_owned(), Some(missing.into_iter().collect()));
    // The checkout may have a redacted copy, or a blob that only another clone's objects had.
    let source =
        Source::Folders { roots: vec![root, workspace.root().to_owned()], settled: lost.earlier(), only };
    let subject = |count| format!("restore {}", counted(count, "entry", "entries"));
    let (landed, imported) = import::land(workspace, Import::new(source, subject), deadline_ms).await;
    let final_ones = imported.skipped.iter().filter(|skipped| !skipped.may_land_later);
    lost.settle(final_ones.map(|skipped| skipped.id.clone()))?;
    Ok((landed, imported))
}

/// Drops every copy that we keep of what is gone, and gives the ids. Git still has the objects until it prunes them.
pub async fn forget<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Result<Vec<String>> {
    // A rewrite that has not been seen yet is forgotten too.
    workspace.freshen(Freshness::Fetch).await?.inspect(|stale| workspace.messages.say(stale));
    let missing = workspace.read(Freshness::Silent, async |reader| reader.lost()).await?;
    let (host, _pause) = (workspace.host, landing::pause(workspace, deadline_ms).await?);
    let _lock = Lock::take(host, &remote::fetch_lock(workspace), deadline_ms).await;
    if let Some(board) = workspace.config().await.board() {
        workspace.transports().drop_ref(&board.remote, &board.name).await?;
    }
    let is_kept =
        |name: &String| name.ends_with(".lock") || KEPT_CACHES.iter().any(|kept| name.starts_with(kept));
    for name in host.names_in(&workspace.state().caches).iter().filter(|name| !is_kept(name)) {
        let path = workspace.state().cache(name);
        match host.kind_of(&path) {
            Some(FileKind::Folder) => host.remove_tree(&path),
            _ => drop(host.files.remove_file(&path)),
        }
    }
    Lost::of(workspace).forget().map(|()| missing)
}
