//! Signing new entries. Landing and the checkout both come through [`signatures`], once an id is final.

use std::io;

use agent_board_core::Entry;
use agent_board_git::Edit;
use agent_board_host::{Error, ErrorKind, Patience, Result, Spawn, explain};
use agent_board_identity::{
    Judgement, NAMESPACE, Payload, Proof, SIGNERS, Verdict, is_redaction, signature_path,
};
use agent_board_index::Policy;

use super::keys::{KEY_FILE, KeyFile, SigningOptions};
use crate::config::BoardConfig;
use crate::workspace::Workspace;

/// Long enough to touch a hardware key.
const SSH_KEYGEN_MS: i32 = 30_000;

/// The files that go with these new entries. It refuses an entry that the board would not trust.
pub async fn signatures(
    workspace: &Workspace<'_>,
    policy: Option<&Policy>,
    entries: &[Entry],
    options: &SigningOptions,
) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for entry in entries {
        let signature = sign(workspace, policy, entry, options).await?;
        // The signature of the text that was redacted would call the redaction a forgery.
        if signature.is_some() || entry.is_redacted() {
            edits.push((signature_path(&entry.id), signature));
        }
    }
    Ok(edits)
}

/// Refuses what [`signatures`] would refuse by the signers last fetched, and writes nothing.
pub async fn rehearse(workspace: &Workspace<'_>, entries: &[Entry]) -> Result {
    if workspace.config().await.settings.identity.require {
        let policy = workspace.policy().await?;
        signatures(workspace, Some(&policy), entries, &SigningOptions::now(workspace)).await?;
    }
    Ok(())
}

/// Refuses at once a note that no fetch could make acceptable, so that it is not queued in vain.
pub fn check(workspace: &Workspace, config: &BoardConfig, entry: &Entry) -> Result {
    match SigningOptions::now(workspace).candidates(workspace, entry).first() {
        None if config.settings.identity.require => Err(refusal(entry, Verdict::Unsigned)),
        Some(file) if file.is_own => file.load(workspace).map(drop),
        _ => Ok(()),
    }
}

async fn sign(
    workspace: &Workspace<'_>,
    policy: Option<&Policy>,
    entry: &Entry,
    options: &SigningOptions,
) -> Result<Option<Vec<u8>>> {
    let policy = policy.filter(|policy| policy.is_on);
    let candidates = options.candidates(workspace, entry);
    let payload = Payload::of(&entry.id, entry.render().as_bytes());
    let judge = |signature: &[u8]| -> Option<Judgement> {
        Some(policy?.signers.judge(entry, Proof::of(&payload, Some(signature))))
    };
    let mut own = None;
    let mut verdict = Verdict::Unsigned;
    for file in candidates.iter().filter(|file| file.is_own || policy.is_some()) {
        let signature = match sign_with(workspace, file, &payload).await {
            Err(_) if !file.is_own => continue,
            signature => signature?,
        };
        match judge(&signature) {
            Some(judgement) if !judgement.trusted => {
                if own.is_none() && (file.is_own || judgement.verdict != Verdict::UnknownKey) {
                    own = file.is_own.then_some(signature);
                    verdict = judgement.verdict;
                }
            }
            _ => return Ok(Some(signature)),
        }
    }
    if policy.is_some_and(|policy| policy.is_required) {
        return Err(refusal(entry, verdict));
    }
    if own.is_some() {
        workspace
            .messages
            .say(&format!("warning: the note {}; see `agent-board key list`", verdict.meaning()));
    }
    Ok(own)
}

fn refusal(entry: &Entry, verdict: Verdict) -> Error {
    let agent = &entry.agent;
    let hint = match verdict {
        Verdict::Unsigned if is_redaction(entry) => {
            format!(
                "set AGENT_BOARD_AGENT to a signer whose key is on this machine, or {KEY_FILE} to a signer's key"
            )
        }
        Verdict::Unsigned => {
            format!(
                "run `agent-board key new --agent {agent}`, and have the line that it prints added to {SIGNERS}"
            )
        }
        Verdict::Revoked => {
            format!(
                "run `agent-board key rotate --agent {agent}`, and have the line that it prints added to {SIGNERS}"
            )
        }
        Verdict::UnknownKey => format!("have the key's line added to {SIGNERS} on the default branch"),
        _ => format!(
            "sign with {agent}'s own key; a supervisor's may only post a handoff or a redaction for it"
        ),
    };
    let message = format!("this board requires signatures, and the note of {agent} {}", verdict.meaning());
    Error::refused(ErrorKind::Rule(verdict.into()), message, hint)
}

/// `ssh-keygen` signs with what we cannot: another type of key, or one that an agent or a device holds.
async fn sign_with(workspace: &Workspace<'_>, file: &KeyFile, payload: &Payload) -> Result<Vec<u8>> {
    if let Some(signature) = file.load(workspace)?.and_then(|key| key.sign(payload)) {
        return Ok(signature.into_bytes());
    }
    let spawn = Spawn {
        program: "ssh-keygen".to_owned(),
        arguments: ["-Y", "sign", "-q", "-n", NAMESPACE, "-f", &file.path].map(String::from).into(),
        folder: workspace.root().to_owned(),
        variables: vec![("SSH_ASKPASS_REQUIRE".to_owned(), Some("never".to_owned()))],
        patience: Patience::new(SSH_KEYGEN_MS, SSH_KEYGEN_MS),
        output_limit: 1 << 16,
    };
    let cause = match workspace.host.run(spawn, payload.as_str().as_bytes()).await {
        Ok(finished) if finished.status == Some(0) => return Ok(finished.stdout),
        Ok(finished) if finished.was_stopped => "ssh-keygen did not answer".to_owned(),
        Ok(finished) => finished.stderr.lines().last().unwrap_or("ssh-keygen failed").trim().to_owned(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            "this key needs ssh-keygen, which is not installed".to_owned()
        }
        Err(error) => explain(&error).0,
    };
    let hint = "name an SSH private key; load one that has a passphrase with `ssh-add` first";
    Err(Error::failed(ErrorKind::Signing, format!("cannot sign with {}: {cause}", file.path), hint))
}
