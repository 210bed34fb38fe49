//! Signing entries, with the keys on this machine. The rules are in `agent_board_identity`.

pub mod keys;
mod policy;
mod signing;

pub use keys::SigningOptions;
pub use signing::{check, rehearse, signatures};
