//! The lists of commands in `--help` and `card --help`.

use clap::Command;

use super::GROUPS;

/// In the order of a lead's day.
const DAILY: [&str; 10] = [
    "init",
    "card import",
    "run",
    "status",
    "card inbox",
    "card answer",
    "merge",
    "preview",
    "post",
    "search",
];

/// The commands of `card`, by who takes them.
#[rustfmt::skip]
const CARD_GROUPS: [(&str, &[&str]); 6] = [
    ("Anyone", &["list", "show", "inbox", "get", "check", "retro"]),
    ("Whoever plans the work, and so owns its cards", &["import", "add", "new", "amend", "park", "unpark", "drop", "reopen", "archive"]),
    ("The owner, while the work goes on (a human may stand in)", &["answer", "dispatch", "ask", "idle"]),
    ("The implementer", &["claim", "report", "plan", "put", "release", "done"]),
    ("A reviewer", &["review"]),
    ("A human", &["decide", "note"]),
];

const FOOTER: &str = "\
`agent-board card --help` has every action on a card.
Every command takes -C DIR and --json, and `agent-board COMMAND --help` has an example.
Exit codes: 0 done, 1 no, 2 could not run, 3 queued, 4 unsettled (run it again).";

/// The whole program, with these lists in place of clap's flat ones.
pub fn with_lists(program: Command) -> Command {
    let mut lists = list(&program, "The commands of a day", DAILY);
    for (title, commands) in GROUPS {
        let names = commands.iter().map(|command| command.name);
        lists += &list(&program, title, names.filter(|name| !DAILY.contains(name)));
    }
    let template = format!("{{about}}\n\nUsage: agent-board COMMAND [OPTIONS]\n\n{lists}{FOOTER}\n");
    program.help_template(template).mut_subcommand("card", |card| {
        let lists = CARD_GROUPS.map(|(title, names)| list(&card, title, names.iter().copied())).concat();
        card.help_template(format!(
            "{{about}}\n\nUsage: {{usage}}\n\n{lists}Options:\n{{options}}{{after-help}}"
        ))
    })
}

/// Each name may have several words, as `card import` has.
fn list<'n>(parent: &Command, title: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let mut text = format!("{title}:\n");
    for name in names {
        let command = name.split(' ').try_fold(parent, |outer, word| outer.find_subcommand(word));
        let about = command.and_then(Command::get_about).map(ToString::to_string).unwrap_or_default();
        text += &format!("  {name:12} {about}\n");
    }
    text + "\n"
}

#[test]
fn each_command_of_card_is_in_one_group() {
    let program = super::dispatch::definition();
    let card = program.find_subcommand("card").expect("the program has `card`");
    let mut defined: Vec<&str> = card.get_subcommands().map(Command::get_name).collect();
    let mut listed: Vec<&str> = CARD_GROUPS.iter().flat_map(|(_, names)| *names).copied().collect();
    defined.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, defined);
}
