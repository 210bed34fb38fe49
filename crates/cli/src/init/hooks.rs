//! Our hooks, in each harness's settings.

use agent_board_host::Result;
use serde_json::{Value, json};

use super::file::File;
use super::marked::SLASHES;
use super::{Plan, Wanted, spelling};
use crate::harness::{Harness, Hooks};

pub const PERSONAL_SETTINGS: &str = ".claude/settings.local.json";

/// A hook of ours in a settings file.
struct Installed {
    /// From the top of the file.
    path: [String; 5],
    /// What follows the program in its command.
    arguments: String,
}

/// `earlier` is the repository's spelling, as the hooks have it.
fn installed(settings: &Value, harness: Harness, earlier: &str) -> Vec<Installed> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter().enumerate();
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, hooks) in items(groups) {
            for (place, hook) in items(&hooks["hooks"]) {
                let line = hook["command"].as_str().unwrap_or_default();
                let Some(at) = line.find(&format!(" hook {}", harness.row().name)) else { continue };
                if line[..at].contains(spelling::NATIVE) || line[..at] == *earlier {
                    let path =
                        ["hooks", event, &group.to_string(), "hooks", &place.to_string()].map(String::from);
                    found.push(Installed { path, arguments: line[at..].to_owned() });
                }
            }
        }
    }
    found
}

fn spelled(harness: Harness, command: &str) -> String {
    let project = if let Hooks::Settings { project, .. } = harness.row().hooks { project } else { None };
    spelling::anchored(command, project)
}

/// Whether the repository has our hooks for a harness.
pub fn are_there(plan: &Plan, harness: Harness) -> bool {
    match harness.row().hooks {
        Hooks::Plugin { file } => plan.mentions(file, "agent-board:begin"),
        Hooks::Settings { file, .. } => {
            let start =
                json!(format!("{} hook {}", spelled(harness, &plan.earlier), harness.row().name)).to_string();
            plan.mentions(file, start.trim_end_matches('"'))
        }
    }
}

/// Adds what was asked for, and keeps what is there in step with the command.
pub fn add(plan: &mut Plan, wanted: &Wanted, harness: Harness) -> Result {
    if !wanted.hooks.contains(&harness) && !are_there(plan, harness) {
        return Ok(());
    }
    let Hooks::Plugin { file } = harness.row().hooks else {
        return add_to(plan, harness.row().hooks.file(), wanted, harness);
    };
    let gate = if wanted.gates || plan.mentions(file, "--gate\"];") { " --gate" } else { "" };
    let line = format!(
        "{} hook {}{}{gate}",
        wanted.command,
        harness.row().name,
        if wanted.pushes { "" } else { " --no-push" }
    );
    let script =
        include_str!("opencode.js").replace("[\"{command}\"]", &json!(spelling::words(&line)).to_string());
    plan.own_file(file, SLASHES, Some(&script))
}

pub fn add_to(plan: &mut Plan, path: &str, wanted: &Wanted, harness: Harness) -> Result {
    let Hooks::Settings { events, gate: (gate, gate_time, tools), .. } = harness.row().hooks else {
        return Ok(());
    };
    let (earlier, command) = (spelled(harness, &plan.earlier), spelled(harness, &wanted.command));
    plan.edit_again(path, &mut |file| {
        let there = installed(&file.json()?, harness, &earlier);
        let now_pushes = wanted.pushes && wanted.hooks.contains(&harness);
        for hook in &there {
            let arguments = if now_pushes { hook.arguments.replace(" --no-push", "") } else { hook.arguments.clone() };
            if earlier != command || arguments != hook.arguments {
                let path: Vec<&str> = hook.path.iter().map(String::as_str).chain(["command"]).collect();
                file.replace_json(&path, &json!([command.as_str(), &arguments].concat()));
            }
        }
        // A stored matcher of this form misses some of Codex's launches.
        for hook in there.iter().filter(|hook| hook.path[1] == gate) {
            let path = ["hooks", gate, &hook.path[2], "matcher"];
            if file.json()?.pointer(&format!("/{}", path.join("/"))).is_some_and(|old| old == "Bash|Agent|Task") {
                file.replace_json(&path, &json!(tools));
            }
        }
        let events = events.iter().copied().chain(wanted.gates.then_some((gate, gate_time))).filter(|_| wanted.hooks.contains(&harness));
        for (event, timeout) in events.filter(|(event, _)| there.iter().all(|hook| hook.path[1] != *event)) {
            let option = match wanted.pushes {
                _ if event == gate => " --gate",
                true => "",
                false => " --no-push",
            };
            let hooks = json!([{ "type": "command", "command": format!("{command} hook {}{option}", harness.row().name), "timeout": timeout }]);
            let group = if event == gate { json!({ "matcher": tools, "hooks": hooks }) } else { json!({ "hooks": hooks }) };
            file.add_json(&["hooks", event], None, group)?;
        }
        Ok(())
    })
}

pub fn remove(plan: &mut Plan, harness: Harness) -> Result {
    match harness.row().hooks {
        Hooks::Plugin { file } => plan.own_file(file, SLASHES, None),
        Hooks::Settings { file, .. } => remove_from(plan, file, harness),
    }
}

pub fn remove_from(plan: &mut Plan, path: &str, harness: Harness) -> Result {
    if !plan.mentions(path, " hook ") {
        return Ok(());
    }
    let earlier = spelled(harness, &plan.earlier);
    plan.edit_again(path, &mut |file: &mut File| {
        while let Some(hook) = installed(&file.json()?, harness, &earlier).pop() {
            let path = hook.path.each_ref().map(String::as_str);
            let has_others = file.json()?.pointer(&format!("/{}/1", path[..4].join("/"))).is_some();
            file.remove_json(if has_others { &path } else { &path[..3] });
        }
        Ok(())
    })
}
