//! The index's own labels, beside those of `Entry::labels`.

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
