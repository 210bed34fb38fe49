//! Our MCP server, in each harness's settings.

use agent_board_host::Result;
use bstr::ByteSlice;
use serde_json::{Value, json};

use super::file::File;
use super::marked::HASH;
use super::{Plan, Wanted, outdated, spelling};
use crate::harness::{Harness, Servers};

pub const SERVER: &str = "agent-board";
/// Lets the server's tools write unasked, in Codex.
pub const APPROVAL: &str = "default_tools_approval_mode = \"approve\"";
/// OpenCode adds it to a file that has none, which would show as a change in every clone.
const OPENCODE_SCHEMA: &str = "https://opencode.ai/config.json";
/// Codex gives a server only the variables that its settings name.
const CODEX_VARIABLES: [&str; 8] = [
    "AGENT_BOARD_AGENT",
    "AGENT_BOARD_SESSION",
    "AGENT_BOARD_PACKAGE",
    "AGENT_BOARD_SUPERVISED",
    "AGENT_BOARD_HOME",
    "AGENT_BOARD_PUSH",
    "AGENT_BOARD_TOKEN",
    "SSH_AUTH_SOCK",
];

fn words(command: &str) -> Vec<String> {
    spelling::words(&format!("{command} mcp"))
}

/// The key that lists the servers, and our entry there.
fn entry(form: Servers, command: &str) -> (&'static str, Value) {
    let words = words(command);
    match form {
        Servers::Opencode => ("mcp", json!({ "type": "local", "command": words })),
        _ => ("mcpServers", json!({ "command": words[0], "args": words[1..] })),
    }
}

/// The file that has our server, or else the one that should get it.
fn file_of(plan: &Plan, harness: Harness) -> &'static str {
    let files = harness.row().servers.0;
    let with_ours = files.iter().find(|path| plan.mentions(path, SERVER));
    with_ours.or_else(|| files.iter().find(|path| plan.has_file(path))).unwrap_or(&files[files.len() - 1])
}

pub fn is_there(plan: &Plan, harness: Harness) -> bool {
    let (path, form) = (file_of(plan, harness), harness.row().servers.1);
    match form {
        Servers::Toml => plan.mentions(path, &format!("mcp_servers.{SERVER}")),
        _ => plan.json(path).is_some_and(|settings| !settings[entry(form, SERVER).0][SERVER].is_null()),
    }
}

/// Adds what was asked for, and keeps what is there in step with the command.
pub fn add(plan: &mut Plan, wanted: &Wanted, harness: Harness) -> Result {
    let path = file_of(plan, harness);
    let form = harness.row().servers.1;
    let is_asked = wanted.servers.contains(&harness);
    if !is_asked && !plan.mentions(path, SERVER) {
        return Ok(());
    }
    let (list, before) = entry(form, &plan.earlier);
    let (_, now) = entry(form, &wanted.command);
    plan.edit_again(path, &mut |file| {
        if form == Servers::Toml {
            return add_toml(file, wanted, harness);
        }
        let settings = file.json()?;
        if form == Servers::Opencode && file.text.is_empty() {
            file.add_json(&[], Some("$schema"), json!(OPENCODE_SCHEMA))?;
        } else if has_only_schema(&settings) && is_asked {
            file.mark_as_empty();
        }
        let there = &settings[list][SERVER];
        if there.is_null() && is_asked {
            return file.add_json(&[list], Some(SERVER), now.clone());
        }
        let is_ours = is_ours(there, &before);
        for key in ["command", "args"].into_iter().filter(|key| is_ours && there[key] != now[key]) {
            file.replace_json(&[list, SERVER, key], &now[key]);
        }
        Ok(())
    })
}

/// A server of our name that runs another command is the user's own.
fn is_ours(there: &Value, ours: &Value) -> bool {
    ["command", "args"].iter().all(|key| there[key] == ours[key])
        || there.to_string().contains(outdated::LAUNCHER)
}

fn has_only_schema(settings: &Value) -> bool {
    *settings == json!({ "$schema": OPENCODE_SCHEMA })
}

fn add_toml(file: &mut File, wanted: &Wanted, harness: Harness) -> Result {
    let has_server =
        file.toml()?.get("mcp_servers").is_some_and(|servers| servers.get_ref().get(SERVER).is_some());
    let block = file.block(HASH)?;
    if block.is_none() && (has_server || !wanted.servers.contains(&harness)) {
        return Ok(());
    }
    let is_approved =
        wanted.allows(harness) || block.is_some_and(|block| file.text[block.bytes].contains_str(APPROVAL));
    let words = words(&wanted.command);
    let (command, arguments, variables) = (json!(words[0]), json!(words[1..]), json!(CODEX_VARIABLES));
    let approval = if is_approved { format!("{APPROVAL}\n") } else { String::new() };
    file.put_block(HASH, &format!("[mcp_servers.{SERVER}]\ncommand = {command}\nargs = {arguments}\nenv_vars = {variables}\n{approval}"))?;
    if file.toml().is_err() {
        let at = file.text.find("mcp_servers").unwrap_or_default();
        return Err(file.damaged_at(at, "`mcp_servers` is an inline table, which cannot be added to"));
    }
    Ok(())
}

pub fn remove(plan: &mut Plan, harness: Harness) -> Result {
    let (path, form) = (file_of(plan, harness), harness.row().servers.1);
    if !plan.mentions(path, SERVER) {
        return Ok(());
    }
    let (list, ours) = entry(form, &plan.earlier);
    plan.edit_again(path, &mut |file| match form {
        Servers::Toml => file.remove_block(HASH),
        _ if !is_ours(&file.json()?[list][SERVER], &ours) => Ok(()),
        _ => {
            file.remove_json(&[list, SERVER]);
            // A comment is the user's, so the file must be plain JSON.
            if serde_json::from_slice(&file.text).is_ok_and(|settings| has_only_schema(&settings)) {
                file.clear();
            }
            Ok(())
        }
    })
}
