//! Our hooks, in each harness's settings.

use agent_board_host::Result;
use serde_json::{Value, json};

use super::file::File;
use super::json::pointer;
use super::marked::{BEGIN, SLASHES};
use super::{Plan, Wanted, outdated, spelling};
use crate::harness::{Harness, Hooks, Replies};
use crate::hook::Reply;

pub const PERSONAL_SETTINGS: &str = ".claude/settings.local.json";
const GATE: &str = " --gate";
const START: &str = "SessionStart";
/// Some harnesses block a tool whose hook fails, as it does where the program is not installed.
const NEVER_FAIL: &str = "; exit 0";
/// PowerShell has other words for a condition, and would refuse the whole line. It only skips an `eval`.
const IF_MISSING: &str = "; eval 'command -v ";

/// A hook of ours in a settings file.
struct Installed {
    /// From the top of the file.
    path: [String; 5],
    line: String,
    /// How the line spells the program.
    command: String,
    /// From ` hook` to the last option.
    arguments: String,
}

impl Installed {
    fn event(&self) -> &str {
        &self.path[1]
    }

    /// A line that runs other commands too was written by the user.
    fn is_users_line(&self, earlier: &str) -> bool {
        let runs_more = |part: &str| part.contains([';', '&', '|']);
        runs_more(&self.arguments) || (self.command != earlier && runs_more(&self.command))
    }
}

/// `earlier` is the repository's spelling.
fn installed(settings: &Value, harness: Harness, earlier: &str) -> Vec<Installed> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter().enumerate();
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, hooks) in items(groups) {
            for (place, hook) in items(&hooks["hooks"]) {
                let line = hook["command"].as_str().unwrap_or_default();
                let Some(at) = line.find(&format!(" hook {}", harness.profile().name)) else { continue };
                let (command, rest) = line.split_at(at);
                if command.contains(spelling::NATIVE)
                    || command.contains(outdated::LAUNCHER)
                    || command == earlier
                {
                    let arguments =
                        rest.split(IF_MISSING).next().unwrap_or(rest).trim_end_matches(NEVER_FAIL);
                    found.push(Installed {
                        path: ["hooks", event, &group.to_string(), "hooks", &place.to_string()]
                            .map(String::from),
                        line: line.to_owned(),
                        command: command.to_owned(),
                        arguments: arguments.to_owned(),
                    });
                }
            }
        }
    }
    found
}

/// A hook's shell line. Where the program is missing, the session hears of that once, as it starts.
fn line(harness: Harness, event: &str, command: &str, arguments: &str, how_to_install: &str) -> String {
    let reply = if event == START { Reply::Tell(how_to_install.to_owned()) } else { Reply::Nothing };
    let text = match (harness.profile().replies, reply) {
        // The others take plain text at a start, which is easier to read in their settings.
        (Replies::Claude, Reply::Tell(text)) => Some(text),
        (form, reply) => reply.to_json(form, event).map(|json| json!(json.to_string()).to_string()),
    };
    let program = command.split(' ').next().unwrap_or_default();
    let if_missing = match text {
        Some(text) if !program.contains(['\'', '"', '=']) => {
            format!("{IF_MISSING}{program} >/dev/null || echo {text}'")
        }
        _ => String::new(),
    };
    [command, arguments, &if_missing, NEVER_FAIL].concat()
}

fn no_push(wanted: &Wanted) -> &'static str {
    if wanted.pushes { "" } else { " --no-push" }
}

/// Whether the repository has our hooks for a harness.
pub fn are_there(plan: &Plan, harness: Harness) -> bool {
    match harness.row().hooks {
        Hooks::Plugin { file, .. } => plan.mentions(file, BEGIN),
        Hooks::Settings { file, .. } => are_in(plan, file, harness),
    }
}

pub fn are_in(plan: &Plan, path: &str, harness: Harness) -> bool {
    plan.json(path).is_some_and(|settings| !installed(&settings, harness, &plan.earlier).is_empty())
}

/// Adds what was asked for, and keeps what is there in step with the command.
pub fn add(plan: &mut Plan, wanted: &Wanted, harness: Harness) -> Result {
    if !wanted.hooks.contains(&harness) && !are_there(plan, harness) {
        return Ok(());
    }
    let Hooks::Plugin { file, gated_tools } = harness.row().hooks else {
        return add_to(plan, harness.row().hooks.file(), wanted, harness);
    };
    let gates = wanted.gates || plan.mentions(file, "--gate\"];");
    let gate = if gates { GATE } else { "" };
    let line = format!("{} hook {}{}{gate}", wanted.command, harness.profile().name, no_push(wanted));
    let script = include_str!("opencode.js")
        .replace("[\"{command}\"]", &json!(spelling::words(&line)).to_string())
        .replace("[\"{gated}\"]", &json!(if gates { gated_tools } else { &[] }).to_string())
        .replace("{missing}", &spelling::how_to_install(plan.checkout, &wanted.command));
    plan.own_file(file, SLASHES, Some(&script))
}

pub fn add_to(plan: &mut Plan, path: &str, wanted: &Wanted, harness: Harness) -> Result {
    let Hooks::Settings { events, gate: (gate, gate_time, tools), own_tools, .. } = harness.row().hooks
    else {
        return Ok(());
    };
    let earlier = plan.earlier.clone();
    let how_to_install = spelling::how_to_install(plan.checkout, &wanted.command);
    let is_asked = wanted.hooks.contains(&harness);
    plan.edit_again(path, &mut |file| {
        let there = installed(&file.json()?, harness, &earlier);
        let mut is_outdated = false;
        for hook in there.iter().filter(|hook| !hook.is_users_line(&earlier)) {
            is_outdated |= !hook.line.ends_with(NEVER_FAIL);
            // A spelling that the user gave this one hook stays, until the repository's changes.
            let command = if earlier == wanted.command { &hook.command } else { &wanted.command };
            let now_pushes = wanted.pushes && is_asked;
            let arguments =
                if now_pushes { hook.arguments.replace(" --no-push", "") } else { hook.arguments.clone() };
            let line = line(harness, hook.event(), command, &arguments, &how_to_install);
            if line != hook.line {
                let path: Vec<&str> = hook.path.iter().map(String::as_str).chain(["command"]).collect();
                file.replace_json(&path, &json!(line));
            }
        }
        // A stored matcher of this form misses PowerShell, and some of Codex's launches.
        for hook in there.iter().filter(|hook| hook.event() == gate) {
            let path = ["hooks", gate, &hook.path[2], "matcher"];
            if file.json()?.pointer(&pointer(&path)).is_some_and(|old| old == "Bash|Agent|Task") {
                file.replace_json(&path, &json!(tools));
            }
        }
        let mut hooks = Vec::new();
        if is_asked {
            hooks.extend(events.iter().map(|(event, timeout)| (*event, *timeout, None, no_push(wanted))));
            hooks.extend(wanted.gates.then_some((gate, gate_time, Some(tools), GATE)));
        }
        // Version 0.1 had no such hook, and its server needs one.
        if is_asked || (is_outdated && wanted.has_server) {
            hooks.extend(own_tools.map(|own| (gate, gate_time, Some(own), "")));
        }
        for (event, timeout, matcher, option) in hooks {
            if there
                .iter()
                .any(|hook| hook.event() == event && hook.arguments.contains(GATE) == (option == GATE))
            {
                continue;
            }
            let arguments = format!(" hook {}{option}", harness.profile().name);
            let line = line(harness, event, &wanted.command, &arguments, &how_to_install);
            let hooks = json!([{ "type": "command", "command": line, "timeout": timeout }]);
            let group = matcher
                .map_or(json!({ "hooks": hooks }), |matcher| json!({ "matcher": matcher, "hooks": hooks }));
            file.add_json(&["hooks", event], None, group)?;
        }
        Ok(())
    })
}

pub fn remove(plan: &mut Plan, harness: Harness) -> Result {
    match harness.row().hooks {
        Hooks::Plugin { file, .. } => plan.own_file(file, SLASHES, None),
        Hooks::Settings { file, .. } => remove_from(plan, file, harness),
    }
}

pub fn remove_from(plan: &mut Plan, path: &str, harness: Harness) -> Result {
    if !plan.mentions(path, " hook ") {
        return Ok(());
    }
    let earlier = plan.earlier.clone();
    plan.edit_again(path, &mut |file: &mut File| {
        while let Some(hook) = installed(&file.json()?, harness, &earlier)
            .into_iter()
            .rfind(|hook| !hook.is_users_line(&earlier))
        {
            let path = hook.path.each_ref().map(String::as_str);
            let has_others = file.json()?.pointer(&(pointer(&path[..4]) + "/1")).is_some();
            file.remove_json(if has_others { &path } else { &path[..3] });
        }
        Ok(())
    })
}
