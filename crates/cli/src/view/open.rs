//! Opening the view: fetching where that is due, and building the index again where it is damaged.

use super::{Source, View};
use crate::console::counted;
use crate::index::{Layer, Trust, is_outdated, outdated};
use crate::queue::Queue;
use crate::remote::{self, Setup};
use crate::{Context, Result};

/// When to fetch before answering.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Never, and nothing is said about the board's age or its bad files. For a command's inner steps.
    Silent,
    /// Never.
    Offline,
    /// When the last try is over a minute old.
    Recent,
    /// Always, and answer from what there is where that fails.
    Fetch,
    /// Always, and fail where that fails.
    Required,
}

/// Asks the board a question. It may be asked again, so it must do nothing but read.
pub async fn read<T>(
    context: &Context<'_>,
    freshness: Freshness,
    ask: impl Fn(&View, &Setup) -> Result<T>,
) -> Result<T> {
    let mut stale = remote::freshen(context, freshness).await?;
    for trust in Trust::FALLING {
        // A note leaves the queue only after the remote's layer has it, so this order misses none.
        let queue = Queue::open(context).waiting();
        let setup = Setup::find(context).await;
        let answer = async {
            let landed = remote::layer(context, &setup, trust).await?;
            let checkout = Layer::of_checkout(context, landed.as_ref(), &setup.config.leaks, trust).await?;
            let mut view =
                View { verifies: trust != Trust::None, ..View::empty(context, &setup.config.leaks) };
            if let Some(landed) = &landed {
                view = view.with_layer(Source::Remote, landed)?;
            }
            let queued: Vec<_> = queue.iter().map(|note| (note.id.as_str(), note.text.as_bytes())).collect();
            let view = view.with_layer(Source::Checkout, &checkout)?.with_files(Source::Queue, &queued)?;
            let view = view.with_identity(&setup, trust).await?;
            let skipped = view.skipped()?;
            match ask(&view, &setup) {
                Err(error) if is_outdated(&error) => Err(error),
                answer => Ok((answer, skipped)),
            }
        };
        match answer.await {
            Err(error) if is_outdated(&error) => {
                stale = remote::freshen(context, freshness.at_most_recent()).await?.or(stale);
            }
            Err(error) => return Err(error),
            Ok((answer, _)) if freshness == Freshness::Silent => return answer,
            Ok((answer, skipped)) => {
                setup.warn(context);
                stale.inspect(|why| context.console.say(why));
                warn_of_skipped(context, skipped);
                return answer;
            }
        }
    }
    Err(outdated())
}

pub fn warn_of_skipped(context: &Context, skipped: usize) {
    if skipped > 0 {
        let files = counted(skipped, "file that does not parse", "files that do not parse");
        context
            .console
            .say(&format!("warning: skipped {files}; `agent-board validate` (or with --remote) says why"));
    }
}

impl Freshness {
    fn at_most_recent(self) -> Freshness {
        if matches!(self, Freshness::Fetch | Freshness::Required) { Freshness::Recent } else { self }
    }
}
