use agent_board_core::{fields, layout};
use agent_board_host::{Error, ErrorKind, Exit, Result, counted};
use agent_board_index::Reader;
use agent_board_ops::{moving, posting, restoring};
use agent_board_sync::landing::{DEFAULT_TIMEOUT_SECONDS, Imported, Landed, Skipped};
use agent_board_sync::queue::{Queue, Queued};
use agent_board_sync::{Freshness, landing};
use serde::Serialize;

use crate::context::Context;
use crate::options::{BOARD_BRANCH, checked};

const AFTER_FORGETTING: &str = "Our ref and cached copies are gone. Git keeps the old commits in each clone that had them, until its \
    branches and reflogs let go and `git gc --prune=now` runs.";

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
    /// Also heal and render the remote's board, even with no note to land
    #[arg(long, group = "mode")]
    render: bool,
    /// Also land what this clone queued while its remote had another URL
    #[arg(long, group = "mode")]
    adopt: bool,
    /// Land again what a force-push or a deleted branch took off the board
    #[arg(long, group = "mode")]
    restore: bool,
    /// Drop this machine's copies of that instead, as after a secret was purged
    #[arg(long, group = "mode")]
    forget: bool,
    /// Land this clone's private board on the remote's, and use that one from now on
    #[arg(long, group = "mode")]
    share: bool,
    /// Move the board from the default branch to a branch of its own
    #[arg(long = "move", value_name = "BRANCH", group = "mode", num_args = 0..=1, default_missing_value = BOARD_BRANCH)]
    move_to: Option<String>,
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
    /// What `--restore` or `--share` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Skipped>,
    /// What `--forget` dropped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    forgotten: Vec<String>,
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
    let has_strays = warn_of_strays(context, &queue).await;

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
        // A push that had no clear answer may have landed a note all the same.
        let freshness = context.freshness_before_judging(args.timeout == 0)?;
        // Or a landing could push a note that the user has just been told is gone from the queue.
        let _lock = landing::withdraw(context, deadline_ms, freshness).await?;
        if args.into_checkout {
            synced.written = posting::move_into_checkout(context).await?;
            if !synced.written.is_empty() {
                context
                    .console
                    .say(&format!("now in {}/: commit them with your pull request", layout::ENTRIES));
            }
        } else {
            synced.discarded = discard(&queue, &args.discard).await?;
            let has_landed = async |reader: &Reader| {
                let landed = reader.landed()?;
                Ok(synced
                    .discarded
                    .iter()
                    .find(|id| landed.find(id).is_ok_and(|found| found.is_some()))
                    .cloned())
            };
            if let Some(id) = context.read(Freshness::Silent, has_landed).await? {
                context
                    .messages
                    .warn(&format!("{id} has landed already; `agent-board redact {id}` takes its text back"));
            }
        }
        synced.queued = ids(&announced(&queue).await);
        context.console.answer(&synced, &[synced.written.as_slice(), &synced.discarded].concat());
        return Ok(Exit::Done);
    }
    if args.forget {
        synced.forgotten = restoring::forget(context, deadline_ms).await?;
        context.console.answer(&synced, &synced.forgotten);
        context.console.say(AFTER_FORGETTING);
        return Ok(Exit::Done);
    }
    let ours = queue.waiting().await;
    let (landed, imported) = match &args.move_to {
        Some(branch) => {
            let branch = checked("--move", branch, fields::branch)?;
            let landed = moving::to_branch(context, &branch, args.timeout).await?;
            context.console.say(&format!(
                "notes now land on the branch {branch}; `git pull` brings that setting into this checkout"
            ));
            (landed, Imported::default())
        }
        None if args.restore => restoring::restore(context, deadline_ms).await?,
        None if args.share => {
            let imported = moving::share(context, deadline_ms).await?;
            context.console.say("this clone now uses the remote's board; if the repository is not set up for it, run `agent-board init`");
            (Landed::default(), imported)
        }
        None if args.render => (landing::render(context, deadline_ms).await, Imported::default()),
        None => (landing::drain(context, deadline_ms, &|| false).await, Imported::default()),
    };
    let exit = report(context, &ours, landed, imported).await?;
    Ok(if has_strays { Exit::Queued } else { exit })
}

/// `ours` are the notes that waited before the landing.
async fn report(
    context: &Context<'_>,
    ours: &[Queued],
    landed: Landed<'_>,
    imported: Imported,
) -> Result<Exit> {
    let queue = context.queue();
    let ids = landed.notes.into_iter().map(|(_, entry)| entry.id).chain(imported.ids);
    let mut synced = Synced { landed: ids.collect(), skipped: imported.skipped, ..Synced::default() };
    synced
        .skipped
        .iter()
        .for_each(|Skipped { id, reason, .. }| context.console.say(&format!("skipped {id}: {reason}")));
    synced.landed.sort_unstable();
    synced.landed.dedup();
    // A note that was queued meanwhile is its own command's to land and to report.
    for note in ours {
        synced.queued.extend(queue.announce(note).await.map(|note| note.id));
    }
    landed.warnings.values().for_each(|warnings| context.warn_all(warnings));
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

/// Gives whether there are any.
async fn warn_of_strays(context: &Context<'_>, queue: &Queue<'_>) -> bool {
    let unreadable = queue.unreadable().await;
    for file in &unreadable {
        context.console.say(&format!(
            "warning: {file} is damaged, or from a newer agent-board; it is left in the queue"
        ));
    }
    let others = queue.for_other_remotes().await.len();
    if others > 0 {
        let notes = counted(others, "note was", "notes were");
        context.console.say(&format!("warning: {notes} queued while {} had another URL; `agent-board sync --adopt` lands such notes here", context.home_name()));
    }
    others > 0 || !unreadable.is_empty()
}

async fn discard(queue: &Queue<'_>, given: &[String]) -> Result<Vec<String>> {
    let waiting = [queue.waiting().await, queue.for_other_remotes().await].concat();
    let mut chosen = Vec::new();
    for given in given {
        let end = agent_board_core::id::typed_end(given);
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
