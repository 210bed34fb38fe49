use agent_board_core::layout::DIGEST;
use agent_board_host::{Exit, Result};
use serde::Serialize;

use crate::context::Context;

/// Write AGENT-BOARD.md from the checkout's entries
///
/// Commit it only on the board's own branch. Every `post --push` renders it there.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board render --check")]
pub struct Args {
    /// Write nothing, and exit 1 if the file is stale
    #[arg(long, conflicts_with_all = ["stdout", "format"])]
    check: bool,
    /// Print the digest instead of writing the file
    #[arg(long)]
    stdout: bool,
    /// html is one static page, and is always printed
    #[arg(long, value_enum, ignore_case = true, default_value = "markdown")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Markdown,
    Html,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Rendered {
    Written { path: &'static str },
    Current { path: &'static str },
    Stale { path: &'static str },
    Printed { text: String },
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (config, tree) = (context.config().await, context.tree());
    let (board, skipped) = tree.board(&config.settings.leaks).await?;
    config.warn(context.messages);
    context.warn_of_skipped(skipped);
    let text = if args.format == Format::Html { board.digest().html() } else { board.digest().markdown() };
    let rendered = if args.stdout || args.format == Format::Html {
        Rendered::Printed { text }
    } else if tree.has_digest(&text).await? {
        Rendered::Current { path: DIGEST }
    } else if args.check {
        context.console.say(&format!("{DIGEST} is stale; run `agent-board render`"));
        Rendered::Stale { path: DIGEST }
    } else {
        context.edit_checkout(vec![(DIGEST.to_owned(), Some(text.into_bytes()))]).await?;
        context.console.say(&format!("wrote {DIGEST}"));
        Rendered::Written { path: DIGEST }
    };
    match &rendered {
        _ if context.console.is_json => context.console.print_json(&rendered),
        Rendered::Printed { text } => context.console.print(text),
        _ => {}
    }
    Ok(Exit::done_if(!matches!(rendered, Rendered::Stale { .. })))
}
