//! Signed entries: the keys on this machine, signing with them, and judging what others signed.
//! The rules are in `agent_board_identity`.

mod judging;
pub mod keys;
mod policy;
mod signing;

pub use judging::{SignedEntry, TrustState, Verifier};
pub use keys::SigningOptions;
pub use policy::{Policy, TrustFiles};
pub use signing::{check, rehearse, signatures};
