//! What every command is given: an open workspace, and the console for its results.

use std::ops::Deref;

use agent_board_host::{Host, Result};
use agent_board_sync::Workspace;

use crate::console::Console;

pub struct Context<'a> {
    workspace: Workspace<'a>,
    pub console: &'a Console<'a>,
}

impl<'a> Context<'a> {
    /// `start_in` is the argument of `-C`.
    pub async fn open(host: Host<'a>, console: &'a Console<'a>, start_in: Option<&str>) -> Result<Self> {
        Ok(Context { workspace: Workspace::open(host, &console.messages, start_in).await?, console })
    }
}

impl<'a> Deref for Context<'a> {
    type Target = Workspace<'a>;

    fn deref(&self) -> &Workspace<'a> {
        &self.workspace
    }
}
