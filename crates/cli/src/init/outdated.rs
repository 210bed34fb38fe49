//! What version 0.1 set up that changes a harness beyond the board. `init` takes it out, and `doctor` reports it.

use agent_board_host::Result;
use serde_json::{Value, json};

use super::Plan;
use super::marked::{HASH, SLASHES};
use super::permissions::{self, Rule};

pub const LAUNCHER: &str = "board/run.cjs";
pub const CODEX_RULES: &str = ".codex/rules/agent-board.rules";
const LEAVES_SANDBOX: &str =
    "lets our commands out of the sandbox, where they run git under settings that an agent can write";

/// Whether a command starts what the checkout holds, or what its `.npmrc` names.
pub fn runs_from_checkout(command: &str) -> bool {
    command.contains(LAUNCHER) || command.starts_with("npx ")
}

pub fn remove(plan: &mut Plan) -> Result {
    let earlier = plan.earlier.clone();
    let patterns = permissions::patterns(&earlier);
    let excluded = patterns.iter().map(|pattern| Rule::item(&["sandbox", "excludedCommands"], pattern));
    remove_rules(plan, ".claude/settings.json", excluded.collect(), LEAVES_SANDBOX)?;

    let prefixes =
        permissions::starts(&earlier).into_iter().map(|start| format!("run_shell_command({start})"));
    let allowed = prefixes.map(|prefix| Rule::item(&["tools", "allowed"], &prefix));
    remove_rules(
        plan,
        ".gemini/settings.json",
        allowed.collect(),
        "makes Gemini CLI deny every other shell command",
    )?;

    let allow: Value = json!("allow");
    let keyed = patterns.into_iter().map(|pattern| Rule {
        path: &["permission", "bash"],
        key: Some(pattern),
        value: allow.clone(),
    });
    remove_rules(
        plan,
        "opencode.json",
        keyed.collect(),
        "replaces each user's own permission for shell commands",
    )?;

    for (path, comment, harm) in [
        (CODEX_RULES, HASH, LEAVES_SANDBOX),
        (LAUNCHER, SLASHES, "can be changed by an agent, and runs outside its sandbox"),
    ] {
        if plan.mentions(path, "agent-board:begin") {
            plan.own_file(path, comment, None)?;
            plan.harms.push((path, harm));
        }
    }
    Ok(())
}

/// A few such rules are the user's own, since version 0.1 wrote them all.
fn remove_rules(plan: &mut Plan, path: &'static str, rules: Vec<Rule>, harm: &'static str) -> Result {
    let Some(settings) = plan.json(path) else { return Ok(()) };
    if rules.iter().filter(|rule| rule.find(&settings).is_some()).count() * 2 <= rules.len() {
        return Ok(());
    }
    plan.harms.push((path, harm));
    plan.edit_again(path, &mut |file| rules.iter().try_for_each(|rule| rule.remove(file)))
}
