//! What the state machine and the driver say to each other: steps, and the events that come of them.

use agent_board_git::Fault;
use agent_board_host::{Error, Result};

use super::pause::Pause;

/// What the driver is to do next.
#[derive(Debug, Clone)]
pub(super) enum Step {
    /// Get the board's tip, and see what of ours it has.
    Look(Look),
    /// Push what must be there before any note: a signpost, or the notes of the board's earlier place.
    Prepare,
    /// Build the commit and push it, with at most this many waiting refs.
    Push {
        most_refs: usize,
    },
    /// Push a waiting ref. An offer that others could not judge becomes a request for a turn.
    Leave(Request),
    /// Delete our waiting ref.
    Withdraw,
    Pause(Pause),
    Finish(Result),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Look {
    /// At the saved tip, with no request.
    Saved,
    Fresh,
    /// A fetch that gets a little time past the deadline.
    Last,
}

/// What a waiting ref asks of other writers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Request {
    /// To land its entries with their own.
    Offer,
    /// To wait until its writer has pushed.
    Turn,
}

/// What came of a step.
#[derive(Debug, Clone)]
pub(super) enum Event {
    Began,
    Looked(Sight),
    /// Only a fresh fetch can tell what to do.
    Unsure,
    Prepared,
    /// The remote has all that was to land.
    Landed {
        deleted_own_ref: bool,
    },
    /// `refs` is how many waiting refs the push would have deleted.
    PushFailed {
        fault: Fault,
        refs: usize,
    },
    /// The answer to the push of our waiting ref.
    Left(Request, Result<(), Fault>),
    Withdrew(Withdrawal),
    Paused,
    /// Any other step failed, or the action was refused.
    Failed(Error),
}

/// What a look has found.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sight {
    pub work: Work,
    /// Whether the branch is elsewhere than at the look before.
    pub has_moved: bool,
    pub own_ref: Listing,
    pub line: Line,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Work {
    /// All of ours is on the board.
    None,
    Groundwork,
    Ours,
}

/// Whether a fetch showed our waiting ref.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    Listed,
    Absent,
    /// It could not list such refs.
    Unknown,
}

/// The waiting refs of other writers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Line {
    /// We may push, and may leave a ref.
    Open,
    /// This many other writers have asked for a turn before us.
    TurnsAhead(usize),
    /// We may push, but no ref of ours should be left on this remote.
    Closed,
}

#[derive(Debug, Clone)]
pub(super) enum Withdrawal {
    /// It was still there, so nothing of it has landed or will.
    Deleted,
    /// Another writer has landed it or turned it down.
    WasGone,
    /// The host does not let us delete it. It may have let us take the entries out.
    Refused {
        is_emptied: bool,
    },
    Failed(Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Time {
    Left,
    Up,
    /// A signal has asked the program to end.
    Interrupted,
}
