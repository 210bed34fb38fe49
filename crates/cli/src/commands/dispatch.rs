//! Running a command line: the options of every command, `--help`, and mistakes.

use agent_board_host::{Error, Exit, Host, Result};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches};

use super::{Command, GROUPS, Run, help};
use crate::capture::Runner;
use crate::console::Console;
use crate::context::Context;
use crate::{confinement, hints};

pub(super) const RUNNER: Runner = |host, line| Box::pin(run(host, line));

/// Runs one command line, given without the program's name, and gives the exit code.
pub async fn run(host: Host<'_>, arguments: &[String]) -> u8 {
    let console = Console::new(host, asks_for_json(arguments));
    let outcome = async {
        let Some(call) = parse(&console, arguments)? else { return Ok(Exit::Done) };
        let start_in = call.folder.as_deref();
        match call.command.run {
            Run::Unopened(run) => run(host, &console, start_in, &call.matches).await,
            Run::OnBoard(run) => {
                start_in.map_or(Ok(()), |folder| confinement::check_folder(host, folder))?;
                let context = &Context::open(host, &console, start_in).await?;
                let for_agent = |error: Error| Error {
                    hint: hints::for_agent(context, call.agent(), &error.hint),
                    ..error
                };
                run(context, &call.matches).await.map_err(for_agent)
            }
        }
    };
    let outcome = outcome.await.and_then(|exit| console.finish().map(|()| exit));
    let exit = outcome
        .inspect_err(|error| {
            console.report(&confinement::blame_sandbox(host, error, named_command(arguments)))
        })
        .unwrap_or_else(|error| error.exit);
    // A harness takes a failed hook for a veto, and no fault of ours may stop an agent.
    if named_command(arguments) == Some("hook") { 0 } else { exit.code() }
}

struct Call {
    pub command: &'static Command,
    pub matches: ArgMatches,
    pub folder: Option<String>,
}

impl Call {
    /// The value of `--agent`, where the command has that option.
    fn agent(&self) -> Option<&str> {
        let innermost =
            std::iter::successors(Some(&self.matches), |outer| Some(outer.subcommand()?.1)).last()?;
        innermost.try_get_one::<String>("agent").ok().flatten().map(String::as_str)
    }
}

fn commands() -> impl Iterator<Item = &'static Command> {
    GROUPS.iter().flat_map(|(_, commands)| *commands)
}

fn with_commands<'a>(commands: impl Iterator<Item = &'a Command>) -> clap::Command {
    let folder = Arg::new("folder").short('C').value_name("DIR").help("Run as if started in this folder");
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print the result as JSON");
    clap::Command::new("agent-board")
        .bin_name("agent-board")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Take a backlog to a green default branch with coding agents, on a board that is kept in git")
        .no_binary_name(true)
        .args_override_self(true)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args([folder, json].map(|arg| arg.global(true).display_order(usize::MAX)))
        .subcommands(commands.map(|command| (command.define)(clap::Command::new(command.name))))
}

/// Every command and option, for help, completions and the manual page.
pub fn definition() -> clap::Command {
    help::with_lists(with_commands(commands()))
}

/// Read by hand, so that a mistake in the rest of the line is reported as JSON too.
fn asks_for_json(arguments: &[String]) -> bool {
    arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json")
}

/// `None` where help or the version was asked for, and has been printed.
fn parse(console: &Console, arguments: &[String]) -> Result<Option<Call>> {
    // Defining every command would cost the npm program milliseconds on each start.
    let mentioned = commands().filter(|command| arguments.iter().any(|argument| argument == command.name));
    let parsed = with_commands(mentioned).try_get_matches_from(arguments);
    let mut matches = match parsed.or_else(|_| definition().try_get_matches_from(arguments)) {
        Ok(matches) => matches,
        Err(error) if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => {
            console.print(&error.to_string());
            return Ok(None);
        }
        Err(error) => return Err(mistake(console, &error, arguments)),
    };
    let folder = matches.remove_one("folder");
    let call = |(name, matches): (String, _)| {
        Some(Call { command: commands().find(|command| command.name == name)?, matches, folder })
    };
    Ok(matches.remove_subcommand().and_then(call))
}

/// The command that a line means, even where the rest of it is wrong.
fn named_command(arguments: &[String]) -> Option<&'static str> {
    let is_folder = |place: usize| place > 0 && arguments[place - 1] == "-C";
    let mut words = arguments.iter().enumerate().filter(|(place, _)| !is_folder(*place));
    let (_, word) = words.find(|(_, word)| !word.starts_with('-'))?;
    commands().map(|command| command.name).find(|name| name == word)
}

fn mistake(console: &Console, error: &clap::Error, arguments: &[String]) -> Error {
    let (whole, mut path) = (definition(), String::new());
    let mut command = &whole;
    for argument in arguments {
        if let Some(inner) = command.find_subcommand(argument) {
            (command, path) = (inner, format!("{path}{argument} "));
        }
    }
    let help = format!("see `agent-board {path}--help`");
    let text = error.to_string();
    if matches!(error.kind(), ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand) {
        console.say(&text);
        return Error::usage("no command is given", help);
    }
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let tips = text.lines().filter_map(|line| line.trim().strip_prefix("tip: "));
    let tips = tips
        .map(|tip| if tip.starts_with("to pass") { "put -- before a text that starts with -" } else { tip });
    Error::usage(message.trim_end(), tips.chain([help.as_str()]).collect::<Vec<_>>().join("; "))
}
