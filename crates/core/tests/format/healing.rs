//! `rewrap`.

use agent_board_core::{Class, Code, parse_entry, rewrap};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::{FRONT_MATTER, NAME, codes, file, for_all};

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "word", "another", "a-rather-long-identifier", "語語語", "😀", "`a code span`", "``a ` b``", "`", "\\`", "\\",
    "#", "#12", "-", "+", "*", "1.", "2)", ">", "```", "~~~", "---", "===", "___", "|", "|-|", ":-:", "<div>", "<!--",
    "[a]:", "[^1]:", "$$", "card:", " ", "\t",
];

fn blocks(text: &str) -> Vec<String> {
    let is_block =
        |tag: &Tag| !matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. });
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES);
    let kept =
        events.filter(|event| matches!(event, Event::Start(tag) if is_block(tag)) || *event == Event::Rule);
    kept.map(|event| format!("{event:?}")).collect()
}

/// The lines of each. Healing may drop the spaces at the end of one.
fn code_spans(text: &str) -> Vec<Vec<&str>> {
    let spans = Parser::new(text).into_offset_iter().filter(|(event, _)| matches!(event, Event::Code(_)));
    spans.map(|(_, bytes)| text[bytes].lines().map(str::trim_end).collect()).collect()
}

#[test]
fn healing_keeps_the_text_is_idempotent_and_makes_no_new_markdown() {
    let line = prop::collection::vec(prop_oneof![Just("plain"), prop::sample::select(WORDS)], 1..90);
    let lines = prop::collection::vec(line.prop_map(|words| format!("so {}", words.join(" "))), 1..4);
    let healed_long_lines = std::cell::Cell::new(0);
    for_all(600, (lines, "\n{0,2}", "\n{0,3}"), |(lines, above, below)| {
        let body = lines.join("\n");
        let content = format!("{FRONT_MATTER}{above}{body}{below}");
        let Ok(healed) = rewrap(NAME, &content) else {
            prop_assert!(parse_entry(NAME, &content).has(Class::Content));
            return Ok(());
        };
        healed_long_lines
            .set(healed_long_lines.get() + usize::from(codes(&content).contains(&Code::LongLine)));
        let new_body = healed.strip_prefix(FRONT_MATTER).unwrap();
        prop_assert_eq!(codes(&healed), []);
        prop_assert!(new_body.split_whitespace().eq(body.split_whitespace()));
        prop_assert_eq!(&rewrap(NAME, &healed).unwrap(), &healed);
        prop_assert_eq!(code_spans(new_body), code_spans(&body));
        prop_assert_eq!(blocks(new_body), blocks(&body));
        Ok(())
    });
    assert!(healed_long_lines.get() > 300);
}

#[test]
fn lines_break_at_120_or_at_200_where_that_needs_too_many() {
    let widest = |body: &str| rewrap(NAME, file(body)).unwrap().lines().map(str::len).max().unwrap();
    let long = ["wordy"; 70].join(" ");
    assert_eq!(widest(&long), 119);
    assert_eq!(widest(&format!("{}{long}", "a\n".repeat(12))), 197);
    assert_eq!(widest(&format!("{long}\n{}", ["wordy"; 30].join(" "))), 179, "a line within the limit stays");
    assert_eq!(codes(file(&format!("{}{long}", "a\n".repeat(14)))), [Code::UnbreakableLine]);
}

#[test]
fn a_line_that_can_be_broken_is_a_format_problem_wherever_its_only_breaks_are() {
    let body = format!("{} `{}`", ["a"; 40].join(" "), ["b"; 95].join(" "));
    assert_eq!(codes(file(&body)), [Code::LongLine]);
    assert_eq!(codes(file(&format!("`{}`", ["b"; 101].join(" ")))), [Code::UnbreakableLine]);
}

#[test]
fn a_bom_and_crlf_stay() {
    let stored = |text: String| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    assert_eq!(rewrap(NAME, stored(format!("{FRONT_MATTER}\na\nb"))).unwrap(), stored(file("a\nb")));
}

#[test]
fn an_entry_with_a_content_problem_is_refused() {
    let problems = rewrap(NAME, file("# title\n")).unwrap_err();
    assert_eq!(problems.iter().map(|problem| problem.code).collect::<Vec<_>>(), [Code::Heading]);
}

#[test]
fn a_file_at_the_size_limit_stays_within_it() {
    let line = ["wordy"; 400].join(" ");
    let content = file(&line[..2047 - FRONT_MATTER.len()]);
    assert_eq!(codes(rewrap(NAME, content).unwrap()), []);
}
