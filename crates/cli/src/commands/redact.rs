use agent_board_core::{Entry, archive, cards, layout};

use crate::identity::{self, Asked};
use crate::listing::Reading;
use crate::posting::{self, Delivery, Posted, Status};
use crate::queue::{Queue, Queued};
use crate::remote::Setup;
use crate::view::{self, Freshness, View};
use crate::{Context, Exit, Result, checkout, landing};

const ADVICE: &str = "\
If the note held a secret, rotate that first: git history still holds the text, and so does each checkout until it pulls.
To purge it from history, run `git filter-repo --replace-text FILE` in a fresh clone, and force-push.";

/// Take back a note that leaks something
///
/// Its text becomes [redacted], and its session, branch and links are emptied. The redacted copy
/// wins over every other. Git history still holds the text, so rotate any secret first.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board redact 0d02 --push")]
pub struct Args {
    /// An id, a file name, or the end of an id
    id: String,
    #[command(flatten)]
    delivery: Delivery,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let lands = args.delivery.lands(context, &Setup::find(context).await)?;
    let freshness =
        Reading { fetch: lands && args.delivery.timeout > 0, offline: false }.freshness(context)?;
    let find = |view: &View, setup: &Setup| {
        let facts = view.identify(&args.id)?;
        Ok((view.load(&facts)?, view.trusted_entries([&facts])?.pop(), setup.clone()))
    };
    let (stored, trusted, setup) = view::read(context, freshness, find).await?;
    let (entry, deadline_ms) = (stored.entry.redacted(), landing::deadline(context, args.delivery.timeout));
    // A card's history would have a gap without it. Until the redaction is there too, it is inert.
    // A forged action gets none, or our signature would make it count.
    let stand_in = trusted.as_ref().and_then(cards::stand_in);
    identity::rehearse(context, &setup, &Vec::from_iter(stand_in.iter().chain([&entry]).cloned())).await?;
    let queued = redact_in_queue(context, &entry).await?;

    let posted = if lands {
        let queue = Queue::open(context);
        stand_in.map(|stand_in| queue.add(queue.draft(&stand_in, true))).transpose()?;
        let note = queued.map_or_else(|| queue.add(queue.draft(&entry, true)), Ok)?;
        posting::deliver(context, &note, &entry, (args.delivery.timeout > 0).then_some(deadline_ms)).await?
    } else {
        if let Some(stand_in) = &stand_in {
            checkout::add(context, stand_in, &Default::default()).await?;
        }
        write_over_copies(context, &entry).await?;
        // Takes the text out of the index at once.
        view::read(context, Freshness::Silent, |view, _| view.get(&entry.id)).await?;
        Posted { entry, status: Status::Written }
    };
    let exit = posted.report(context);
    context.console.say(ADVICE);
    if lands && (setup.config.branch.is_some() || setup.config.remote.is_some()) {
        context
            .console
            .say("If it also came in a pull request, redact it there with --no-push, and merge that.");
    }
    Ok(exit)
}

/// Gives one of the copies that wait, if any does.
async fn redact_in_queue(context: &Context<'_>, redacted: &Entry) -> Result<Option<Queued>> {
    let queue = Queue::open(context);
    let _lock = queue.lock_agent(&redacted.id).await;
    let mut copies: Vec<Queued> = queue.waiting().into_iter().filter(|note| note.id == redacted.id).collect();
    for copy in &mut copies {
        (copy.text, copy.is_announced, copy.asked) = (redacted.render(), true, Asked::now(context));
        queue.rewrite(copy)?;
    }
    Ok(copies.pop())
}

/// Rewrites each archive of the checkout that holds the entry, and its own file. Where there is
/// neither, it gets a file, since a redacted copy wins over the remote's.
pub async fn write_over_copies(context: &Context<'_>, redacted: &Entry) -> Result {
    let write = || rewrite_files(context, redacted).map(|()| redacted.clone());
    identity::sign_in_checkout(context, redacted, write).await.map(drop)
}

fn rewrite_files(context: &Context, redacted: &Entry) -> Result {
    let (name, text, own_path) = (redacted.file_name(), redacted.render(), layout::entry_path(&redacted.id));
    let mut is_archived = false;
    for listed in checkout::list_folder(context, layout::ARCHIVE)? {
        let content = checkout::read(context.host.files, &context.root, &listed).unwrap_or_default();
        if archive::notes_in(&listed.path, &content).iter().any(|note| note.name() == name) {
            checkout::replace(
                context,
                &listed.path,
                &archive::with_entry(&listed.path, &content, &redacted.id, &text),
            )?;
            is_archived = true;
        }
    }
    if !is_archived || context.host.exists(&context.path(&own_path)) {
        checkout::replace(context, &own_path, text.as_bytes())?;
    }
    Ok(())
}
