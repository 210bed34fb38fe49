//! The board in a browser: one page that holds the core as wasm, and the notes that it reads.

mod server;
mod snapshot;
mod web;

pub use server::Server;
pub use snapshot::{Snapshot, Tracker};
pub use web::{Request, Response, Web};

/// What the page's build leaves where the board goes.
const NO_BOARD: &str = r#"type="application/json">null<"#;

/// The page with a board inside it.
pub fn fill(page: &str, snapshot: &Snapshot) -> String {
    // With no `<` in it, no note can end the element that holds it.
    let json = serde_json::to_string(snapshot).unwrap_or_default().replace('<', r"\u003c");
    page.replacen(NO_BOARD, &NO_BOARD.replace("null", &json), 1)
}
