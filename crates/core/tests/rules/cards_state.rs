//! Job state, and the ways of reading cards.

use agent_board_core::Leaks;
use agent_board_core::cards::{Filter, InboxItem, List, SweepLimits, blob_problems, sha256};

use crate::cards_support::{ASK, DONE, HOUR, PASSES, Table, contract};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

const ROLES: &str = "roles: {researcher: [scout], writer: [dev]}";

fn put(table: &mut Table, agent: &str, name: &str, more: &[&str]) -> Result<u32, &'static str> {
    let (name, hash) = (format!("artifact: {name}"), format!("sha256: {}", sha256(name.as_bytes())));
    let acted = table.act(&format!("{agent} put A"), &[&[&*name, &*hash], more].concat());
    acted.map(|acted| acted.version).map_err(|refusal| refusal.code)
}

fn view(table: &Table, role: &str) -> Value {
    json!(table.a().view(role).expect("the role exists"))
}

#[test]
fn a_view_holds_only_what_is_for_its_role() {
    let mut table = Table::claimed(ROLES);
    put(&mut table, "scout", "intake/raw", &["readers: Researcher"]).unwrap();
    put(&mut table, "scout", "brief", &[]).unwrap();
    table.ok("pm note A psst", &["role: researcher"]);
    table.ok("dev report-progress A chatter", &[]);

    let writer = view(&table, "Writer").to_string();
    assert!(
        writer.contains("brief") && ["intake", "psst", "chatter"].iter().all(|word| !writer.contains(word))
    );
    let researcher = view(&table, "researcher");
    assert_eq!(
        (&researcher["artifacts"][0]["name"], &researcher["human_note"]),
        (&json!("intake/raw"), &json!("psst"))
    );
    assert_eq!(table.a().view("boss").unwrap_err().code, "unknown-role");

    let get =
        |name, agent| table.a().artifact(name, Some(&table.a().roles_of(agent, false))).map_err(|no| no.code);
    assert!(get("INTAKE/raw", "scout").is_ok());
    assert_eq!(
        (get("intake/raw", "dev"), get("kb-99", "dev")),
        (Err("not-a-reader"), Err("missing-artifact"))
    );
}

#[test]
fn a_snapshot_never_changes() {
    let mut table = Table::claimed(ROLES);
    table.ok("lead plan A", &["step: find:researcher:doing Find the policy", "step: draft:writer:todo"]);
    let snapshot = view(&table, "writer");
    table.ok("scout plan A", &["step: find:researcher:done"]);
    put(&mut table, "scout", "brief", &[]).unwrap();
    assert_eq!(json!(table.a().at(3).unwrap().view("writer").unwrap()), snapshot);
    let first = json!({"id": "find", "actor": "researcher", "status": "done", "text": "Find the policy"});
    assert_eq!(view(&table, "writer")["plan"][0], first);
    assert!(
        [0, 6].iter().all(|&version| table.a().at(version).is_err_and(|no| no.code == "unknown-version"))
    );
}

#[test]
fn a_put_is_refused_when_it_is_late_unwelcome_or_a_change() {
    let mut table = Table::claimed(ROLES);
    assert_eq!(put(&mut table, "scout", "one", &["if-version: 2"]), Ok(3));
    assert_eq!(put(&mut table, "dev", "two", &["if-version: 2"]), Err("stale-version"));
    assert_eq!(put(&mut table, "dev", "ONE", &[]), Err("artifact-exists"));
    assert_eq!(put(&mut table, "stranger", "two", &[]), Err("not-allowed"));
    assert_eq!(put(&mut table, "dev", "two", &["readers: boss"]), Err("unknown-role"));
    assert_eq!(put(&mut table, "dev", "two", &["notes_for_friends: hi"]), Err("unknown-field"));

    let artifact = &table.a().artifacts[0];
    let verdicts =
        [Some("one"), Some("other"), None].map(|found| artifact.verify(found).map_err(|no| no.code));
    assert_eq!(verdicts, [Ok("one"), Err("corrupt-artifact"), Err("missing-artifact")]);
}

#[test]
fn evidence_that_cites_a_missing_artifact_cannot_be_approved() {
    let mut table = Table::claimed(ROLES);
    table.ok("dev report-qa A", &[PASSES[0], "criterion: 2 pass see (Artifact:KB-99)."]);
    assert!(table.refused("critic review-approve A", &["checked: all"]).starts_with("missing-artifact"));
    put(&mut table, "scout", "kb-99", &[]).unwrap();
    table.ok("critic review-approve A", &["checked: all"]);
    assert_eq!(view(&table, "owner")["decision"], "accept");
}

#[test]
fn a_note_is_a_human_s_and_has_500_characters() {
    let mut table = Table::claimed("");
    let note = "語".repeat(500);
    assert!(table.refused("lead note A hurry", &["role: implementer"]).contains("is for a human"));
    assert!(table.refused(&format!("pm note A {note}!"), &["role: implementer"]).contains("501 characters"));
    table.ok(&format!("pm note A {note}"), &["role: implementer"]);
    assert_eq!(view(&table, "implementer")["human_note"], note);
}

#[test]
fn text_blobs_are_checked_for_leaks_in_any_encoding() {
    let text = format!("é ghp_{}", "a1B2".repeat(9));
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let count = |bytes: &[u8]| blob_problems(bytes, &Leaks::default(), true).len();
    assert_eq!([text.as_bytes(), &utf16, &latin1].map(count), [1, 1, 1]);
    assert_eq!([&vec![0; 1 << 20][..], &vec![0; (1 << 20) + 1]].map(count), [0, 1]);
}

fn busy_board() -> Table {
    let mut table = Table::new();
    let children = ["B", "C", "D", "E"].map(|id| contract(id, "parent: a"));
    table
        .add(&[&[contract("A", "depends_on: B"), contract("F", "parent: B")], &children[..]].concat())
        .expect("a plan");
    for id in ["B", "C", "D"] {
        table.ok(&format!("dev claim {id}"), &[]);
    }
    table.ok("dev report-question C which API?", &[]);
    table.ok("dev report-qa D", PASSES);
    table.wait(60);
    table.ok("lead ask E ship?", &[ASK, &["human: pm"]].concat());
    table
}

#[test]
fn an_inbox_has_what_waits_for_that_agent() {
    let mut table = busy_board();
    let inbox = |table: &Table, agent| {
        let line = |item: &InboxItem| format!("{} {}", item.next, item.card);
        table.ask(|items| items.inbox(agent).unwrap().iter().map(line).collect::<Vec<_>>().join(", "))
    };
    assert_eq!(inbox(&table, "PM"), "decide E, answer C");
    assert_eq!(inbox(&table, "cfo"), "answer C");
    assert_eq!(inbox(&table, "dev"), "report B");
    assert_eq!(inbox(&table, "lead"), "answer C, review D, dispatch F");
    table.ok("critic review-approve D", &["checked: all"]);
    table.wait(7 * HOUR);
    table.sweep(&SweepLimits::default());
    assert_eq!(inbox(&table, "lead"), "answer C, idle B, done D, dispatch F");
    table.ok("lead idle B a long build", &[]);
    assert_eq!(inbox(&table, "lead"), "answer C, done D, dispatch F");
}

#[test]
fn rows_can_be_filtered() {
    let mut table = busy_board();
    table.ok("dev report-progress B half", &["spend: usd=0.123456"]);
    let listed = |change: fn(&mut Filter)| {
        let mut filter = Filter::default();
        change(&mut filter);
        table.ask(|items| items.listed(&filter).unwrap().iter().map(|card| card.id()).collect::<String>())
    };
    assert_eq!(listed(|_| {}), "BECDAF");
    assert_eq!(listed(|filter| filter.parent = Some("a".into())), "BECDF");
    assert_eq!(listed(|filter| filter.ready = true), "F");
    assert_eq!(listed(|filter| filter.lists = vec![List::Qa, List::Question]), "CD");
}

#[test]
fn a_retro_adds_up_a_deliverable_and_keeps_text_as_text() {
    let nasty = "<img src=x> ![a](b) | [c](d) **e**";
    let mut table = Table::with_card("budget: {usd: 10}");
    table
        .add(&[contract("B", "parent: A\nbudget: {usd: 4, tool_calls: 9}")
            .replace("Title of B", &format!("'{nasty}'"))])
        .unwrap();
    let report =
        [PASSES[0], &format!("criterion: 2 pass {nasty}"), "spend: usd=2.5,tool_calls=7"].map(str::to_owned);
    let report = report.each_ref().map(String::as_str);
    table.ok("dev claim B", &[]);
    table.wait(7 * HOUR);
    table.sweep(&SweepLimits::default());
    table.ok("dev report-qa B", &report);
    table.ok("critic review-changes B", &[&format!("reason: scope-creep {nasty}")]);
    table.ok("dev report-qa B", &report);
    table.ok("critic review-approve B", &["checked: all"]);
    table.ok("lead done B", DONE);

    let page = table.cards.retro(table.a(), table.now).markdown();
    assert!(page.contains("Review rounds: 2, of which 1 sent work back\n- Stalls: 1\n- Spend against budget: usd 2.5/10, tool_calls 7/9"));
    assert!(page.contains("| Done in `9d1e7c0aa1` | dev | 7h | 2 | 1 | usd 2.5/4, tool_calls 7/9 |"));
    let mut text = String::new();
    for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
        match event {
            Event::Text(part) => text.push_str(&part),
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Image { .. } | Tag::Link { .. } | Tag::Strong) => {
                panic!("{event:?} in {page}")
            }
            _ => {}
        }
    }
    assert_eq!(text.matches(nasty).count(), 3);
}
