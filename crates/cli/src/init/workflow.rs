//! The GitHub workflow that checks the board.

use agent_board_host::Result;

use super::marked::HASH;
use super::{Plan, Wanted, spelling};

const PATH: &str = ".github/workflows/agent-board.yml";

/// `is_apart` is whether the board has a branch or a repository of its own.
pub fn add(plan: &mut Plan, wanted: &Wanted, is_apart: bool) -> Result {
    if !wanted.workflow && !plan.mentions(PATH, "agent-board:begin") {
        return Ok(());
    }
    let install = match wanted.command.as_str() {
        spelling::NATIVE => {
            concat!("      - run: cargo install --locked agent-board@", env!("CARGO_PKG_VERSION"), "\n")
        }
        spelling::INSTALLED => "      - run: npm ci\n",
        _ => "",
    };
    let text = include_str!("workflow.yml").replace("\r\n", "\n").replace("      # {install}\n", install);
    let text = text
        .replace("{remote}", if is_apart { " --remote" } else { "" })
        .replace("{command}", &wanted.command);
    let mut is_users = false;
    plan.edit(PATH, &mut |file| {
        is_users = file.block(HASH)?.is_none() && !file.text.is_empty();
        if is_users { Ok(()) } else { file.put_block(HASH, &text) }
    })?;
    plan.notices.extend(is_users.then(|| format!("{PATH} is your own, and is left as it is")));
    Ok(())
}

pub fn remove(plan: &mut Plan) -> Result {
    if plan.has_file(PATH) { plan.edit(PATH, &mut |file| file.remove_block(HASH)) } else { Ok(()) }
}
