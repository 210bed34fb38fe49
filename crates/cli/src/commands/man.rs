use agent_board_host::{Exit, Result};
use clap::{Arg, Command};
use roff::{Roff, bold, roman};

use crate::context::Context;

/// Print the manual page, which holds every command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board man > agent-board.1")]
pub struct Args {}

pub async fn run(context: &Context<'_>, _: Args) -> Result<Exit> {
    let mut program = super::dispatch::definition();
    program.build();
    let mut page = Roff::new();
    page.control("TH", ["AGENT-BOARD", "1", "\"\"", concat!("agent-board ", env!("CARGO_PKG_VERSION"))]);
    page.control("SH", ["NAME"]).text([roman(format!("agent-board - {}", text_of(program.get_about())))]);
    page.control("SH", ["SYNOPSIS"]);
    describe(&mut page, &program, true);
    page.control("SH", ["COMMANDS"]);
    list(&mut page, &program);
    super::completions::print(context, &page.render())
}

fn list(page: &mut Roff, parent: &Command) {
    for command in parent.get_subcommands().filter(|command| command.get_name() != "help") {
        page.control("SS", command.get_bin_name())
            .text([roman(text_of(command.get_about()))])
            .control("PP", []);
        describe(page, command, false);
        list(page, command);
    }
}

/// The options that every command takes are listed once, for the program.
fn describe(page: &mut Roff, command: &Command, is_program: bool) {
    verbatim(page, command.clone().render_usage().to_string().trim_start_matches("Usage: "));
    let is_own =
        |arg: &&Arg| !arg.is_hide_set() && (is_program || !(arg.is_global_set() || arg.get_id() == "help"));
    for arg in command.get_arguments().filter(is_own) {
        let choices: Vec<_> =
            arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        let mut help = text_of(arg.get_long_help().or(arg.get_help()));
        if arg.get_action().takes_values() {
            help.extend((!choices.is_empty()).then(|| format!(" [{}]", choices.join(", "))));
            help.extend(
                arg.get_default_values().iter().map(|value| format!(" [default: {}]", value.display())),
            );
        }
        page.control("TP", []).text([bold(arg.to_string())]).text([roman(help)]);
    }
    if let Some(examples) = command.get_after_long_help().or(command.get_after_help()) {
        verbatim(page.control("PP", []), &examples.to_string());
    }
}

fn verbatim(page: &mut Roff, text: &str) {
    page.control("nf", []).text([roman(text)]).control("fi", []);
}

fn text_of(text: Option<&clap::builder::StyledStr>) -> String {
    text.map(ToString::to_string).unwrap_or_default()
}
