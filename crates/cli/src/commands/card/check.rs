use agent_board_core::cards::checks::is_card_file;
use agent_board_core::{layout, text};
use agent_board_git::Cause;
use agent_board_host::{Error, ErrorKind, Exit, Result, counted, paths};
use agent_board_sync::remote;
use serde::Serialize;

use super::read_cards;
use crate::context::Context;
use crate::options::Reading;

/// Fail when this branch changes a path that its card does not own
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card check API-7 --base origin/main")]
pub struct Args {
    /// The card
    id: String,
    /// What the branch will be merged into [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    card: &'a str,
    /// How many paths differ between the merge base and the working tree.
    changed: usize,
    /// Those of them that the card does not own.
    strays: &'a [&'a str],
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let cards = read_cards(context, args.reading.freshness(context)?).await?;
    let card = cards.find(&args.id)?;
    let base = match args.base {
        Some(base) => Some(base),
        None => remote::tracked_default_branch(context).await,
    };
    let base =
        base.ok_or_else(|| Error::usage("the default branch is not known here", "name it with --base"))?;
    let changed = changed_paths(context, &base).await?;
    let strays = card.strays(changed.iter().map(String::as_str));

    let lines: Vec<String> =
        strays.iter().map(|path| text::defuse(&path.replace('\n', " ")).into_owned()).collect();
    context.console.answer(&Output { card: card.id(), changed: changed.len(), strays: &strays }, &lines);
    if !strays.is_empty() {
        let owns: Vec<&str> = card.paths().map(|glob| glob.as_str()).collect();
        context.console.say(&format!(
            "{} outside what {} owns ({}): undo that, or ask {} to amend the card",
            counted(strays.len(), "changed path is", "changed paths are"),
            card.id(),
            if owns.is_empty() { "nothing".to_owned() } else { owns.join(", ") },
            card.contract.owner,
        ));
    }
    Ok(Exit::done_if(strays.is_empty()))
}

/// Committed or not, and both ends of a rename. What this program writes is nobody's.
async fn changed_paths(context: &Context<'_>, base: &str) -> Result<Vec<String>> {
    let git = context.git.git();
    let fork = match git.read_line(&["merge-base", "--end-of-options", base, "HEAD"]).await {
        Err(fault) if fault.cause != Cause::NoGit => {
            let hint = "check --base; in a shallow clone, run `git fetch --unshallow`";
            return Err(Error::failed(
                ErrorKind::Git,
                format!("{base} and HEAD have no commit in common here"),
                hint,
            ));
        }
        found => found?,
    };
    let tracked =
        git.read(&["diff", "--name-only", "--no-renames", "--no-relative", "-z", &fork, "--"], b"").await?;
    let untracked = git.read(&["ls-files", "--others", "--exclude-standard", "-z"], b"").await?;
    let is_the_boards = |path: &str| {
        path == layout::DIGEST
            || is_card_file(path)
            || [layout::ENTRIES, agent_board_identity::SIGNATURES]
                .iter()
                .any(|folder| paths::inside(folder, path).is_some())
    };
    let listed = String::from_utf8_lossy(&[tracked, untracked].concat()).into_owned();
    let mut changed: Vec<String> =
        listed.split_terminator('\0').filter(|path| !is_the_boards(path)).map(String::from).collect();
    changed.sort_unstable();
    changed.dedup();
    Ok(changed)
}
