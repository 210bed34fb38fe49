//! The command line of every action, built from its [usage](super::usage).

use agent_board_core::cards::Verb;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use strum::VariantArray;

use super::usage::{self, GROUPS, TERMS, Usage};

/// An action as it was typed.
pub struct Args {
    pub verb: Verb,
    pub matches: ArgMatches,
}

impl Args {
    /// No values for an argument that this action lacks.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.matches.try_get_many::<String>(name).ok().flatten().into_iter().flatten().map(String::as_str)
    }

    pub fn one(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.matches.try_get_one(name).ok().flatten().copied().unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.matches.try_get_one(name).ok().flatten().copied()
    }
}

/// `report-qa` is `qa` in the group `report`.
fn words(verb: Verb) -> (Option<&'static str>, &'static str) {
    let word: &'static str = verb.into();
    word.split_once('-').map_or((None, word), |(group, name)| (Some(group), name))
}

fn usages() -> impl Iterator<Item = (Verb, Usage)> {
    Verb::VARIANTS.iter().filter_map(|&verb| Some((verb, usage::of(verb)?)))
}

fn named(name: &str) -> Option<(Verb, Usage)> {
    usages().find(|(verb, _)| words(*verb).1 == name)
}

/// Only the command that is typed gets its arguments, so that the others cost nothing at start-up.
fn with_arguments(command: Command) -> Command {
    let Some((verb, usage)) = named(command.get_name()) else { return command };
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let positional = |name, help| Arg::new(name).value_name(name).help(help).required(true);
    let switch = |name, help| Arg::new(name).long(name).help(help).action(ArgAction::SetTrue);

    let mut arguments = vec![match verb {
        Verb::Add => positional("FILE", "Contracts, folders of them, or - for standard input")
            .num_args(1..)
            .required(false)
            .required_unless_present_any(["title", "id"]),
        Verb::Amend => positional("FILE", "Cards; or contracts, folders of them, or - for standard input")
            .value_name("ID|FILE")
            .num_args(1..),
        Verb::Claim => positional("ID", "The card")
            .required(false)
            .required_unless_present("next")
            .conflicts_with("next"),
        _ => positional("ID", "The card"),
    }];
    let terms = TERMS.into_iter().map(|(name, value, help)| match name {
        "criterion" | "after" | "owns" | "shares" => option(name, value, help).action(ArgAction::Append),
        _ => option(name, value, help),
    });
    let terms =
        terms.chain([switch("review", "It must be approved, where otherwise its implementer finishes it")]);
    if verb == Verb::Add {
        let id = option("id", "ID", "Its id [default: one that no other clone can choose]").requires("title");
        arguments.extend(terms.chain([id]).map(|argument| argument.conflicts_with("FILE")));
    } else if verb == Verb::Amend {
        arguments.extend(terms);
        arguments.push(switch("no-review", "Its implementer finishes it").conflicts_with("review"));
    }
    if verb == Verb::Claim {
        arguments.push(switch("next", "In place of ID: the most urgent ready card. Exit 1 if there is none"));
        let wait =
            switch("wait", "With --next: wait while a card may yet become ready, for at most --timeout");
        arguments.push(wait.conflicts_with("ID"));
        arguments.push(
            switch("take-over", "Take it from an agent or a session that has stopped").conflicts_with("next"),
        );
    }
    if verb == Verb::Put {
        arguments.push(positional("NAME", "What `card get` and artifact:NAME will call it"));
        let file = positional("FILE", "The file, or - for standard input").required(false);
        arguments.push(file.required_unless_present("sha256").conflicts_with("sha256"));
    }
    arguments.extend(usage.text.map(|help| positional("TEXT", help).required(false)));
    arguments.extend(usage.fields.iter().map(|&(name, value, help)| {
        let field = option(name, value, help).action(ArgAction::Append);
        match name {
            "sha256" => field.requires("url"),
            _ => field,
        }
    }));
    let branch_help = match verb {
        Verb::Claim => Some("The branch for the work [default: the current one, or a new name]"),
        Verb::Dispatch => Some("The branch for the work"),
        Verb::Done => {
            Some("Which of the card's branches has all of its work, where this checkout has other work")
        }
        _ => None,
    };
    arguments.extend(branch_help.map(|help| option("branch", "NAME", help)));
    arguments.extend([
        option("agent", "NAME", "Who acts [default: $AGENT_BOARD_AGENT]"),
        option("session", "ID", "Their session [default: $AGENT_BOARD_SESSION]"),
        option("pr", "N", "The pull request that the work is in"),
        option("link", "URL", "A URL or a path in the repository; repeat it for more")
            .action(ArgAction::Append),
        option("if-version", "N", "Refuse unless the card is at this version")
            .value_parser(value_parser!(u32)),
        option("timeout", "SECONDS", "How long landing may take [default: 60]")
            .value_parser(value_parser!(u32)),
    ]);
    command.args(arguments).after_help(format!(
        "Example:\n  agent-board card {} {}",
        verb.command(),
        usage.example
    ))
}

impl clap::Subcommand for Args {
    fn augment_subcommands(mut card: Command) -> Command {
        for (verb, usage) in usages() {
            let (group, name) = words(verb);
            let action = Command::new(name).about(usage.about).defer(with_arguments);
            card = match GROUPS.into_iter().find(|(name, _)| Some(*name) == group) {
                None => card.subcommand(action),
                Some((group, _)) if card.find_subcommand(group).is_some() => {
                    card.mut_subcommand(group, |group| group.subcommand(action))
                }
                Some((group, about)) => {
                    let example =
                        format!("Example:\n  agent-board card {} {}", verb.command(), usage.example);
                    let group =
                        Command::new(group).about(about).after_help(example).subcommand_required(true);
                    card.subcommand(group.arg_required_else_help(true).subcommand(action))
                }
            };
        }
        card
    }

    fn augment_subcommands_for_update(card: Command) -> Command {
        Self::augment_subcommands(card)
    }

    fn has_subcommand(name: &str) -> bool {
        usages().map(|(verb, _)| words(verb)).any(|(group, own)| group.unwrap_or(own) == name)
    }
}

impl clap::FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let innermost = std::iter::successors(matches.subcommand(), |(_, outer)| outer.subcommand()).last();
        let args = innermost
            .and_then(|(name, matches)| Some(Args { verb: named(name)?.0, matches: matches.clone() }));
        args.ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|args| *self = args)
    }
}
