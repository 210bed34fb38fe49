//! Learning a remote's default branch from a listing of its refs.

use agent_board_git::Remote;
use agent_board_host::Refs;
use agent_board_host::state::Cache;

use super::branches;
use crate::config::USUAL_DEFAULTS;
use crate::workspace::Workspace;

/// Whether the remote's `HEAD` named a branch when we last listed it. A fetch that asks for one that does not fails.
pub(super) fn has_head(workspace: &Workspace, remote: &Remote) -> bool {
    !workspace.host.exists(&headless_file(workspace, remote))
}

fn headless_file(workspace: &Workspace, remote: &Remote) -> String {
    workspace.state().cache(Cache::Headless(&remote.key))
}

/// Gives its name, and saves that. An empty remote names none, and nor does one whose `HEAD` points at nothing, so
/// the name is then guessed.
pub(super) async fn learn(workspace: &Workspace<'_>, remote: &Remote, refs: &Refs) -> String {
    match refs.head.as_ref().and_then(|head| refs.tip(head)) {
        Some(_) => drop(workspace.host.files.remove_file(&headless_file(workspace, remote))),
        None => workspace.host.cache_json(&headless_file(workspace, remote), &true),
    }
    let exists = |name: &String| refs.tip(name).is_some();
    let heard = branches::default_branch(workspace, remote);
    let settings =
        workspace.git.settings().await.ok().flatten().or(workspace.repo().map(|repo| &repo.settings));
    let usual = || USUAL_DEFAULTS.iter().map(|name| name.to_string());
    // `git clone` of an empty remote records the branch that its HEAD named.
    let cloned = || {
        let upstreams = settings?.section("branch").filter(|(_, name, _)| *name == "merge");
        upstreams.filter_map(|(_, _, upstream)| upstream.strip_prefix("refs/heads/")).map(String::from).next()
    };
    let checked_out =
        || workspace.repo()?.branch(workspace.host).filter(|name| usual().any(|usual| usual == *name));
    let name = (refs.head.clone())
        .or_else(|| heard.iter().cloned().chain(usual()).find(exists))
        .or_else(|| heard.clone())
        .or_else(|| if remote.name.is_some() { cloned() } else { None })
        .or_else(checked_out)
        .or_else(|| settings?.get("init.defaultbranch").map(String::from))
        .unwrap_or_else(|| USUAL_DEFAULTS[0].to_owned());
    let file = branches::default_branch_file(workspace, remote);
    if workspace.host.read_json::<String>(&file).as_ref() != Some(&name) {
        workspace.host.cache_json(&file, &name);
    }
    name
}
