//! From a proof and the signers file to a verdict on an entry.

use agent_board_core::cards::{self, Action, SWEEP_AGENT};
use agent_board_core::{Class, Code, Entry, Kind, Problem, id, text};
use serde::Serialize;

use crate::{Proof, SIGNERS, Signers};

/// What is known of who wrote an entry.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::IntoStaticStr,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    /// Signed by its agent's key.
    Valid,
    /// Signed by a supervisor's key, where a supervisor may act for an agent.
    Supervisor,
    /// A redacted copy, signed by whoever redacted it.
    Redacted,
    /// On the committed list of entries that stay valid.
    Accepted,
    /// It has no signature.
    Unsigned,
    /// Signed by a key that the signers file lacks.
    UnknownKey,
    /// Signed by a key that may not sign it.
    WrongKey,
    /// Signed by a revoked key.
    Revoked,
    /// The signature is damaged, or is for another text.
    BadSignature,
}

impl Verdict {
    /// Completes "the entry …".
    pub fn meaning(self) -> &'static str {
        match self {
            Verdict::Valid => "is signed by its agent",
            Verdict::Supervisor => "is signed by a supervisor",
            Verdict::Redacted => "is signed by whoever redacted it",
            Verdict::Accepted => "is on the list of entries that stay valid",
            Verdict::Unsigned => "is not signed",
            Verdict::UnknownKey => "is signed by a key that is not among the signers",
            Verdict::WrongKey => "is signed by a key that may not sign it",
            Verdict::Revoked => "is signed by a revoked key",
            Verdict::BadSignature => "does not match its signature",
        }
    }

    /// Whether the entry counts on a board that requires signatures.
    pub fn is_trusted(self) -> bool {
        self <= Verdict::Accepted
    }

    /// Whether readers must be told. Until signatures are required, lacking a key is no news.
    pub fn is_alarming(self, is_required: bool) -> bool {
        self > if is_required { Verdict::Accepted } else { Verdict::UnknownKey }
    }
}

/// An entry's verdict, and whose key signed it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Judgement {
    /// What is known of who wrote it.
    pub verdict: Verdict,
    /// Whether it counts on a board that requires signatures.
    pub trusted: bool,
    /// Whom the signers file names for the key.
    pub signer: Option<String>,
    /// The fingerprint of the key that signed it.
    pub key: Option<String>,
}

impl Judgement {
    /// The same for an entry on the [`accepted`](crate::accepted) list.
    pub fn accepted(self) -> Judgement {
        if self.trusted { self } else { Judgement { verdict: Verdict::Accepted, trusted: true, ..self } }
    }

    /// What `validate` says of it. It fails only where signatures are required.
    pub fn problem(&self, is_required: bool) -> Option<Problem> {
        let key = self.signer.as_ref().map(|signer| format!(" ({signer} in {SIGNERS})")).unwrap_or_default();
        let message = format!("{}: the entry {}{key}", self.verdict, self.verdict.meaning());
        let mut problem = Problem::whole_file(Code::Signature, message);
        problem.class = if is_required { Class::Content } else { Class::Warning };
        self.verdict.is_alarming(is_required).then_some(problem)
    }
}

impl Signers {
    /// Judges an entry by its signature alone.
    pub fn judge(&self, entry: &Entry, proof: Proof) -> Judgement {
        let (verdict, signer, key) = match proof {
            Proof::Missing => (Verdict::Unsigned, None, None),
            Proof::Broken => (Verdict::BadSignature, None, None),
            Proof::By(key) => {
                let (verdict, signer) = self.judge_key(entry, &key);
                (verdict, signer, Some(key))
            }
        };
        Judgement { verdict, trusted: verdict.is_trusted(), signer, key }
    }

    fn judge_key(&self, entry: &Entry, key: &str) -> (Verdict, Option<String>) {
        let agent = id::slug(&entry.agent);
        let by_line = self.of_key(key).map(|line| {
            let verdict = match () {
                () if line.revoked => Verdict::Revoked,
                // A redaction keeps the old stamp, which may be from before the key.
                () if entry.is_redacted() => Verdict::Redacted,
                () if !line.has_begun(entry.ts) => Verdict::WrongKey,
                () if line.is_for(&agent) => Verdict::Valid,
                () if line.supervisor && is_for_supervisors(entry) => Verdict::Supervisor,
                () => Verdict::WrongKey,
            };
            (verdict, Some(line.agents.join(",")))
        });
        by_line.min().unwrap_or((Verdict::UnknownKey, None))
    }
}

/// A card's `report qa` has the kind `handoff` too, and no supervisor may make that report for an agent.
fn is_for_supervisors(entry: &Entry) -> bool {
    entry.agent == SWEEP_AGENT
        || is_redaction(entry)
        || (entry.kind == Kind::Handoff && !cards::is_action(entry))
}

/// Whether `redact` wrote it: a redacted copy, or the stand-in for a redacted card action.
pub fn is_redaction(entry: &Entry) -> bool {
    let is_stand_in = || Action::read(entry).is_ok_and(|action| action.id != entry.id);
    entry.is_redacted() || (entry.body.starts_with(text::REDACTED) && is_stand_in())
}
