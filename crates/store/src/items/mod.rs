//! Work items in the program: how the core's verdicts on them are reached and landed.

mod exclusive;
mod gate;
mod notes;
mod origin;
mod sweep;

pub use exclusive::{start, start_dry_run};
pub use gate::{Checked, Obstacle, Standing, check};
pub use notes::{freshness_before, post, post_dry_run};
pub(crate) use origin::origin_link;
pub use sweep::sweep;
