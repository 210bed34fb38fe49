use agent_board_host::{Exit, Result};
use serde::Serialize;

use crate::context::Context;
use crate::doctor::{self, Check};

/// Check the set-up, and say how to mend each fault
///
/// It fetches, posts nothing, and exits 1 when it finds a fault.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board doctor")]
pub struct Args {}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diagnosis {
    ok: bool,
    checks: Vec<Check>,
}

pub async fn run(context: &Context<'_>, _: Args) -> Result<Exit> {
    let checks = doctor::examine(context).await;
    let line = |check: &Check| {
        let fix = check.fix.as_ref().map(|fix| format!("\n      fix: {fix}")).unwrap_or_default();
        let verdict = match check.ok {
            true if check.fix.is_some() => "note",
            true => "ok",
            false => "FAULT",
        };
        format!("{verdict:5} {}: {}{fix}", check.name, check.message)
    };
    let (lines, ok) = (checks.iter().map(line).collect::<Vec<_>>(), checks.iter().all(|check| check.ok));
    context.console.answer(&Diagnosis { ok, checks }, &lines);
    Ok(Exit::done_if(ok))
}
