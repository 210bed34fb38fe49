use agent_board_core::id;
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_identity::SIGNERS;
use agent_board_sync::identity::keys;
use serde::Serialize;

use crate::context::Context;
use crate::options;

#[derive(clap::Args)]
pub struct Args {
    /// Whose key it is [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Let it post a handoff in another agent's name
    #[arg(long)]
    supervisor: bool,
}

/// A key on this machine.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Made {
    /// The agent's slug.
    agent: String,
    /// The key's fingerprint.
    key: String,
    /// Where the private key is.
    path: String,
    /// Its line for the signers file.
    line: String,
    /// False where the agent already had this key.
    created: bool,
}

pub async fn run(context: &Context<'_>, args: Args, rotates: bool) -> Result {
    let agent = id::slug(&options::agent(context, args.agent.as_deref())?).into_owned();
    let signers = context.policy().await?.signers;
    let earlier = || signers.lines.iter().filter(|line| !line.revoked && line.agents == [agent.clone()]);

    let kept = keys::of_agent(context, &agent).into_iter().find(|file| file.is_own && !rotates);
    let created = kept.is_none();
    let (key, path) = match kept {
        None => keys::create(context, &agent)?,
        Some(file) => {
            let damaged = || {
                Error::failed(
                    ErrorKind::Signing,
                    format!("{} is not a usable key", file.path),
                    "move it out of the way",
                )
            };
            (file.load(context)?.ok_or_else(damaged)?, file.path.clone())
        }
    };
    let fingerprint = key.fingerprint();
    if signers.of_key(&fingerprint).any(|line| line.revoked) {
        let hint = format!("run `agent-board key rotate --agent {agent}`");
        return Err(Error::refused(
            ErrorKind::Rule("revoked"),
            format!("the key of {agent} on this machine is revoked"),
            hint,
        ));
    }
    let line =
        key.signers_line(&agent, args.supervisor || (rotates && earlier().any(|line| line.supervisor)));
    let did = if created { "wrote" } else { "kept" };
    context.console.say(&format!(
        "{did} the private key {path}; it counts once this line is in {SIGNERS} on the default branch"
    ));
    for old in earlier().filter(|_| rotates) {
        context.console.say(&format!("then retire the old key: agent-board key revoke {}", old.key));
    }
    context.console.answer(&Made { agent, key: fingerprint, path, line: line.clone(), created }, &[line]);
    Ok(())
}
