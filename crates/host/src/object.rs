//! Git objects and their names. They are here because a host's embedded git reads and writes them.

use std::fmt;

use sha1::{Digest, Sha1};
use sha2::Sha256;

const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;

/// An object's name, in SHA-1 or SHA-256.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid {
    bytes: [u8; SHA256_BYTES],
    len: u8,
}

impl Oid {
    pub fn from_bytes(raw: &[u8]) -> Option<Oid> {
        let mut bytes = [0; SHA256_BYTES];
        bytes.get_mut(..raw.len())?.copy_from_slice(raw);
        matches!(raw.len(), SHA1_BYTES | SHA256_BYTES).then_some(Oid { bytes, len: raw.len() as u8 })
    }

    pub fn parse(hex: &str) -> Option<Oid> {
        let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        Oid::from_bytes(&(0..hex.len()).step_by(2).map(byte).collect::<Option<Vec<u8>>>()?)
    }

    /// The name that this content has.
    pub fn of(kind: Kind, content: &[u8], is_sha256: bool) -> Oid {
        hash(&[format!("{kind} {}\0", content.len()).as_bytes(), content], is_sha256)
    }

    /// Enough of it for a message.
    pub fn short(&self) -> String {
        hex(&self.as_bytes()[..5])
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }

    pub fn is_sha256(&self) -> bool {
        usize::from(self.len) == SHA256_BYTES
    }
}

/// Hashes the parts as one text, with either of git's hash functions.
pub fn hash(parts: &[&[u8]], is_sha256: bool) -> Oid {
    let mut oid =
        Oid { bytes: [0; SHA256_BYTES], len: if is_sha256 { SHA256_BYTES } else { SHA1_BYTES } as u8 };
    if is_sha256 {
        oid.bytes.copy_from_slice(&parts.iter().fold(Sha256::new(), Digest::chain_update).finalize());
    } else {
        oid.bytes[..SHA1_BYTES]
            .copy_from_slice(&parts.iter().fold(Sha1::new(), Digest::chain_update).finalize());
    }
    oid
}

pub fn hex(bytes: &[u8]) -> String {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex(self.as_bytes()))
    }
}

impl fmt::Debug for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for Oid {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Oid {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Oid::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("not an object id"))
    }
}

/// The numbers are those of the pack format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Commit = 1,
    Tree = 2,
    Blob = 3,
}

#[derive(Debug, Clone)]
pub struct Object {
    pub kind: Kind,
    pub oid: Oid,
    pub content: Vec<u8>,
}

impl Object {
    pub fn new(kind: Kind, content: Vec<u8>, is_sha256: bool) -> Object {
        Object { kind, oid: Oid::of(kind, &content, is_sha256), content }
    }
}

/// Sixteen hex digits that stand for the text in a file name.
pub fn short_hash(text: &str) -> String {
    hex(&Sha256::digest(text)[..8])
}
