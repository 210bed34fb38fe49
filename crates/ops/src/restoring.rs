//! A person's choice after the board was rewritten.

use agent_board_host::{Lock, Result};
use agent_board_sync::landing::{Import, Imported, Landed};
use agent_board_sync::remote::Lost;
use agent_board_sync::{Freshness, Workspace, landing, remote};

/// Pushes again, in one new commit, the entries that a force-push removed.
pub async fn restore<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Result<(Landed<'a>, Imported)> {
    workspace.freshen(Freshness::Required).await?;
    let missing = workspace.read(Freshness::Silent, async |reader| workspace.lost(reader)).await?;
    let lost = Lost::of(workspace);
    let import = Import {
        verb: "restore",
        // The checkout may have a redacted copy, or a blob that only another clone's objects had.
        roots: vec![lost.folder().root.to_owned(), workspace.root().to_owned()],
        settled: lost.earlier(),
        only: Some(missing.into_iter().collect()),
    };
    let (landed, imported) = landing::land_import(workspace, import, deadline_ms).await;
    let final_ones = imported.skipped.iter().filter(|skipped| !skipped.may_land_later);
    lost.settle(final_ones.map(|skipped| skipped.id.clone()))?;
    Ok((landed, imported))
}

/// Drops every copy that we keep of what is gone, and gives the ids. Git still has the objects until it prunes them.
pub async fn forget<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Result<Vec<String>> {
    // A rewrite that has not been seen yet is forgotten too.
    workspace.freshen(Freshness::Fetch).await?.inspect(|stale| workspace.messages.say(stale));
    let missing = workspace.read(Freshness::Silent, async |reader| workspace.lost(reader)).await?;
    let host = workspace.host;
    let _landing_lock = landing::lock(workspace, deadline_ms).await?;
    let _fetch_lock = Lock::take(host, &remote::fetch_lock(workspace), deadline_ms).await;
    if let Some(board) = workspace.config().await.board() {
        workspace.transports().drop_ref(&board.remote, &board.name).await?;
    }
    workspace.state().drop_cached_notes(host);
    Lost::of(workspace).forget().map(|()| missing)
}
