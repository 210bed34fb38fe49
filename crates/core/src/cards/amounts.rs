//! Budgets and spend.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;

use super::names::{joined, same_word};
use crate::Invalid;
use crate::limits::HOUR;

const ONE: u64 = 1_000_000;

/// A number from 0 to a billion, kept in millionths so that sums are exact in every clone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct Amount(u64);

impl Amount {
    /// A whole amount.
    pub const fn whole(number: u32) -> Self {
        Amount(number as u64 * ONE)
    }

    /// So many seconds, rounded up to a tenth of an hour.
    pub(super) fn hours(seconds: i64) -> Self {
        Amount((seconds.max(0) as u64).div_ceil(HOUR as u64 / 10) * (ONE / 10))
    }

    /// This many hours, in seconds.
    pub fn hours_in_seconds(self) -> i64 {
        (u128::from(self.0) * HOUR as u128 / u128::from(ONE)) as i64
    }
}

impl FromStr for Amount {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit());
        let is_number = is_digits(whole) && is_digits(fraction) && whole.len() + fraction.len() > 0;
        let millionths = format!("{whole}{fraction:0<6.6}").parse().ok();
        millionths.filter(|_| is_number && whole.len() <= 9).map(Amount).ok_or(Invalid(
            "an amount is a number such as 300 or 4.50, with a point for decimals and no separators",
        ))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:06}", self.0 / ONE, self.0 % ONE);
        f.pad(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl Serialize for Amount {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 % ONE {
            0 => serializer.serialize_u64(self.0 / ONE),
            _ => serializer.serialize_f64(self.0 as f64 / ONE as f64),
        }
    }
}

/// A budget's caps, or what has been spent against them. It is written `usd=5, tool_calls=300`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Amounts {
    /// US dollars.
    pub usd: Option<Amount>,
    /// Calls to tools.
    pub tool_calls: Option<Amount>,
    /// Hours on the wall clock.
    pub hours: Option<Amount>,
}

impl Amounts {
    pub(super) fn set(&mut self, unit: &str, value: &str) -> Result<(), Invalid> {
        let value = value.trim();
        let (slot, number) = match unit.trim() {
            unit if same_word(unit, "usd") => (&mut self.usd, value.trim_start_matches('$')),
            unit if same_word(unit, "tool_calls") => (&mut self.tool_calls, value),
            unit if same_word(unit, "hours") => (&mut self.hours, value.trim_end_matches(['h', 'H'])),
            _ => {
                return Err(Invalid(
                    "the units are usd, tool_calls and hours, as in usd=4.50,tool_calls=300",
                ));
            }
        };
        slot.replace(number.trim().parse()?).map_or(Ok(()), |_| Err(Invalid("a unit is given twice")))
    }

    pub(super) fn by_unit(self) -> [(&'static str, Option<Amount>); 3] {
        [("usd", self.usd), ("tool_calls", self.tool_calls), ("hours", self.hours)]
    }

    fn merged(self, other: Amounts, both: fn(Amount, Amount) -> Amount) -> Amounts {
        let merge = |a: Option<Amount>, b: Option<Amount>| a.zip(b).map(|(a, b)| both(a, b)).or(a).or(b);
        Amounts {
            usd: merge(self.usd, other.usd),
            tool_calls: merge(self.tool_calls, other.tool_calls),
            hours: merge(self.hours, other.hours),
        }
    }

    /// These amounts, with each that `newer` has taken from it.
    pub fn updated(self, newer: Amounts) -> Amounts {
        self.merged(newer, |_, new| new)
    }

    /// The sum, unit by unit.
    pub fn plus(self, other: Amounts) -> Amounts {
        self.merged(other, |a, b| Amount(a.0.saturating_add(b.0)))
    }

    /// Whether this spend is over any cap. Spending exactly the cap is not.
    pub(crate) fn exceeds(self, budget: Amounts) -> bool {
        self.over(budget).is_some()
    }

    /// The units of this spend that are over their caps, if there are any.
    pub(super) fn over(self, budget: Amounts) -> Option<Amounts> {
        let over =
            |spent: Option<Amount>, cap: Option<Amount>| spent.filter(|_| cap.is_some() && spent > cap);
        let units = Amounts {
            usd: over(self.usd, budget.usd),
            tool_calls: over(self.tool_calls, budget.tool_calls),
            hours: over(self.hours, budget.hours),
        };
        (units != Amounts::default()).then_some(units)
    }

    /// Those of these caps that a spend is over, if there are any.
    pub(super) fn caps_passed_by(self, spend: Amounts) -> Option<Amounts> {
        let over = spend.over(self)?;
        Some(Amounts {
            usd: over.usd.and(self.usd),
            tool_calls: over.tool_calls.and(self.tool_calls),
            hours: over.hours.and(self.hours),
        })
    }

    /// Caps that leave half as much again, in whole numbers.
    pub(super) fn with_room(self) -> Amounts {
        self.merged(self, |spent, _| {
            Amount(spent.0.saturating_add(spent.0 / 2).div_ceil(ONE).saturating_mul(ONE))
        })
    }

    /// This spend beside its caps, as in `usd 1.5/5, tool_calls 40/300`. Empty where there is neither.
    pub fn against(self, budget: Amounts) -> String {
        let pairs = self.by_unit().into_iter().zip(budget.by_unit());
        let parts = pairs.filter_map(|((unit, spent), (_, cap))| match (spent, cap) {
            (Some(spent), Some(cap)) => Some(format!("{unit} {spent}/{cap}")),
            (Some(spent), None) => Some(format!("{unit} {spent}")),
            (None, cap) => cap.map(|cap| format!("{unit} -/{cap}")),
        });
        joined(parts, ", ")
    }
}

impl FromStr for Amounts {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut amounts = Amounts::default();
        if !text.trim().eq_ignore_ascii_case("none") {
            for part in text.split(',') {
                let (unit, value) = part.split_once(['=', ':']).unwrap_or_default();
                amounts.set(unit, value)?;
            }
        }
        Ok(amounts)
    }
}

impl fmt::Display for Amounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.by_unit().into_iter().filter_map(|(unit, value)| Some(format!("{unit}={}", value?)));
        let text = joined(parts, ", ");
        f.write_str(if text.is_empty() { "none" } else { &text })
    }
}
