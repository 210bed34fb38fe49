//! The sizes and time windows that the format fixes.

/// Lines in a body.
pub(crate) const BODY_LINES: usize = 15;
/// Characters in a body line.
pub(crate) const LINE_CHARS: usize = 200;
/// Bytes in a valid entry, counted with LF line ends and no BOM.
pub(crate) const ENTRY_BYTES: usize = 2048;
/// Characters in a summary.
pub(crate) const SUMMARY_CHARS: usize = 100;
/// Bytes above which a file or standard input is refused without being read whole.
pub const INPUT_BYTES: usize = 1 << 20;
/// Entries in the digest's recent section.
pub const DIGEST_RECENT: usize = 25;
/// Lines in a listing, unless the caller asks for another number.
pub const LISTING_LINES: usize = 20;

/// Seconds in a minute.
pub const MINUTE: i64 = 60;
/// Seconds in an hour.
pub const HOUR: i64 = 60 * MINUTE;
/// Seconds in a day.
pub const DAY: i64 = 24 * HOUR;

/// How long an agent stays active after its latest entry.
pub(crate) const ACTIVE_WINDOW: i64 = DAY;
/// How long an agent at work may go without a note before it is called quiet.
pub const QUIET_AFTER: i64 = 30 * MINUTE;
/// How long the digest lists an open blocker.
pub const BLOCKER_WINDOW: i64 = 7 * DAY;
/// How long the same note from the same agent counts as a retry.
pub const RETRY_WINDOW: i64 = 10 * MINUTE;
/// How far ahead of the clock a stamp may be before it is called a mistake.
pub(crate) const FUTURE_TOLERANCE: i64 = DAY;
/// How far ahead of the clock a `start` may be and still hold its work items. No two time zones are
/// further apart, so a clock that is set to the wrong one does not overlook a hold.
pub(crate) const HOLD_TOLERANCE: i64 = 26 * HOUR;
