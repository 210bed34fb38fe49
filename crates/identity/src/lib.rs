//! Who wrote an entry: SSH signatures, the signers file, and the verdict that they give.
//!
//! This is apart from the core so that the library's wasm holds no cryptography. It does no I/O.
//!
//! ```
//! use agent_board_core::{Draft, Kind, Timestamp};
//! use agent_board_identity::{Key, Payload, Proof, Signers, Verdict};
//!
//! let key = Key::from_seed(&[7; 32]);
//! let signers = Signers::parse(key.signers_line("lead", false).as_bytes());
//!
//! let entry = Draft::new("lead", Kind::Start, "Three items are ready.").stamp(Timestamp::from_unix(0));
//! let payload = Payload::of(&entry.id, entry.render().as_bytes());
//! let proof = Proof::of(&payload, key.sign(&payload).as_deref().map(str::as_bytes));
//! assert_eq!(signers.judge(&entry, proof).verdict, Verdict::Valid);
//! ```
//!
//! This crate is internal to agent-board, and any release may change it.

#![warn(missing_docs)]

pub mod accepted;
mod pattern;
mod signature;
mod signers;
mod verdict;

pub use signature::{Key, NAMESPACE, Payload, Proof};
pub use signers::{Signer, Signers};
pub use verdict::{Judgement, Verdict, is_redaction};

/// Whose keys count, in OpenSSH's allowed-signers format.
pub const SIGNERS: &str = "board/signers";
/// One detached signature per entry.
pub const SIGNATURES: &str = "board/signatures";

/// The path of the signature of the entry with this id.
pub fn signature_path(id: &str) -> String {
    format!("{SIGNATURES}/{id}.sig")
}

/// The id of the entry whose signature has this path.
pub fn signed_id(path: &str) -> Option<&str> {
    path.strip_prefix(SIGNATURES)?.strip_prefix('/')?.strip_suffix(".sig")
}
