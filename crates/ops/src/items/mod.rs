//! Work items in the program: how the core's verdicts on them are reached and landed.

mod exclusive;
mod gate;
mod notes;
mod sweep;

pub use exclusive::{start, start_dry_run};
pub use gate::{Checked, Obstacle, Standing, check};
pub use notes::{post, post_dry_run};
pub use sweep::sweep;
