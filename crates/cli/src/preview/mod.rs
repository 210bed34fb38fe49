//! The board in a browser: one page that holds the core as wasm, and the notes that it reads.

mod act;
mod conflicts;
mod day;
mod reading;
mod server;
mod snapshot;

use agent_board_host::{Error, ErrorKind, Result};

pub use act::Person;
pub use agent_board_host::web::{Request, Response, Web};
pub use server::{Access, serve};
pub use snapshot::{Snapshot, Tracker};

/// What the page's build leaves where the board goes.
const NO_BOARD: &str = r#"type="application/json">null<"#;

/// The page with no board in it yet.
pub fn page(web: &dyn Web) -> Result<String> {
    let missing = |_| {
        Error::failed(
            ErrorKind::Io,
            "this copy of the package has no preview page",
            "install agent-board again",
        )
    };
    web.page().map_err(missing)
}

/// The page with a board inside it.
pub fn fill(page: &str, snapshot: &Snapshot) -> String {
    // With no `<` in it, no note can end the element that holds it.
    let json = serde_json::to_string(snapshot).unwrap_or_default().replace('<', r"\u003c");
    page.replacen(NO_BOARD, &NO_BOARD.replace("null", &json), 1)
}
