use agent_board_host::{Exit, Result};

use crate::context::Context;
use crate::lsp;

/// Serve an editor over the Language Server Protocol
#[derive(clap::Args)]
#[command(
    after_help = "Example, in Neovim:\n  vim.lsp.start({ name = 'agent-board', cmd = { 'agent-board', 'lsp' } })"
)]
pub struct Args {
    // Editors add these two by convention. The server has no other transport, and ends with its input.
    #[arg(long, hide = true)]
    stdio: bool,
    #[arg(long = "clientProcessId", hide = true)]
    client_process_id: Option<String>,
}

pub async fn run(context: &Context<'_>, _: Args) -> Result<Exit> {
    lsp::serve(context).await
}
