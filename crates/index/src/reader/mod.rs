//! The board that a command sees. `parts.rs` has the type, and each other file adds the questions of one subject.

mod blobs;
mod cards;
mod digest;
mod folding;
mod parts;
mod questions;
mod standing;
mod verdicts;

pub use blobs::{BlobSource, Blobs, Gathered, read_blobs};
pub use parts::{Reader, Scope, Source, Stored};
pub use verdicts::Shown;
