//! Whose keys count on this board.

use agent_board_host::Result;
use agent_board_identity::{SIGNATURES, SIGNERS};
use agent_board_index::{Policy, Trust, TrustFiles, Verifier, rebuild_if_outdated};

use crate::config::BoardConfig;
use crate::remote::{Earlier, home_branch, saved_mirror};
use crate::workspace::Workspace;

impl Workspace<'_> {
    /// The policy in force, for callers that are not asked again when a cache is damaged.
    pub async fn policy(&self) -> Result<Policy> {
        rebuild_if_outdated(async |trust| self.policy_with(trust).await).await
    }

    /// As with the configuration, the files on the home remote's default branch win over the checkout's.
    async fn policy_with(&self, trust: Trust) -> Result<Policy> {
        let home = saved_mirror(self, home_branch(self), trust).await?;
        let files = if home.file(self, SIGNERS)?.is_some() {
            TrustFiles::Mirror(home)
        } else {
            TrustFiles::Folder(self.folder_with_settings(SIGNERS).root.to_owned())
        };
        Policy::new(self, files, self.config().await.settings.identity.require)
    }

    /// `None` on a board that does not use identity. Open it after the entries, so that it has their signatures.
    pub(crate) async fn verifier(
        &self,
        config: &BoardConfig,
        earlier: &[Earlier],
        trust: Trust,
    ) -> Result<Option<Verifier>> {
        let policy = self.policy_with(trust).await?;
        if !policy.is_on {
            return Ok(None);
        }
        let landed = saved_mirror(self, config.board(), trust).await?;
        let mut before = Vec::new();
        for earlier in earlier {
            before.push(saved_mirror(self, Some(earlier.branch.clone()), trust).await?);
        }
        Ok(Some(Verifier::new(self, policy, landed, before, self.folder_with_settings(SIGNATURES))))
    }
}
