//! What each format's reader finds. The backlogs are invented.

use agent_board_core::cards::Format;
use agent_board_core::import::{self, Source};

use crate::import_support::{beads, empty, links, remarks};

const CHECKLIST: &str = "\
# To do
- [ ] Take cards
  It needs a `token`.

  - plain item
  * [ ] Visa
  * [x] Cash
- [x] Old work
  1. [ ] Left over

## Later, maybe
+ [ ] PAY-7: Refunds
+ [ ] UTF-8 receipts (depends on PAY-7)
+ [/] Begun
+ [ ] ~~Cheques~~
+ [P] is a tag, and [x](link) a link

```
- [ ] an example
```
";

#[test]
fn a_checklist_gives_its_open_items_in_its_own_order() {
    let mut team = empty();
    let report = team.import("TODO.md", CHECKLIST);
    assert_eq!((report.format, report.open, report.finished), (Format::Checklist, 7, 2));
    assert_eq!(team.ready(), ["Visa", "Left over", "Refunds"]);
    let cards = team.card("Take cards");
    assert_eq!(cards.contract.goal, "Take cards\nIt needs a `token`.\n\n- plain item");
    assert_eq!(team.card("Visa").contract.parent.as_deref(), Some(cards.id()));
    assert_eq!(team.card("UTF-8 receipts").contract.depends_on, ["PAY-7"]);
    assert_eq!(team.card("PAY-7").contract.source.as_deref(), Some("TODO.md#later-maybe"));
    assert_eq!(["Begun", "~~Cheques~~"].map(|title| team.state(team.card(title).id())), ["parked"; 2]);
    assert_eq!(remarks(&report), ["line 19: it has a box, but is no list item, and so is no task"]);
}

#[test]
fn a_first_word_that_is_no_tickets_id_stays_in_the_title() {
    let titles = ["**IPv6** support", "`sha256` is slow", "UTF-8: fix it", "GPT-4 support"];
    let mut team = empty();
    team.import("TODO.md", &titles.map(|title| format!("- [ ] {title}\n")).concat());
    assert_eq!(team.ready(), titles);
}

#[test]
fn another_spelling_of_a_file_is_the_same_backlog() {
    let mut team = empty();
    team.import("TODO.md", CHECKLIST);
    let utf_16: Vec<u8> = format!("\u{FEFF}{CHECKLIST}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spellings = [
        CHECKLIST.replace('\n', "\r\n").into_bytes(),
        CHECKLIST.replace('\n', "\r").into_bytes(),
        format!("\u{FEFF}{CHECKLIST}").into_bytes(),
        CHECKLIST.replace("[x]", "[X]").replace("[ ] Visa", "[]  Visa ").into_bytes(),
        CHECKLIST.replace("\n  ", "\n\t").into_bytes(),
        CHECKLIST.replace(' ', "\u{A0}").into_bytes(),
        utf_16,
    ];
    for bytes in spellings {
        let backlog = import::read_file(&bytes, Source::in_checkout("TODO.md"), team.table.now).unwrap();
        assert_eq!(team.import_as("lead", backlog, true).changes, []);
    }
}

#[test]
fn spec_kit_has_the_order_that_its_file_implies() {
    let text = "\
## Phase 1: Setup
- [x] T001 Start
- [ ] T002 [P] Lint
- [ ] **T003** [P] Format
## Phase 2: Story
- [ ] T004 [P] [US1] Model
- [x] T005 [US1] Seed
- [ ] T005a [US1] Service in src/pay.py (depends on T001, T002)
";
    let mut team = empty();
    assert_eq!(team.import("specs/1/tasks.md", text).format, Format::SpecKit);
    assert_eq!(team.ready(), ["Lint", "Format"]);
    assert_eq!(team.card("T004").contract.depends_on, ["T002", "T003"]);
    let service = &team.card("T005a").contract;
    assert_eq!(
        (&*service.title, service.depends_on.join(" ")),
        ("Service in src/pay.py", "T002 T004".into())
    );
}

#[test]
fn github_issues_keep_their_numbers_and_what_blocks_them() {
    let issue = |number: u32, fields: &str| {
        format!(
            r#"{{"number":{number},"title":"Issue {number}","url":"https://example.com/o/r/issues/{number}"{fields}}}"#
        )
    };
    let blocked_by = |nodes: &str| format!(r#","blockedBy":{{"nodes":[{nodes}],"totalCount":1}}"#);
    let body = r#","assignees":[],"body":"<!-- hint -->\r\n## Steps\r\nPay.\r\n## Acceptance criteria\r\n- [ ] It pays.\r\n# Logs\r\n```\r\nopen""#;
    let issues = [
        issue(9, r#","labels":[{"name":"python"},{"name":"priority: high"}],"parent":{"number":1}"#),
        issue(8, r#","assignees":[{"login":"someone"}]"#),
        issue(7, &blocked_by(r#"{"number":70,"state":"OPEN"}"#)),
        issue(
            6,
            &blocked_by(r#"{"number":9,"state":"CLOSED","url":"https://example.com/o/other/issues/9"}"#),
        ),
        issue(5, &blocked_by(r#"{"number":9,"state":"OPEN"}"#)),
        issue(4, r#","state":"CLOSED""#),
        issue(1, &format!(r#"{body},"labels":[{{"name":"P0"}}]"#)),
    ];
    let mut team = empty();
    let report = team.import("issues.json", &format!("[{}]", issues.join(",")));
    let states = ["1", "5", "6", "7", "8", "9"].map(|id| team.state(id));
    assert_eq!(states, ["waiting", "waiting", "ready", "parked", "parked", "ready"]);
    assert_eq!(["1", "9", "6"].map(|id| team.card(id).contract.priority), [Some(0), Some(1), None]);
    let first = &team.card("1").contract;
    assert_eq!(
        (&*first.goal, &first.acceptance),
        ("## Steps\nPay.\n# Logs\n```\nopen", &vec!["It pays.".to_owned()])
    );
    assert_eq!(first.source.as_deref(), Some("https://example.com/o/r/issues/1"));
    assert_eq!(remarks(&report), ["7: its dependency 70 is open and not imported, and is left out"]);
}

#[test]
fn beads_rows_are_ready_as_they_are_in_beads() {
    let rows = beads(&[
        ("bd-1", r#""status":"in_progress","issue_type":"epic""#),
        (
            "bd-1.1",
            &format!(
                r#""priority":0,"acceptance_criteria":"- a\n- b","design":"Small.",{}"#,
                links(&["parent-child:bd-1", "blocks:bd-9", "related:bd-2"])
            ),
        ),
        ("bd-2", r#""status":"deferred""#),
        ("bd-2.1", &links(&["parent-child:bd-2"])),
        ("bd-3", r#""defer_until":"2027-01-01T00:00:00.123456-08:00""#),
        ("bd-4", r#""defer_until":"2026-01-01T00:00:00Z","priority":3.0"#),
        ("bd-5", &links(&["blocks:bd-wisp"])),
        ("bd-9", r#""status":"closed""#),
        ("bd-wisp", r#""ephemeral":true"#),
        ("bd-mail", r#""issue_type":"message""#),
    ]);
    let mut team = empty();
    let report = team.import("issues.jsonl", &format!("{rows}{{\"_type\":\"memory\",\"key\":\"k\"}}\n"));
    assert_eq!((report.open, report.finished, report.others), (7, 1, 2));
    assert_eq!(team.ready(), ["bd-1.1", "bd-4"]);
    assert_eq!(
        ["bd-1", "bd-2", "bd-2.1", "bd-3", "bd-5"].map(|id| team.state(id)),
        ["parked", "parked", "waiting", "parked", "parked"]
    );
    assert_eq!(remarks(&report), ["bd-5: its dependency bd-wisp is open and not imported, and is left out"]);
    let child = &team.card("bd-1.1").contract;
    assert_eq!((&*child.goal, child.acceptance.join(" ")), ("Design: Small.", "a b".into()));
}

#[test]
fn a_backlog_md_folder_goes_by_its_own_statuses_and_numbers() {
    let task = |id: &str, keys: &str| {
        format!("---\nid: {id}\ntitle: >-\n  Title of\n  {id}\nassignee: @someone\n{keys}\n---\n")
    };
    let body = "\n## Description \n<!-- SECTION:DESCRIPTION:BEGIN -->\nPay.\n<!-- SECTION:DESCRIPTION:END -->\n\n\
        ## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 It pays.\n- [ ] #2 See #2.\n<!-- AC:END -->\n";
    let files = [
        ("config.yml", "statuses: [Inbox, Doing, Shipped]".to_owned()),
        (
            "tasks/1.md",
            task("PAY-1", "status: inbox\npriority: High\ndependencies:\n- task-04\n- PAY-5") + body,
        ),
        ("tasks/2.md", task("PAY-2", "status: Inbox\ndependencies: [task-1]")),
        ("tasks/3.md", task("PAY-3", "status: Doing")),
        ("tasks/3.1.md", task("PAY-3.1", "status: Inbox\nparent_task_id: task-3")),
        ("tasks/4.md", task("PAY-4", "status: Shipped")),
        ("tasks/README.md", "About these.".to_owned()),
        ("tasks/bad.md", "---\nid: [\n---\n".to_owned()),
        ("completed/5.md", task("task-5", "status: Inbox")),
        ("drafts/1.md", task("DRAFT-1", "status: Inbox")),
    ];
    let files = files.map(|(path, text)| (path.to_owned(), text.into_bytes()));
    let mut team = empty();
    let report =
        team.import_as("lead", import::read_folder(&files, Source::in_checkout("backlog")).unwrap(), true);
    assert_eq!((report.open, report.finished, report.others), (4, 2, 1));
    assert_eq!(team.ready(), ["Title of PAY-1", "Title of PAY-3.1"]);
    assert_eq!(["PAY-2", "PAY-3"].map(|id| team.state(id)), ["waiting", "parked"]);
    let first = &team.card("PAY-1").contract;
    assert_eq!(
        (&*first.goal, first.priority, first.source.as_deref()),
        ("Pay.", Some(1), Some("backlog/tasks/1.md"))
    );
    assert_eq!(first.acceptance, ["It pays.", "See #2."]);
    assert_eq!(remarks(&report), ["tasks/bad.md: it was not read: its keys are not YAML"]);

    let files = [
        ("config.yml", "statuses: [To Do, Done, On hold]".to_owned()),
        ("tasks/1.md", task("S-1", "status: On hold")),
    ];
    let files = files.map(|(path, text)| (path.to_owned(), text.into_bytes()));
    team.import_as("lead", import::read_folder(&files, Source::in_checkout("other")).unwrap(), true);
    assert_eq!(team.state("S-1"), "parked");
}

#[test]
fn a_file_of_no_format_gets_an_error_that_names_them() {
    let now = empty().table.now;
    let refusal = |bytes: &[u8]| import::read_file(bytes, Source::in_checkout("x"), now).unwrap_err();
    for (bytes, cause) in [
        (&b""[..], "none of the formats"),
        (b"id,title\n1,Pay\n", "none of the formats"),
        (b"- Pay\n- Refund\n", "none of the formats"),
        (b"{\"name\": \"a package\"}", "none of the formats"),
        (b"[{\"number\": 1, \"title\": \"Pa", "not valid JSON at line 1"),
        (b"[{\"title\": \"Pay\"}]", "lacks `number`"),
        (b"---\nid: task-1\nstatus: To Do\n---\n- [ ] #1 It pays.", "one task of Backlog.md"),
        (b"- [ ] caf\xE9", "not UTF-8"),
    ] {
        let refusal = refusal(bytes);
        assert!(refusal.message.starts_with("x cannot") && refusal.message.contains(cause), "{refusal}");
        assert!(
            ["checklist", "spec-kit", "gh issue", "beads", "Backlog.md"]
                .iter()
                .all(|name| refusal.hint.contains(name))
        );
    }
    assert!(import::read_folder(&[], Source::in_checkout("x")).is_err());
}
