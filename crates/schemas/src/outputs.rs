//! Which type each command prints with `--json`.

use agent_board_cli::commands::{self, card, key};
use agent_board_cli::{brief, console, listing, news, receipt, runner, validate};
use agent_board_core::cards::{Detail, Retro, View};

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

/// They speak a protocol of their own, or pass another program's output through.
const WITHOUT_JSON: &[&str] = &["hook", "lsp", "mcp", "run"];
/// Stands for each `card` command that is not named.
const CARD_ACTIONS: &str = "card *";

pub struct Output {
    pub name: &'static str,
    commands: &'static [&'static str],
    pub schema: Schema,
}

fn output<T: JsonSchema>(name: &'static str, commands: &'static [&'static str]) -> Output {
    let mut schema =
        SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), format!("agent-board {name}").into());
    Output { name, commands, schema }
}

pub fn all() -> Vec<Output> {
    vec![
        output::<console::Failure>("error", &[]),
        output::<receipt::Receipt>("receipt", &["post", "redact"]),
        output::<listing::Listing>("listing", &["search", "show", "active", "blockers", "tail"]),
        output::<commands::render::Rendered>("render", &["render"]),
        output::<validate::Report>("validate", &["validate"]),
        output::<commands::rewrap::Rewrapped>("rewrap", &["rewrap"]),
        output::<commands::sync::Synced>("sync", &["sync"]),
        output::<commands::archive::Archived>("archive", &["archive"]),
        output::<commands::init::Initialized>("init", &["init"]),
        output::<commands::doctor::Diagnosis>("doctor", &["doctor"]),
        output::<brief::Brief>("brief", &["brief"]),
        output::<commands::status::Status>("status", &["status"]),
        output::<commands::check::Answer>("check", &["check"]),
        output::<news::News>("news", &["news"]),
        output::<commands::overlap::Overlaps>("overlap", &["overlap"]),
        output::<commands::merge::Output>("merge", &["merge"]),
        output::<runner::event::Event>("run-event", &["run --next"]),
        output::<commands::wait::Waited>("wait", &["wait"]),
        output::<commands::sweep::Swept>("sweep", &["sweep"]),
        output::<commands::sweep::Wake>("wake", &[]),
        output::<card::report::Output>("card-action", &[CARD_ACTIONS]),
        output::<card::report::Planned>("card-contracts", &["card add", "card amend"]),
        output::<card::list::Output>("card-list", &["card list"]),
        output::<Detail>("card-show", &["card show"]),
        output::<View>("card-view", &["card show --as"]),
        output::<card::show::ContractText>("card-contract", &["card show --contract"]),
        output::<card::import::Output>("card-import", &["card import"]),
        output::<card::inbox::Output>("card-inbox", &["card inbox"]),
        output::<card::get::Output>("card-get", &["card get"]),
        output::<card::check::Output>("card-check", &["card check"]),
        output::<Retro>("card-retro", &["card retro"]),
        output::<card::new::Output>("card-new", &["card new"]),
        output::<key::Made>("key", &["key new", "key rotate"]),
        output::<key::Trusted>("key-trust", &["key revoke", "key accept"]),
        output::<key::Keys>("key-list", &["key list"]),
        output::<key::Signed>("key-payload", &["key payload"]),
        output::<commands::audit::Audit>("audit", &["audit"]),
        output::<commands::preview::Previewed>("preview", &["preview"]),
        output::<commands::completions::Generated>("generated", &["completions", "man"]),
    ]
}

fn leaves(command: &clap::Command, words: &str) -> Vec<String> {
    let below = command.get_subcommands().filter(|below| below.get_name() != "help");
    let found: Vec<String> =
        below.flat_map(|below| leaves(below, format!("{words} {}", below.get_name()).trim())).collect();
    if found.is_empty() { vec![words.to_owned()] } else { found }
}

/// The schema's file for each command of the program, or null where it has none.
pub fn index() -> Value {
    let outputs = all();
    let file = |command: &str| {
        outputs
            .iter()
            .find(|output| output.commands.contains(&command))
            .map(|output| format!("{}.json", output.name))
    };
    let named = outputs.iter().flat_map(|output| output.commands).filter(|command| **command != CARD_ACTIONS);
    let mut commands = leaves(&agent_board_cli::definition(), "");
    commands.extend(named.map(|command| command.to_string()));
    commands.retain(|command| !WITHOUT_JSON.contains(&command.as_str()));
    commands.sort();
    let row = |command: String| {
        let file = file(&command).or_else(|| file(CARD_ACTIONS).filter(|_| command.starts_with("card ")));
        (command, Value::from(file))
    };
    commands.into_iter().map(row).collect::<Map<_, _>>().into()
}

#[test]
fn every_command_has_a_schema() {
    let index = index();
    let lacking: Vec<_> =
        index.as_object().into_iter().flatten().filter(|(_, file)| file.is_null()).collect();
    assert!(lacking.is_empty(), "add {lacking:?} to `all`");
}
