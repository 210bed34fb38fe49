//! Work items in the program: how the core's verdicts on them are reached and landed.

mod exclusive;
mod gate;
mod mergeable;
mod notes;
mod proposals;
mod sweep;

pub use exclusive::{start, start_dry_run};
pub use gate::{Checked, Obstacle, Standing, check};
pub(crate) use mergeable::Inspection;
pub use mergeable::check_work;
pub use notes::{post, post_dry_run};
pub use proposals::{sweep_with_proposals, try_to_finish_proposals};
