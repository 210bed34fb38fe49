use agent_board_core::layout;
use agent_board_host::{Error, ErrorKind, Exit, Result, counted};
use agent_board_store::landing::{self, DEFAULT_TIMEOUT_SECONDS};
use agent_board_store::queue::{Queue, Queued};
use agent_board_store::reader::id_end;
use agent_board_store::{Freshness, Reader, posting, rerender};
use serde::Serialize;

use crate::context::Context;

/// Land the notes that wait in the queue, and fetch
///
/// The exit code is 3 while any still waits.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agent-board sync\n  agent-board sync --dry-run")]
pub struct Args {
    /// List what waits, and land nothing
    #[arg(long, group = "mode")]
    dry_run: bool,
    /// Drop this note from the queue
    #[arg(long, value_name = "ID", group = "mode")]
    discard: Vec<String>,
    /// Move what waits into board/entries/, to travel in a pull request
    #[arg(long, group = "mode")]
    into_checkout: bool,
    /// Also heal and render the remote's board, and copy the default branch's entries onto a board branch
    #[arg(long, group = "mode")]
    render: bool,
    /// Also land what this clone queued while origin had another URL
    #[arg(long, group = "mode")]
    adopt: bool,
    /// How long landing may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    timeout: u32,
}

/// Each list holds ids.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Synced {
    landed: Vec<String>,
    /// What still waits.
    queued: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    discarded: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    written: Vec<String>,
    /// Why notes still wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (queue, config) = (context.queue(), context.config().await);
    let deadline_ms = context.deadline(args.timeout);
    config.warn(context.messages);
    if args.adopt {
        for note in queue.for_other_remotes().await {
            context.enqueue(note.clone())?;
            queue.remove(&note)?;
        }
    }
    warn_of_strays(context, &queue).await;

    let mut synced = Synced::default();
    if args.dry_run {
        let waiting = announced(&queue).await;
        let line = |reader: &Reader, note: &Queued| {
            note.entry(reader.leaks())
                .map_or(Ok(note.id.clone()), |entry| Ok(reader.current_copy(entry)?.line()))
        };
        let lines: Vec<String> = context
            .read(Freshness::Silent, async |reader| waiting.iter().map(|note| line(reader, note)).collect())
            .await?;
        synced.queued = ids(&waiting);
        context.console.answer(&synced, &lines);
        return Ok(Exit::Done);
    }
    if args.into_checkout || !args.discard.is_empty() {
        // Or a landing could push a note that the user has just been told is gone from the queue.
        let _lock = landing::pause(context, deadline_ms).await?;
        if args.into_checkout {
            synced.written = posting::move_into_checkout(context).await?;
            if !synced.written.is_empty() {
                context
                    .console
                    .say(&format!("now in {}/: commit them with your pull request", layout::ENTRIES));
            }
        } else {
            synced.discarded = discard(&queue, &args.discard).await?;
        }
        synced.queued = ids(&announced(&queue).await);
        context.console.answer(&synced, &[synced.written.as_slice(), &synced.discarded].concat());
        return Ok(Exit::Done);
    }
    land(context, &queue, args.render, deadline_ms).await
}

async fn land(context: &Context<'_>, queue: &Queue<'_>, renders: bool, deadline_ms: i64) -> Result<Exit> {
    let ours = queue.waiting().await;
    let landed = match renders {
        true => rerender::land(context, deadline_ms).await,
        false => landing::land(context, deadline_ms, &|| false).await,
    };
    let mut synced =
        Synced { landed: landed.notes.into_iter().map(|(_, entry)| entry.id).collect(), ..Synced::default() };
    synced.landed.sort_unstable();
    synced.landed.dedup();
    // A note that was queued meanwhile is its own command's to land and to report.
    for note in &ours {
        synced.queued.extend(queue.announce(note).await.map(|note| note.id));
    }
    landed.healed.iter().for_each(|id| context.console.say(&format!("healed {id}")));
    for (note, why) in &landed.stuck {
        let (id, cause) = (&note.id, &why.message);
        context.console.say(&format!(
            "error: {id} cannot land: {cause}\nhint: `agent-board sync --discard {id}` drops it"
        ));
    }
    let exit = match landed.failure {
        Some(error) if synced.queued.is_empty() => return Err(Error { exit: Exit::Failed, ..error }),
        Some(error) => {
            synced.error = Some(context.console.explain_queued(&error));
            Exit::Queued
        }
        None if synced.queued.is_empty() => Exit::Done,
        None => Exit::Queued,
    };
    context.console.answer(&synced, &synced.landed);
    Ok(exit)
}

async fn announced(queue: &Queue<'_>) -> Vec<Queued> {
    let mut notes = Vec::new();
    for note in queue.waiting().await {
        notes.extend(queue.announce(&note).await);
    }
    notes
}

fn ids(notes: &[Queued]) -> Vec<String> {
    notes.iter().map(|note| note.id.clone()).collect()
}

async fn warn_of_strays(context: &Context<'_>, queue: &Queue<'_>) {
    for file in queue.unreadable().await {
        context.console.say(&format!(
            "warning: {file} is damaged, or from a newer agent-board; it is left in the queue"
        ));
    }
    let others = queue.for_other_remotes().await.len();
    if others > 0 {
        let notes = counted(others, "note was", "notes were");
        context.console.say(&format!("warning: {notes} queued while origin had another URL; `agent-board sync --adopt` lands such notes here"));
    }
}

async fn discard(queue: &Queue<'_>, given: &[String]) -> Result<Vec<String>> {
    let waiting = [queue.waiting().await, queue.for_other_remotes().await].concat();
    let mut chosen = Vec::new();
    for given in given {
        let end = id_end(given);
        let found: Vec<&Queued> = waiting
            .iter()
            .filter(|note| !end.is_empty() && note.id.to_ascii_lowercase().ends_with(&end))
            .collect();
        let hint = "`agent-board sync --dry-run` lists what waits";
        match found.first() {
            None => {
                return Err(Error::refused(
                    ErrorKind::NotFound,
                    format!("no queued note is called {given}"),
                    hint,
                ));
            }
            Some(first) if found.iter().any(|other| other.id != first.id) => {
                return Err(Error::refused(
                    ErrorKind::AmbiguousId,
                    format!("{} queued notes end in {given}", found.len()),
                    hint,
                ));
            }
            Some(_) => chosen.extend(found.into_iter().cloned()),
        }
    }
    chosen.iter().try_for_each(|note| queue.remove(note))?;
    Ok(ids(&chosen))
}
