//! Posting a plain note with an eye on its work items.

use agent_board_core::cards::{Request, Verb};
use agent_board_core::items::{Actor, Admitted, Basis, Overrides, actions_for};
use agent_board_core::{Draft, Entry, Kind};
use agent_board_host::{Error, ErrorKind, Exit, Result};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Workspace};

use crate::posting::{Delivery, Posted, Status};
use crate::{cards, posting};

/// [`posting::post`], unless the note would end another's hold, or stands for a card action that is refused. It then
/// says what became of the cards, and which holds its writer has lost. `lands` is what the user said of landing.
pub async fn post(
    workspace: &Workspace<'_>,
    draft: &Draft,
    overrides: Overrides,
    (mut delivery, lands): (Delivery, Option<bool>),
) -> Result<Posted> {
    posting::check_alone(workspace, draft).await?;
    let (admitted, basis) = admit_afresh(workspace, draft, overrides, delivery).await?.unwrap_or_default();
    // A card action counts only once it has landed, so its note lands too, whatever the configuration says.
    if let Some(action) = admitted.actions.last()
        && !delivery.lands
        && !workspace.config().await.is_local_only()
    {
        if workspace.is_told_not_to_land(lands)? {
            return Err(must_land(draft, action));
        }
        delivery.lands = workspace.lands(Some(true)).await?;
    }
    workspace.warn_all(&admitted.warnings);
    let mut whole = draft.clone();
    whole.resolves.extend(admitted.resolves.into_iter().filter(|id| !draft.resolves.contains(id)));
    whole.links.extend(admitted.links.into_iter().filter(|link| !draft.links.contains(link)));
    let posted = posting::post_on(workspace, &whole, basis, delivery).await?;

    // The note is safe by now, so a failure to read changes nothing.
    let look_back = async |reader: &Reader| look_back(reader, draft, &posted).await;
    let (moves, losses) = workspace.read(Freshness::Silent, look_back).await.unwrap_or_default();
    moves.iter().for_each(|said| workspace.messages.say(said));
    if posted.entry.kind != draft.kind {
        workspace.warn_all(&losses);
        return Err(overtaken(draft, &posted));
    }
    workspace.warn_all(&[posted.effects.warnings.as_slice(), &losses].concat());
    Ok(posted)
}

/// The entry that [`post`] would write now.
pub async fn post_dry_run(workspace: &Workspace<'_>, draft: &Draft, overrides: Overrides) -> Result<Entry> {
    let entry = posting::dry_run(workspace, draft).await?;
    let (admitted, _) = admit(workspace, draft, overrides).await?.unwrap_or_default();
    workspace.warn_all(&admitted.warnings);
    Ok(entry)
}

/// A note that takes or ends a hold is judged on a board that has just been fetched. Any other note costs that
/// request only where it would otherwise be refused, or be taken for a retry.
async fn admit_afresh(
    workspace: &Workspace<'_>,
    draft: &Draft,
    overrides: Overrides,
    delivery: Delivery,
) -> Result<Option<(Admitted, Basis)>> {
    if draft.kind != Kind::Start && !draft.kind.is_closing() {
        match admit(workspace, draft, overrides).await {
            Ok(None) => {}
            Err(error) if error.exit == Exit::No => {}
            admitted => return admitted,
        }
    }
    // A `done` has just fetched, to look for blockers that its writer has not seen.
    let freshness = workspace.freshness_before_judging(delivery.is_only_queued())?;
    let is_fetched = draft.kind == Kind::Done && !draft.packages.is_empty();
    let stale = workspace.freshen(if is_fetched { freshness.at_most_recent() } else { freshness }).await?;
    stale.inspect(|stale| workspace.messages.say(stale));
    admit(workspace, draft, overrides).await
}

/// It gives `None` for a retry.
async fn admit(
    workspace: &Workspace<'_>,
    draft: &Draft,
    overrides: Overrides,
) -> Result<Option<(Admitted, Basis)>> {
    let waiting = workspace.queue().waiting().await;
    let judge = async |reader: &Reader| {
        let note = posting::stamp(workspace, reader, draft)?;
        let known = posting::known_with_queue(reader, &note, &waiting)?;
        if known.repeated.is_some() {
            return Ok(None);
        }
        let note = known.stamp(&note);
        let items = reader.items().await?;
        let mut admitted = items.admit(&note, overrides)?;
        // A landed note can resolve only what has landed, and a hold that never did cannot come back for others.
        let shared = reader.shared()?;
        admitted.resolves.retain(|id| !matches!(shared.find(id), Ok(None)));
        let mut basis = Basis { seen: items.in_sight(&note)?, merged: None };
        if !waiting.is_empty() {
            // The queue may hide a hold or a blocker that is still there on the remote.
            basis.seen.extend(shared.items().await?.in_sight(&note)?);
        }
        let actor = Actor::new(&draft.agent, draft.session.as_deref());
        for done in admitted.actions.iter().filter(|request| request.verb == Verb::Done) {
            let (merged, warning) = cards::merged_now(workspace, reader, &actor, &done.card).await?;
            basis.merged = Some(merged);
            admitted.warnings.extend(warning);
        }
        Ok(Some((admitted, basis)))
    };
    workspace.read(Freshness::Silent, judge).await
}

/// Where a note has left its cards, and the holds that its writer has lost.
async fn look_back(
    reader: &Reader<'_>,
    draft: &Draft,
    posted: &Posted,
) -> Result<(Vec<String>, Vec<String>)> {
    let items = reader.items().await?;
    let has_landed = !matches!(posted.status, Status::Queued(_));
    let mut entries =
        if has_landed && reader.has_cards()? { actions_for(reader, &posted.entry)? } else { Vec::new() };
    let cards = entries.iter().filter_map(|action| items.cards().get(action.packages.first()?));
    let mut moves: Vec<String> =
        cards.map(|card| format!("the card {} is now in {}", card.id(), card.list)).collect();
    moves.dedup();
    entries.push(posted.entry.clone());
    let actor = Actor::new(&draft.agent, draft.session.as_deref());
    Ok((moves, items.losses(&actor, &draft.packages, &entries)?))
}

fn must_land(draft: &Draft, action: &Request) -> Error {
    let message =
        format!("this {} moves the card {}, so it cannot stay in the checkout", draft.kind, action.card);
    let text = if action.verb == Verb::Done { "" } else { " 'TEXT'" };
    let hint =
        format!("add --push, or run `agent-board card {} {}{text}`", action.verb.command(), action.card);
    Error::refused(ErrorKind::Rule("must-land"), message, hint)
}

fn overtaken(draft: &Draft, posted: &Posted) -> Error {
    let plain =
        format!("the {} {} has landed as a finding, and changes nothing", draft.kind, posted.entry.id);
    let message = posted.effects.warnings.first().cloned().unwrap_or(plain);
    let hint = "its text is on the board; run `agent-board brief` before you post it again";
    Error::refused(ErrorKind::Rule("overtaken"), message, hint)
}
