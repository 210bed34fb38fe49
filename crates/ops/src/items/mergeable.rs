//! What only git can say against a merge: a conflict, a path that the card does not own, changes since an
//! approval, and the work of another item.

use agent_board_core::cards::{NO_COMMIT, Verb};
use agent_board_core::items::{Actor, Cause, Item, WorkItems};
use agent_board_host::{Error, Oid, Result, counted};
use agent_board_index::Reader;
use agent_board_sync::Workspace;

use super::gate::Obstacle;
use crate::work::{Comparer, DefaultBranch, Place};

/// The obstacles in the work of these items, and a warning for each whose work cannot be seen from here.
pub async fn check_work(
    workspace: &Workspace<'_>,
    reader: &Reader<'_>,
    actor: &Actor,
    packages: &[String],
    may_fetch: bool,
) -> Result<(Vec<Obstacle>, Vec<String>)> {
    let mut obstacles = Vec::new();
    let mut warnings = Vec::new();
    let comparer = Comparer::open(workspace, may_fetch).await;
    let default = DefaultBranch::known(workspace).await;
    let Some(onto) = comparer.tip_of(&default).await else { return Ok((obstacles, warnings)) };
    let items = reader.items().await?;
    for item in items.get(packages)? {
        let places = places_of(&comparer, &items, &item, actor).await?;
        let mut is_any_seen = places.iter().any(|place| place.is_named_by(&item));
        for place in &places {
            let unknown = |why| not_compared(place, &default, why);
            if comparer.has_work(place, &default).await.map_err(unknown)? {
                is_any_seen = true;
                let work = Inspection { comparer: &comparer, items: &items, item: &item, place, onto };
                obstacles.extend(work.obstacles_with_conflicts(&default.name).await.map_err(unknown)?);
            }
        }
        if let Some(name) = item.branches().first().filter(|_| !is_any_seen) {
            warnings
                .push(format!("the branch {name} is neither here nor on the remote, so it was not compared"));
        }
    }
    Ok((obstacles, warnings))
}

fn not_compared(place: &Place, default: &DefaultBranch, why: Error) -> Error {
    Error {
        message: format!("{} cannot be compared with {}: {}", place.name(), default.name, why.message),
        ..why
    }
}

async fn places_of(
    comparer: &Comparer<'_>,
    items: &WorkItems<'_, Reader<'_>>,
    item: &Item<'_>,
    actor: &Actor,
) -> Result<Vec<Place>> {
    let named = item.branches();
    let mut places = comparer.on_branches(&named).await?;
    if item.is_with(&actor.agent) || named.is_empty() {
        comparer.add_checkout(&mut places, items, item).await?;
    }
    // A branch that has been merged into this checkout, as into a local main, is judged as it is there.
    let Some(here) = places.iter().find(|place| comparer.is_here(place)).cloned() else { return Ok(places) };
    let mut apart = vec![here.clone()];
    for place in places.into_iter().filter(|place| !comparer.is_here(place)) {
        if !place.is_clean() || !comparer.has_changes(here.tip, place.tip).await.unwrap_or(false) {
            apart.push(place);
        }
    }
    Ok(apart)
}

/// One version of an item's work, as it would be merged.
pub(crate) struct Inspection<'a> {
    pub comparer: &'a Comparer<'a>,
    pub items: &'a WorkItems<'a, Reader<'a>>,
    pub item: &'a Item<'a>,
    pub place: &'a Place,
    /// The default branch's tip.
    pub onto: Oid,
}

impl Inspection<'_> {
    /// `default` is the default branch's name.
    async fn obstacles_with_conflicts(&self, default: &str) -> Result<Vec<Obstacle>> {
        let Inspection { comparer, place, onto, .. } = *self;
        let paths = comparer.conflicts(onto, comparer.stand_in(place, onto).await?).await?;
        if paths.is_empty() {
            return self.obstacles().await;
        }
        let count = counted(paths.len(), "path", "paths");
        let message = format!("{} conflicts with {default} in {count}: rebase it", place.name());
        let mut found = vec![self.obstacle(Cause::Conflict, message, paths)];
        found.extend(self.strays().await?);
        Ok(found)
    }

    /// The obstacles in work that is known to merge cleanly.
    pub async fn obstacles(&self) -> Result<Vec<Obstacle>> {
        if let Some(message) = self.other_work().await? {
            return Ok(vec![self.obstacle(Cause::OtherWork, message, Vec::new())]);
        }
        let mut found = Vec::from_iter(self.strays().await?);
        if let Some(message) = self.change_since_approval().await? {
            found.push(self.obstacle(Cause::Unapproved, message, Vec::new()));
        }
        Ok(found)
    }

    /// A merge under one item's name must neither finish it with another's work, nor take that past a review or a blocker.
    async fn other_work(&self) -> Result<Option<String>> {
        let Inspection { comparer, items, item, place, onto } = *self;
        for other in
            items.unfinished()?.iter().filter(|other| other.package != item.package && other.is_in_hand())
        {
            if place.is_named_by(other) && !place.is_named_by(item) {
                return Ok(Some(format!(
                    "{} is that of {}, not of {}",
                    place.name(),
                    other.package,
                    item.package
                )));
            }
            if other.is_withheld()
                && let Some(theirs) = earlier_work(comparer, other, item)
                && comparer.has(theirs).await
                && comparer.has_changes(place.tip, theirs).await?
                && !comparer.has_changes(onto, theirs).await?
            {
                let why = if other.blockers.is_empty() { "is not approved" } else { "has an open blocker" };
                return Ok(Some(format!(
                    "{} has the work of {} too, which {why}",
                    place.name(),
                    other.package
                )));
            }
        }
        Ok(None)
    }

    /// A card that owns nothing may change anything.
    async fn strays(&self) -> Result<Option<Obstacle>> {
        let Inspection { comparer, item, place, onto, .. } = *self;
        let Some(card) = item.card.filter(|card| !card.contract.owns.is_empty()) else { return Ok(None) };
        let changed = comparer.changed_paths(place, onto).await?;
        let paths: Vec<String> =
            card.strays(changed.iter().map(String::as_str)).into_iter().map(str::to_owned).collect();
        let count = counted(paths.len(), "path", "paths");
        let message = format!("{} changes {count} that {} does not own", place.name(), card.id());
        Ok((!paths.is_empty()).then(|| self.obstacle(Cause::Strays, message, paths)))
    }

    /// An approval that names no commit, as from the cards library, covers whatever the branch has.
    async fn change_since_approval(&self) -> Result<Option<String>> {
        let Inspection { comparer, item, place, onto, .. } = *self;
        let Some(card) = item.card.filter(|card| card.needs_review()) else { return Ok(None) };
        let Some(approved) = card.approved_commit.as_deref().and_then(Oid::parse) else { return Ok(None) };
        let why = if approved.to_string() == NO_COMMIT {
            format!("{} has work that its approval did not see", place.name())
        } else if !comparer.obtain(approved, None).await {
            format!(
                "{} is not the approved commit {}, which cannot be fetched",
                place.name(),
                approved.short()
            )
        } else if !place.is_clean() || !comparer.are_alike(onto, approved, place.tip).await? {
            format!("{} has changed since commit {} was approved", place.name(), approved.short())
        } else {
            return Ok(None);
        };
        let reviewer = card.latest(Verb::ReviewApprove).map_or("a reviewer", |approval| &approval.agent);
        let command = format!("agent-board card review approve {} --checked all", card.id());
        Ok(Some(format!("{why}: push it, and ask @{reviewer} in a note to run `{command}` again")))
    }

    fn obstacle(&self, cause: Cause, message: String, paths: Vec<String>) -> Obstacle {
        Obstacle { cause, package: self.item.package.clone(), message, agent: None, entry: None, paths }
    }
}

/// The commit of `other` that the work of `item` could be built on. The branch of an item that began later may be built on
/// this one instead, and one that both name says nothing of whose its commits are.
fn earlier_work(comparer: &Comparer, other: &Item, item: &Item) -> Option<Oid> {
    let began = |item: &Item| {
        item.holder.as_ref().map(|holder| holder.since).or(item.card.and_then(|card| card.started))
    };
    let own_branch = other.branches().into_iter().find(|name| !item.branches().contains(name));
    if let Some(name) = own_branch.filter(|_| began(other) < began(item))
        && let Some(tip) = comparer.known_tip(name)
    {
        return Some(tip);
    }
    other.handed_in_commit().and_then(Oid::parse)
}
