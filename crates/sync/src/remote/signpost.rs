//! The signpost: how every clone finds a board whose configuration has not reached the default branch yet.
//!
//! A checkout's own configuration may give the board a branch. Before the first note goes there, that clone pushes a
//! ref whose name holds the branch's, and then makes [`CHOSEN`] point to the same commit. Only one clone can create that
//! ref, so there is one choice. Clones follow it for as long as the default branch has no configuration.

use agent_board_core::fields;
use agent_board_host::Oid;
use agent_board_host::state::Cache;
use percent_encoding::percent_decode_str;

use crate::workspace::Workspace;

pub(super) const FOLDER: &str = "refs/agent-board/signpost/";
pub(crate) const CHOSEN: &str = "refs/agent-board/signpost/chosen";
const NAMED: &str = "refs/agent-board/signpost/branch-";

/// The name is one level deep, so that those of `a` and `a/b` cannot clash.
pub(crate) fn ref_naming(branch: &str) -> String {
    format!("{NAMED}{}", branch.replace('%', "%25").replace('/', "%2F"))
}

/// The branch that the home remote's signpost named, when this machine last looked.
pub(super) fn saved(workspace: &Workspace) -> Option<String> {
    workspace.host.read_json(&workspace.state().cache(Cache::Signpost))?
}

/// `board_refs` are all that the home remote has in [`FOLDER`], and perhaps other refs.
pub(super) fn save(workspace: &Workspace, board_refs: &[(String, Oid)]) {
    let chosen = board_refs.iter().find(|(name, _)| name == CHOSEN).map(|(_, commit)| commit);
    let branch_in = |(name, _): &(String, Oid)| {
        fields::branch(&percent_decode_str(name.strip_prefix(NAMED)?).decode_utf8().ok()?).ok()
    };
    let branch = board_refs.iter().filter(|(_, commit)| Some(commit) == chosen).find_map(branch_in);
    if branch != saved(workspace) {
        workspace.host.cache_json(&workspace.state().cache(Cache::Signpost), &branch);
    }
}
