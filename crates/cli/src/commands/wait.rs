use agent_board_core::fields;
use agent_board_core::items::State;
use agent_board_host::{Exit, Result};
use agent_board_index::{Reader, Shown};
use agent_board_ops::items::try_to_finish_proposals;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::{Freshness, Watch};
use serde::Serialize;

use crate::context::Context;
use crate::listing::with_text;
use crate::options::{self, all_checked};

/// Wait until work items are done, and print the notes that closed them
///
/// The exit code is 1 when the time runs out, or a card is dropped. It fetches every 2 seconds at first, and
/// later twice a minute.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board wait API-6 API-7 --timeout 3600")]
pub struct Args {
    /// Work items or cards
    #[arg(value_name = "ID", required = true, value_delimiter = ',')]
    ids: Vec<String>,
    /// Give up after this long; with 0 it looks once [default: never]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Waited {
    /// Whether every work item is done, and none by being dropped.
    ok: bool,
    items: Vec<Awaited>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Awaited {
    package: String,
    /// As in `status`. It is null where no note or card names the work item.
    state: Option<State>,
    dropped: bool,
    /// The note that closed it.
    entry: Option<Shown>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let packages = all_checked("ID", &args.ids, fields::package)?;
    let deadline_ms = args.timeout.map(|seconds| context.deadline(seconds));
    let freshness = context.usual_freshness()?;
    let agent = options::own_name(context);
    let mut watch = Watch::new(context, freshness).with_default_branch();
    let mut items = Vec::new();
    while let Some(found) = watch.next(deadline_ms, async |reader| look(reader, &packages).await).await? {
        let is_in_review = found.iter().any(|item| item.state == Some(State::InReview));
        if is_in_review
            && freshness != Freshness::Offline
            && try_to_finish_proposals(context, agent.as_deref(), Freshness::Silent, DEFAULT_TIMEOUT_SECONDS)
                .await
        {
            items = found;
            continue;
        }
        for unknown in found.iter().filter(|item| item.state.is_none() && items.is_empty()) {
            context.console.say(&format!("warning: no note or card names {} yet", unknown.package));
        }
        items = found;
        let is_late = deadline_ms.is_some_and(|deadline_ms| context.now_ms() >= deadline_ms);
        if is_late || items.iter().any(|item| item.dropped) || items.iter().all(Awaited::is_done) {
            break;
        }
    }
    let waited = Waited { ok: items.iter().all(Awaited::is_done), items };
    let mut closing: Vec<String> = waited
        .items
        .iter()
        .filter_map(|item| item.entry.as_ref())
        .map(|shown| shown.mark() + &with_text(&shown.entry))
        .collect();
    closing.dedup();
    context.console.answer(&waited, &closing);
    let is_dropped = waited.items.iter().any(|item| item.dropped);
    for item in waited.items.iter().filter(|item| !item.is_done() && item.dropped == is_dropped) {
        let state = item.state.map_or("unknown", Into::into);
        context.console.say(&match item.dropped {
            true => format!("no: the card {} was dropped", item.package),
            false => format!("no: the time ran out, and {} is still {state}", item.package),
        });
    }
    Ok(Exit::done_if(waited.ok))
}

impl Awaited {
    fn is_done(&self) -> bool {
        self.state == Some(State::Done) && !self.dropped
    }
}

async fn look(reader: &Reader<'_>, packages: &[String]) -> Result<Vec<Awaited>> {
    // What has not landed never turns a no into a yes.
    let shared = reader.shared()?;
    let work = shared.items().await?;
    let mut found = Vec::new();
    for (landed, here) in work.get(packages)?.into_iter().zip(reader.items().await?.get(packages)?) {
        let item = if here.state == State::Done { landed } else { here };
        let closing = item.finished_by().filter(|_| item.state == State::Done);
        let mut entry = closing.map_or(Ok(None), |id| reader.shown_by_id(id))?;
        if let Some(shown) = &mut entry
            && let Some(attributed) = reader.cards().await?.attributed(shown.entry.clone())
        {
            shown.entry = attributed;
        }
        found.push(Awaited {
            state: item.is_known.then_some(item.state),
            dropped: item.is_dropped(),
            entry,
            package: item.package,
        });
    }
    Ok(found)
}
