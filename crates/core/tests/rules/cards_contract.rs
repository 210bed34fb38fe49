//! Contracts as people write them.

use agent_board_core::Leaks;
use agent_board_core::cards::{ContractFile, Risk, Tier, template};
use proptest::prelude::*;

use crate::cards_support::{contract, seeded};

const CLEAN: &str = "\
---
version: 1
card: API-7
title: Contract tests
owner: lead
owner_type: agent            # a comment
risk: R1
tier: standard
parent: EPIC-1
depends_on: [API-6]
owns: [src/billing/**, tests/billing.test.ts]
budget: {usd: 5, tool_calls: 300, hours: 4}
roles: {researcher: [agent-a]}
---
## Goal
Every billing route has a test.

## Acceptance
- All 14 routes are covered.
- The tests run on pull requests.
";

fn read(text: impl AsRef<[u8]>) -> ContractFile {
    ContractFile::parse(text.as_ref(), &Leaks::default())
}

fn first_problem(text: impl AsRef<[u8]>) -> String {
    let problem = &read(text).problems[0];
    format!("{}:{} {}", problem.line, problem.column, problem.message)
}

#[test]
fn every_key_is_read() {
    let read = read(CLEAN).contract.unwrap();
    assert_eq!([&read.card, &read.title, &read.owner], ["API-7", "Contract tests", "lead"]);
    assert_eq!(
        (read.risk, read.tier, read.parent.as_deref()),
        (Some(Risk::R1), Some(Tier::Standard), Some("EPIC-1"))
    );
    assert_eq!(read.depends_on, ["API-6"]);
    assert!(read.owns[0].matches("src/billing/a/b.ts") && read.owns[1].matches("tests/billing.test.ts"));
    assert_eq!(read.budget.to_string(), "usd=5, tool_calls=300, hours=4");
    assert_eq!(read.roles["researcher"], ["agent-a"]);
    assert_eq!(read.goal, "Every billing route has a test.");
    assert_eq!(read.acceptance, ["All 14 routes are covered.", "The tests run on pull requests."]);
}

#[test]
fn line_ends_and_a_bom_do_not_even_change_the_hash() {
    assert_eq!(read(format!("\u{FEFF}{}", CLEAN.replace('\n', "\r\n"))).hash(), read(CLEAN).hash());
}

#[test]
fn other_ways_of_writing_give_the_same_contract() {
    let rewrites = [
        ("---\nversion", "\n\n--- \nversion"),
        ("\n", "\n\n"),
        ("\n", "  \n"),
        ("card: API-7", "Card: 'API-7'"),
        ("owner: lead", "\"OWNER\": \"@Lead\""),
        ("owner_type: agent", "owner-type: Agent"),
        ("risk: R1", "risk: r1"),
        ("title: Contract tests", "title: >\n  Contract\n  tests"),
        ("depends_on: [API-6]", "Depends On: API-6"),
        ("[src/billing/**, tests/billing.test.ts]", "\n  - ./src/billing/**\n  - 'tests\\billing.test.ts'"),
        ("[src/billing/**, tests/billing.test.ts]", "src/billing/**, tests/billing.test.ts"),
        ("{usd: 5, tool_calls: 300, hours: 4}", "\n  hours: 4h\n  USD: $5.00\n  tool-calls: '300'"),
        ("## Goal", "# GOAL:"),
        ("## Goal", "**Goal**"),
        ("## Goal", "Goal\n===="),
        ("## Goal", "<!-- say\nwhy -->\n##Goal"),
        ("## Acceptance", "### Acceptance criteria ###"),
        ("\n- ", "\n* [ ] "),
        ("\n- ", "\n1) "),
        ("\n- ", "\n  + [x] "),
        ("\n- ", "\n"),
        ("14 routes", "14\n  routes"),
        ("14 routes", "14\nroutes"),
        ("requests.\n", "requests."),
        ("requests.\n", "requests\u{2E}\n---\n"),
    ];
    for (clean, written) in rewrites {
        let file = read(CLEAN.replace(clean, written));
        assert_eq!((file.problems, file.contract), (Vec::new(), read(CLEAN).contract), "{written:?}");
    }
}

#[test]
fn nothing_that_the_writer_says_is_lost() {
    let body = "Check these:\n- One\n  - nested\n- Two\n\nAfterword.\n\n## Notes\n```sh\n# Goal\n- x\n```";
    let read =
        read(contract("007", "").replace("- It is tested.\n- It is documented.", body)).contract.unwrap();
    assert_eq!((read.card.as_str(), read.goal.as_str()), ("007", "It works."));
    assert_eq!(read.acceptance, ["One - nested", "Two"]);
    assert_eq!(read.details, "Check these:\nAfterword.\n## Notes\n```sh\n# Goal\n- x\n```");
}

#[test]
fn a_mistake_is_reported_at_its_place_with_its_cause() {
    let mistakes = [
        ("risk: R1", "risk: high", "7:7 `risk`: write R0, R1, R2 or R3"),
        ("risk: R1", "rsik: R1", "7:1 a contract has no such key; the nearest is `risk`"),
        ("risk: R1", "Tier: budget", "8:1 `tier` is given twice"),
        ("owner: lead\n", "", "1:1 `owner` is missing"),
        ("owner: lead", "owner:", "5:1 `owner` is empty"),
        ("owner: lead", "owner: [a, b]", "5:8 `owner`: write one value here"),
        ("card: API-7", "card: ../x", "3:7 `card`: a card id is"),
        ("card: API-7", "card: nul", "3:7 `card`: Windows cannot"),
        ("version: 1", "version: 2", "2:10 `version`: this program reads version 1"),
        ("title: Contract tests", "title: Café: tests", "4:12 this is not YAML"),
        ("src/billing/**", "*.md", "11:8 this is not YAML"),
        ("src/billing/**", "../up", "11:8 `owns`: a pattern is a path from"),
        ("usd: 5", "usd: -5", "12:15 `budget`: an amount is a number"),
        ("usd: 5", "usd: '4,50'", "12:15 `budget`: an amount is a number"),
        ("usd: 5", "eur: 5", "12:10 `budget`: the units are usd"),
        ("tool_calls: 300", "tool_calls: 1,000", "12:32 `budget`: the units are usd"),
        ("researcher", "Reviewer", "13:9 `roles`: owner, implementer, reviewer and human follow"),
        ("Every billing route has a test.", "", "15:1 there is no goal"),
        ("## Acceptance", "## Checks", "14:4 there are no criteria"),
        ("- All 14", &"- x\n".repeat(10), "30:1 there are 11 criteria"),
        ("---\nversion", "version", "1:1 a contract starts with its keys"),
        ("Every", "\u{1b}[2J", "16:1 this is a control character"),
    ];
    for (clean, written, expected) in mistakes {
        let problem = first_problem(CLEAN.replace(clean, written));
        assert!(problem.starts_with(expected), "{written:?} gave {problem}");
    }
    let utf16: Vec<u8> = format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(first_problem(utf16), "1:1 the file is not UTF-8");
}

#[test]
fn a_leak_is_a_problem_and_is_never_shown() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let file = read(CLEAN.replace("Every", &token).replace("Contract tests", r#""a \e[2J b""#));
    assert_eq!(file.problems[0].line, 16);
    let shown = file.contract.unwrap();
    assert_eq!(
        (shown.goal.as_str(), shown.title.as_str()),
        ("[redacted] billing route has a test.", "a \u{FFFD}[2J b")
    );
}

#[test]
fn aliases_work_but_cannot_blow_a_file_up() {
    let shared = read(contract("A", "roles: {writer: &all [x, y], editor: *all}")).contract.unwrap();
    assert_eq!(shared.roles["editor"], ["x", "y"]);
    let levels = (1..30).map(|n| format!("k{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
    let bomb = format!("k0: &a0 [x]\n{}", levels.collect::<String>());
    assert!(first_problem(contract("A", &bomb)).contains("too many values"));
    assert!(first_problem(contract("A", &format!("owns: {}", "[".repeat(5000)))).starts_with("5:"));
}

#[test]
fn the_template_is_a_contract() {
    let file = read(template("API-7", "lead", Some("EPIC-1")));
    assert_eq!(file.problems, []);
    assert_eq!(file.contract.unwrap().parent.as_deref(), Some("EPIC-1"));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_file_gives_a_contract_or_a_problem_within_it(
        at in 0..CLEAN.len(), cut in 0..30usize, junk in "[-:#*&!|>\\[\\]{},'\"`\n\r\t é😀<a-c0-9]{0,8}",
    ) {
        let text = [&CLEAN[..at], &junk, &CLEAN[(at + cut).min(CLEAN.len())..]].concat();
        let file = read(&text);
        prop_assert!(file.contract.is_some() || !file.problems.is_empty());
        prop_assert!(file.problems.iter().all(|problem| problem.line <= text.split('\n').count()));
    }
}
