//! Giving entries their verdicts.

use std::collections::BTreeMap;

use agent_board_core::Entry;
use agent_board_host::{Result, parallel, short_hash};
use agent_board_identity::{Judgement, Payload, Proof, SIGNATURES, SIGNERS, accepted, signature_path};
use rustc_hash::FxHashMap;

use super::{Policy, TrustFiles};
use crate::index::Trust;
use crate::remote::mirror::Mirror;
use crate::{BoardConfig, Workspace};

/// For fewer signatures than this, checking them is faster than loading what was checked before.
const WORTH_REMEMBERING: usize = 50;

/// An entry, its own exact bytes, and where its signature would be.
pub struct SignedEntry<'a> {
    pub entry: &'a Entry,
    pub content: &'a [u8],
    pub signatures: &'a TrustFiles,
}

/// What a reader needs in order to judge its entries.
pub struct Verifier {
    pub policy: Policy,
    /// The signatures of the remote's board.
    pub landed: TrustFiles,
}

/// What verdicts depend on, in parts, so that a new signature does not put every verdict in doubt.
#[derive(Default)]
pub struct TrustState {
    /// The signers and the accepted lists.
    pub of_signers: String,
    /// The remote's signatures, by the day in their entries' ids.
    pub of_days: BTreeMap<String, String>,
    /// The signatures in this clone's folders.
    pub of_folders: String,
}

impl Verifier {
    /// `None` on a board that does not use identity. Open it after the entries, so that it has their signatures.
    pub async fn open(
        workspace: &Workspace<'_>,
        config: &BoardConfig,
        trust: Trust,
    ) -> Result<Option<Verifier>> {
        let policy = Policy::in_force_with(workspace, trust).await?;
        if !policy.is_on {
            return Ok(None);
        }
        Ok(Some(Verifier {
            policy,
            landed: TrustFiles::Mirror(Mirror::of_branch(workspace, config.board(), trust).await?),
        }))
    }

    pub fn state(&self, workspace: &Workspace) -> TrustState {
        let changed = |path| {
            let stat = workspace.host.files.stat(&workspace.folder_with_settings(path).full_path(path));
            stat.map_or(0, |stat| stat.changed_ms)
        };
        let of_signers = match &self.policy.files {
            TrustFiles::Mirror(mirror) => format!("{:?}", mirror.states(false)),
            _ => format!("{:?}", [SIGNERS, accepted::FOLDER].map(changed)),
        };
        let of_days =
            if let TrustFiles::Mirror(mirror) = &self.landed { mirror.states(true) } else { BTreeMap::new() };
        TrustState {
            of_signers: short_hash(&of_signers),
            of_days,
            of_folders: changed(SIGNATURES).to_string(),
        }
    }

    /// Changes whenever a verdict could.
    pub fn version(&self, workspace: &Workspace) -> String {
        let TrustState { of_signers, of_days, of_folders } = self.state(workspace);
        short_hash(&format!("{} {of_signers} {of_days:?} {of_folders}", self.policy.is_required))
    }
}

impl Policy {
    /// Checks every signature afresh.
    pub fn judge(&self, workspace: &Workspace, subjects: &[SignedEntry]) -> Result<Vec<Judgement>> {
        self.judge_with(workspace, subjects, |signed| parallel::map(signed, prove))
    }

    /// For a question that is asked again and again of the same entries, as a fold of cards is.
    pub fn judge_remembering(
        &self,
        workspace: &Workspace,
        subjects: &[SignedEntry],
    ) -> Result<Vec<Judgement>> {
        if subjects.len() < WORTH_REMEMBERING {
            return self.judge(workspace, subjects);
        }
        self.judge_with(workspace, subjects, |signed| {
            let file = workspace.state().cache("verified");
            let mut keys: FxHashMap<String, String> = workspace.host.read_json(&file).unwrap_or_default();
            let proved = parallel::map(signed, |signed| {
                let hash = signed.0.hash_with(signed.1.as_deref().unwrap_or_default());
                (keys.get(&hash).map_or_else(|| prove(signed), |key| Proof::By(key.clone())), hash)
            });
            let known = keys.len();
            for (proof, hash) in &proved {
                if let (Proof::By(key), false) = (proof, keys.contains_key(hash)) {
                    keys.insert(hash.clone(), key.clone());
                }
            }
            if keys.len() > known {
                workspace.host.cache_json(&file, &keys);
            }
            proved.into_iter().map(|(proof, _)| proof).collect()
        })
    }

    fn judge_with(
        &self,
        workspace: &Workspace,
        subjects: &[SignedEntry],
        prove_all: impl Fn(&[Signed]) -> Vec<Proof>,
    ) -> Result<Vec<Judgement>> {
        let read = |SignedEntry { entry, content, signatures }: &SignedEntry| {
            Ok((Payload::of(&entry.id, content), signatures.read(workspace, &signature_path(&entry.id))?))
        };
        let signed = subjects.iter().map(read).collect::<Result<Vec<Signed>>>()?;
        let judge = |((subject, (payload, _)), proof): ((&SignedEntry, &Signed), Proof)| {
            let judgement = self.signers.judge(subject.entry, proof);
            let is_accepted = !judgement.trusted && self.accepts(workspace, &subject.entry.id, payload)?;
            Ok(if is_accepted { judgement.accepted() } else { judgement })
        };
        subjects.iter().zip(&signed).zip(prove_all(&signed)).map(judge).collect()
    }
}

type Signed = (Payload, Option<Vec<u8>>);

fn prove((payload, signature): &Signed) -> Proof {
    Proof::of(payload, signature.as_deref())
}
