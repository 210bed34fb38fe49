//! How a repository runs this program. Hooks and the MCP server run outside a sandbox, so the program that they start
//! is never one in the checkout, and never one that npx finds by the checkout's settings.

use agent_board_core::Invalid;
use agent_board_host::paths;
use serde_json::Value;

use super::file::Checkout;
use super::instructions::{AGENTS, PERSONAL, command_in};
use super::marked::MARKDOWN;
use super::outdated;
use crate::context::Context;

/// For a program on the `PATH`.
pub const NATIVE: &str = "agent-board";
/// For any other: the copy that `init` makes of it.
pub const COPIED: &str = "~/.agent-board/agent-board";
const PINNED: &str = concat!("npx -y agent-board@", env!("CARGO_PKG_VERSION"));
const LONGEST_BYTES: usize = 120;
pub const MANIFEST: &str = "package.json";

pub struct PackageManager {
    /// The file that shows it to be in use.
    pub sign: &'static str,
    /// Installs from the lock file.
    pub install: &'static str,
    pub run: &'static str,
}

const NPX: &str = "npx --no-install agent-board";
pub const PACKAGE_MANAGERS: [PackageManager; 5] = [
    PackageManager {
        sign: "pnpm-lock.yaml",
        install: "corepack enable && pnpm install --frozen-lockfile",
        run: "pnpm exec agent-board",
    },
    PackageManager {
        sign: ".yarnrc.yml",
        install: "corepack enable && yarn install --immutable",
        run: "yarn agent-board",
    },
    PackageManager {
        sign: "yarn.lock",
        install: "corepack enable && yarn install --frozen-lockfile",
        run: NPX,
    },
    PackageManager { sign: "package-lock.json", install: "npm ci", run: NPX },
    PackageManager { sign: MANIFEST, install: "npm install", run: NPX },
];

/// It must fit a line of Markdown, in a file of any encoding.
pub fn parse(text: &str) -> Result<String, Invalid> {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'`');
    let is_valid = is_plain && (1..=LONGEST_BYTES).contains(&text.trim().len());
    is_valid
        .then(|| text.trim().to_owned())
        .ok_or(Invalid("a command is up to 120 ASCII characters, without backticks"))
}

/// The spelling that the repository's protocol has.
pub(super) fn recorded(checkout: &Checkout) -> Option<String> {
    let file = checkout.open(if checkout.context.is_private() { PERSONAL } else { AGENTS }).ok()??;
    parse(command_in(&String::from_utf8_lossy(&file.text[file.block(MARKDOWN).ok()??.bytes]))?).ok()
}

/// For a command that we suggest.
pub fn in_use(context: &Context) -> String {
    recorded(&Checkout::on_disk(context)).unwrap_or_else(|| NATIVE.to_owned())
}

/// What `init` writes. A recorded spelling stays, so that all of a team's programs agree.
pub(super) fn chosen(checkout: &Checkout) -> String {
    match recorded(checkout) {
        Some(command) => in_place_of(command),
        None if package_manager(checkout).is_none() && is_installed(checkout.context) => NATIVE.to_owned(),
        None => COPIED.to_owned(),
    }
}

/// The copy takes the place of a command that starts what the checkout holds, or what its `.npmrc` names.
pub fn in_place_of(command: String) -> String {
    if command.contains(outdated::LAUNCHER) || command.starts_with("npx ") {
        COPIED.to_owned()
    } else {
        command
    }
}

/// Whether the program has a lasting place outside the checkout. A wheel's can be in a virtual environment inside it.
fn is_installed(context: &Context) -> bool {
    let is_outside = |file: &String| paths::inside(context.root(), file).is_none();
    let own_files = context.host.children.and_then(|children| children.own_files().ok()).unwrap_or_default();
    let is_native = context.host.embedded_git.is_none();
    on_path(context, NATIVE).first().map_or(is_native && own_files.iter().all(is_outside), is_outside)
}

/// The one that installs this program, where the repository has it among its dependencies.
pub(super) fn package_manager(checkout: &Checkout) -> Option<&'static PackageManager> {
    let manifest: Value = serde_json::from_slice(&checkout.open(MANIFEST).ok()??.text).ok()?;
    ["devDependencies", "dependencies"].iter().find_map(|list| manifest[list][NATIVE].as_str())?;
    PACKAGE_MANAGERS.iter().find(|manager| checkout.has(manager.sign))
}

/// How to run the npm package, on a machine that has no copy yet.
pub fn from_npm(checkout: &Checkout) -> &'static str {
    package_manager(checkout).map_or(PINNED, |manager| manager.run)
}

/// What a session hears where the program is missing. It goes into a shell line, so it has no character that a shell reads.
pub(super) fn how_to_install(checkout: &Checkout, command: &str) -> String {
    let step = match command {
        NATIVE => "run cargo install --locked agent-board, or npm install --global agent-board".to_owned(),
        COPIED if package_manager(checkout).is_some() => {
            format!("install the dependencies, and then run {} init", from_npm(checkout))
        }
        COPIED => format!("run {PINNED} init"),
        _ => "install the command that AGENTS.md names".to_owned(),
    };
    format!(
        "Agent board: its program is not installed on this machine. Work without it, and tell the user to {step}"
    )
}

/// Folders that npm adds to the `PATH` for one command do not count.
pub fn on_path(context: &Context, program: &str) -> Vec<String> {
    let mut files = context.host.on_path(program);
    files.retain(|file| paths::parent(file).is_some_and(|folder| !folder.ends_with(".bin")));
    files
}

/// Whether only a shell can make sense of a line.
pub fn needs_shell(line: &str) -> bool {
    line.contains(['"', '\'', '$', '\\', '~', '&', ';', '|'])
        || line.split(' ').next().is_some_and(|first| first.contains('='))
}

/// A program and its arguments, for settings that take no shell line.
pub fn words(line: &str) -> Vec<String> {
    if needs_shell(line) {
        return ["sh", "-c", line].map(String::from).into();
    }
    line.split_whitespace().map(String::from).collect()
}
