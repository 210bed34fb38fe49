use agent_board_core::{Class, layout, parse_entry_with, rewrap_with};
use agent_board_host::{Exit, Result};
use agent_board_index::shown_path;
use serde::Serialize;

use crate::context::Context;
use crate::options;

/// Heal the whitespace of entries: long lines, blank lines, the final newline
///
/// The front matter and the words stay as they are. An entry with a content problem is left alone.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board rewrap --check")]
pub struct Args {
    /// Only these, instead of every entry in the checkout
    #[arg(value_name = "FILE")]
    files: Vec<String>,
    /// Write nothing, and exit 1 if any entry needs it
    #[arg(long)]
    check: bool,
}

#[derive(Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rewrapped {
    /// The ids that were healed, or with `--check` would be.
    healed: Vec<String>,
    /// The paths that have a content problem.
    refused: Vec<String>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let leaks = &context.config().await.settings.leaks;
    let is_named = !args.files.is_empty();
    let tree = context.tree();
    let files =
        if is_named { options::named_files(context, &args.files).await? } else { tree.notes().await? };
    let outcomes = tree.map(&files, |path, content| {
        let parsed = content.as_ref().map(|content| parse_entry_with(path, content, leaks));
        let needs_it = parsed.as_ref().is_ok_and(|parsed| parsed.has(Class::Format));
        let is_skipped = layout::is_archived(path) || layout::is_ignored(layout::file_name(path));
        let is_faulty = parsed.map_or(true, |parsed| parsed.has(Class::Content));
        (!is_skipped && (needs_it || (is_named && is_faulty))).then(|| {
            let healed = content
                .map_err(|problem| vec![problem])
                .and_then(|content| rewrap_with(path, content, leaks));
            (path.to_owned(), healed)
        })
    });

    let (mut rewrapped, mut edits) = (Rewrapped::default(), Vec::new());
    for (path, healed) in outcomes.await?.into_iter().flatten() {
        match healed {
            Ok(text) => {
                rewrapped.healed.push(layout::file_name(&path).trim_end_matches(".md").to_owned());
                edits.push((path, Some(text.into_bytes())));
            }
            Err(problems) => {
                let path = shown_path(&path, leaks);
                let first = problems.iter().find(|problem| problem.class == Class::Content);
                let cause =
                    first.map(|problem| format!(":{}: {}; {}", problem.line, problem.message, problem.fix));
                context.console.say(&format!("left alone: {path}{}", cause.unwrap_or_default()));
                rewrapped.refused.push(path);
            }
        }
    }
    if !args.check {
        context.edit_checkout(edits).await?;
    }
    context.console.answer(&rewrapped, &rewrapped.healed);
    Ok(Exit::done_if(rewrapped.refused.is_empty() && (!args.check || rewrapped.healed.is_empty())))
}
