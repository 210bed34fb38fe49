//! Derived state and the digest.

use agent_board_core::{Board, Draft, Entry, Kind, fields};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{DAY, at, for_all, note, pieces, resolving};

fn agents(entries: Vec<&Entry>) -> Vec<&str> {
    entries.iter().map(|entry| entry.agent.as_str()).collect()
}

#[test]
fn an_agent_is_active_for_less_than_a_day_unless_it_closed() {
    let board = Board::new(vec![
        note(0, "old", Kind::Start, &[], "x"),
        note(1, "edge", Kind::Finding, &[], "x"),
        note(2, "left", Kind::Start, &[], "x"),
        note(3, "left", Kind::Handoff, &[], "x"),
        note(4, "back", Kind::Done, &[], "x"),
        note(5, "back", Kind::Progress, &[], "x"),
    ]);
    assert_eq!(agents(board.active(at(DAY))), ["back", "edge"]);
}

#[test]
fn only_a_later_resolves_or_a_later_done_on_a_shared_item_closes_a_blocker() {
    let blocker = note(10, "a", Kind::Blocker, &["API-7", "CI-3"], "x");
    let stays_open = |other: Entry| !Board::new(vec![blocker.clone(), other]).open_blockers().is_empty();
    assert!(!stays_open(note(11, "b", Kind::Done, &["ci-3"], "x")));
    assert!(!stays_open(resolving(note(11, "b", Kind::Progress, &[], "x"), &blocker)));
    assert!(stays_open(note(9, "b", Kind::Done, &["CI-3"], "x")));
    assert!(stays_open(resolving(note(9, "b", Kind::Progress, &[], "x"), &blocker)));
    assert!(stays_open(note(11, "a", Kind::Done, &[], "x")));
    assert!(stays_open(note(11, "a", Kind::Handoff, &["CI-3"], "x")));
}

#[test]
fn blockers_over_seven_days_old_are_counted_and_only_25_notes_are_recent() {
    let mut entries =
        vec![note(-1, "hidden", Kind::Blocker, &[], "x"), note(0, "listed", Kind::Blocker, &[], "x")];
    entries.extend((0..25).map(|second| note(7 * DAY - second, "a", Kind::Done, &[], "x")));
    let digest = Board::new(entries).digest().markdown();
    assert!(digest.contains(
        "| 7d | listed | - | x |\n\n1 older open blocker is not shown: run `agent-board blockers`.\n"
    ));
    assert!(digest.contains("newest entry.\n\nNone.\n") && !digest.contains("hidden"));
    assert_eq!(digest.matches(" · a · done · x · [").count(), 25);
    assert_eq!(Board::new(Vec::new()).digest().markdown().matches("\nNone.\n").count(), 3);
}

#[test]
fn ordinary_text_stays_unescaped() {
    let text = "a_b_c: 3 < 4 > 2 & R&D, ~40 of ~50, $5 or $6, 2 * 3, [x] a\\b `<b>` (PR #4)!";
    assert!(
        Board::new(vec![note(0, "a", Kind::Start, &[], text)])
            .digest()
            .markdown()
            .contains(&format!("| {text} |"))
    );
}

#[test]
fn a_redacted_copy_wins_in_either_order() {
    let entry = note(0, "a", Kind::Finding, &["A"], "secret");
    for copies in [vec![entry.clone(), entry.redacted()], vec![entry.redacted(), entry.clone()]] {
        let board = Board::new(copies);
        assert_eq!(
            board.entries().iter().map(|kept| (&*kept.id, &*kept.body)).collect::<Vec<_>>(),
            [(&*entry.id, "[redacted]")]
        );
    }
}

#[test]
fn the_digest_does_not_depend_on_the_order_of_files() {
    let one = (0..20_i64, "[a-d]", 0..6_usize, "[A-Ca-c]").prop_map(|(half_days, agent, kind, package)| {
        let entry = note(half_days * DAY / 2, &agent, Kind::ALL[kind], &[&package], "x");
        (entry.file_name(), entry.render())
    });
    let orders = prop::collection::vec(one, 0..40)
        .prop_flat_map(|files| (Just(files.clone()), Just(files).prop_shuffle()));
    for_all(60, orders, |(files, shuffled)| {
        prop_assert_eq!(
            Board::from_files(files).digest().markdown(),
            Board::from_files(shuffled).digest().markdown()
        );
        Ok(())
    });
}

#[rustfmt::skip]
const MARKUP: &[&str] = &[
    "a", "b", " ", "\t", "|", "\\", "\\|", "`", "``", "*", "**", "_", "__", "~", "~~", "$", "!", "[", "]", "(", ")", "](",
    "![a](b)", "[a]: b", "[^1]", "<", ">", "<img src=x>", "<!--", "-->", "</td>", "<a:b>", "<1@b>", "&", "&lt;", "&#60;",
    "https://example.com/", "www.", ":", "\u{A0}", "é",
];

/// The text of each table cell and list item below the header, and how many links there are.
fn shown(digest: &str) -> Result<(Vec<String>, usize), TestCaseError> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_MATH;
    let (mut parts, mut text, mut links) = (Vec::new(), String::new(), 0);
    for event in Parser::new_ext(&digest[digest.find("As of").unwrap()..], options) {
        match event {
            Event::Text(more) | Event::Code(more) => text.push_str(&more),
            Event::Start(Tag::TableCell | Tag::Item) => text.clear(),
            Event::End(TagEnd::TableCell | TagEnd::Item) => parts.push(text.clone()),
            Event::Start(Tag::Link { dest_url, .. }) if dest_url.starts_with("board/entries/") => links += 1,
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::List(None)) | Event::End(_) => {}
            Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) => {}
            other => prop_assert!(false, "{other:?} in {digest}"),
        }
    }
    Ok((parts, links))
}

#[test]
fn a_hostile_note_puts_nothing_but_its_text_on_the_page() {
    // A code span loses its backticks and its padding, and nothing else may be lost.
    let bare = |text: &str| text.replace(|c: char| c == '`' || c.is_whitespace(), "");
    let strategy = (pieces(MARKUP, 1..9), pieces(MARKUP, 0..4), "a[_.]{0,2}b?_?");
    for_all(3000, strategy, |(summary, branch, package)| {
        prop_assume!(!summary.trim().is_empty());
        let mut draft = Draft::new("a", Kind::Blocker, summary);
        (draft.branch, draft.packages) = (fields::branch(&branch).ok(), vec![package.clone()]);
        let entry = draft.stamp(at(0));
        let (parts, links) = shown(&Board::new(vec![entry.clone()]).digest().markdown())?;
        let (summary, branch) = (entry.summary(), entry.branch.as_deref());
        let recent =
            [Some("10-05 09:00Z·a·blocker"), Some(&package), branch, Some(&summary), Some(&entry.id)];
        let expected = [
            "Agent;Last;Kind;Packages;Branch / PR;Latest note".to_owned(),
            format!("a;{};blocker;{package};{};{summary}", entry.ts, branch.unwrap_or("-")),
            format!("Entry;Age;Agent;Packages;Blocker;{};0h;a;{package};{summary}", entry.id),
            recent.into_iter().flatten().collect::<Vec<_>>().join("·"),
        ];
        prop_assert_eq!((bare(&parts.join(";")), links), (bare(&expected.join(";")), 2));
        Ok(())
    });
}
