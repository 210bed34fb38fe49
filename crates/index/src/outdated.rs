//! What happens when the index turns out to be wrong: the read is tried again, with less trust in it.

use agent_board_host::{Error, ErrorKind, Result};

/// The index is damaged, or no longer matches its files. Whoever opened it builds it again.
pub fn outdated() -> Error {
    Error::failed(ErrorKind::Outdated, "the board kept changing while it was read", "try again")
}

pub fn is_outdated(error: &Error) -> bool {
    error.kind == ErrorKind::Outdated
}

/// Runs `attempt` on what is saved, and once more from scratch where that is outdated.
pub async fn rebuild_if_outdated<T>(attempt: impl AsyncFn(Trust) -> Result<T>) -> Result<T> {
    match attempt(Trust::Full).await {
        Err(error) if is_outdated(&error) => attempt(Trust::None).await,
        outcome => outcome,
    }
}

/// How much of a saved layer to believe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Full,
    /// Look at each file's size and time.
    AfterLooking,
    None,
}

impl Trust {
    /// One for each try at a read.
    pub const FALLING: [Trust; 3] = [Trust::Full, Trust::AfterLooking, Trust::None];
}
