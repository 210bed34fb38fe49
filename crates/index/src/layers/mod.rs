//! A layer: the index of one commit or one folder.

mod layer;
mod of_checkout;
mod of_commit;

pub use layer::Layer;
pub(crate) use of_checkout::token;
