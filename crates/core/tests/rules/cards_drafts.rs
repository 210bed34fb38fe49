//! What a contract may say, how it is stored, and what follows an amendment or a decision.

use agent_board_core::Leaks;
use agent_board_core::cards::{ContractFile, Glob, List, Request, Terms, Verb, contract_path, template};

use crate::cards_support::{ASK, PASSES, Table, contract};

fn parse(text: &str) -> ContractFile {
    ContractFile::parse(text.as_bytes(), &Leaks::default())
}

fn refusal(text: String) -> String {
    Table::new().add(&[text]).unwrap_err().message
}

#[test]
fn a_contract_is_stored_as_it_was_written() {
    let keys =
        "Priority: P1 # soon\nshares: &paths\n  - package.json\n  - '*.lock'\nowns: *paths\nreview: no";
    let table = Table::with_card(keys);
    assert_eq!(table.files[&contract_path("A")], contract("A", keys));
    let read = &table.a().contract;
    assert_eq!((read.priority, read.shares.len(), read.review), (Some(1), 2, false));
}

#[test]
fn marked_lines_read_as_plain_keys() {
    let plain = "Priority: P1 # soon\nshares:\n  - package.json\n  - '*.lock'\nrisk: R1\nowns: ['app/[id]/**', b]\nreview: no";
    let marked = "#+ Priority: P1 # soon\n#+ shares:\n#+   - package.json\n#+   - '*.lock'\nrisk: R1\n\
                  #+ owns: ['app/[id]/**', b]\n#+ review: no\nowns: ['app/[[]id]/**', 'b'] #- for older programs";
    let read = |keys| parse(&contract("A", keys)).contract.unwrap();
    assert_eq!(serde_json::json!(read(marked)), serde_json::json!(read(plain)));

    // The file that such a contract was written from is no amendment, which would void an approval.
    for (stored, given, version) in [(marked, plain, 1), (plain, &format!("{plain} # why"), 2)] {
        let mut table = Table::with_card(stored);
        let outside = table.outside();
        let amend = Request::new(Verb::Amend, "", "lead");
        let acted = table.cards.land_plan(&[parse(&contract("A", given))], &amend, &outside).unwrap();
        assert_eq!(acted[0].version, version);
    }
    assert_eq!(read("#+ a comment\n# priority: 1").priority, None);
}

#[test]
fn a_hash_sign_that_would_cut_a_value_is_refused() {
    for keys in ["parent: #7", "depends_on: B #7", "owns:\n  - notes #1.md"] {
        assert!(refusal(contract("A", keys)).contains("put the value in quotes"), "{keys}");
    }
    let titled = |title| contract("A", "").replace("Title of A", title);
    assert!(refusal(titled("Fix issue #12 in parser")).contains("`title`: YAML takes this # for a comment"));
    assert!(refusal(titled("#12 is fixed")).contains("needs quotes"));
    for (title, read) in
        [("'Fix issue #12' #why", "Fix issue #12"), ("Port to C#  # a comment", "Port to C#")]
    {
        let mut table = Table::new();
        table.add(&[titled(title)]).unwrap();
        assert_eq!(table.a().contract.title, read);
    }
    // One that is stored already still opens.
    assert_eq!(parse(&titled("Fix issue #12")).problems, []);
}

#[test]
fn the_template_must_be_filled_in() {
    let mut text = template("A", "lead", None);
    for (what, words) in
        [("title", "Say in a few"), ("goal", "Say what is"), ("criterion", "Give one to ten")]
    {
        assert!(refusal(text.clone()).contains(&format!("the {what} is still the template's")));
        text = text.replace(words, "Our");
    }
    Table::new().add(&[text]).unwrap();
}

#[test]
fn a_task_keeps_any_title() {
    for title in ["Fix #12: it's `odd`", "## Acceptance", "<!-- a", "- [ ] b", "```", "null", "Goal"] {
        let mut terms = Terms::default();
        terms.card = Some("A".to_owned());
        terms.title = Some(title.to_owned());
        terms.owner = Some("@lead".to_owned());
        terms.owns = Some(vec!["a.{ts,js}, b".to_owned()]);
        let mut table = Table::new();
        table.add(&[terms.task()]).unwrap();
        let read = &table.a().contract;
        assert_eq!((&*read.title, read.goal == title, read.owns.len(), read.review), (title, true, 2, false));
    }
}

#[test]
fn a_routes_parameter_is_a_name_and_a_class_is_a_class() {
    let overlap = |a: &str, b: &str| a.parse::<Glob>().unwrap().overlap(&b.parse().unwrap()).is_some();
    for (a, b) in [
        ("[id]/p", "[orderId]/p"),
        ("[...slug]/p", "[[...lang]]/p"),
        ("[order-id].tsx", "[id].tsx"),
        ("[id]/p", "d/p"),
    ] {
        assert!(!overlap(a, b) && overlap(a, a) && overlap(a, "**"), "{a} {b}");
    }
    for (a, b) in [
        ("[a-f]/p", "d/p"),
        ("[123]/p", "2/p"),
        ("[ac].rs", "c.rs"),
        ("*.[hc]", "x.c"),
        ("[Mm]akefile", "makefile"),
    ] {
        assert!(overlap(a, b), "{a} {b}");
    }
}

#[test]
fn a_path_is_shared_only_by_cards_that_say_so() {
    let add =
        |a, b| Table::new().add(&[contract("A", a), contract("B", b)]).map(drop).map_err(|no| no.message);
    assert_eq!(add("shares: [src/index.ts]", "shares: ['src/*.ts']"), Ok(()));
    assert_eq!(add("owns: [src/]\nshares: [src/index.ts]", "shares: [src/index.ts]"), Ok(()));
    assert!(
        add("owns: [src/]", "shares: [src/index.ts]")
            .unwrap_err()
            .contains("which A owns (`src/`) and does not share")
    );
    assert_eq!(Table::with_card("shares: [a]").a().strays(["a", "b"]), ["b"]);
}

#[test]
fn evidence_stays_with_its_criterion() {
    let mut table = Table::in_qa();
    let amended = contract("A", "")
        .replace("- It is tested.", "- It is fast.\n- It is tested.")
        .replace("documented", "in the manual");
    table.land(Verb::Amend, "lead", &[amended]).unwrap();
    let evidence =
        |table: &Table| table.a().detail().view.evidence.iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(evidence(&table), ["2 pass run 1"]);
    table.land(Verb::Amend, "lead", &[contract("A", "")]).unwrap();
    assert_eq!(evidence(&table), ["1 pass run 1", "2 pass run 2"]);
}

#[test]
fn a_decision_on_a_card_over_its_cap_holds_or_asks_for_the_budget() {
    let mut table = Table::claimed("budget: {usd: 5}");
    table.ok("dev report-progress A dear", &["spend: usd=6"]);
    for lines in [&[][..], &["budget: usd=5.5"], &["to: backlog"]] {
        assert!(
            table
                .act("pm decide A go on", lines)
                .unwrap_err()
                .hint
                .starts_with("add --budget with caps above usd=6")
        );
    }
    table.ok("pm decide A go on", &["budget: usd=7"]);
    table.ok("dev report-qa A", &[PASSES[0], PASSES[1], "spend: usd=8"]);
    assert_eq!(table.ok("pm decide A review it", &[]).list, List::Qa);
    table.ok("critic review-changes A", &["reason: unsafe no"]);
    assert_eq!(table.ok("dev report-progress A looking", &["spend: usd=8"]).list, List::InProgress);
}

#[test]
fn nobody_is_asked_on_a_board_with_no_humans() {
    let mut table = Table::in_qa();
    let mut outside = table.outside();
    outside.humans.clear();
    for request in
        [Table::request("lead ask A ship?", ASK), Table::request("critic review-escalate A unsure", &[])]
    {
        assert!(table.cards.act(&request.unwrap(), &outside).unwrap_err().hint.contains("[identity] humans"));
    }
}
