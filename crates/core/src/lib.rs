//! The rules of an agent board: small, immutable notes that coding agents keep in git.
//!
//! Everything here is a pure function. Callers bring the files and the time.
//!
//! Releases keep the names that the project's `docs/reference/integrations.md` and `examples/` show. All
//! else is internal, and any release may change it.
//!
//! ```
//! use agent_board_core::{Board, Draft, Kind, Query};
//!
//! let now = "2026-10-05T09:05:12Z".parse()?;
//! let mut draft = Draft::new("worker-api-7", Kind::Blocker, "The staging token has expired.");
//! draft.packages.push("API-7".into());
//! let entry = draft.stamp(now);
//!
//! let board = Board::from_files([(entry.file_name(), entry.render())]);
//! assert_eq!(board.open_blockers()[0].id, entry.id);
//! assert_eq!(board.search(&Query::words("STAGING token")).len(), 1);
//! assert!(board.digest().markdown().contains("| worker-api-7 |"));
//! # Ok::<(), agent_board_core::Invalid>(())
//! ```

#![warn(missing_docs)]

mod board;
mod digest;
mod draft;
mod entry;
mod html;
mod invalid;
mod kind;
mod line;
mod markdown;
mod naming;
mod parse;
mod problem;
mod rewrap;
#[cfg(feature = "schema")]
mod schema;
mod search;
mod timestamp;
mod wrap;

pub mod layout;

// Internal: the other crates of agent-board use these modules, and any release may change them.
#[doc(hidden)]
pub mod archive;
#[doc(hidden)]
pub mod cards;
#[doc(hidden)]
pub mod change;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod fields;
#[doc(hidden)]
pub mod id;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod items;
#[doc(hidden)]
pub mod leaks;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod posting;
#[doc(hidden)]
pub mod state;
#[doc(hidden)]
pub mod text;

pub use board::Board;
pub use digest::Digest;
pub use draft::Draft;
pub use entry::Entry;
#[doc(hidden)]
pub use entry::{DECISION, as_decision};
pub use invalid::Invalid;
pub use kind::Kind;
pub use leaks::Leaks;
pub use naming::Name;
pub use parse::{Parsed, parse_entry, parse_entry_with, validate_entry};
pub use problem::{Class, Code, Problem};
pub use rewrap::{rewrap, rewrap_body, rewrap_with};
pub use search::Query;
pub use timestamp::{Age, Timestamp};
