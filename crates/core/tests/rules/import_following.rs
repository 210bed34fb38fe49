//! Importing again, and importing what is untidy.

use agent_board_core::Kind;
use agent_board_core::cards::Verb;
use agent_board_core::import::Source;
use proptest::prelude::*;

use crate::cards_support::{DONE, seeded};
use crate::import_support::{beads, empty, links, remarks};

#[test]
fn untouched_tasks_follow_their_source_whoever_imports_it() {
    let mut team = empty();
    team.import("b", &beads(&[("a", ""), ("b", r#""status":"blocked""#), ("c", ""), ("d", ""), ("e", "")]));
    let second = beads(&[
        ("a", r#""priority":1"#),
        ("b", ""),
        ("c", r#""status":"in_progress""#),
        ("d", r#""status":"closed""#),
        ("f", ""),
    ]);
    let report = team.import_as("other", team.read(Source::in_checkout("b"), &second), true);
    assert_eq!(team.changes(&report), ["amend a", "unpark b", "park c", "drop d", "add f", "drop e"]);
    assert_eq!([&team.card("a").contract.owner, &team.card("f").contract.owner], ["lead", "other"]);
    assert!(team.card("d").is_dropped(), "an import cannot know that work is merged");

    let report = team.import("b", &format!("{second}{}", beads(&[("e", "")])));
    assert_eq!(team.changes(&report), ["reopen e"]);
}

#[test]
fn a_task_that_was_touched_here_stays_as_it_is() {
    let mut team = empty();
    let all =
        |fields| beads(&[("claimed", fields), ("parked", fields), ("started", fields), ("done", fields)]);
    team.import("b", &all(""));
    team.act("w1 claim claimed", &[]).unwrap();
    team.act("lead park parked", &[]).unwrap();
    team.post("w2", Kind::Start, "started", "Mine.").unwrap();
    team.act("pm done done", DONE).unwrap();

    let report = team.import("b", &all(r#""description":"More.""#));
    assert_eq!((report.changes.len(), report.remarks.len()), (0, 4));
    let report = team.import("b", &all(r#""status":"closed""#));
    assert_eq!(
        remarks(&report)[0],
        "claimed: it is finished in its source, but it was touched here, and stays open; \
        `agent-board card drop claimed 'TEXT'` closes it"
    );
    assert_eq!(
        ["claimed", "parked", "started", "done"].map(|id| team.state(id)),
        ["held w1", "parked", "held w2", "done"]
    );
}

#[test]
fn work_that_is_finished_in_the_source_frees_even_a_touched_task() {
    let mut team = empty();
    let later = links(&["blocks:a"]);
    team.import("b", &beads(&[("a", ""), ("b", &later)]));
    team.act("lead park b", &[]).unwrap();
    team.act("lead unpark b", &[]).unwrap();
    team.import("b", &beads(&[("b", &later)]));
    assert_eq!(team.state("b"), "waiting");
    team.import("b", &beads(&[("a", r#""status":"closed""#), ("b", &later)]));
    team.act("w1 claim b", &[]).unwrap();
    // `land` fails if the claim no longer counts.
    team.import("b", &beads(&[("a", ""), ("b", &later)]));
    assert_eq!([team.state("a"), team.state("b")], ["ready", "held w1"]);
}

#[test]
fn a_line_keeps_its_id_when_lines_around_it_move() {
    let mut team = empty();
    team.import("TODO.md", "- [ ] Pay\n  - [ ] Test\n- [ ] Refund\n  - [ ] Test\n- [ ] Ship\n");
    let report = team
        .import("TODO.md", "- [ ] New\n- [ ] Ship\n- [ ] Refund\n  - [ ] Test\n- [ ] Pay\n  - [ ] Test\n");
    assert_eq!(team.changes(&report), ["add New"]);
    let report = team.import("TODO.md", "- [ ] New\n- [ ] ship\n- [ ] Refund\n  - [ ] Test\n");
    let mut changes = team.changes(&report);
    changes.sort();
    assert_eq!(changes, ["amend ship", "drop Pay", "drop Test"]);
    assert_eq!(team.state(team.card("Refund").id()), "waiting");
}

#[test]
fn a_new_line_with_the_words_of_an_old_one_takes_no_id_from_it() {
    let mut team = empty();
    let id = team.import("TODO.md", "## Web\n- [ ] Test\n").changes.remove(0).card;
    let report = team.import("TODO.md", "## Old\n- [x] Test\n## CLI\n- [ ] Test\n## Web\n- [ ] Test\n");
    assert_eq!(team.changes(&report), ["add Test"]);
    assert_eq!(team.card(&id).contract.source.as_deref(), Some("TODO.md#web"));
}

#[test]
fn a_line_that_moves_to_another_list_keeps_its_card() {
    let mut team = empty();
    team.import("LATER.md", "- [ ] OPS-9: Rewrite\n- [ ] Rest\n");
    team.import("LATER.md", "- [ ] Rest\n");
    let report = team.import("NOW.md", "- [ ] OPS-9: Rewrite\n");
    assert_eq!(team.changes(&report), ["reopen Rewrite", "amend Rewrite"]);
}

#[test]
fn a_file_is_one_source_whatever_its_format_becomes() {
    let mut team = empty();
    team.import("tasks.md", "- [ ] T001: Pay\n");
    let report = team.import("tasks.md", "- [ ] Ship\n- [ ] Mail\n- [ ] T001: Pay\n");
    assert_eq!(team.changes(&report), ["add Ship", "add Mail"]);
}

#[test]
fn another_list_is_not_taken_for_one_that_is_out_of_sight() {
    let mut team = empty();
    for (path, name) in [("a/tasks.md", "Pay"), ("b/tasks.md", "Ship")] {
        let text =
            format!("- [ ] T001 Set up\n- [ ] T002 Lint\n- [ ] T003 {name}\n- [ ] T004 {name} again\n");
        let report = team.import_as("lead", team.read(Source::in_checkout(path), &text), false);
        assert_eq!(report.changes.iter().filter(|change| change.action == Verb::Add).count(), 4);
    }
    for text in ["- [ ] A-1: Pay\n- [ ] A-2: Refund\n", "- [ ] A-1: Docs\n- [ ] A-2: Logo\n"] {
        let report = team.import_as("lead", team.read(Source::standard_input(), text), true);
        assert_eq!(report.changes.iter().filter(|change| change.action == Verb::Add).count(), 2);
    }
}

#[test]
fn a_piped_or_moved_source_is_followed_but_drops_nothing() {
    let mut team = empty();
    team.import("b", &beads(&[("a", ""), ("b", ""), ("c", "")]));
    let rows = beads(&[("a", ""), ("b", r#""title":"New""#)]);
    let report = team.import_as("lead", team.read(Source::standard_input(), &rows), true);
    assert_eq!(team.changes(&report), ["amend New"]);
    let report = team.import_as("lead", team.read(Source::in_checkout("moved"), &rows), false);
    assert_eq!(team.changes(&report), ["amend a", "amend New", "park c"]);
}

#[test]
fn a_dependency_counts_while_its_card_is_in_hand_and_not_once_it_is_removed() {
    let mut team = empty();
    let second = "- [ ] A-2: Ship (depends on A-1) (depends on A-3)\n";
    team.import("TODO.md", &format!("- [ ] A-1: Pay\n- [ ] A-3: Mail\n{second}"));
    assert_eq!(team.card("Ship").contract.depends_on, ["A-1", "A-3"]);
    team.act("w1 claim A-1", &[]).unwrap();
    let report = team.import("TODO.md", &format!("- [x] A-1: Pay\n{second}"));
    assert_eq!(team.card("Ship").contract.depends_on, ["A-1"]);
    assert_eq!(remarks(&report)[1], "A-2: its dependency A-3 is not in the source, and is left out");
}

#[test]
fn a_list_of_issues_with_fewer_fields_takes_nothing_from_a_card() {
    let mut team = empty();
    let fields =
        r#""body":"More.","labels":[{"name":"P1"}],"assignees":[{}],"blockedBy":{"nodes":[{"number":1}]}"#;
    team.import("g", &format!(r#"[{{"number":1,"title":"One"}},{{"number":2,"title":"Two",{fields}}}]"#));
    let report = team.import("g", r#"[{"number":1,"title":"One"},{"number":2,"title":"Two"}]"#);
    assert_eq!(report.changes, []);
    assert_eq!(
        remarks(&report),
        ["g: it lacks these fields, which --json can name: body, labels, assignees, url"]
    );
}

#[test]
fn a_heading_is_masked_before_it_becomes_a_link() {
    let mut team = empty();
    let report = team.import("TODO.md", "## For jo@corp.io of Project Zed\n- [ ] Pay\n");
    assert_eq!(team.card("Pay").contract.source.as_deref(), Some("TODO.md#for-redacted-of-redacted"));
    assert_eq!(report.remarks.len(), 2);
}

#[test]
fn two_equal_lines_are_two_tasks() {
    let mut team = empty();
    let ids = team.import("TODO.md", "- [ ] Test\n- [ ] Test\n").changes;
    let report = team.import("TODO.md", "- [x] Test\n- [ ] Test\n");
    assert_eq!((ids.len(), report.changes.len(), &report.changes[0].card), (2, 1, &ids[0].card));
}

#[test]
fn two_sources_with_the_same_ids_keep_apart_and_a_moved_one_is_known() {
    let feature =
        |name: &str| format!("- [ ] T001 Set up\n- [ ] T002 {name} model\n- [ ] T003 {name} page\n");
    let mut team = empty();
    team.import("specs/1/tasks.md", &feature("Pay"));
    let report = team.import("specs/2/tasks.md", &feature("Ship"));
    assert_eq!(team.changes(&report), ["add Set up", "add Ship model", "add Ship page"]);
    assert_eq!(team.card("Ship page").contract.depends_on, [team.card("Ship model").id()]);
    assert!(remarks(&report)[0].ends_with("another task has the id T001, so it has this one"));

    for (name, path) in [("Pay", "done/1.md"), ("Ship", "done/2.md")] {
        let report = team.import_as("lead", team.read(Source::in_checkout(path), &feature(name)), false);
        assert_eq!(
            team.changes(&report),
            ["amend Set up".to_owned(), format!("amend {name} model"), format!("amend {name} page")]
        );
    }
    for name in ["Mail", "Print"] {
        let report = team.import_as("lead", team.read(Source::standard_input(), &feature(name)), true);
        assert_eq!(team.changes(&report)[1], format!("add {name} model"));
    }
}

#[test]
fn a_task_is_closed_for_being_missing_only_where_the_source_is_whole() {
    let mut team = empty();
    for line in ["- [ ] Pay", "- [ ] Ship"] {
        team.import_as("lead", team.read(Source::standard_input(), line), true);
    }
    team.import("b", &beads(&[("a", ""), ("b", "")]));
    let report = team.import("b", &format!("{}{{\"id\":\"b\",\"tit", beads(&[("a", "")])));
    assert_eq!(
        remarks(&report),
        ["line 2: it was not read: it is no JSON object with an `id` and a `title`"]
    );
    assert_eq!(team.ready(), ["Pay", "Ship", "a", "b"]);

    team.import("g", r#"[{"number":1,"title":"One"},{"number":2,"title":"Two"}]"#);
    let report = team.import("g", r#"[{"number":2,"title":"Two"}]"#);
    assert_eq!(team.changes(&report), ["park One"]);
    let report = team.import_as("lead", team.read(Source::standard_input(), "[]"), true);
    assert_eq!(team.changes(&report), ["park Two"]);
}

#[test]
fn what_is_untidy_is_fitted_or_masked_and_listed() {
    let long = "word ".repeat(30);
    let criteria: String = (1..=12).map(|number| format!("- c{number}\\n")).collect();
    let rows = beads(&[
        ("long", &format!(r#""title":"{long}end""#)),
        ("many", &format!(r#""acceptance_criteria":"{criteria}""#)),
        ("dangling", &links(&["blocks:nowhere", "parent-child:nobody"])),
        ("x", &links(&["blocks:y", "parent-child:y"])),
        ("y", &links(&["blocks:x", "parent-child:x"])),
        (
            "leak",
            r#""title":"Ask jo@corp.io\u001b[2J","description":"In /home/jo/log of Project Zed: a-secret-of-this-shell""#,
        ),
        ("a b", ""),
    ]);
    let mut team = empty();
    let report = team.import("b", &rows);
    let about: Vec<&str> = report.remarks.iter().map(|remark| remark.about.as_str()).collect();
    assert_eq!(
        about,
        [
            "long",
            "many",
            "dangling",
            "dangling",
            "y",
            "y",
            "leak",
            "leak",
            "leak",
            "leak",
            team.card("a b").id()
        ]
    );
    let all = format!("{report:?} {:?} {:?}", team.table.files, team.table.entries);
    assert!(["corp.io", "/home", "Zed", "a-secret", "u{1b}"].iter().all(|leak| !all.contains(leak)));
    assert_eq!(team.card("long").contract.goal, format!("{long}end"));
    assert_eq!(team.card("many").contract.acceptance[8..], ["c9", "c10; c11; c12"]);
    assert_eq!(["dangling", "y"].map(|id| team.card(id).contract.depends_on.len()), [0, 0]);
    assert_eq!(team.card("x").contract.depends_on, ["y"]);
}

#[test]
fn a_cycle_through_a_touched_task_is_broken_at_an_untouched_one() {
    let mut team = empty();
    team.import("b", &beads(&[("a", ""), ("b", &links(&["blocks:a"]))]));
    team.act("lead park b", &[]).unwrap();
    let report = team.import("b", &beads(&[("a", &links(&["blocks:b"])), ("b", "")]));
    assert_eq!(remarks(&report), ["a: its dependency on b would close a cycle, and is left out"]);
}

const PIECES: [&str; 20] = [
    "\n",
    "\n\n",
    " ",
    "word",
    "## Goal",
    "# Top",
    "## Acceptance",
    "- [ ] ",
    "- ",
    "```",
    "<!--",
    "-->",
    "---",
    "> ",
    "'",
    "#",
    ": ",
    "jo@corp.io",
    "\u{202E}",
    "**Bold**",
];

fn words() -> impl Strategy<Value = String> {
    proptest::collection::vec(proptest::sample::select(&PIECES[..]), 0..12).prop_map(|pieces| pieces.concat())
}

fn rows() -> impl Strategy<Value = String> {
    let status = proptest::sample::select(&["open", "open", "closed", "deferred"][..]);
    let link = (proptest::sample::select(&["blocks", "parent-child"][..]), 0..7_u8);
    let row = (0..6_u8, words(), words(), status, proptest::collection::vec(link, 0..3)).prop_map(|(id, title, description, status, links)| {
        let link = |(kind, id): &(&str, u8)| serde_json::json!({"type": kind, "depends_on_id": format!("b-{id}")});
        let links: Vec<_> = links.iter().map(link).collect();
        serde_json::json!({"id": format!("b-{id}"), "title": title, "description": description, "status": status, "dependencies": links}).to_string()
    });
    proptest::collection::vec(row, 1..7).prop_map(|rows| rows.join("\n"))
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_rows_land_and_leave_a_card_open_for_each_open_task(versions in proptest::collection::vec(rows(), 1..4)) {
        let mut team = empty();
        for rows in versions {
            let report = team.import("b", &rows);
            prop_assert_eq!(team.table.cards.iter().filter(|card| !card.is_dropped()).count(), report.open);
        }
    }

    #[test]
    fn any_markdown_lands(text in words(), more in words()) {
        let mut team = empty();
        let report = team.import("TODO.md", &format!("- [ ] first {text}{more}"));
        prop_assert_eq!(team.table.cards.iter().count(), report.open);
    }
}
