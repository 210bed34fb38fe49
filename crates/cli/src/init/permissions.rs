//! What an agent may use unasked: the MCP tools, and in Claude Code the commands that start no other program and
//! write only to the board.
//!
//! No other harness gets a rule for shell commands. Codex would run them outside its sandbox, Gemini CLI would deny
//! all others, and in OpenCode the rules would replace the user's own.

use std::collections::BTreeSet;

use agent_board_core::cards::Verb;
use agent_board_host::Result;
use serde_json::{Value, json};
use strum::VariantArray;

use super::file::File;
use super::json::pointer;
use super::servers::{APPROVAL, SERVER};
use super::{Plan, Wanted};
use crate::harness::Harness;

const COMMANDS: [&str; 12] = [
    "active", "blockers", "brief", "check", "news", "overlap", "post", "search", "show", "status", "tail",
    "wait",
];
const CARD_READERS: [&str; 4] = ["inbox", "list", "new", "show"];
/// These read or write a file that the agent names, which would get round the user's rules for files.
pub(super) const CARD_COMMANDS_WITH_FILES: [&str; 4] = ["add", "amend", "get", "put"];

/// What follows `card`, in one word.
fn card_commands() -> BTreeSet<String> {
    let actions = Verb::VARIANTS
        .iter()
        .filter(|verb| verb.has_command() && ![Verb::Archive, Verb::Decide].contains(verb));
    let words = actions.filter_map(|verb| verb.command().split(' ').next().map(String::from));
    let words = words.filter(|word| !CARD_COMMANDS_WITH_FILES.contains(&word.as_str()));
    words.chain(CARD_READERS.map(String::from)).collect()
}

/// For the user, who should know what was allowed.
pub fn describe(harnesses: &[Harness]) -> String {
    let mut text = "Agents may use the MCP tools without asking.".to_owned();
    if harnesses.contains(&Harness::Claude) {
        let commands = COMMANDS.join(", ");
        text += &format!(
            " In Claude Code they may also run {commands}, and the card commands that take no file, except `archive`, `check`, `decide` and `retro`."
        );
    }
    text + " No command is let out of a sandbox."
}

/// Each allowed command line, with a wildcard for its options. `sync` is allowed only without any.
pub(super) fn patterns(command: &str) -> Vec<String> {
    let cards = card_commands().into_iter().map(|word| format!("card {word}"));
    let starts = COMMANDS.map(String::from).into_iter().chain(cards);
    starts.map(|words| format!("{command} {words} *")).chain([format!("{command} sync")]).collect()
}

/// An item of the list at a path in a JSON file, or with a key a member of the object there.
pub(super) struct Rule {
    pub path: &'static [&'static str],
    pub key: Option<String>,
    pub value: Value,
}

impl Rule {
    pub fn item(path: &'static [&'static str], text: &str) -> Rule {
        Rule { path, key: None, value: json!(text) }
    }

    /// Its key or its position, where the settings have it.
    pub fn find(&self, settings: &Value) -> Option<String> {
        let container = settings.pointer(&pointer(self.path))?;
        match &self.key {
            Some(key) => container.get(key).map(|_| key.clone()),
            None => container
                .as_array()?
                .iter()
                .position(|item| *item == self.value)
                .map(|place| place.to_string()),
        }
    }

    /// Its name in the record of what was there before `init`.
    fn place(&self) -> String {
        format!("{} has {}", pointer(self.path), self.key.clone().unwrap_or(self.value.to_string()))
    }

    /// A rule that the user wrote first, or whose value they have changed, is theirs and stays.
    pub fn remove(&self, file: &mut File) -> Result {
        if file.originals.remove(&self.place()).is_some() {
            return Ok(());
        }
        let settings = file.json()?;
        let Some(last) = self.find(&settings) else { return Ok(()) };
        let container = settings.pointer(&pointer(self.path)).unwrap_or(&Value::Null);
        if self.key.is_none() || container[&last] == self.value {
            file.remove_json(&[self.path, &[last.as_str()]].concat());
        }
        Ok(())
    }
}

/// The JSON file that holds a harness's rules, and those rules. Codex has its one beside the server, and OpenCode
/// allows a server's tools by itself.
fn rules(harness: Harness, command: &str) -> Option<(&'static str, Vec<Rule>)> {
    let rules = match harness {
        Harness::Claude => {
            let mut allowed = vec![format!("mcp__{SERVER}")];
            if can_be_matched(command) {
                for shell in ["Bash", "PowerShell"] {
                    allowed.extend(patterns(command).iter().map(|pattern| format!("{shell}({pattern})")));
                }
            }
            let allowed = allowed.iter().map(|text| Rule::item(&["permissions", "allow"], text));
            allowed.chain([Rule::item(&["enabledMcpjsonServers"], SERVER)]).collect()
        }
        Harness::Gemini => {
            vec![Rule { path: &["mcpServers", SERVER], key: Some("trust".to_owned()), value: json!(true) }]
        }
        Harness::Codex | Harness::Opencode => return None,
    };
    Some((harness.row().hooks.file(), rules))
}

fn can_be_matched(command: &str) -> bool {
    !command.contains(['"', '\'', '$', '\\', '=', '*', '('])
}

/// Whether the harness may use the board unasked.
pub fn are_there(plan: &Plan, harness: Harness) -> bool {
    match rules(harness, &plan.earlier) {
        Some((path, rules)) => plan.json(path).is_some_and(|settings| rules[0].find(&settings).is_some()),
        None => {
            let sign = if harness == Harness::Codex { APPROVAL } else { SERVER };
            harness.row().servers.0.iter().any(|path| plan.mentions(path, sign))
        }
    }
}

pub fn add(plan: &mut Plan, wanted: &Wanted, harness: Harness) -> Result {
    let is_first = !are_there(plan, harness);
    let is_kept_up = harness == Harness::Claude && !is_first;
    // Otherwise a rule that the user has deleted stays deleted.
    let is_outdated = plan.earlier != wanted.command
        || plan.harms.iter().any(|(path, _)| *path == harness.row().hooks.file());
    let starts_anew = is_kept_up && is_outdated;
    if starts_anew {
        remove(plan, harness)?;
    } else if !wanted.allows(harness) {
        return Ok(());
    }
    let Some((path, rules)) = rules(harness, &wanted.command) else { return Ok(()) };
    if harness == Harness::Claude && !can_be_matched(&wanted.command) {
        let command = &wanted.command;
        plan.notices
            .push(format!("no rule of Claude Code can match the command `{command}`, so it will ask"));
    }
    plan.edit_again(path, &mut |file| {
        let settings = file.json()?;
        for rule in &rules {
            if rule.find(&settings).is_none() {
                file.add_json(rule.path, rule.key.as_deref(), rule.value.clone())?;
            } else if is_first || starts_anew {
                file.originals.insert(rule.place(), String::new());
            }
        }
        Ok(())
    })
}

pub fn remove(plan: &mut Plan, harness: Harness) -> Result {
    match rules(harness, &plan.earlier) {
        Some((path, rules)) if are_there(plan, harness) => {
            plan.edit_again(path, &mut |file| rules.iter().rev().try_for_each(|rule| rule.remove(file)))
        }
        _ => Ok(()),
    }
}
