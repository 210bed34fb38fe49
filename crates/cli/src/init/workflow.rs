//! The GitHub workflow that checks the board.

use agent_board_host::Result;

use super::marked::{BEGIN, HASH};
use super::{Plan, Wanted, spelling};

pub const PATH: &str = ".github/workflows/agent-board.yml";

/// `is_apart` is whether the board has a branch or a repository of its own.
pub fn add(plan: &mut Plan, wanted: &Wanted, is_apart: bool) -> Result {
    if !wanted.workflow && !plan.mentions(PATH, BEGIN) {
        return Ok(());
    }
    let (install, command) = match wanted.command.as_str() {
        spelling::NATIVE => (
            Some(concat!("cargo install --locked agent-board@", env!("CARGO_PKG_VERSION"))),
            spelling::NATIVE,
        ),
        spelling::COPIED => (
            spelling::package_manager(plan.checkout).map(|manager| manager.install),
            spelling::from_npm(plan.checkout),
        ),
        other => (None, other),
    };
    let install = install.map(|line| format!("      - run: {line}\n")).unwrap_or_default();
    let text = include_str!("workflow.yml").replace("\r\n", "\n").replace("      # {install}\n", &install);
    let text =
        text.replace("{remote}", if is_apart { " --remote" } else { "" }).replace("{command}", command);
    plan.own_file(PATH, HASH, Some(&text))
}

pub fn remove(plan: &mut Plan) -> Result {
    plan.own_file(PATH, HASH, None)
}
