//! The index: disposable files that let a reader answer without opening, or listing, the entries.
//!
//! There is one [`Layer`] for the remote's board and one for each checkout. A layer is a large
//! [`Segment`] that is rarely rebuilt, and a small one with what has come since. Beside them lie the work
//! items, as they were last folded.

mod build;
mod facts;
mod items;
mod layer;
mod of_checkout;
mod of_commit;
mod pages;
mod rows;
mod segment;

use agent_board_host::{Error, ErrorKind};

pub use build::Input;
pub use facts::Facts;
pub use items::{Coverage, Folded};
pub use layer::Layer;
pub(crate) use of_checkout::token;
pub use rows::Rows;
pub use segment::Segment;

/// The index is damaged, or no longer matches its files. Whoever opened it builds it again.
pub fn outdated() -> Error {
    Error::failed(ErrorKind::Outdated, "the board kept changing while it was read", "try again")
}

pub fn is_outdated(error: &Error) -> bool {
    error.kind == ErrorKind::Outdated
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

/// The index's own labels, beside those of `Entry::labels`.
pub mod label {
    pub const EVENT: &str = "!event";
    /// A blocker that nothing in its own segment closes.
    pub const OPEN_BLOCKER: &str = "!open-blocker";
    /// A decision that nothing in its own segment resolves.
    pub const STANDING_DECISION: &str = "!standing-decision";
    pub const RESOLVING: &str = "!resolving";
    pub const REDACTED: &str = "!redacted";
    /// Its redacted copy has the same size, so a size cannot tell the two apart.
    pub const KEEPS_SIZE: &str = "!keeps-size";
    pub const HEALABLE: &str = "!healable";

    /// On each entry that names this id in `resolves`.
    pub fn resolves(id: &str) -> String {
        ["r:", id].concat()
    }

    /// Shared by the ids that end alike. `None` for text that is too short to have one.
    pub fn id_end(text: &str) -> Option<String> {
        Some(["!", text.get(text.len().checked_sub(3)?..)?].concat())
    }
}
