//! What version 0.1 set up that changes a harness beyond the board. `init` takes it out, and `doctor` reports it.

use agent_board_host::Result;
use serde_json::{Value, json};

use super::Plan;
use super::json::pointer;
use super::marked::{BEGIN, HASH, SLASHES};
use super::permissions::{self, Rule};
use crate::harness::Harness;

pub const LAUNCHER: &str = "board/run.cjs";
pub const CODEX_RULES: &str = ".codex/rules/agent-board.rules";
const LEAVES_SANDBOX: &str =
    "lets our commands out of the sandbox, where they run git under settings that an agent can write";
const DENIES_OTHERS: &str = "makes Gemini CLI deny every other shell command";
const REPLACES_USERS: &str = "replaces each user's own permission for shell commands";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";

pub fn remove(plan: &mut Plan) -> Result {
    let earlier = plan.earlier.clone();
    let with_files = permissions::CARD_COMMANDS_WITH_FILES.map(|word| format!("{earlier} card {word} *"));
    let patterns = [permissions::patterns(&earlier), with_files.to_vec()].concat();

    let excluded = patterns.iter().map(|pattern| Rule::item(&["sandbox", "excludedCommands"], pattern));
    if remove_rules(plan, CLAUDE_SETTINGS, excluded.collect(), LEAVES_SANDBOX)? {
        let allowed =
            with_files.map(|pattern| Rule::item(&["permissions", "allow"], &format!("Bash({pattern})")));
        plan.edit_again(CLAUDE_SETTINGS, &mut |file| allowed.iter().try_for_each(|rule| rule.remove(file)))?;
    }

    let prefixes = patterns.iter().filter_map(|pattern| pattern.strip_suffix(" *"));
    let allowed =
        prefixes.map(|prefix| Rule::item(&["tools", "allowed"], &format!("run_shell_command({prefix})")));
    remove_rules(plan, ".gemini/settings.json", allowed.collect(), DENIES_OTHERS)?;

    let keyed =
        |pattern: String| Rule { path: &["permission", "bash"], key: Some(pattern), value: json!("allow") };
    for path in Harness::Opencode.row().servers.0 {
        remove_rules(plan, path, patterns.iter().cloned().map(keyed).collect(), REPLACES_USERS)?;
    }

    for (path, comment, harm) in [
        (CODEX_RULES, HASH, LEAVES_SANDBOX),
        (LAUNCHER, SLASHES, "can be changed by an agent, and runs outside its sandbox"),
    ] {
        if plan.mentions(path, BEGIN) {
            plan.own_file(path, comment, None)?;
            plan.harms.push((path, harm));
        }
    }
    Ok(())
}

/// Gives whether the rules were there. Version 0.1 wrote them all, so a few among the user's other rules are their own, and stay.
fn remove_rules(plan: &mut Plan, path: &'static str, rules: Vec<Rule>, harm: &'static str) -> Result<bool> {
    let Some(settings) = plan.json(path) else { return Ok(false) };
    let ours = rules.iter().filter(|rule| rule.find(&settings).is_some()).count();
    let all = match settings.pointer(&pointer(rules[0].path)) {
        Some(Value::Array(items)) => items.len(),
        Some(Value::Object(members)) => members.len(),
        _ => 0,
    };
    if ours == 0 || (ours < all && ours * 2 <= rules.len()) {
        return Ok(false);
    }
    plan.harms.push((path, harm));
    plan.edit_again(path, &mut |file| rules.iter().try_for_each(|rule| rule.remove(file)))?;
    Ok(true)
}
