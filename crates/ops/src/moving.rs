//! Moving a board: from the default branch to one of its own, or from a clone to its remote.

use std::collections::BTreeSet;

use agent_board_core::config::with_key;
use agent_board_core::layout;
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_sync::landing::{Import, Imported, Landed};
use agent_board_sync::remote::Budget;
use agent_board_sync::{Changes, Destination, Freshness, Transaction, Workspace, home, landing};

const NAME_CHECK_MS: i64 = 15_000;
pub const BRANCH_COMMENT: &str = "Notes land on this branch, not on the default one.";

/// One commit on the default branch moves the board. Readers count the notes that are there until a landing has copied
/// them, which this does next. The same call again finishes a move that was cut off.
pub async fn to_branch<'a>(
    workspace: &'a Workspace<'a>,
    branch: &str,
    timeout_seconds: u32,
) -> Result<Landed<'a>> {
    workspace.freshen(Freshness::Required).await?;
    let config = workspace.config().await;
    let remote = config.remote.clone()?;
    if config.branch.as_deref() != Some(branch) {
        if config.settings.branch.is_some() || config.settings.remote.is_some() {
            return Err(placed_already());
        }
        let patience = Budget::new(NAME_CHECK_MS, workspace.deadline(timeout_seconds)).patience(workspace);
        workspace.transports().open(&remote).await?.check_name(branch, patience).await?;
        name_branch(workspace, branch, timeout_seconds).await?;
    }
    Ok(landing::render(workspace, workspace.deadline(timeout_seconds)).await)
}

fn placed_already() -> Error {
    let message = "the board has a branch or a repository of its own already";
    Error::refused(ErrorKind::Config, message, format!("{} says where it is", layout::CONFIG))
}

async fn name_branch(workspace: &Workspace<'_>, branch: &str, timeout_seconds: u32) -> Result {
    let set_key = async |transaction: &Transaction| {
        // Another clone may have moved the board meanwhile.
        if let Some(tip) = transaction.tip.as_ref().filter(|tip| tip.home.is_some()) {
            return if tip.branch.name == branch {
                Ok((Changes::default(), ()))
            } else {
                Err(placed_already())
            };
        }
        let text = transaction.tree.bytes(layout::CONFIG).await?.unwrap_or_default();
        let value = serde_json::json!(branch).to_string();
        let text = with_key(&String::from_utf8_lossy(&text), "branch", &value, Some(BRANCH_COMMENT));
        let changes = Changes::of_files(vec![(layout::CONFIG.to_owned(), Some(text.into_bytes()))]);
        Ok((Changes { subject: Some(format!("move to the branch {branch}")), ..changes }, ()))
    };
    let named = workspace.transact(Destination::Board { timeout_seconds }, set_key).await;
    named.map(drop).map_err(|mut error| {
        if error.kind == ErrorKind::PushRefused {
            error.hint = format!("run `agent-board init --branch {branch}`, and merge that into the default branch, which moves the board too");
        }
        error
    })
}

/// Lands a private board, or the notes from before the clone had a remote, on the remote's board. From then on the
/// clone uses that one.
pub async fn share(workspace: &Workspace<'_>, deadline_ms: i64) -> Result<Imported> {
    let host = workspace.host;
    let shared = workspace.shared().await?;
    shared.config().await.remote.clone()?;
    let Some((repo, own)) = workspace.repo().zip(workspace.clone_folder()) else {
        return Ok(Imported::default());
    };
    let mut roots = vec![own.root.to_owned()];
    if !workspace.is_private() {
        roots.extend(repo.worktrees(host));
    }
    let land = async || {
        let import = Import { verb: "share", roots: roots.clone(), settled: BTreeSet::new(), only: None };
        let (landed, imported) = landing::land_import(&shared, import, deadline_ms).await;
        landed.failure.map_or(Ok(imported), Err)
    };
    let mut ids = land().await?.ids;
    own.apply(host, &[(home::PRIVATE.to_owned(), None)])?;
    // A note may have been written while the first landing was under way.
    let Imported { ids: late, skipped } = land().await?;
    ids.extend(late);

    let board = own.full_path(layout::BOARD);
    let kept = own.full_path(&format!("unshared-{}", workspace.now_ms()));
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
