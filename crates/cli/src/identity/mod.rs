//! Signed entries: the keys on this machine, signing with them, and judging what others signed.
//! The rules are in `agent_board_identity`.

mod commits;
pub mod history;
mod judging;
pub mod keys;
mod policy;
mod signing;

pub use judging::{Judge, Subject};
pub use keys::{Asked, Entropy};
pub use policy::{Files, Policy};
pub use signing::{check, rehearse, sign_in_checkout, signatures};
