use agent_board_core::fields;
use agent_board_git::project_at;
use agent_board_host::{Exit, Result};

use crate::context::Context;
use crate::mcp::Server;
use crate::options::checked;

/// Serve the board to an MCP client, on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agent-board init --mcp claude,codex\n  agent-board mcp --role reviewer")]
pub struct Args {
    /// Serve this role's view of each card, and nothing else
    #[arg(long)]
    role: Option<String>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let role = args.role.map(|role| checked("--role", &role, fields::agent)).transpose()?;
    // The folder is a person's choice now. Later, an agent may have made a repository in it.
    let project = project_at(context.host, context.repo().map_or(&context.folder, |repo| &repo.root));
    Server::new(context, project, role, super::dispatch::RUNNER).serve().await.map(|()| Exit::Done)
}
