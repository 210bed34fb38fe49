//! The commands that a harness may run unasked: those that start no other program, and write only to the board.

use agent_board_core::cards::Verb;
use agent_board_host::Result;
use serde_json::{Value, json};
use strum::VariantArray;

use super::file::File;
use super::marked::HASH;
use super::servers::SERVER;
use super::{Plan, Wanted};
use crate::harness::{Harness, Rules};

const COMMANDS: [&str; 12] = [
    "active", "blockers", "brief", "check", "news", "overlap", "post", "search", "show", "status", "tail",
    "wait",
];
const CARD_READERS: [&str; 5] = ["get", "inbox", "list", "new", "show"];

/// What follows `card`, in one word.
fn card_commands() -> Vec<String> {
    let actions =
        Verb::VARIANTS.iter().filter(|verb| ![Verb::Archive, Verb::Decide, Verb::Sweep].contains(verb));
    let words = actions.filter_map(|verb| verb.command().split(' ').next().map(String::from));
    Vec::from_iter(words.chain(CARD_READERS.map(String::from)).collect::<std::collections::BTreeSet<_>>())
}

/// For the user, who should know what was allowed.
pub fn describe() -> String {
    format!(
        "Agents may run these without asking, and outside a sandbox: {}, `card` except `archive`, `check`, `decide` and `retro`, and the MCP tools.",
        COMMANDS.join(", ")
    )
}

/// A place in a JSON file: an item of the list at a path, or with a key a member of the object there.
type Rule = (&'static [&'static str], Option<String>, Value);

fn json_rules(form: Rules, command: &str) -> Vec<Rule> {
    let cards = card_commands().into_iter().map(|word| format!("card {word}"));
    let starts: Vec<String> = COMMANDS
        .map(String::from)
        .into_iter()
        .chain(cards)
        .map(|words| format!("{command} {words}"))
        .collect();
    // `sync` is allowed only without options, where a rule can say that.
    let patterns = || starts.iter().map(|start| format!("{start} *")).chain([format!("{command} sync")]);
    let item = |path: &'static [&'static str]| move |text: String| (path, None, json!(text));
    match form {
        Rules::Claude => (patterns()
            .map(|pattern| format!("Bash({pattern})"))
            .chain([format!("mcp__{SERVER}")])
            .map(item(&["permissions", "allow"])))
        .chain(patterns().map(item(&["sandbox", "excludedCommands"])))
        .chain([SERVER.to_owned()].map(item(&["enabledMcpjsonServers"])))
        .collect(),
        Rules::Gemini => (starts
            .iter()
            .map(|start| format!("run_shell_command({start})"))
            .map(item(&["tools", "allowed"])))
        .chain([(&["mcpServers", SERVER][..], Some("trust".to_owned()), json!(true))])
        .collect(),
        Rules::Opencode => {
            patterns().map(|pattern| (&["permission", "bash"][..], Some(pattern), json!("allow"))).collect()
        }
        Rules::Codex => Vec::new(),
    }
}

/// The last part of the rule's path, where the file has it.
fn find(settings: &Value, (path, key, value): &Rule) -> Option<String> {
    let container = settings.pointer(&format!("/{}", path.join("/")))?;
    match key {
        Some(key) => container.get(key).map(|_| key.clone()),
        None => container.as_array()?.iter().position(|item| item == value).map(|place| place.to_string()),
    }
}

/// Whether the harness may post unasked.
pub fn are_there(plan: &Plan, harness: Harness) -> bool {
    let (path, form) = harness.row().rules;
    let sign = match form {
        Rules::Codex => "agent-board:begin".to_owned(),
        _ => format!("{} post", plan.earlier),
    };
    plan.mentions(path, &sign)
}

pub fn add(plan: &mut Plan, wanted: &Wanted, harness: Harness) -> Result {
    let (is_asked, is_respelled) =
        (wanted.rules.contains(&harness), plan.earlier != wanted.command && are_there(plan, harness));
    if is_respelled {
        remove(plan, harness)?;
    } else if !is_asked {
        return Ok(());
    }
    let (path, form) = harness.row().rules;
    if wanted.command.contains(['"', '\'', '$', '\\', '=', '*', '(']) {
        plan.notices.push(format!(
            "no rule of {} can match the command `{}`, so it will ask",
            harness.row().title,
            wanted.command
        ));
        return Ok(());
    }
    if let Rules::Codex = form {
        let rule = |rest: &[Value]| {
            let pattern: Vec<Value> =
                wanted.command.split_whitespace().map(Value::from).chain(rest.iter().cloned()).collect();
            format!("prefix_rule(pattern={}, decision=\"allow\")\n", json!(pattern))
        };
        return plan.own_file(
            path,
            HASH,
            Some(&(rule(&[json!(COMMANDS)]) + &rule(&[json!("card"), json!(card_commands())]))),
        );
    }
    let mut is_one_word = false;
    plan.edit_again(path, &mut |file: &mut File| {
        let settings = file.json()?;
        // OpenCode takes one word for all commands, and a list of rules in its place would allow the rest.
        is_one_word = settings["permission"].is_string() || settings["permission"]["bash"].is_string();
        let missing = json_rules(form, &wanted.command)
            .into_iter()
            .filter(|rule| !is_one_word && find(&settings, rule).is_none());
        missing.into_iter().try_for_each(|(path, key, value)| file.add_json(path, key.as_deref(), value))
    })?;
    plan.notices.extend(
        is_one_word.then(|| format!("{path} has one permission for all commands, which is left as it is")),
    );
    Ok(())
}

pub fn remove(plan: &mut Plan, harness: Harness) -> Result {
    let (path, form) = harness.row().rules;
    if !are_there(plan, harness) {
        return Ok(());
    }
    let rules = json_rules(form, &plan.earlier);
    plan.edit_again(path, &mut |file| {
        if let Rules::Codex = form {
            return file.remove_block(HASH);
        }
        for rule in rules.iter().rev() {
            let settings = file.json()?;
            // A value that the user has changed is theirs.
            let is_ours =
                |key: &String| rule.0.iter().fold(&settings, |value, part| &value[part])[key] == rule.2;
            find(&settings, rule)
                .filter(|_| rule.1.as_ref().is_none_or(is_ours))
                .inspect(|last| file.remove_json(&[rule.0, &[last.as_str()]].concat()));
        }
        Ok(())
    })
}
