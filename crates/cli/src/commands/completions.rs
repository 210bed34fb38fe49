use agent_board_host::{Exit, Result};
use clap_complete::Shell;
use serde::Serialize;

use crate::context::Context;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example, in ~/.bashrc:\n  source <(agent-board completions bash)")]
pub struct Args {
    /// The shell that will run it
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// A file for another program to read.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Generated<'a> {
    pub text: &'a str,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::dispatch::definition(), "agent-board", &mut script);
    // clap_complete 4.6 spells a hyphenated name in two ways for bash, so no option would complete.
    print(context, &String::from_utf8_lossy(&script).replace("agent__subcmd__board", "agent__board"))
}

pub(super) fn print(context: &Context, text: &str) -> Result<Exit> {
    context.console.answer(&Generated { text }, &[text.trim_end().to_owned()]);
    Ok(Exit::Done)
}
