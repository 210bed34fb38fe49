//! The settings of each harness: its hooks, and its MCP servers.

use agent_board_host::Result;
use serde_json::{Value, json};
use toml::de::DeTable;

use super::file::File;
use super::marked::HASH;
use super::{Plan, Wanted, spelling};
use crate::harness::Harness;

const SERVER: &str = "agent-board";
pub const PERSONAL_SETTINGS: &str = ".claude/settings.local.json";
const CLAUDE_SERVERS: &str = ".mcp.json";
const CODEX_SERVERS: &str = ".codex/config.toml";
/// Each event, with the seconds that it may take. Codex allows a session's end no more than three.
const EVENTS: [(&str, u32); 5] = [
    ("SessionStart", 30),
    ("SubagentStart", 30),
    ("PostToolUse", 10),
    ("SubagentStop", 10),
    ("SessionEnd", 3),
];
const GATE: (&str, u32) = ("PreToolUse", 30);
/// Codex gives a server only the variables that its settings name.
const CODEX_VARIABLES: [&str; 6] = [
    "AGENT_BOARD_AGENT",
    "AGENT_BOARD_SESSION",
    "AGENT_BOARD_HOME",
    "AGENT_BOARD_PUSH",
    "AGENT_BOARD_TOKEN",
    "SSH_AUTH_SOCK",
];

fn hooks_file(harness: Harness) -> &'static str {
    match harness {
        Harness::Claude => ".claude/settings.json",
        Harness::Codex => ".codex/hooks.json",
    }
}

/// A hook of ours in a settings file.
struct Installed {
    /// From the top of the file.
    path: [String; 5],
    /// What follows the program in its command.
    arguments: String,
}

fn installed(settings: &Value, harness: Harness, earlier_command: &str) -> Vec<Installed> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter().enumerate();
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, hooks) in items(groups) {
            for (place, hook) in items(&hooks["hooks"]) {
                let line = hook["command"].as_str().unwrap_or_default();
                let Some(at) = line.find(&format!(" hook {}", harness.as_str())) else { continue };
                if line[..at].contains(SERVER) || line[..at] == *earlier_command {
                    let path =
                        ["hooks", event, &group.to_string(), "hooks", &place.to_string()].map(String::from);
                    found.push(Installed { path, arguments: line[at..].to_owned() });
                }
            }
        }
    }
    found
}

/// Adds what was asked for, and keeps what is there in step with the command.
pub fn add(plan: &mut Plan, wanted: &Wanted) -> Result {
    let earlier = spelling::in_use(plan.context);
    for harness in Harness::ALL {
        let is_asked = wanted.hooks.contains(&harness);
        if is_asked
            || plan.mentions(
                hooks_file(harness),
                &format!("{} hook {}", json!(earlier).to_string().trim_matches('"'), harness.as_str()),
            )
        {
            plan.edit(hooks_file(harness), &mut |file| add_hooks(file, harness, wanted, &earlier))?;
        }
    }
    let [before, now] = [&earlier, &wanted.command].map(|command| spelling::words(&format!("{command} mcp")));
    if wanted.servers.contains(&Harness::Claude) || plan.mentions(CLAUDE_SERVERS, SERVER) {
        plan.edit(CLAUDE_SERVERS, &mut |file| {
            let server = &file.json()?["mcpServers"][SERVER];
            if server.is_null() && wanted.servers.contains(&Harness::Claude) {
                return file.add_json(
                    &["mcpServers"],
                    Some(SERVER),
                    json!({ "command": now[0], "args": now[1..] }),
                );
            }
            if before != now && server["command"] == before[0] && server["args"] == json!(before[1..]) {
                file.replace_json(&["mcpServers", SERVER, "command"], &json!(now[0]));
                file.replace_json(&["mcpServers", SERVER, "args"], &json!(now[1..]));
            }
            Ok(())
        })?;
    }
    if wanted.servers.contains(&Harness::Codex) || plan.mentions(CODEX_SERVERS, SERVER) {
        plan.edit(CODEX_SERVERS, &mut |file| {
            add_codex_server(file, &now, wanted.servers.contains(&Harness::Codex))
        })?;
    }
    Ok(())
}

pub fn add_personal(plan: &mut Plan, wanted: &Wanted) -> Result {
    if !wanted.hooks.contains(&Harness::Claude) {
        return Ok(());
    }
    let earlier = spelling::in_use(plan.context);
    plan.edit(PERSONAL_SETTINGS, &mut |file| add_hooks(file, Harness::Claude, wanted, &earlier))
}

pub fn remove_personal(plan: &mut Plan) -> Result {
    remove_hooks(plan, PERSONAL_SETTINGS, Harness::Claude)
}

fn remove_hooks(plan: &mut Plan, path: &str, harness: Harness) -> Result {
    if !plan.mentions(path, " hook ") {
        return Ok(());
    }
    let earlier = spelling::in_use(plan.context);
    plan.edit(path, &mut |file| {
        while let Some(hook) = installed(&file.json()?, harness, &earlier).pop() {
            let path = hook.path.each_ref().map(String::as_str);
            let has_others = file.json()?.pointer(&format!("/{}/1", path[..4].join("/"))).is_some();
            file.remove_json(if has_others { &path } else { &path[..3] });
        }
        Ok(())
    })
}

fn add_hooks(file: &mut File, harness: Harness, wanted: &Wanted, earlier: &str) -> Result {
    let there = installed(&file.json()?, harness, earlier);
    for hook in there.iter().filter(|_| earlier != wanted.command) {
        let path: Vec<&str> = hook.path.iter().map(String::as_str).chain(["command"]).collect();
        file.replace_json(&path, &json!([wanted.command.as_str(), &hook.arguments].concat()));
    }
    let events =
        EVENTS.into_iter().chain(wanted.gates.then_some(GATE)).filter(|_| wanted.hooks.contains(&harness));
    for (event, timeout) in events.filter(|(event, _)| there.iter().all(|hook| hook.path[1] != *event)) {
        let option = if event == GATE.0 {
            " --gate"
        } else if wanted.pushes {
            ""
        } else {
            " --no-push"
        };
        let command = format!("{} hook {}{option}", wanted.command, harness.as_str());
        let hooks = json!([{ "type": "command", "command": command, "timeout": timeout }]);
        let group = if event == GATE.0 {
            json!({ "matcher": "Bash|Agent|Task", "hooks": hooks })
        } else {
            json!({ "hooks": hooks })
        };
        file.add_json(&["hooks", event], None, group)?;
    }
    Ok(())
}

fn add_codex_server(file: &mut File, words: &[String], is_asked: bool) -> Result {
    let table = file.toml()?;
    let has_server = table.get("mcp_servers").is_some_and(|servers| servers.get_ref().get(SERVER).is_some());
    if file.block(HASH)?.is_some() || (is_asked && !has_server) {
        let (command, arguments, variables) = (json!(words[0]), json!(words[1..]), json!(CODEX_VARIABLES));
        file.put_block(
            HASH,
            &format!(
                "[mcp_servers.{SERVER}]\ncommand = {command}\nargs = {arguments}\nenv_vars = {variables}\n"
            ),
        )?;
        if DeTable::parse(&file.text).is_err() {
            let at = file.text.find("mcp_servers").unwrap_or_default();
            return Err(file.damaged_at(at, "`mcp_servers` is an inline table, which cannot be added to"));
        }
    }
    Ok(())
}

pub fn remove(plan: &mut Plan) -> Result {
    Harness::ALL.into_iter().try_for_each(|harness| remove_hooks(plan, hooks_file(harness), harness))?;
    if plan.mentions(CLAUDE_SERVERS, SERVER) {
        plan.edit(CLAUDE_SERVERS, &mut |file| {
            file.json().map(|_| file.remove_json(&["mcpServers", SERVER]))
        })?;
    }
    if plan.has_file(CODEX_SERVERS) {
        plan.edit(CODEX_SERVERS, &mut |file| file.remove_block(HASH))?;
    }
    Ok(())
}
