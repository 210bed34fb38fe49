use agent_board_host::{Exit, Result};
use agent_board_ops::posting;

use crate::context::Context;
use crate::options::DeliveryArgs;
use crate::receipt;

const ON_DEFAULT_BRANCH: &str = "If it is on the default branch too, from before a move or from a pull request, its text is still there: \
    run the same command with --no-push on that branch, then `agent-board render`, and merge that.";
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
    delivery: DeliveryArgs,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let delivery = args.delivery.resolve(context).await?;
    let exit =
        receipt::report(context, &posting::redact(context, &args.id, delivery).await?, Vec::new(), None)
            .await;
    let config = context.config().await;
    context.console.say(ADVICE);
    if delivery.lands && (config.settings.branch.is_some() || config.settings.remote.is_some()) {
        context.console.say(ON_DEFAULT_BRANCH);
    }
    Ok(exit)
}
