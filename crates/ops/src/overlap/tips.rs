//! Where the branches are that agents have named.

use std::collections::BTreeMap;

use agent_board_host::state::Cache;
use agent_board_host::{Error, Oid};
use agent_board_sync::{Freshness, Moment, Workspace};

use crate::trials::trials;

/// When the remote was last asked, its tips by name, and why asking failed.
type Saved = (Moment, BTreeMap<String, Option<Oid>>, Option<String>);

/// The tips of those of the `wanted` branches that the remote or this clone has, and a warning where they may be old.
/// The remote is asked once a minute for the whole machine, and whenever a branch is new to us. It is also asked about
/// the branches that are `checked_out` here, which other clones on this machine will want.
pub(super) async fn branch_tips(
    workspace: &Workspace<'_>,
    wanted: &[String],
    checked_out: &[String],
    freshness: Freshness,
) -> (BTreeMap<String, Oid>, Option<String>) {
    if wanted.is_empty() {
        return Default::default();
    }
    let file = workspace.state().cache(Cache::BranchTips);
    let home = workspace.home_name();
    let saved: Option<Saved> = workspace.host.read_json(&file);
    let is_current = saved.as_ref().is_some_and(|(at, tips, _)| {
        at.is_recent(workspace) && wanted.iter().all(|name| tips.contains_key(name))
    });
    let (at, mut tips, mut failure) = saved.unwrap_or((Moment::now(workspace), BTreeMap::new(), None));
    let tracked =
        |name: &String| workspace.repo()?.reference(workspace.host, &format!("refs/remotes/{home}/{name}"));
    for name in wanted {
        // The user's own fetch or push may be newer than what we saved.
        let newer = tracked(name).filter(|(_, at_ms)| *at_ms > at.at_ms || !tips.contains_key(name));
        let tip = tips.entry(name.clone()).or_default();
        *tip = newer.map(|(tip, _)| tip).or(*tip);
    }
    if may_fetch(workspace, freshness) && !(is_current && freshness == Freshness::Recent) {
        let known = [checked_out, wanted].concat();
        let listed = async { trials(workspace).await?.tips(home, &known).await.map_err(Error::from) }.await;
        failure = listed.as_ref().err().map(|error| error.message.clone());
        if let Ok(listed) = listed {
            tips = known.into_iter().map(|name| (name, None)).collect();
            tips.extend(listed.into_iter().map(|(name, tip)| (name, Some(tip))));
        }
        workspace.host.cache_json(&file, &(Moment::now(workspace), &tips, &failure));
    }
    let tip = |name: &String| {
        let local = || workspace.git.reference(&format!("refs/heads/{name}"));
        Some((name.clone(), tips.get(name).copied().flatten().or_else(local)?))
    };
    let warning = failure.map(|why| format!("others' branches may be out of date: {why}"));
    (wanted.iter().filter_map(tip).collect(), warning)
}

pub(super) fn may_fetch(workspace: &Workspace, freshness: Freshness) -> bool {
    workspace.home_remote().is_some() && !matches!(freshness, Freshness::Silent | Freshness::Offline)
}
