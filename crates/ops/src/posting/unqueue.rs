//! Moving queued notes into the checkout, where they travel with the user's commits.

use agent_board_core::Entry;
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_sync::queue::Queued;
use agent_board_sync::{Changes, Destination, Transaction, Workspace};

/// What is to become of one queued note.
enum Move {
    /// It stays in the queue.
    Unreadable,
    Landed(String),
    IntoCheckout(Entry),
}

/// Moves every queued note into the checkout, and gives their ids there. One that has landed only leaves the queue.
pub async fn move_into_checkout(workspace: &Workspace<'_>) -> Result<Vec<String>> {
    let queue = workspace.queue();
    let mut written = Vec::new();
    for note in queue.waiting().await {
        let judge = async |transaction: &Transaction| {
            let planned = plan(transaction.reader().await?, &note).await?;
            let entries =
                if let Move::IntoCheckout(entry) = &planned { vec![entry.clone()] } else { Vec::new() };
            Ok((Changes::of_entries(entries), planned))
        };
        match workspace.transact(Destination::Checkout, judge).await?.0 {
            Move::Unreadable => continue,
            Move::Landed(id) => workspace.messages.say(&format!("{id} has landed already")),
            Move::IntoCheckout(entry) => written.push(entry.id),
        }
        queue.remove(&note)?;
    }
    Ok(written)
}

async fn plan(reader: &Reader<'_>, note: &Queued) -> Result<Move> {
    let Some(entry) = note.entry(reader.leaks()) else { return Ok(Move::Unreadable) };
    let landed = reader.landed()?;
    let overtaken = landed.items().await?.overtaken(&entry, &note.basis)?;
    let entry = overtaken.map_or(entry, |overtaken| overtaken.entry);
    let entry = reader.current_copy(entry)?.with_free_id(|entry| reader.holds_another(entry))?;
    let has_landed =
        landed.get(&entry.id)?.is_some_and(|there| there.entry.is_redacted() || !entry.is_redacted());
    Ok(if has_landed { Move::Landed(entry.id) } else { Move::IntoCheckout(entry) })
}
