//! The protocol, in each file that agents take their instructions from.

use agent_board_host::Result;
use bstr::ByteSlice;

use super::marked::MARKDOWN;
use super::{Plan, Wanted, spelling};

pub const AGENTS: &str = "AGENTS.md";
const CLAUDE: &str = "CLAUDE.md";
/// Claude Code reads it beside the repository's own instructions. The other harnesses have no such file.
pub const PERSONAL: &str = "CLAUDE.local.md";
/// These get the protocol only where the repository has them.
const OTHERS: [&str; 9] = [
    "AGENTS.override.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    "QWEN.md",
    ".github/copilot-instructions.md",
    ".junie/guidelines.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
];
/// A folder of rules gets a file of ours, which starts with this.
const RULE_FILES: [(&str, &str); 3] = [
    (
        ".cursor/rules/agent-board.mdc",
        "---\ndescription: How agents use the agent board\nalwaysApply: true\n---\n",
    ),
    (".windsurf/rules/agent-board.md", "---\ntrigger: always_on\n---\n"),
    (".clinerules/agent-board.md", ""),
];
/// A new `CLAUDE.md` would hide the user's `AGENTS.md` from Claude Code, unless it imports it.
const IMPORT: &str = "The instructions for this repository, with those for its agent board:\n\n@AGENTS.md\n";
/// OpenCode reads `CLAUDE.md` only where there is no `AGENTS.md`, and has no imports.
const POINTER: &str = "\nIn OpenCode, this file takes the place of `CLAUDE.md`, so read that one too.\n";

/// The protocol's last command lines, what it says of merging, and how a task ends, where `merge` has a check to run.
const WITH_CHECK: [&str; 3] = [
    "{command} merge{agent} --package ID 'The point first.'",
    "Commit, then `merge`: it rebases, tests, pushes and ends ID. End work that needs no merge with a `done` note.",
    "If it needs a review, push and run `card report qa ID` before you merge.",
];
/// The same where it has none.
const WITHOUT_CHECK: [&str; 3] = [
    "{command} check{agent} --package ID --for merge\n\
     {command} post{agent} --package ID --kind done --wrap 'The point first.\nThen evidence: PR, SHA, test counts.'",
    "Merge only if `check` exits 0. With a `[merge] check` set, `merge` does it all.",
    "`card done ID` or `card report qa ID` ends it.",
];

pub fn paths() -> impl Iterator<Item = &'static str> {
    [AGENTS, CLAUDE].into_iter().chain(OTHERS).chain(RULE_FILES.map(|(path, _)| path))
}

/// Only what is true of this set-up, as every agent reads it in every session.
pub fn protocol(plan: &Plan, wanted: &Wanted) -> String {
    let install = format!(", which `{} init` installs", spelling::from_npm(plan.checkout));
    let (name, agent) = match wanted.is_hooked {
        true => ("If a hook or an error says so, add `--agent NAME`.", ""),
        false => (
            "NAME is the name that you were given, or a unique one such as `fix-login-7f3a`.",
            " --agent NAME",
        ),
    };
    let only_if = |is_true: bool, text| if is_true { text } else { "" };
    let [last_lines, merging, task_end] = if wanted.has_check { WITH_CHECK } else { WITHOUT_CHECK };
    let parts = [
        ("{last lines}", last_lines),
        ("{merging}", merging),
        ("{task end}", task_end),
        ("{tools}", only_if(wanted.has_server, "Prefer its MCP tools, which also work in a sandbox. ")),
        ("{install}", only_if(wanted.command == spelling::COPIED, &install)),
        ("{name}", name),
        ("{agent}", agent),
        ("{exclusive}", only_if(wanted.pushes, " --exclusive")),
        ("{sync}", only_if(!wanted.is_hooked, ", and run `sync` before you stop")),
        (
            "{pull}",
            only_if(
                wanted.crowds_default_branch && !wanted.has_check,
                "- Notes are commits: if your push is rejected, `git pull --rebase`.\n",
            ),
        ),
        ("{command}", &wanted.command),
    ];
    parts
        .iter()
        .fold(include_str!("protocol.md").replace("\r\n", "\n"), |text, (gap, part)| text.replace(gap, part))
}

/// The command that a block tells agents to run.
pub fn command_in(block: &str) -> Option<&str> {
    Some(block.split_once("Run the board as `")?.1.split_once('`')?.0)
}

pub fn has_claude_file(plan: &Plan) -> bool {
    [CLAUDE, OTHERS[1]].iter().any(|path| plan.has_file(path))
}

fn imports_agents(text: &[u8]) -> bool {
    text.to_str_lossy().split_whitespace().any(|word| {
        matches!(word.trim_end_matches(['.', ',']), "@AGENTS.md" | "@./AGENTS.md" | "@../AGENTS.md")
    })
}

pub fn add(plan: &mut Plan, wanted: &Wanted) -> Result {
    let (protocol, mut has_own_text) = (protocol(plan, wanted), false);
    let is_read = |path: &str| wanted.hooks.iter().any(|harness| harness.row().instructions == path);
    let others: Vec<&str> = OTHERS.into_iter().filter(|path| plan.has_file(path) || is_read(path)).collect();
    let claude_file = plan.checkout.open(CLAUDE)?.filter(|file| file.path != AGENTS);
    let claude_text = claude_file.map(|file| file.users_text(MARKDOWN)).transpose()?.unwrap_or_default();
    plan.edit(AGENTS, &mut |file| {
        has_own_text = !file.users_text(MARKDOWN)?.trim_ascii().is_empty();
        let hides_claude_file =
            !has_own_text && !claude_text.trim_ascii().is_empty() && !imports_agents(&claude_text);
        file.put_block(MARKDOWN, &[protocol.as_str(), if hides_claude_file { POINTER } else { "" }].concat())
    })?;
    for path in [CLAUDE].into_iter().chain(others) {
        plan.edit(path, &mut |file| match path.ends_with(CLAUDE) && file.path != AGENTS {
            true if imports_agents(&file.users_text(MARKDOWN)?) => file.remove_block(MARKDOWN),
            true if imports_agents(&file.text) || (file.before.is_none() && has_own_text) => {
                file.put_block(MARKDOWN, IMPORT)
            }
            _ => file.put_block(MARKDOWN, &protocol),
        })?;
    }
    for (path, head) in RULE_FILES {
        if path.rsplit_once('/').is_some_and(|(folder, _)| plan.has_folder(folder)) {
            plan.edit(path, &mut |file| {
                if file.text.is_empty() {
                    file.text = head.into();
                }
                file.put_block(MARKDOWN, &protocol)
            })?;
        }
    }
    Ok(())
}

pub fn remove(plan: &mut Plan) -> Result {
    let files = [AGENTS, CLAUDE].into_iter().chain(OTHERS).map(|path| (path, ""));
    for (path, head) in files.chain(RULE_FILES) {
        if plan.has_file(path) {
            plan.edit(path, &mut |file| {
                file.remove_block(MARKDOWN)?;
                if file.text.replace("\r\n", "\n") == head.as_bytes() {
                    file.clear();
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}
