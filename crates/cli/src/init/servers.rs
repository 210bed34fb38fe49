//! Our MCP server, in each harness's settings.

use agent_board_host::Result;
use bstr::ByteSlice;
use serde_json::{Value, json};

use super::file::File;
use super::marked::HASH;
use super::{Plan, Wanted, spelling};
use crate::harness::{Harness, Servers};

pub const SERVER: &str = "agent-board";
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
    spelling::words(&format!("{} mcp", spelling::anchored(command, None)))
}

/// The key that lists the servers, and our entry there.
fn entry(form: Servers, command: &str) -> (&'static str, Value) {
    let words = words(command);
    match form {
        Servers::Opencode => ("mcp", json!({ "type": "local", "command": words })),
        _ => ("mcpServers", json!({ "command": words[0], "args": words[1..] })),
    }
}

/// Adds what was asked for, and keeps what is there in step with the command.
pub fn add(plan: &mut Plan, wanted: &Wanted, harness: Harness) -> Result {
    let ((path, form), is_asked) = (harness.row().servers, wanted.servers.contains(&harness));
    if !is_asked && !plan.mentions(path, SERVER) {
        return Ok(());
    }
    let ((list, before), (_, now)) = (entry(form, &plan.earlier), entry(form, &wanted.command));
    plan.edit_again(path, &mut |file| {
        if form == Servers::Toml {
            return add_toml(file, wanted, harness);
        }
        if form == Servers::Opencode && file.text.is_empty() {
            file.add_json(&[], Some("$schema"), json!(OPENCODE_SCHEMA))?;
        }
        let there = &file.json()?[list][SERVER];
        if there.is_null() && is_asked {
            return file.add_json(&[list], Some(SERVER), now.clone());
        }
        if before != now && ["command", "args"].iter().all(|key| there[key] == before[key]) {
            ["command", "args"].iter().for_each(|key| file.replace_json(&[list, SERVER, key], &now[key]));
        }
        Ok(())
    })
}

fn add_toml(file: &mut File, wanted: &Wanted, harness: Harness) -> Result {
    const APPROVAL: &str = "default_tools_approval_mode = \"approve\"\n";
    let has_server =
        file.toml()?.get("mcp_servers").is_some_and(|servers| servers.get_ref().get(SERVER).is_some());
    let block = file.block(HASH)?;
    if block.is_none() && (has_server || !wanted.servers.contains(&harness)) {
        return Ok(());
    }
    let is_approved = wanted.rules.contains(&harness)
        || block.is_some_and(|block| file.text[block.bytes].contains_str(APPROVAL.trim()));
    let words = words(&wanted.command);
    let (command, arguments, variables) = (json!(words[0]), json!(words[1..]), json!(CODEX_VARIABLES));
    let approval = if is_approved { APPROVAL } else { "" };
    file.put_block(HASH, &format!("[mcp_servers.{SERVER}]\ncommand = {command}\nargs = {arguments}\nenv_vars = {variables}\n{approval}"))?;
    if file.toml().is_err() {
        let at = file.text.find("mcp_servers").unwrap_or_default();
        return Err(file.damaged_at(at, "`mcp_servers` is an inline table, which cannot be added to"));
    }
    Ok(())
}

pub fn remove(plan: &mut Plan, harness: Harness) -> Result {
    let (path, form) = harness.row().servers;
    if !plan.mentions(path, SERVER) {
        return Ok(());
    }
    plan.edit_again(path, &mut |file| match form {
        Servers::Toml => file.remove_block(HASH),
        _ => {
            file.json()?;
            file.remove_json(&[entry(form, SERVER).0, SERVER]);
            if file.json()? == json!({ "$schema": OPENCODE_SCHEMA }) {
                file.text.clear();
            }
            Ok(())
        }
    })
}
