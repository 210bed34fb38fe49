//! A board's files, their index, and the [`Reader`] that answers questions from it. Nothing here uses the network.
//!
//! The index is a set of disposable files that let a reader answer without opening, or listing, the entries. There is
//! one [`Layer`] for each branch and each checkout. A layer is a large segment that is rarely rebuilt, and a small one
//! with what has come since. Beside them lie the work items, as they were last folded.
//!
//! This crate is internal to agent-board, and any release may change it.

mod folded;
mod folder;
pub mod label;
mod layers;
mod local;
mod outdated;
mod reader;
pub mod redaction;
mod segments;
mod signatures;
mod tree;

pub use folder::{Content, Folder, Listed, shown_path, stray};
pub use layers::Layer;
pub use local::{Checkout, Local};
pub use outdated::{Trust, is_outdated, outdated, rebuild_if_outdated};
pub use reader::{BlobSource, Blobs, Gathered, Reader, Scope, Shown, Source, Stored, read_blobs};
pub use segments::Facts;
pub use signatures::{Mirror, Policy, SignedEntry, TrustFiles, Verifier};
pub use tree::Tree;
