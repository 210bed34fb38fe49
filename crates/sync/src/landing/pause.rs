//! How long a landing pauses before it looks again.

const LONGEST_BACK_OFF_MS: i64 = 15_000;
const LEAST_MS_PER_FAULT: i64 = 200;
const LONGEST_IN_LINE_MS: i64 = 3000;
const THROTTLED_MS: i64 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    /// With no waiting ref, only chance can part the writers. `faults` are those of the tries that were no fair race.
    BackOff { tries: u32, faults: u32 },
    /// Another writer may land our offer meanwhile.
    Offered,
    /// We have asked for a turn.
    InLine { turns_ahead: usize },
    /// The host has answered HTTP 429.
    Throttled,
}

impl Pause {
    /// Pauses scale with `try_ms`, the time that the last try took here. `below` gives a random number under its argument.
    pub fn length_ms(self, try_ms: i64, left_ms: i64, below: impl Fn(i64) -> i64) -> i64 {
        let try_ms = try_ms.max(1);
        match self {
            Pause::BackOff { tries, faults } => {
                let longest = (try_ms << (tries + 1).min(20)).min(LONGEST_BACK_OFF_MS);
                // Near the deadline there is room for a few quick tries, which beats one late one.
                let longest = longest.min((left_ms - try_ms) / 2).max(1);
                let shortest = (LEAST_MS_PER_FAULT * i64::from(faults)).min(left_ms);
                below(longest).max(shortest)
            }
            Pause::Offered => {
                // The first of a crowd to look again lands them all, so few must look early and most late.
                let lateness = below(1000).max(below(1000)).max(below(1000));
                (try_ms * (300 + 5 * lateness / 2) / 1000).min(left_ms / 3)
            }
            Pause::InLine { turns_ahead } => {
                (try_ms * turns_ahead as i64 / 2).min(LONGEST_IN_LINE_MS).min(left_ms / 3)
            }
            Pause::Throttled => (THROTTLED_MS + below(THROTTLED_MS)).min(left_ms),
        }
    }
}
