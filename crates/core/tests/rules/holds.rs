//! Who holds a work item.

use agent_board_core::cards::Cards;
use agent_board_core::config::Config;
use agent_board_core::items::{Fold, Item, Records, WorkItems};
use agent_board_core::limits::{DAY, HOUR};
use agent_board_core::{Board, Draft, Entry, Kind, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_unix(1_790_000_000 + seconds)
}

fn note(seconds: i64, agent: &str, kind: Kind, packages: &[&str]) -> Entry {
    let mut draft = Draft::new(agent, kind, "A note.");
    draft.packages = packages.iter().map(|package| package.to_string()).collect();
    draft.stamp(at(seconds))
}

fn held(entries: &[Entry], seconds: i64) -> Vec<String> {
    let (board, cards, config) = (Board::new(entries.to_vec()), Cards::default(), Config::default());
    let records = Records::fold(&Fold { log: &board, cards: &cards, humans: &[], now: at(seconds) }).unwrap();
    let items =
        WorkItems::new(&board, (&cards, &records), &config, at(seconds)).get(&["X", "Y", "Z"]).unwrap();
    let holds_on = |item: &Item| Some(format!("{} {}", item.holder.as_ref()?.actor.agent, item.package));
    let mut holds: Vec<String> = items.iter().filter_map(holds_on).collect();
    holds.sort();
    holds
}

#[test]
fn what_ends_a_hold_and_what_does_not() {
    let after = |agent, kind, packages| {
        held(&[note(0, "a", Kind::Start, &["X", "Y"]), note(1, agent, kind, packages)], 2)
    };
    assert_eq!(after("a", Kind::Handoff, &["x"]), ["a Y"]);
    assert_eq!(after("a", Kind::Done, &["Y"]), ["a X"]);
    assert_eq!(after("b", Kind::Done, &["x"]), ["a Y"]);
    assert!(after("a", Kind::Handoff, &[]).is_empty());
    assert!(after("A", Kind::Done, &[]).is_empty());
    assert_eq!(after("b", Kind::Handoff, &["X"]), ["a X", "a Y"]);
    assert_eq!(after("b", Kind::Done, &[]), ["a X", "a Y"]);
    assert_eq!(after("a", Kind::Blocker, &["X", "Z"]), ["a X", "a Y"]);
    assert_eq!(after("b", Kind::Start, &["X"]), ["a X", "a Y"]);
}

#[test]
fn a_day_of_silence_ends_a_hold_for_good() {
    let start = note(0, "a", Kind::Start, &["X"]);
    let with_finding = |seconds| [start.clone(), note(seconds, "a", Kind::Finding, &[])];
    assert_eq!(held(std::slice::from_ref(&start), DAY - 1), ["a X"]);
    assert!(held(std::slice::from_ref(&start), DAY).is_empty());
    assert_eq!(held(&with_finding(DAY - 1), DAY + HOUR), ["a X"]);
    assert!(held(&with_finding(DAY), DAY + HOUR).is_empty());
}

#[test]
fn a_stamp_from_the_far_future_counts_for_nothing() {
    assert!(held(&[note(2 * DAY, "a", Kind::Start, &["X"])], 0).is_empty());
    assert_eq!(
        held(&[note(0, "a", Kind::Start, &["X"]), note(2 * DAY, "b", Kind::Done, &["X"])], 1),
        ["a X"]
    );
}

/// The definition, read out for one `start`.
fn stands(start: &Entry, package: &str, later: &[Entry], now: Timestamp) -> bool {
    let ends = |entry: &Entry| {
        let names = entry.has_package(package);
        (entry.kind == Kind::Done && names)
            || (entry.agent == start.agent && entry.kind.is_closing() && (names || entry.packages.is_empty()))
    };
    let own = later.iter().filter(|entry| entry.agent == start.agent).map(|entry| entry.ts);
    let stamps: Vec<Timestamp> = [start.ts].into_iter().chain(own).chain([now]).collect();
    !later.iter().any(ends) && stamps.windows(2).all(|pair| pair[1].unix() - pair[0].unix() < DAY)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_fold_agrees_with_the_definition(notes in prop::collection::vec((0..72i64, 0..3usize, 0..6usize, 0..4usize), 0..30)) {
        let items: [&[&str]; 4] = [&[], &["X"], &["Y"], &["X", "Y"]];
        let entry = |&(hour, agent, kind, names): &(i64, usize, usize, usize)| {
            note(hour * HOUR, ["a", "b", "c"][agent], Kind::ALL[kind], items[names])
        };
        let mut entries: Vec<Entry> = notes.iter().map(entry).collect();
        entries.sort_by(|a, b| a.id.cmp(&b.id));
        entries.dedup();
        let mut takes = Vec::new();
        let mut expected = std::collections::BTreeSet::new();
        for (place, start) in entries.iter().enumerate().filter(|(_, entry)| entry.kind == Kind::Start) {
            for item in &start.packages {
                // A start takes an item unless an earlier one that took it still stands.
                let still_stands = |&(earlier, taken): &(usize, &String)| {
                    taken == item && stands(&entries[earlier], item, &entries[earlier + 1..place], start.ts)
                };
                if !takes.iter().any(still_stands) {
                    takes.push((place, item));
                    let is_held = stands(start, item, &entries[place + 1..], at(72 * HOUR));
                    expected.extend(is_held.then(|| format!("{} {item}", start.agent)));
                }
            }
        }
        prop_assert_eq!(held(&entries, 72 * HOUR), Vec::from_iter(expected));
    }
}
