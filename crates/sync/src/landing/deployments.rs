//! What keeps a board's own branch from starting deployments, on the hosts that `[skip ci]` at the end does not stop.

use agent_board_core::layout;
use agent_board_git::Edit;
use agent_board_host::Result;
use serde_json::json;

use crate::remote::Fetched;
use crate::workspace::Workspace;

/// Cloudflare Pages looks for the tag only at the start of a commit's message.
pub const SKIP_PREFIX: &str = "[skip ci] ";
/// Vercel knows no tag. It reads this file from the commit that was pushed.
const VERCEL: &str = "vercel.json";

/// Whether `skip_ci` is on, and the board has a branch of its own.
pub(super) fn are_skipped(tip: &Fetched) -> bool {
    let config = &tip.config;
    config.settings.skip_ci
        && config.settings.branch.is_some()
        && config.source_branch != config.settings.branch
}

/// The files that switch Vercel off for the board's branch. A branch that holds anything but the board may be meant
/// to deploy, or has these files already, and gets none.
pub(super) async fn switches(workspace: &Workspace<'_>, tip: &Fetched<'_>) -> Result<Vec<Edit>> {
    let mut holds_more = false;
    if let Some(commit) = tip.commit {
        let is_ours = |name: &str| [layout::BOARD, layout::DIGEST].contains(&name);
        tip.store.list(commit, "", &mut |entry| holds_more |= !is_ours(&entry.name())).await?;
    }
    if holds_more {
        return Ok(Vec::new());
    }
    // A project that is rooted in a folder of the repository reads the file there.
    let mut paths = workspace.git.tracked(&[&format!("*/{VERCEL}")]).await;
    paths.retain(|path| !path.starts_with(&format!("{}/", layout::BOARD)));
    paths.push(VERCEL.to_owned());
    let text = json!({ "git": { "deploymentEnabled": { &tip.branch.name: false } } }).to_string() + "\n";
    Ok(paths.into_iter().map(|path| (path, Some(text.clone().into_bytes()))).collect())
}
