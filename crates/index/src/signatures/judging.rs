//! Giving entries their verdicts.

use std::collections::BTreeMap;

use agent_board_core::Entry;
use agent_board_host::state::Cache;
use agent_board_host::{Result, parallel, short_hash};
use agent_board_identity::{Judgement, Payload, Proof, SIGNATURES, SIGNERS, accepted, signature_path};
use rustc_hash::FxHashMap;

use super::mirror::Mirror;
use super::policy::{Policy, TrustFiles};
use crate::folder::Folder;
use crate::local::Local;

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
    pub(crate) policy: Policy,
    /// The signatures of the remote's board.
    pub(crate) landed: TrustFiles,
    /// Those of each branch where the board was before.
    pub(crate) earlier: Vec<TrustFiles>,
    pub(crate) state: TrustState,
}

/// What verdicts depend on, in parts, so that a new signature does not put every verdict in doubt.
#[derive(Debug, Clone, Default)]
pub struct TrustState {
    /// The signers and the accepted lists.
    pub of_signers: String,
    /// The remote's signatures, by the day in their entries' ids.
    pub of_days: BTreeMap<String, String>,
    /// The signatures in this clone's folders.
    pub of_folders: String,
}

impl Verifier {
    /// `signed_here` is the folder whose signatures stand for all of this clone's.
    pub fn new(
        local: &Local,
        policy: Policy,
        landed: Mirror,
        earlier: Vec<Mirror>,
        signed_here: Folder,
    ) -> Verifier {
        let changed_ms = |folder: Folder, path: &str| {
            local.host.files.stat(&folder.full_path(path)).map_or(0, |stat| stat.changed_ms)
        };
        let of_signers_in = |folder: Folder| {
            format!("{:?}", [SIGNERS, accepted::FOLDER].map(|path| changed_ms(folder, path)))
        };
        let of_signers = match &policy.files {
            TrustFiles::Mirror(mirror) => format!("{:?}", mirror.states(false)),
            TrustFiles::Folder(root) => of_signers_in(local.folder_at(root)),
            TrustFiles::Checkout => of_signers_in(local.checkout()),
        };
        let mut of_days = landed.states(true);
        for (day, state) in earlier.iter().flat_map(|mirror| mirror.states(true)) {
            of_days.entry(day).or_default().push_str(&state);
        }
        let earlier = earlier.into_iter().map(TrustFiles::Mirror).collect();
        let state = TrustState {
            of_signers: short_hash(&of_signers),
            of_days,
            of_folders: changed_ms(signed_here, SIGNATURES).to_string(),
        };
        Verifier { policy, landed: TrustFiles::Mirror(landed), earlier, state }
    }

    /// Changes whenever a verdict could.
    pub(crate) fn version(&self) -> String {
        short_hash(&format!("{} {:?}", self.policy.is_required, self.state))
    }
}

impl Policy {
    /// Checks every signature afresh.
    pub fn judge(&self, local: &Local, subjects: &[SignedEntry]) -> Result<Vec<Judgement>> {
        self.judge_with(local, subjects, |signed| parallel::map(signed, prove))
    }

    /// For a question that is asked again and again of the same entries, as a fold of cards is.
    pub fn judge_remembering(&self, local: &Local, subjects: &[SignedEntry]) -> Result<Vec<Judgement>> {
        if subjects.len() < WORTH_REMEMBERING {
            return self.judge(local, subjects);
        }
        self.judge_with(local, subjects, |signed| {
            let file = local.state().cache(Cache::Verified);
            let mut keys: FxHashMap<String, String> = local.host.read_json(&file).unwrap_or_default();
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
                local.host.cache_json(&file, &keys);
            }
            proved.into_iter().map(|(proof, _)| proof).collect()
        })
    }

    fn judge_with(
        &self,
        local: &Local,
        subjects: &[SignedEntry],
        prove_all: impl Fn(&[Signed]) -> Vec<Proof>,
    ) -> Result<Vec<Judgement>> {
        let read = |SignedEntry { entry, content, signatures }: &SignedEntry| {
            Ok((Payload::of(&entry.id, content), signatures.read(local, &signature_path(&entry.id))?))
        };
        let signed = subjects.iter().map(read).collect::<Result<Vec<Signed>>>()?;
        let judge = |((subject, (payload, _)), proof): ((&SignedEntry, &Signed), Proof)| {
            let judgement = self.signers.judge(subject.entry, proof);
            let is_accepted = !judgement.trusted && self.accepts(local, &subject.entry.id, payload)?;
            Ok(if is_accepted { judgement.accepted() } else { judgement })
        };
        subjects.iter().zip(&signed).zip(prove_all(&signed)).map(judge).collect()
    }
}

type Signed = (Payload, Option<Vec<u8>>);

fn prove((payload, signature): &Signed) -> Proof {
    Proof::of(payload, signature.as_deref())
}
