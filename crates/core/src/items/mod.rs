//! Work items: the one answer to "who has this, and is it finished?".
//!
//! Each entry is decoded into an event (`event.rs`), and one reducer (`apply.rs`) applies events to a [`Record`].
//! An [`Item`] is a record read with its card and the clock. All other files ask items, and write entries.
//!
//! ```
//! use agent_board_core::items::{Fold, Overrides, Records, State, WorkItems};
//! use agent_board_core::{Board, Draft, Kind, cards::Cards, config::Config};
//!
//! let (cards, config, now) = (Cards::default(), Config::default(), "2026-10-05T09:00:00Z".parse()?);
//! let mut start = Draft::new("worker-1", Kind::Start, "Contract tests.");
//! start.packages.push("API-7".into());
//! let board = Board::new(vec![start.stamp(now)]);
//! let records = Records::fold(&Fold { log: &board, cards: &cards, humans: &[], now })?;
//!
//! let items = WorkItems::new(&board, (&cards, &records), &config, now);
//! assert_eq!(items.one("api-7")?.state, State::Held);
//! start.agent = "worker-2".into();
//! assert_eq!(items.start(&start, Overrides::default()).map_err(|no| no.code).err(), Some("held"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actions;
mod apply;
mod branches;
mod clock;
mod event;
mod fold;
mod gate;
mod intent;
mod item;
mod jobs;
mod kanban;
mod listing;
mod log;
mod merging;
mod news;
mod next;
mod notes;
mod outline;
mod record;
mod records;
mod saved;
mod settle;
mod stamps;
mod standing;
mod start;
mod status;
mod succession;
mod sweep;
mod writer;

pub use event::{Lead, RUN_SESSION, commit_link, exclusive_link, is_by_sweep, is_landed_as, is_stop};
pub use fold::Fold;
pub use gate::{Cause, Obstacle, Purpose};
pub use intent::{Intent, Precedence};
pub use item::{Item, Loss, State};
pub use jobs::{JOB_BRANCH, JobReport, MOST_RUNS, Position, Prospect, Suspects, Verdict};
pub use kanban::{Column, Kanban, Tile};
pub use log::{Header, Log, Standing, open_blockers_at, standing_among};
pub use merging::{Delivered, MergedItem, Merging, Proposal};
pub use news::{Heard, Listener, Notice, Reason};
pub use next::Outlook;
pub use notes::{Admitted, stop};
pub use record::{Actor, Blocker, Exit, Ground, Holder, NoteRef, Record};
pub use records::Records;
pub use saved::Damaged;
pub use settle::{Basis, Merged, Overtaken, may_be_overtaken};
pub use stamps::{actions_for, known, said_with};
pub use standing::{Ending, closers, closing};
pub use status::{Said, Summary, each_agents_first, sort_by_urgency};
pub use succession::Predecessor;
pub use sweep::{Finding, Scope, Stalled};
pub use writer::{Overrides, Written};

use crate::Timestamp;
use crate::cards::{Cards, Family};
use crate::config::Config;

/// A board's work items at one moment.
pub struct WorkItems<'a, L> {
    log: &'a L,
    cards: &'a Cards,
    records: &'a Records,
    config: &'a Config,
    now: Timestamp,
    family: Family<'a>,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// The cards and the records are those of the same state of the board as `log`.
    pub fn new(
        log: &'a L,
        (cards, records): (&'a Cards, &'a Records),
        config: &'a Config,
        now: Timestamp,
    ) -> Self {
        WorkItems { log, cards, records, config, now, family: Family::of(cards) }
    }

    /// The board's cards.
    pub fn cards(&self) -> &'a Cards {
        self.cards
    }

    /// The same board by another clock.
    fn at(&self, now: Timestamp) -> Self {
        WorkItems::new(self.log, (self.cards, self.records), self.config, now)
    }
}

/// Each id once, whatever its letter case, in the order of their first appearance.
fn distinct<'p>(packages: impl Iterator<Item = &'p str>) -> Vec<&'p str> {
    let mut seen = rustc_hash::FxHashSet::default();
    packages.filter(|package| seen.insert(crate::state::WorkItem(package))).collect()
}
