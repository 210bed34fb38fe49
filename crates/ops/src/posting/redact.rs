//! Posting a note's redacted copy.

use agent_board_core::items::said_with;
use agent_board_core::{Entry, cards};
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_sync::identity::SigningOptions;
use agent_board_sync::queue::Queued;
use agent_board_sync::{Changes, Destination, Freshness, Workspace, identity, landing};

use super::delivery::{Delivery, Outgoing, deliver};
use super::posted::{Effects, Posted, Status};

/// `given` is an id, a file name, or the end of an id.
pub async fn redact(workspace: &Workspace<'_>, given: &str, delivery: Delivery) -> Result<Posted> {
    let fetches = delivery.lands && delivery.timeout_seconds > 0;
    let freshness = if fetches { Freshness::Fetch } else { workspace.usual_freshness()? };
    let find = async |reader: &Reader| {
        let note = reader.load(&reader.identify(given)?)?.entry;
        Ok((said_with(reader, &note)?, note.id))
    };
    let (others, id) = workspace.read(freshness, find).await?;
    // These land with the last one.
    for other in &others {
        redact_one(workspace, &other.id, Delivery { timeout_seconds: 0, ..delivery }).await?;
    }
    redact_one(workspace, &id, delivery).await
}

async fn redact_one(workspace: &Workspace<'_>, id: &str, delivery: Delivery) -> Result<Posted> {
    let find = async |reader: &Reader| {
        let facts = reader.identify(id)?;
        // A card's history would have a gap without a stand-in. Until the redaction is there too, it is
        // inert. A forged action gets none, or our signature would make it count.
        let stand_in = reader.trusted_entries([&facts])?.first().and_then(cards::stand_in);
        Ok((reader.load(&facts)?.entry.redacted(), stand_in))
    };
    let (entry, stand_in) = workspace.read(Freshness::Silent, find).await?;
    let entries: Vec<Entry> = stand_in.iter().chain([&entry]).cloned().collect();
    identity::rehearse(workspace, &entries).await?;
    let queue = workspace.queue();
    let queued = redact_in_queue(workspace, &entry).await?;
    if landing::is_waiting(workspace)
        && let Err(error) =
            landing::withdraw(workspace, workspace.deadline(delivery.timeout_seconds), Freshness::Silent)
                .await
    {
        workspace.messages.warn(&error.message);
    }
    if delivery.lands {
        stand_in.map(|stand_in| workspace.enqueue(queue.draft(&stand_in, true))).transpose()?;
        let outgoing = Outgoing::unless_queued(workspace, queued, queue.draft(&entry, true))?;
        let posted =
            deliver(workspace, &outgoing, entry, Effects::default(), delivery.deadline(workspace)).await?;
        return Ok(Posted { effects: Effects::default(), ..posted });
    }
    workspace
        .transact(Destination::Checkout, async |_| Ok((Changes::of_entries(entries.clone()), ())))
        .await?;
    for root in workspace.other_folders().await {
        let config = workspace.config().await;
        if workspace
            .folder_at(&root)
            .entry(&entry.id, &config.settings.leaks)
            .is_some_and(|copy| !copy.is_redacted())
        {
            workspace
                .messages
                .warn(&format!("the worktree {root} still has the text: run the same command there"));
        }
    }
    // Loading the entry takes its text out of the index at once.
    workspace.read(Freshness::Silent, async |reader| reader.get(&entry.id)).await?;
    Ok(Posted { entry, status: Status::Written, effects: Effects::default() })
}

/// Gives one of the copies that wait, if any does.
async fn redact_in_queue(workspace: &Workspace<'_>, redacted: &Entry) -> Result<Option<Queued>> {
    let queue = workspace.queue();
    let _lock = queue.lock_agent(&redacted.id).await;
    let mut copies = queue.waiting().await;
    copies.retain(|note| note.id == redacted.id);
    for copy in &mut copies {
        copy.text = redacted.render();
        copy.is_announced = true;
        copy.signing = SigningOptions::now(workspace);
        queue.rewrite(copy)?;
    }
    Ok(copies.pop())
}
