//! One file: its fields, its limits and its spellings.

use agent_board_core::{
    Board, Class, Code, Draft, Kind, Leaks, fields, id, parse_entry, text, validate_entry,
};
use proptest::prelude::*;

use crate::support::{FRONT_MATTER, NAME, at, codes, file, for_all, note, pieces};

#[test]
fn each_field_takes_its_values_and_no_others() {
    type Rule = fn(&str) -> Result<String, fields::Invalid>;
    let (a64, a65, a80, a81) = ("a".repeat(64), "a".repeat(65), "a".repeat(80), "a".repeat(81));
    let rules: [(Rule, &[&str], &[&str]); 5] = [
        (fields::agent, &["7", "Worker_A.1-x", &a64], &["", "-a", "a b", "é", "a/b", &a65]),
        (fields::session, &["a:1.b_c-d", ":", &a80], &["", "a b", "a/b", &a81]),
        (fields::package, &["API-7", "org/app.1_x"], &["", "/a", "a,b", "a b", "##1"]),
        (
            fields::branch,
            &["ws-a/x", "機能/é", "a#1|`b"],
            &["", "a b", "a..b", "-a", "a/", "a.lock", "a/.b", "a@{1"],
        ),
        (fields::link, &["https://example.com/a?b=c#d", "docs/é.md"], &["", "/etc/x", "C:\\x", "a\nb"]),
    ];
    for (rule, good, bad) in rules {
        good.iter().for_each(|value| assert_eq!(rule(value).as_deref(), Ok(*value)));
        bad.iter().for_each(|value| assert!(rule(value).is_err(), "{value}"));
    }
    assert_eq!(fields::package("#12").unwrap(), "12");
    assert_eq!(fields::link("a b,[c].md").unwrap(), "a%20b%2C%5Bc%5D.md");
    assert_eq!((fields::pr("204"), fields::pr("#204")), (Ok(204), Ok(204)));
    assert!(["0", "-1", "2.5", "", "9007199254740992"].iter().all(|value| fields::pr(value).is_err()));
    assert_eq!("HandOff".parse(), Ok(Kind::Handoff));
    assert_eq!(id::slug("Worker_.API-7"), "worker-api-7");
}

#[test]
fn a_front_matter_that_is_not_canonical_is_a_problem_but_still_reads() {
    for (from, to, code) in [
        ("session: null\n", "", Code::FrontMatter),
        ("pr: null\n", "pr: null\nowner: x\n", Code::FrontMatter),
        ("pr: null\n", "pr: null\npr: 4\n", Code::FrontMatter),
        ("pr: null\nlinks: []\n", "links: []\npr: null\n", Code::FrontMatter),
        ("kind: ", "Kind:  ", Code::FrontMatter),
        ("blocker", "Blocker", Code::Field),
        ("blocker", "\"blocker\"", Code::Field),
        ("T09:05:12Z", " 09:05:12", Code::Field),
        ("[API-7]", "API-7", Code::Field),
        ("[API-7]", "[A,B]", Code::Field),
        ("pr: null", "pr: 007", Code::Field),
        ("links: []\n", "links: []\nresolves: []\n", Code::Field),
        (":12Z", ":13Z", Code::IdMismatch),
        ("worker-api-7", "lead", Code::IdMismatch),
    ] {
        let content = file("text").replace(from, to);
        assert_eq!(codes(&content), [code], "{to}");
        assert!(parse_entry(NAME, &content).entry.is_some(), "{to}");
    }
}

#[test]
fn a_bare_resolves_id_a_name_that_is_no_slug_and_another_suffix_are_valid() {
    let bare = file("text").replace("links: []\n", "links: []\nresolves: 20261005T080211Z-lead-4a46\n");
    assert_eq!(codes(&bare), []);
    assert_eq!(parse_entry(NAME, bare).entry.unwrap().resolves, ["20261005T080211Z-lead-4a46"]);
    assert_eq!(codes(file("text").replace("worker-api-7", "Worker_API.7")), []);
    assert_eq!(validate_entry(&NAME.replace("0d02", "ffff"), file("text")), []);
}

#[test]
fn only_an_id_names_an_entry_and_dot_files_are_ignored() {
    for (from, to) in
        [(".md", ".txt"), ("0d02", "0D02"), ("1005T", "1305T"), ("worker", "Worker"), ("-api", "--api")]
    {
        assert_eq!(validate_entry(&NAME.replace(from, to), file("text"))[0].code, Code::FileName, "{to}");
    }
    let board = Board::from_files([(".gitkeep", String::new()), ("notes.md", file("a")), (NAME, file("b"))]);
    assert_eq!((board.entries().len(), board.skipped()), (1, 1));
}

#[test]
fn limits_hold_exactly_and_count_scalar_values() {
    assert_eq!(codes(file(&["a"; 15].join("\n"))), []);
    assert_eq!(codes(file(&["a"; 16].join("\n"))), [Code::BodyLines]);
    assert_eq!(codes(file(&"😀".repeat(200))), []);
    assert_eq!(codes(file(&"😀".repeat(201))), [Code::UnbreakableLine]);
    assert_eq!(codes(file(&format!("{} b", "a".repeat(199)))), [Code::LongLine]);
    assert_eq!(codes(file("a\n#12 is merged")), [Code::Heading]);
    assert_eq!(codes(file(" ")), [Code::EmptyBody]);
    let sized = |bytes: usize| {
        let lines = format!("{}\n", "a".repeat(199)).repeat(9);
        file(&format!("{lines}{}", "b".repeat(bytes - FRONT_MATTER.len() - lines.len() - 1)))
    };
    assert_eq!(codes(sized(2048)), []);
    assert_eq!(codes(format!("\u{FEFF}{}", sized(2048).replace('\n', "\r\n"))), []);
    assert_eq!(codes(sized(2049)), [Code::FileSize]);
    assert_eq!(codes(vec![b'a'; (1 << 20) + 1]), [Code::FileSize]);
}

#[test]
fn a_summary_over_100_characters_is_cut_to_99_and_an_ellipsis() {
    let summary = |line: &str| note(0, "a", Kind::Done, &[], &format!("{line}\nmore")).summary().into_owned();
    let start = "語".repeat(99);
    assert_eq!(summary(&format!("{start}😀")), format!("{start}😀"));
    assert_eq!(summary(&format!("{start}😀!")), format!("{start}…"));
}

#[test]
fn a_bom_and_crlf_read_as_the_clean_file_and_other_encodings_are_named() {
    let clean = file("é\n\nb");
    assert_eq!(
        parse_entry(NAME, format!("\u{FEFF}{}", clean.replace('\n', "\r\n"))),
        parse_entry(NAME, &clean)
    );
    let utf16: Vec<u8> = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = clean.chars().map(|c| c as u8).collect();
    for content in [&utf16, &latin1] {
        let problems = validate_entry(NAME, content);
        assert_eq!(
            (problems.len(), problems[0].code, problems[0].class),
            (1, Code::Encoding, Class::Content)
        );
        assert_eq!(problems[0].fix, "save the file as UTF-8");
    }
    assert!(parse_entry(NAME, &utf16[2..]).entry.is_none());
    assert_eq!(text::decode_input(&latin1).unwrap_err().code, Code::Encoding);
    assert_eq!(text::decode_input(&utf16).unwrap(), clean.trim_end());
    assert_eq!(text::decode_input(b"`a` $b\r\nc\r\n\r\n").unwrap(), "`a` $b\nc");
}

#[test]
fn characters_that_hide_text_are_problems_and_never_shown() {
    for hidden in ["\x1b", "\0", "\r", "\x7f", "\u{9B}", "\u{202E}", "\u{2066}", "\u{E0041}"] {
        let parsed = parse_entry(NAME, file(&format!("é{hidden}b")));
        let problem = &parsed.problems[0];
        assert_eq!((problem.code, problem.line, problem.column), (Code::UnsafeCharacter, 11, 2));
        assert_eq!(parsed.entry.unwrap().body, "é\u{FFFD}b");
    }
    let flag = |code: &str| {
        let tags: String = code.chars().filter_map(|c| char::from_u32(0xE0000 + c as u32)).collect();
        format!("🏴{tags}\u{E007F}")
    };
    assert_eq!(codes(file(&format!("a\tb 👩\u{200D}💻 می\u{200C}خواهم {}", flag("gbsct")))), []);
    assert!(codes(file(&flag("deletethebranch"))).contains(&Code::UnsafeCharacter));
}

#[test]
fn a_card_line_is_reserved_only_at_the_end_of_a_new_note() {
    let problems = |body: &str| Draft::new("a", Kind::Finding, body).problems(at(0), &Leaks::default());
    assert_eq!(problems("ok\ncard: API-7 #4 report-qa")[0].code, Code::ReservedLine);
    assert_eq!(problems("card: API-7 #4 report-qa\nok"), []);
    assert_eq!(problems("card: API-7 looks done"), []);
}

#[test]
fn rendering_then_parsing_gives_the_same_entry() {
    const BODY: &[&str] =
        &["word", " ", "\t", "\nx", "\n\ny", "\n---", "\nts: 1", "`", "$", "語", "😀", "\\", "null"];
    let head = ("[A-Za-z0-9][A-Za-z0-9._-]{0,12}", prop::option::of("[a-z0-9._:-]{1,9}|null"), 0..6_usize);
    let lists = (
        prop::collection::vec("[A-Z0-9][a-z0-9._/-]{0,6}", 0..3),
        prop::collection::vec("[a-z'\"][ -?é]{0,9}", 0..3),
    );
    let rest =
        (prop::option::of("[a-z'\"é][a-z#|`'\",\\]]{0,8}|null"), prop::option::of(1..1_u64 << 53), 0..3_i64);
    let strategy = (head, lists, rest, pieces(BODY, 0..7), -60_000_000_000..250_000_000_000_i64);
    for_all(
        400,
        strategy,
        |((agent, session, kind), (packages, links), (branch, pr, closed), body, seconds)| {
            let mut draft = Draft::new(agent, Kind::ALL[kind], format!("a{body}"));
            (draft.session, draft.packages, draft.branch, draft.pr) = (session, packages, branch, pr);
            draft.links = links.iter().filter_map(|link| fields::link(link).ok()).collect();
            draft.resolves =
                (0..closed).map(|second| note(second, "b", Kind::Blocker, &[], "x").id).collect();
            let entry = draft.stamp(at(seconds));
            let parsed = parse_entry(&entry.file_name(), entry.render());
            prop_assert_eq!((parsed.problems, parsed.entry), (vec![], Some(entry)));
            Ok(())
        },
    );
}
