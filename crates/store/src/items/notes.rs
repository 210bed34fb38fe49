//! Posting a plain note with an eye on its work items.

use std::borrow::Cow;

use agent_board_core::cards::{Cards, Verb};
use agent_board_core::items::{Actor, Overrides};
use agent_board_core::{Draft, Entry, Kind};
use agent_board_host::Result;

use crate::cards::{self, CardRequest};
use crate::posting::{self, Delivery, Posted, Status};
use crate::{Freshness, Reader, Workspace};

/// [`posting::post`], unless the note would end or share another's hold. It then says which holds its writer has
/// lost, and takes the card actions that the note stands for.
pub async fn post(
    workspace: &Workspace<'_>,
    draft: &Draft,
    overrides: Overrides,
    delivery: Delivery,
) -> Result<Posted> {
    if draft.kind == Kind::Start || draft.kind.is_closing() {
        posting::check_alone(workspace, draft).await?;
        // A `done` has just fetched, to look for blockers that its writer has not seen.
        let freshness = freshness_before(workspace, delivery)?;
        let is_fetched = draft.kind == Kind::Done && !draft.packages.is_empty();
        workspace
            .freshen(if is_fetched { freshness.at_most_recent() } else { freshness })
            .await?
            .inspect(|stale| workspace.messages.say(stale));
        check_note(workspace, draft, overrides).await?;
    }
    let posted = posting::post(workspace, draft, delivery).await?;

    // Only the landing has fetched the board. The note is safe by now, so a failure to read changes nothing.
    let actor = Actor::new(&draft.agent, draft.session.as_deref());
    let look_back = async |reader: &Reader| {
        let cards = cards_for(reader, draft).await?;
        let items = reader.items_with(&cards);
        let losses = items.losses(&actor, &draft.packages, std::slice::from_ref(&posted.entry))?;
        Ok((losses, !items.actions_after(&posted.entry)?.is_empty()))
    };
    let (warnings, moves_cards) = workspace.read(Freshness::Silent, look_back).await.unwrap_or_default();
    workspace.warn_all(&warnings);
    if moves_cards {
        let is_shared = matches!(posted.status, Status::Landed) || workspace.config().await.is_local_only();
        follow_up(workspace, &posted.entry, is_shared.then_some(delivery.timeout_seconds)).await;
    }
    Ok(posted)
}

/// How to fetch before a plain note is judged.
pub fn freshness_before(workspace: &Workspace, delivery: Delivery) -> Result<Freshness> {
    Ok(match workspace.usual_freshness()? {
        Freshness::Offline => Freshness::Offline,
        _ if delivery.lands && delivery.timeout_seconds == 0 => Freshness::Offline,
        _ => Freshness::Fetch,
    })
}

/// The entry that [`post`] would write now.
pub async fn post_dry_run(workspace: &Workspace<'_>, draft: &Draft, overrides: Overrides) -> Result<Entry> {
    let entry = posting::dry_run(workspace, draft).await?;
    check_note(workspace, draft, overrides).await.map(|()| entry)
}

async fn check_note(workspace: &Workspace<'_>, draft: &Draft, overrides: Overrides) -> Result {
    let check = async |reader: &Reader| {
        let cards = cards_for(reader, draft).await?;
        reader.items_with(&cards).check_note(draft, overrides)
    };
    workspace.read(Freshness::Silent, check).await.map(|warnings| workspace.warn_all(&warnings))
}

/// The board's cards, or none where no card can bear on this note.
async fn cards_for<'r>(reader: &'r Reader<'_>, draft: &Draft) -> Result<Cow<'r, Cards>> {
    let ends_all = draft.kind.is_closing() && draft.packages.is_empty();
    if ends_all {
        return reader.cards().await.map(Cow::Borrowed);
    }
    reader.cards_near(&Actor::new(&draft.agent, None).agent, &draft.packages).await
}

/// Takes the card actions that a posted note stands for, and says how each went. With no time to land, as for
/// a note that has not landed itself, it only names them.
pub async fn follow_up(workspace: &Workspace<'_>, note: &Entry, timeout_seconds: Option<u32>) {
    let ask = async |reader: &Reader| reader.items().await?.actions_after(note);
    for request in workspace.read(Freshness::Silent, ask).await.unwrap_or_default() {
        let text = if request.verb == Verb::Release { " 'TEXT'" } else { "" };
        let command = format!("agent-board card {} {}{text}", request.verb.command(), request.card);
        let card = request.card.clone();
        let said = match timeout_seconds {
            None => {
                format!("warning: the card {card} has not moved, as the note has not landed: run `{command}`")
            }
            Some(seconds) => match cards::act(workspace, &CardRequest::from(request), seconds).await {
                Ok(taken) => taken
                    .actions
                    .iter()
                    .map(|acted| format!("the card {card} is now in {}", acted.list))
                    .collect(),
                Err(error) => format!(
                    "warning: the card {card} has not moved: {}\nhint: {}; then run `{command}`",
                    error.message, error.hint
                ),
            },
        };
        workspace.messages.say(&said);
    }
}
