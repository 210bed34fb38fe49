//! How a repository runs this program. No spelling downloads an unpinned package, and none needs
//! `node_modules` in the worktree where it runs.

use agent_board_core::Invalid;
use agent_board_host::{Result, paths};
use serde_json::Value;

use super::Plan;
use super::file::File;
use super::instructions::{AGENTS, PERSONAL, command_in};
use super::marked::{MARKDOWN, SLASHES};
use crate::context::Context;

pub const NATIVE: &str = "agent-board";
const PINNED: &str = concat!("npx -y agent-board@", env!("CARGO_PKG_VERSION"));
/// For a repository that has the package among its dependencies. The script finds it from any worktree.
pub const LAUNCHED: &str = "node board/run.cjs";
/// The same with no file of ours: every worktree uses the main one's copy.
pub const INSTALLED: &str = r#"npx --no-install --prefix "$(git rev-parse --git-common-dir)/.." agent-board"#;
const LAUNCHER: &str = "board/run.cjs";
const TOP: &str = "$(git rev-parse --show-toplevel)";
const LONGEST_BYTES: usize = 120;

/// It must fit a line of Markdown, in a file of any encoding.
pub fn parse(text: &str) -> Result<String, Invalid> {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'`');
    let is_valid = is_plain && (1..=LONGEST_BYTES).contains(&text.trim().len());
    is_valid
        .then(|| text.trim().to_owned())
        .ok_or(Invalid("a command is up to 120 ASCII characters, without backticks"))
}

/// The spelling that the repository's protocol has.
pub fn recorded(context: &Context) -> Option<String> {
    let file = File::open(context, if context.is_private() { PERSONAL } else { AGENTS }).ok()??;
    parse(command_in(&String::from_utf8_lossy(&file.text[file.block(MARKDOWN).ok()??.bytes]))?).ok()
}

/// For a command that we suggest.
pub fn in_use(context: &Context) -> String {
    recorded(context).unwrap_or_else(|| NATIVE.to_owned())
}

/// What `init` writes. A recorded spelling stays, so that the two programs agree; a pin moves to this version, and
/// npx gives way to an installed package.
pub fn chosen(context: &Context) -> String {
    match recorded(context) {
        Some(command) if command.starts_with("npx ") && detect(context) == LAUNCHED => LAUNCHED.to_owned(),
        Some(command) if command.starts_with("npx -y agent-board@") => PINNED.to_owned(),
        Some(command) => command,
        None => detect(context).to_owned(),
    }
}

fn detect(context: &Context) -> &'static str {
    let manifest = context.host.read_text(&context.path("package.json")).unwrap_or_default();
    let manifest: Value = serde_json::from_str(manifest.trim_start_matches('\u{FEFF}')).unwrap_or_default();
    let source = ["devDependencies", "dependencies"].iter().find_map(|list| manifest[list][NATIVE].as_str());
    match source {
        Some(_) => LAUNCHED,
        None if context.host.embedded_git.is_none() || is_on_path(context, NATIVE) => NATIVE,
        None => PINNED,
    }
}

/// Folders that npm adds to the `PATH` for one command do not count.
pub fn is_on_path(context: &Context, program: &str) -> bool {
    context
        .host
        .on_path(program)
        .iter()
        .any(|file| paths::parent(file).is_some_and(|folder| !folder.ends_with(".bin")))
}

/// A program and its arguments, for settings that take no shell line.
pub fn words(line: &str) -> Vec<String> {
    if line.contains(['"', '\'', '$', '\\', '~', '&', ';', '|'])
        || line.split(' ').next().is_some_and(|first| first.contains('='))
    {
        return ["sh", "-c", line].map(String::from).into();
    }
    line.split_whitespace().map(String::from).collect()
}

/// The command for a hook or a server, which may start in any folder. `project` is a variable that names the project's.
pub fn anchored(command: &str, project: Option<&str>) -> String {
    match project {
        _ if command != LAUNCHED => command.to_owned(),
        Some(variable) => format!("node \"${{{variable}:-{TOP}}}/{LAUNCHER}\""),
        None => format!("node \"{TOP}/{LAUNCHER}\""),
    }
}

/// Writes the launcher where the command needs it, and otherwise removes it.
pub(super) fn keep_launcher(plan: &mut Plan, command: &str) -> Result {
    plan.own_file(LAUNCHER, SLASHES, (command == LAUNCHED).then_some(include_str!("run.cjs")))
}
