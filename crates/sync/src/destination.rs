//! Whether a new note goes to the remote, and which branch it names.

use agent_board_core::fields;
use agent_board_git::Backend;
use agent_board_host::{ErrorKind, Result};

use crate::workspace::Workspace;

impl Workspace<'_> {
    /// Whether notes go to the remote. A flag wins over the environment, which wins over the configuration.
    pub async fn lands(&self, flag: Option<bool>) -> Result<bool> {
        let config = self.config().await;
        let asked = flag.map_or_else(|| self.host.switch("AGENT_BOARD_PUSH"), |flag| Ok(Some(flag)))?;
        // The file may ask for `push`, and a note that quietly stayed here would pass for shared.
        if asked.is_none() {
            config.check_config()?;
        }
        let lands = asked.unwrap_or(config.settings.push && !config.is_local_only());
        if lands {
            Backend::demanded(self.host)?;
        }
        match &config.remote {
            Err(error) if lands && (config.is_local_only() || config.check_is_clear().is_err()) => {
                Err(error.clone())
            }
            // A note that quietly stayed in such a folder would begin a second board.
            Err(error)
                if matches!(error.kind, ErrorKind::NestedClone | ErrorKind::NotAClone) && flag.is_none() =>
            {
                Err(error.clone())
            }
            _ => Ok(lands),
        }
    }

    /// Whether the user has said that notes are to stay in the checkout.
    pub fn is_told_not_to_land(&self, flag: Option<bool>) -> Result<bool> {
        Ok(flag.or(self.host.switch("AGENT_BOARD_PUSH")?) == Some(false))
    }

    /// The same as [`Workspace::lands`] for notes that nobody is there to commit: they land wherever there is a remote, unless told not to.
    pub async fn lands_unattended(&self, flag: Option<bool>) -> Result<bool> {
        let is_told = flag.is_some() || self.host.switch("AGENT_BOARD_PUSH")?.is_some();
        if is_told { self.lands(flag).await } else { Ok(!self.config().await.is_local_only()) }
    }

    /// The branch for a note's `branch`. `None` on the board's or the default branch, on a detached head, or where an
    /// entry could not hold the name.
    pub async fn work_branch(&self) -> Option<String> {
        let config = self.config().await;
        let name = self.repo()?.branch(self.host).filter(|name| !config.is_common_branch(name))?;
        fields::branch(&name).ok().filter(|name| config.settings.leaks.permits(name))
    }
}
