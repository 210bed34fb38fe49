//! Moving a board: from the default branch to one of its own, or from a clone to its remote.

use agent_board_core::config::with_key;
use agent_board_core::layout;
use agent_board_host::{Error, ErrorKind, Result, counted};
use agent_board_sync::landing::{Import, ImportSource, Imported, Landed};
use agent_board_sync::{Changes, Destination, Freshness, Transaction, Workspace, home, landing};

pub const BRANCH_COMMENT: &str = "Notes land on this branch, not on the default one.";

/// Heals and renders the remote's board, and copies onto it the entries that reached the default branch.
pub async fn render<'a>(workspace: &'a Workspace<'a>, deadline_ms: i64) -> Landed<'a> {
    landing::land_import(workspace, Import::from_default_branch(), deadline_ms).await.0
}

/// The branch is filled before the configuration names it, so no reader finds it empty. The same call again
/// finishes a move that was cut off.
pub async fn to_branch<'a>(
    workspace: &'a Workspace<'a>,
    branch: &str,
    timeout_seconds: u32,
) -> Result<Landed<'a>> {
    workspace.freshen(Freshness::Required).await?;
    let config = workspace.config().await;
    config.remote.clone()?;
    if config.branch.as_deref() != Some(branch) {
        if config.settings.branch.is_some() || config.settings.remote.is_some() {
            let message = "the board has a branch or a repository of its own already";
            return Err(Error::refused(
                ErrorKind::Config,
                message,
                format!("{} says where it is", layout::CONFIG),
            ));
        }
        workspace.moving_to.replace(Some(branch.to_owned()));
        workspace.forget_config();
        let copied = render(workspace, workspace.deadline(timeout_seconds)).await;
        workspace.moving_to.take();
        workspace.forget_config();
        copied.failure.map_or(Ok(()), Err)?;
        let name_it = async |transaction: &Transaction| {
            let text = transaction.tree.bytes(layout::CONFIG).await?.unwrap_or_default();
            let value = serde_json::json!(branch).to_string();
            let text = with_key(&String::from_utf8_lossy(&text), "branch", &value, Some(BRANCH_COMMENT));
            let changes = Changes::of_files(vec![(layout::CONFIG.to_owned(), Some(text.into_bytes()))]);
            Ok((Changes { subject: Some(format!("move to the branch {branch}")), ..changes }, ()))
        };
        workspace.transact(Destination::Board { timeout_seconds }, name_it).await.map_err(|mut error| {
            error.hint = format!(
                "the notes are copied to {branch}. Run `agent-board init --branch {branch}`, merge that into the default \
                 branch, then run this command again"
            );
            error
        })?;
    }
    Ok(render(workspace, workspace.deadline(timeout_seconds)).await)
}

/// Lands a private board, or the notes from before the clone had a remote, on the remote's board. From then on the
/// clone uses that one.
pub async fn share(workspace: &Workspace<'_>, deadline_ms: i64) -> Result<Imported> {
    let (host, shared) = (workspace.host, workspace.shared().await?);
    shared.config().await.remote.clone()?;
    let Some((repo, own)) = workspace.repo().zip(workspace.clone_folder()) else {
        return Ok(Imported::default());
    };
    let mut roots = vec![own.root.to_owned()];
    if !workspace.is_private() {
        roots.extend(repo.worktrees(host));
    }
    let land = async || {
        let source = ImportSource::Folders { roots: roots.clone(), settled: Default::default(), only: None };
        let subject = |count| format!("share {}", counted(count, "entry", "entries"));
        let (landed, imported) =
            landing::land_import(&shared, Import::new(source, subject), deadline_ms).await;
        landed.failure.map_or(Ok(imported), Err)
    };
    let mut ids = land().await?.ids;
    own.apply(host, &[(home::PRIVATE.to_owned(), None)])?;
    // A note may have been written while the first landing was under way.
    let Imported { ids: late, skipped } = land().await?;
    ids.extend(late);

    let (board, kept) =
        (own.full_path(layout::BOARD), own.full_path(&format!("unshared-{}", workspace.now_ms())));
    if skipped.is_empty() && own.find(layout::CONFIG).is_none() {
        host.remove_tree(&board);
    } else if host.exists(&board) {
        host.files.rename(&board, &kept).map_err(|error| Error::io("move", &board, &error))?;
        workspace
            .messages
            .say(&format!("the private board, with its settings and what was skipped, is kept in {kept}"));
    }
    Ok(Imported { ids, skipped })
}
