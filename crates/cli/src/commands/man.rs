use std::io;

use agent_board_host::{Error, Exit, Result};
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::context::Context;

/// Print the manual page, which holds every command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board man > agent-board.1")]
pub struct Args {}

pub async fn run(context: &Context<'_>, _: Args) -> Result<Exit> {
    let page = page().map_err(|error| Error::io("write", "the manual page", &error))?;
    super::completions::print(context, &String::from_utf8_lossy(&page))
}

fn page() -> io::Result<Vec<u8>> {
    let (mut program, mut page) = (super::dispatch::definition(), Vec::new());
    program.build();
    let man = Man::new(program.clone()).title("AGENT-BOARD");
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_options_section(&mut page)?;
    page.extend(b".SH COMMANDS\n");
    add_commands(&mut page, &program).map(|()| page)
}

/// Each command is a subsection, with the options that are its own.
fn add_commands(page: &mut Vec<u8>, parent: &Command) -> io::Result<()> {
    for command in parent.get_subcommands().filter(|command| command.get_name() != "help") {
        let is_shared = |arg: &clap::Arg| arg.is_global_set() || arg.get_id() == "help";
        let man =
            Man::new(command.clone().mut_args(|arg| if is_shared(&arg) { arg.hide(true) } else { arg }));
        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        page.extend(Roff::new().control("SS", command.get_bin_name()).to_roff().bytes());
        let lines = sections.split_inclusive(|byte| *byte == b'\n');
        page.extend(lines.flat_map(|line| if line.starts_with(b".SH") { b".PP\n" } else { line }));
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        page.extend(
            Roff::new()
                .control("PP", [])
                .control("nf", [])
                .text([roman(examples)])
                .control("fi", [])
                .to_roff()
                .bytes(),
        );
        add_commands(page, command)?;
    }
    Ok(())
}
