//! What git says of a card's work to a reviewer: which commit it is, and whether it keeps to the card's paths.

use agent_board_core::cards::{Card, NO_COMMIT};
use agent_board_core::items::Item;
use agent_board_host::{Error, ErrorKind, Oid, Result, counted};
use agent_board_sync::Workspace;

use crate::work::{Comparer, DefaultBranch, list_paths, resolve};

/// The commit that a hand-in names, for a reviewer who cannot see its branch: that branch's tip, or else this checkout's.
/// One that the default branch has is no work to review.
pub(super) async fn handed_in_commit(
    comparer: &Comparer<'_>,
    branch: Option<&String>,
    default: &DefaultBranch,
) -> Option<Oid> {
    let named = match branch {
        Some(name) => comparer.local(name).await.ok()?,
        None => None,
    };
    let place = match named {
        Some(place) => place,
        None => comparer.here().await.ok()??,
    };
    let is_merged = comparer.is_merged(&place, default, default.tip?).await.unwrap_or(false);
    (!is_merged).then_some(place.tip)
}

/// The commit that an approval names: the card's branch as the reviewer sees it, or else what was handed in.
pub(super) async fn reviewed_commit(comparer: &Comparer<'_>, item: &Item<'_>) -> Result<String> {
    for branch in item.branches() {
        let places = comparer.on_branches(&[branch]).await?;
        if let Some(seen) = places.iter().find(|place| comparer.is_here(place)).or(places.last()) {
            return Ok(seen.tip.to_string());
        }
    }
    let handed_in = item.handed_in_commit().and_then(Oid::parse);
    if let Some(commit) = handed_in {
        let warning = format!(
            "no branch of {} is here or on the remote, so this approves commit {}, as it was handed in",
            item.package,
            commit.short()
        );
        comparer.workspace.messages.warn(&warning);
    }
    Ok(handed_in.map_or(NO_COMMIT.to_owned(), |commit| commit.to_string()))
}

/// How a card's work keeps to its paths.
pub struct Ownership {
    /// Whether this checkout was looked at, in place of the card's own branch.
    pub is_stand_in: bool,
    /// How many paths the work changes, committed or not.
    pub changed: usize,
    /// Those of them that the card neither owns nor shares.
    pub strays: Vec<String>,
}

/// Looks at the card's branches, wherever this runs. This checkout stands in where those have no work and it has some,
/// as in the CI job of a fork's pull request. `base` is what the work will be merged into, unless that is the default.
pub async fn ownership(
    workspace: &Workspace<'_>,
    card: &Card,
    base: Option<&str>,
    may_fetch: bool,
) -> Result<Ownership> {
    compare_with_owns(&Comparer::open(workspace, may_fetch).await, card, base).await
}

async fn compare_with_owns(comparer: &Comparer<'_>, card: &Card, base: Option<&str>) -> Result<Ownership> {
    let workspace = comparer.workspace;
    let base = match base {
        Some(base) => resolve(workspace, base)
            .await
            .map_err(|error| Error::failed(error.kind, error.message, "check --base"))?,
        None => {
            let tip = comparer.tip_of(&DefaultBranch::known(workspace).await).await;
            tip.ok_or_else(|| Error::usage("the default branch is not known here", "name it with --base"))?
        }
    };
    let named = card.branches();
    let mut places = comparer.on_branches(&named).await?;
    let mut changed = Vec::new();
    for place in &places {
        changed.extend(comparer.changed_paths(place, base).await?);
    }
    let mut is_stand_in = false;
    if changed.is_empty()
        && let Some(here) = comparer.here().await?
    {
        changed = comparer.changed_paths(&here, base).await?;
        if !changed.is_empty() || named.is_empty() {
            is_stand_in = !named.is_empty();
            places = vec![here];
        }
    }
    if let Some(name) = named.first().filter(|_| places.is_empty()) {
        let message =
            format!("the branch {name} of {} is neither in this clone nor on the remote", card.id());
        return Err(Error::failed(
            ErrorKind::NotFound,
            message,
            "its implementer must push it, or run this where the work is",
        ));
    }
    changed.sort_unstable();
    changed.dedup();
    let strays = card.strays(changed.iter().map(String::as_str)).into_iter().map(str::to_owned).collect();
    Ok(Ownership { is_stand_in, changed: changed.len(), strays })
}

/// What a reviewer must know of paths outside the card's own, if its branch can be seen and has any.
pub async fn strays_warning(workspace: &Workspace<'_>, card: &Card, may_fetch: bool) -> Option<String> {
    // Opening a comparer starts git, which a card that owns nothing does not need.
    if card.contract.owns.is_empty() {
        return None;
    }
    describe_strays(&Comparer::open(workspace, may_fetch).await, card).await
}

/// The same, for a caller that has already asked the remote where the card's branches are.
pub(super) async fn describe_strays(comparer: &Comparer<'_>, card: &Card) -> Option<String> {
    if card.contract.owns.is_empty() {
        return None;
    }
    let found = compare_with_owns(comparer, card, None).await.ok()?;
    if found.strays.is_empty() || found.is_stand_in {
        return None;
    }
    let count = counted(found.strays.len(), "path", "paths");
    Some(format!(
        "{} changes {count} that it does not own, and cannot be merged so: {}",
        card.id(),
        list_paths(&found.strays)
    ))
}
