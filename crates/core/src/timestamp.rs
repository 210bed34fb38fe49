use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use time::{Date, Month, UtcDateTime};

use crate::Invalid;
use crate::limits::{DAY, HOUR, MINUTE};

/// A moment in UTC, to the second, in the years 0000 to 9999.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub struct Timestamp(i64);

const EARLIEST: i64 = -62_167_219_200;
const LATEST: i64 = 253_402_300_799;

impl Timestamp {
    /// From seconds since 1970, clamped to the years that the format can write.
    pub fn from_unix(seconds: i64) -> Self {
        Timestamp(seconds.clamp(EARLIEST, LATEST))
    }

    /// Seconds since 1970.
    pub fn unix(self) -> i64 {
        self.0
    }

    /// This many seconds later, or earlier when negative.
    pub fn plus(self, seconds: i64) -> Self {
        Self::from_unix(self.0.saturating_add(seconds))
    }

    /// How old this is at `now`.
    pub fn age_at(self, now: Timestamp) -> Age {
        Age((now.0 - self.0).max(0))
    }

    /// The form that starts an id: `20261005T090512Z`.
    pub fn compact(self) -> String {
        self.to_string().replace(['-', ':'], "")
    }

    /// Reads the form that starts an id.
    pub fn from_compact(text: &str) -> Option<Self> {
        if !has_shape(text, "00000000T000000Z") {
            return None;
        }
        let day = midnight(&text[..4], &text[4..6], &text[6..8])?;
        Some(day.plus(time_of_day(&text[9..11], &text[11..13], &text[13..15])?))
    }

    /// Reads exactly `YYYY-MM-DDTHH:MM:SSZ`, the one form that an entry may store.
    pub(crate) fn from_canonical(text: &str) -> Option<Self> {
        if !has_shape(text, "0000-00-00T00:00:00Z") {
            return None;
        }
        let day = midnight(&text[..4], &text[5..7], &text[8..10])?;
        Some(day.plus(time_of_day(&text[11..13], &text[14..16], &text[17..19])?))
    }

    /// The start of a search window: `30m`, `12h`, `3d` or `2w` before `now`, a timestamp, or the
    /// first second of a UTC date.
    pub fn since(text: &str, now: Timestamp) -> Result<Self, Invalid> {
        bound(text, now, 0)
    }

    /// The end of a search window. Like [`Timestamp::since`], but a date means its last second.
    pub fn until(text: &str, now: Timestamp) -> Result<Self, Invalid> {
        bound(text, now, DAY - 1)
    }
}

impl FromStr for Timestamp {
    type Err = Invalid;

    /// Reads a date and time as people and programs write them: with a space or `T`, an offset, a
    /// fraction of a second, or none of those. No zone means UTC.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim();
        Self::from_canonical(text)
            .or_else(|| Self::from_compact(text))
            .or_else(|| date_and_time(text))
            .ok_or(Invalid("a timestamp looks like 2026-10-05T09:05:12Z"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = UtcDateTime::from_unix_timestamp(self.0).unwrap_or(UtcDateTime::UNIX_EPOCH);
        let (year, month, day) = at.to_calendar_date();
        let (hour, minute, second) = at.as_hms();
        write!(f, "{year:04}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z", u8::from(month))
    }
}

impl serde::Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A length of time in seconds. It prints in whole hours below 48 hours, else in whole days.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age(pub i64);

impl Age {
    /// A time limit, such as `90s`, `30m` or `2h`.
    pub fn limit(text: &str) -> Result<Age, Invalid> {
        let text = text.trim();
        let seconds = text.strip_suffix(['s', 'S']).map_or_else(|| duration(text), number);
        let rule = "write a whole number above 0 and a unit, as in 90s, 30m or 2h";
        seconds.filter(|seconds| *seconds > 0).map(Age).ok_or(Invalid(rule))
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 2 * DAY { write!(f, "{}h", self.0 / HOUR) } else { write!(f, "{}d", self.0 / DAY) }
    }
}

/// In `shape`, `0` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    text.len() == shape.len()
        && text
            .bytes()
            .zip(shape.bytes())
            .all(|(b, want)| if want == b'0' { b.is_ascii_digit() } else { b == want })
}

fn number(digits: &str) -> Option<i64> {
    digits.bytes().all(|b| b.is_ascii_digit()).then(|| digits.parse().ok())?
}

fn midnight(year: &str, month: &str, day: &str) -> Option<Timestamp> {
    let month = Month::try_from(u8::try_from(number(month)?).ok()?).ok()?;
    let date = Date::from_calendar_date(number(year)?.try_into().ok()?, month, number(day)?.try_into().ok()?);
    Some(Timestamp(date.ok()?.midnight().as_utc().unix_timestamp()))
}

fn time_of_day(hour: &str, minute: &str, second: &str) -> Option<i64> {
    let (hour, minute, second) = (number(hour)?, number(minute)?, number(second)?);
    (hour < 24 && minute < 60 && second < 60).then(|| hour * HOUR + minute * MINUTE + second)
}

fn date_parts(text: &str) -> Option<[&str; 3]> {
    let mut parts = text.split(['-', '/', '.']);
    let found = [parts.next()?, parts.next()?, parts.next()?];
    (parts.next().is_none() && found.iter().all(|part| number(part).is_some())).then_some(found)
}

fn date(text: &str) -> Option<Timestamp> {
    let [year, month, day] = date_parts(text)?;
    (year.len() == 4).then(|| midnight(year, month, day))?
}

fn date_and_time(text: &str) -> Option<Timestamp> {
    let (day, rest) = text.split_once(['T', 't', ' '])?;
    let (clock, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-', ' ']).unwrap_or(rest.len()));
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    fraction.bytes().all(|b| b.is_ascii_digit()).then_some(())?;
    let (hour, rest) = clock.split_once(':')?;
    let (minute, second) = rest.split_once(':').unwrap_or((rest, "0"));
    Some(date(day)?.plus(time_of_day(hour, minute, second)? - offset(zone.trim())?))
}

fn offset(zone: &str) -> Option<i64> {
    if matches!(zone, "" | "Z" | "z" | "UTC") {
        return Some(0);
    }
    let (sign, digits) =
        zone.strip_prefix('+').map(|rest| (1, rest)).or(zone.strip_prefix('-').map(|rest| (-1, rest)))?;
    let (hour, minute) = digits.split_at_checked(2)?;
    let minute = if minute.is_empty() { "0" } else { minute.trim_start_matches(':') };
    Some(sign * time_of_day(hour, minute, "0")?)
}

fn duration(text: &str) -> Option<i64> {
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "m" => MINUTE,
        "h" | "H" => HOUR,
        "d" | "D" => DAY,
        "w" | "W" => 7 * DAY,
        _ => return None,
    };
    Some(number(count)?.saturating_mul(unit))
}

fn bound(text: &str, now: Timestamp, into_day: i64) -> Result<Timestamp, Invalid> {
    let text = text.trim();
    let found = duration(text)
        .map(|seconds| now.plus(-seconds))
        .or_else(|| date(text).map(|day| day.plus(into_day)))
        .or_else(|| text.parse().ok());
    found.ok_or(match date_parts(text) {
        Some([first, ..]) if first.len() < 4 => {
            Invalid("this date is ambiguous: write the year first, as in 2026-10-05")
        }
        Some(_) => Invalid("the calendar has no such date: write year, month, day, as in 2026-10-05"),
        None => Invalid("a time is 30m, 12h, 3d, 2w, a date such as 2026-10-05, or a timestamp"),
    })
}
