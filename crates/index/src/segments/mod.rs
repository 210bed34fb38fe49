//! A segment: one immutable file of the index, with a row for each entry.

mod build;
mod facts;
pub(crate) mod pages;
mod rows;
mod segment;

pub(crate) use build::Input;
pub use facts::Facts;
pub(crate) use rows::Rows;
pub(crate) use segment::{FORMAT, Header, Origin, Section, Segment};
