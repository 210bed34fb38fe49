//! The GitHub workflow that checks the board.

use agent_board_host::Result;

use super::marked::HASH;
use super::{Plan, Wanted, spelling};

const PATH: &str = ".github/workflows/agent-board.yml";
/// Each package manager's lock file, and how it installs from that.
const INSTALLERS: [(&str, &str); 4] = [
    ("pnpm-lock.yaml", "corepack enable && pnpm install --frozen-lockfile"),
    (".yarnrc.yml", "corepack enable && yarn install --immutable"),
    ("yarn.lock", "corepack enable && yarn install --frozen-lockfile"),
    ("package-lock.json", "npm ci"),
];

/// `is_apart` is whether the board has a branch or a repository of its own.
pub fn add(plan: &mut Plan, wanted: &Wanted, is_apart: bool) -> Result {
    if !wanted.workflow && !plan.mentions(PATH, "agent-board:begin") {
        return Ok(());
    }
    let install = match wanted.command.as_str() {
        spelling::NATIVE => Some(concat!("cargo install --locked agent-board@", env!("CARGO_PKG_VERSION"))),
        spelling::LAUNCHED | spelling::INSTALLED => Some(
            INSTALLERS.iter().find(|(file, _)| plan.has_file(file)).map_or("npm install", |(_, line)| line),
        ),
        _ => None,
    };
    let install = install.map(|line| format!("      - run: {line}\n")).unwrap_or_default();
    let text = include_str!("workflow.yml").replace("\r\n", "\n").replace("      # {install}\n", &install);
    let text = text
        .replace("{remote}", if is_apart { " --remote" } else { "" })
        .replace("{command}", &wanted.command);
    plan.own_file(PATH, HASH, Some(&text))
}

pub fn remove(plan: &mut Plan) -> Result {
    plan.own_file(PATH, HASH, None)
}
