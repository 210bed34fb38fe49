//! Work items: the one answer to "who has this, and is it finished?", folded from notes and cards together.
//!
//! ```
//! use agent_board_core::items::{Overrides, State, WorkItems};
//! use agent_board_core::{Board, Draft, Kind, cards::Cards, config::Config};
//!
//! let (cards, config, now) = (Cards::default(), Config::default(), "2026-10-05T09:00:00Z".parse()?);
//! let mut start = Draft::new("worker-1", Kind::Start, "Contract tests.");
//! start.packages.push("API-7".into());
//! let board = Board::new(vec![start.stamp(now)]);
//!
//! let items = WorkItems::new(&board, &cards, &config, now);
//! assert_eq!(items.one("api-7")?.state, State::Held);
//! start.agent = "worker-2".into();
//! assert_eq!(items.start(&start, Overrides::default()).map_err(|no| no.code).err(), Some("held"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actions;
mod clock;
mod fold;
mod gate;
mod intent;
mod item;
mod listing;
mod log;
mod news;
mod notes;
mod stamps;
mod standing;
mod start;
mod status;
mod succession;
mod sweep;
mod writer;

pub use crate::holds::ON_BEHALF;
pub use fold::turning_points;
pub use gate::{Cause, Obstacle, Purpose};
pub use intent::Intent;
pub use item::{Actor, Holder, Item, Loss, State};
pub use listing::correct_rows;
pub use log::{Header, Log, Mark, open_blockers_at};
pub use news::{Heard, Listener, Notice, Reason};
pub use notes::{handoff, handoff_behind};
pub use stamps::known;
pub use standing::{Ending, decisions, ending};
pub use status::{Said, Summary};
pub use succession::Predecessor;
pub use sweep::{Finding, RUN_SESSION, Scope, Stalled};
pub use writer::{Overrides, Written};

use crate::Timestamp;
use crate::cards::Cards;
use crate::config::Config;

/// A board's work items at one moment. It reads only as much of the log as each question needs.
pub struct WorkItems<'a, L> {
    log: &'a L,
    cards: &'a Cards,
    config: &'a Config,
    now: Timestamp,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// `cards` are those of the same state of the board as `log`.
    pub fn new(log: &'a L, cards: &'a Cards, config: &'a Config, now: Timestamp) -> Self {
        WorkItems { log, cards, config, now }
    }
}
