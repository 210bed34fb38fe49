//! What the specification's own examples fix, byte for byte.

use std::fs;

use agent_board_core::{Board, Draft, Kind, Query, Timestamp, validate_entry};

use crate::support::{DAY, at, file, note};

const CASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/digest");

fn files() -> Vec<(String, Vec<u8>)> {
    let listed = fs::read_dir(format!("{CASE}/board/entries")).unwrap().map(Result::unwrap);
    listed.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
}

fn found(board: &Board, change: impl Fn(&mut Query)) -> Vec<&str> {
    let mut query = Query::default();
    change(&mut query);
    board.search(&query).iter().map(|entry| &entry.id[entry.id.len() - 4..]).collect()
}

#[test]
fn the_two_example_notes_hash_to_0d02_and_429f() {
    let body = "Blocked at test 1 of 14: the staging token has expired.\n\
                Needs the owner to rotate it (gate OA-API-TOKEN). Nothing else waits on this.";
    let mut blocker = Draft::new("worker-api-7", Kind::Blocker, body);
    (blocker.packages, blocker.branch) = (vec!["API-7".into()], Some("ws-b/API-7-contracts".into()));
    let blocker = blocker.stamp("2026-10-05T09:05:12Z".parse().unwrap());
    assert_eq!(blocker.id, "20261005T090512Z-worker-api-7-0d02");
    assert_eq!(blocker.render(), file(body));

    let body = "decision: run the link check on every PR, not nightly, since nightly lagged merges by a day.";
    let mut decision = Draft::new("worker-docs-12", Kind::Finding, body);
    (decision.packages, decision.branch) = (vec!["DOCS-12".into()], Some("ws-a/DOCS-12-link-check".into()));
    assert_eq!(
        decision.stamp("2026-10-05T09:14:02Z".parse().unwrap()).id,
        "20261005T091402Z-worker-docs-12-429f"
    );
}

#[test]
fn the_sample_board_is_valid_and_renders_its_digest() {
    assert!(files().iter().all(|(name, content)| validate_entry(name, content).is_empty()));
    let digest = Board::from_files(files()).digest().markdown();
    let expected = fs::read_to_string(format!("{CASE}/expected.md")).unwrap();
    assert_eq!(&digest[digest.find("As of ").unwrap()..], expected);
}

#[test]
fn the_two_search_lines_match() {
    let mut query = Query::default();
    (query.packages, query.kinds) = (vec!["DOCS-12".into()], vec![Kind::Done]);
    let lines: Vec<String> =
        Board::from_files(files()).search(&query).iter().map(|entry| entry.line()).collect();
    assert_eq!(
        lines,
        [
            "2026-10-05T09:52:10Z  verifier-docs-12     done     DOCS-12              PR #204                  verdict: PASS at 9d1e7c0; re-ran the checker, 0 broken links.  [20261005T095210Z-verifier-docs-12-c0e3]",
            "2026-10-05T09:40:55Z  worker-docs-12       done     DOCS-12              `ws-a/DOCS-12-link-check`, PR #204 PR 204 merged as 9d1e7c0 with CI 6 of 6 green; the link check now runs on every PR.  [20261005T094055Z-worker-docs-12-bc8c]",
        ]
    );
}

#[test]
fn an_age_is_in_hours_below_48_and_an_empty_column_is_a_dash() {
    let entry = note(0, "a", Kind::Blocker, &[], "stuck");
    assert!(entry.line_with_age(at(2 * DAY - 1)).contains(&format!("{:20} {:24} (47h) stuck", "-", "-")));
    assert!(entry.line_with_age(at(2 * DAY)).contains(" (2d) stuck"));
    assert!(entry.line_with_age(at(-DAY)).contains(" (0h) stuck"));
}

#[test]
fn every_word_and_filter_must_match_and_a_repeated_filter_matches_either() {
    let board = Board::from_files(files());
    assert_eq!(found(&board, |query| query.words = vec!["EXPIRED staging".into()]), ["0d02"]);
    assert_eq!(found(&board, |query| query.words = vec!["expired".into(), "nightly".into()]), [""; 0]);
    assert_eq!(found(&board, |query| query.words = vec!["7-contracts".into()]), ["0d02"]);
    assert_eq!(
        found(&board, |query| query.agents = vec!["LEAD".into(), "Worker_API.7".into()]),
        ["0d02", "4a46"]
    );
    assert_eq!(found(&board, |query| query.packages = vec!["api-7".into()]), ["0d02"]);
    assert_eq!(found(&board, |query| query.prs = vec![204]), ["c0e3", "bc8c"]);
    assert_eq!(
        found(&board, |query| (query.since, query.until) = (Some(at(312)), Some(at(842)))),
        ["429f", "0d02"]
    );
}

#[test]
fn words_match_in_any_case_script_and_composition() {
    let board =
        Board::new(vec![note(0, "a", Kind::Finding, &[], "Cafe\u{301} ΟΔΟΣ Straße ОШИБКА İzmir 設定")]);
    for words in ["CAFÉ", "οδος", "οδοσ", "STRASSE", "ошибка", "izmir", "設定"] {
        assert_eq!(board.search(&Query::words(words)).len(), 1, "{words}");
    }
}

#[test]
fn a_window_takes_durations_dates_and_timestamps() {
    let window = |text| {
        let show = |bound: Result<Timestamp, _>| bound.map(|ts| ts.to_string());
        show(Timestamp::since(text, at(0)))
            .and_then(|since| Ok(since + " " + &show(Timestamp::until(text, at(0)))?))
    };
    for (text, since) in
        [("30m", "10-05T08:30"), ("12h", "10-04T21:00"), ("3d", "10-02T09:00"), ("2w", "09-21T09:00")]
    {
        assert!(window(text).unwrap().starts_with(&format!("2026-{since}:00Z")), "{text}");
    }
    for date in ["2026-10-05", "2026/10/5"] {
        assert_eq!(window(date).unwrap(), "2026-10-05T00:00:00Z 2026-10-05T23:59:59Z");
    }
    for moment in
        ["2026-10-05T11:00:00+02:00", "2026-10-05 09:00", "2026-10-05T09:00:00.12345678901234567890Z"]
    {
        assert_eq!(window(moment).unwrap(), "2026-10-05T09:00:00Z 2026-10-05T09:00:00Z");
    }
    assert!(window("05/10/2026").unwrap_err().0.contains("ambiguous"));
    assert!(["2026-02-30", "", "3", "-3d", "é", "3é"].into_iter().all(|text| window(text).is_err()));
}
