//! Whose work will collide with whose.
//!
//! A comparison goes from what is cheap to what is exact. `sides` finds the pieces of work, and `survey` what each has
//! changed. `hunks` rules out the files that surely merge, and `trial` lets git merge the rest.

mod compare;
mod declared;
mod diff;
mod find;
mod found;
mod hunks;
mod landed;
mod lineage;
mod merged;
mod reading;
mod record;
mod repeats;
mod sides;
mod survey;
mod tips;
mod trial;

pub use diff::SIDES_FOR_A_FILE;
pub(crate) use find::changed_by_others;
pub use find::{after_writing, conflicts, find};
pub(crate) use found::CONFLICT_ID_START;
pub use found::{Found, Level, Next, Overlap, Party, Question, Scope};
pub use record::is_due;
pub(crate) use record::{Alert, alerts};
pub use repeats::repeated_conflicts;
