//! Judging who signed an entry. The rules are in `agent_board_identity`.

mod judging;
mod mirror;
mod policy;

pub(crate) use judging::TrustState;
pub use judging::{SignedEntry, Verifier};
pub use mirror::Mirror;
pub use policy::{Policy, TrustFiles};
