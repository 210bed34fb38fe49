//! Making and checking SSH signatures, as `ssh-keygen -Y` does.

use agent_board_core::text;
use sha2::{Digest, Sha256};
use signature::Signer;
use ssh_key::private::Ed25519Keypair;
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

/// Keeps a signature that was made for a commit or a file from passing for an entry's.
pub const NAMESPACE: &str = "agent-board";

/// The text that an entry's signature covers: its id, then its file as healing leaves it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Payload(String);

impl Payload {
    /// `content` is the entry's own file, not a copy that was made safe to show.
    pub fn of(id: &str, content: &[u8]) -> Payload {
        Payload(format!("{id}\n{}", text::collapsed(&text::decode(content).unwrap_or_default())))
    }

    /// Its exact text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first half of its SHA-256, in hex.
    pub fn hash(&self) -> String {
        half_hash(&[self.0.as_bytes()])
    }

    /// Stands for this payload with this signature, so that a [`Proof`] can be remembered.
    pub fn hash_with(&self, signature: &[u8]) -> String {
        half_hash(&[&Sha256::digest(&self.0), signature])
    }
}

fn half_hash(parts: &[&[u8]]) -> String {
    let hash = parts.iter().fold(Sha256::new(), Digest::chain_update).finalize();
    format!("{:032x}", hash[..16].iter().fold(0_u128, |number, byte| number << 8 | u128::from(*byte)))
}

/// What a signature shows by itself, whoever holds the key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    /// There is no signature.
    Missing,
    /// It is damaged, or was made for another text or another purpose.
    Broken,
    /// The key with this fingerprint signed the payload.
    By(String),
}

impl Proof {
    /// Checks a signature's file.
    pub fn of(payload: &Payload, signature: Option<&[u8]>) -> Proof {
        let verified = |file| {
            let signature = SshSig::from_pem(armour(file)?).ok()?;
            let key = PublicKey::from(signature.public_key().clone());
            key.verify(NAMESPACE, payload.0.as_bytes(), &signature).ok()?;
            Some(fingerprint(key.key_data()))
        };
        signature.map_or(Proof::Missing, |file| verified(file).map_or(Proof::Broken, Proof::By))
    }
}

/// A key or a signature without the whitespace that editors and CI secrets add.
fn armour(file: &[u8]) -> Option<String> {
    Some(text::decode(file).ok()?.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n"))
}

/// As `ssh-keygen -l` prints it.
pub(crate) fn fingerprint(key: &KeyData) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

/// An Ed25519 private key.
pub struct Key(Ed25519Keypair);

impl Key {
    /// The seed must come from the system's secure random source.
    pub fn from_seed(seed: &[u8; 32]) -> Key {
        Key(Ed25519Keypair::from_seed(seed))
    }

    /// From OpenSSH's private key file. `None` for another type of key, or one with a passphrase.
    pub fn parse(content: &[u8]) -> Option<Key> {
        let key = PrivateKey::from_openssh(armour(content)?).ok()?;
        key.key_data().ed25519().cloned().map(Key)
    }

    /// OpenSSH's private key file.
    pub fn file(&self) -> Option<impl AsRef<str> + use<>> {
        PrivateKey::from(self.0.clone()).to_openssh(LineEnding::LF).ok()
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        fingerprint(&self.0.public.into())
    }

    /// The public key, as a `.pub` file has it.
    pub(crate) fn public_openssh(&self) -> String {
        PublicKey::from(self.0.public).to_openssh().unwrap_or_default()
    }

    /// The signature's file.
    pub fn sign(&self, payload: &Payload) -> Option<String> {
        // In steps, since `PrivateKey::sign` would link the signing code of every type of key.
        let data = SshSig::signed_data(NAMESPACE, HashAlg::Sha512, payload.0.as_bytes()).ok()?;
        let signature =
            SshSig::new(self.0.public.into(), NAMESPACE, HashAlg::Sha512, self.0.try_sign(&data).ok()?);
        signature.ok()?.to_pem(LineEnding::LF).ok()
    }
}
