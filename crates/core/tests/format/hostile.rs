//! No input makes a reader panic, or hands on what must not be shown.

use agent_board_core::config::Config;
use agent_board_core::{Board, Leaks, Timestamp, id, leaks, parse_entry, rewrap, rewrap_body, text};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{NAME, at, file, for_all, pieces};

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "\n", "\r\n", "\r", " ", "\t", "---", ":", "[", "]", ", ", "\"", "'", "`", "\\", "#", "=", "é", "😀", "🏴",
    "\u{FEFF}", "\u{A0}", "\u{2028}", "\u{202E}", "\u{E0061}", "\0", "ts: ", "resolves: ", "null", "2026-10-05",
    "T09:05", "+0", "Z", "9999999999", "@", "a.io", "://", "/", "~/", "/home/", "C:\\Users\\", "sk-", "Bearer ",
    "-----BEGIN ", "PRIVATE KEY", "-----END ", "Qm7Lx2Vb9Nc4Rt6Yh1Zk", "%2", "[leaks]", "deny", ".", "-",
];

fn read_every_way(name: &str, bytes: &[u8]) -> Result<(), TestCaseError> {
    let parsed = parse_entry(name, bytes);
    prop_assert!(parsed.entry.is_some() || !parsed.problems.is_empty());
    prop_assert!(parsed.problems.iter().all(|p| p.line >= 1 && (1..=p.end_column).contains(&p.column)));
    if let Some(entry) = parsed.entry {
        prop_assert_eq!(text::unsafe_chars(&(entry.render() + &entry.line())), []);
    }
    Board::from_files([(name, bytes), ("board/archive/a.txt", bytes)]).digest().markdown();
    let _ = (rewrap(name, bytes), Config::parse(bytes), text::decode_input(bytes));
    Ok(())
}

#[test]
fn no_bytes_panic_the_parser() {
    for_all(300, prop::collection::vec(any::<u8>(), 0..200), |bytes| read_every_way(NAME, &bytes));
}

#[test]
fn no_damage_to_an_entry_panics_the_parser() {
    let edits = prop::collection::vec((any::<Index>(), 0..6_usize, pieces(SPLINTERS, 0..5)), 1..5);
    for_all(1500, edits, |edits| {
        let mut bytes = file(&"some `words` here ".repeat(12)).into_bytes();
        for (place, removed, added) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), added.into_bytes());
        }
        read_every_way(NAME, &bytes)
    });
}

#[test]
fn no_text_panics_the_small_readers() {
    for_all(3000, pieces(SPLINTERS, 0..9), |text| {
        let _ = (text.parse::<Timestamp>(), Timestamp::until(&text, at(0)), id::parse(&text));
        let _ = (Leaks::default().mask(&text), leaks::mask_secrets(&text), rewrap_body(&text.repeat(20)));
        read_every_way(&text, text.as_bytes())
    });
}

/// A reader that rescans from each match would not finish these.
#[test]
fn a_megabyte_of_one_near_match_is_read_to_the_end() {
    for unit in [
        "@",
        "a@a.",
        "a%40",
        "sk-",
        "sk-a ",
        "bearer-",
        "Bearer ",
        "-----BEGIN A",
        "/",
        "\\",
        "*/home/",
        "`a``",
        "\n",
        "🏴",
    ] {
        let content = file(&unit.repeat(1_000_000 / unit.len()));
        assert!(!parse_entry(NAME, content).problems.is_empty(), "{unit}");
    }
}
