//! The rules of each action.

use agent_board_core::Board;
use agent_board_core::cards::{Decision, List, Verb};

use crate::cards_support::{ASK, DONE, PASSES, Table, contract};

const CHANGES: &[&str] = &["reason: verify-fail: route 3 returns 500"];

fn open_blockers(table: &Table) -> usize {
    Board::new(table.entries.clone()).open_blockers().len()
}

#[test]
fn a_card_goes_from_the_backlog_to_done() {
    let mut table = Table::with_card("");
    table.finish("a");
    let lists: Vec<List> = table.a().trail.iter().map(|step| step.list).collect();
    assert_eq!(lists, [List::Backlog, List::InProgress, List::Qa, List::Qa, List::Done]);
    let kinds: Vec<&str> = table.entries.iter().map(|entry| entry.kind.as_str()).collect();
    assert_eq!(kinds, ["finding", "start", "handoff", "finding", "done"]);
    assert_eq!(
        table.entries[2].body,
        "Ready for review: 2 of 2 criteria pass\ncriterion: 1 pass run 1\ncriterion: 2 pass run 2\ncycle: 0\n\
         spend: none\nnext: review\ncard: A #3 report-qa"
    );
    assert!(table.refused("lead drop A late", &[]).contains("A is in Done"));
}

#[test]
fn a_refusal_gives_the_one_command_to_run() {
    let mut table = Table::claimed("budget: {usd: 5}");
    let refusal = table.act("rival claim A", &[]).unwrap_err();
    assert_eq!(refusal.message, "A is taken: dev has it, in In Progress");
    assert!(
        refusal
            .hint
            .contains("`agent-board card claim --next`; if dev has stopped for good, add --take-over")
    );
    let report = "`agent-board card report qa A --criterion '1 pass EVIDENCE' --criterion '2 pass EVIDENCE' --spend usd=N`";
    assert_eq!(table.act("dev done A", DONE).unwrap_err().hint, format!("run {report}"));
    assert_eq!(
        table.act("lead done A", DONE).unwrap_err().hint,
        format!("the next step is for the implementer (dev): {report}")
    );
    assert!(
        table
            .ask(|items| items.one("A").unwrap().allowed_now())
            .unwrap()
            .contains("report question, report blocked by the implementer (dev)")
    );
}

#[test]
fn nobody_reviews_what_they_have_ever_implemented() {
    let mut table = Table::claimed("");
    table.ok("dev release A out of time", &[]);
    table.ok("lead dispatch A", &["implementer: Other", "due: 2026-10-06T00:00:00Z"]);
    assert!(table.refused("dev report-qa A", PASSES).contains("for the implementer (other)"));
    table.ok("other report-qa A", PASSES);
    for command in ["dev review-approve A", "Other review-approve A"] {
        assert!(table.refused(command, &["checked: all"]).contains("who has not implemented it"));
    }
    assert_eq!(table.a().attempt, 2);
}

#[test]
fn every_criterion_needs_evidence_a_tick_and_a_second_check() {
    let mut table = Table::claimed("");
    assert!(table.refused("dev report-qa A", &PASSES[..1]).contains("criteria 1 to 2; this has 1"));
    assert!(table.refused("dev report-qa A", &[PASSES[0], PASSES[0]]).contains("this has 1, 1"));
    assert!(table.refused("dev report-qa A", &["criterion: 1 pass"]).contains("the evidence"));
    table.ok("dev report-qa A", PASSES);
    assert!(table.refused("lead done A", DONE).contains("not approved"));
    assert!(table.refused("critic review-approve A", &["checked: 2"]).contains("a tick"));
    assert!(table.refused("critic review-changes A", &["reason: ugly: yes"]).contains("verify-fail"));
    table.ok("critic review-approve A", &["checked: 2,1"]);
    assert!(table.refused("critic done A", &[DONE[0], DONE[1], "checked: 1"]).contains("a second check"));
    assert!(table.refused("critic done A", &[DONE[0], DONE[2]]).contains("needs `merged`"));
    assert!(table.refused("dev done A", DONE).contains("a reviewer or a human"));
    table.ok("critic done A", DONE);
}

#[test]
fn the_third_changes_goes_to_a_human() {
    let mut table = Table::in_qa();
    for attempt in [2, 3] {
        assert_eq!(table.ok("critic review-changes A", CHANGES).list, List::InProgress);
        assert_eq!((table.a().attempt, table.a().decision), (attempt, Some(Decision::Reject)));
        table.ok("dev report-qa A", PASSES);
    }
    assert_eq!(table.ok("critic review-changes A", CHANGES).list, List::HumanReview);
    assert!(table.refused("lead decide A go on", &[]).contains("is for a human"));
    table.ok("cfo decide A one more try", &["to: in-progress"]);
    assert_eq!((table.a().list, table.a().attempt), (List::InProgress, 4));
}

#[test]
fn spend_over_a_cap_goes_to_a_human_who_may_raise_it() {
    let mut table = Table::claimed("budget: {usd: 0.3}");
    assert!(table.refused("dev report-progress A half", &[]).ends_with("usd=N"));
    table.ok("dev report-progress A half", &["spend: usd=0.1"]);
    table.ok("dev release A tired", &[]);
    table.ok("other claim A", &[]);
    assert_eq!(table.ok("other report-progress A at the cap", &["spend: usd=0.2"]).list, List::InProgress);
    assert_eq!(
        table.ok("other report-qa A", &[PASSES[0], PASSES[1], "spend: usd=0.21"]).list,
        List::HumanReview
    );
    assert_eq!(table.a().open_questions[0].text, "The spend is over a cap: usd 0.31/0.3");
    assert_eq!(table.ok("pm decide A worth it", &["budget: usd=1"]).list, List::Qa);
    assert_eq!(table.a().budget.to_string(), "usd=1");
}

#[test]
fn only_the_human_asked_decides() {
    let mut table = Table::with_card("");
    assert!(
        table.refused("lead ask A ship?", &[ASK, &["human: nobody"]].concat()).starts_with("unknown-human")
    );
    assert!(table.refused("lead ask A ship?", &ASK[..2]).contains("needs `recommendation`, `blast-radius`"));
    table.ok("lead ask A ship?", &[ASK, &["human: @PM"]].concat());
    for command in ["cfo decide A yes", "lead decide A yes"] {
        assert!(table.refused(command, &[]).contains("the human asked (pm)"));
    }
    assert!(
        table.refused("pm decide A yes", &["to: in-progress"]).contains("can go to Backlog, or be dropped")
    );
    assert!(table.refused("pm decide A", &[]).contains("needs a text"));
    table.ok("pm decide A no", &["to: dropped"]);
    assert!(table.a().is_dropped());
}

#[test]
fn leaving_a_waiting_list_resolves_its_blocker() {
    let leavers: [(&str, &[&str]); 5] = [
        ("lead answer A use v2", &[]),
        ("pm answer A use v2", &[]),
        ("dev report-progress A found it", &[]),
        ("dev release A stuck", &[]),
        ("lead drop A moot", &[]),
    ];
    for (command, lines) in leavers {
        let mut table = Table::claimed("");
        table.ok("dev report-blocked A need a token", &[]);
        table.ok("lead idle A waiting for the vendor", &[]);
        assert_eq!(open_blockers(&table), 1);
        table.ok(command, lines);
        assert_eq!((open_blockers(&table), table.a().open_questions.len()), (0, 0), "{command}");
    }
}

#[test]
fn a_decision_returns_a_card_to_the_question_that_it_had() {
    let mut table = Table::claimed("");
    table.ok("dev report-question A which API?", &[]);
    table.ok("lead ask A may we pay for v2?", ASK);
    table.ok("lead ask A may we pay for v3?", ASK);
    assert_eq!((open_blockers(&table), table.a().open_questions.len()), (1, 2));
    assert_eq!(table.ok("pm decide A yes", &[]).list, List::Question);
    table.ok("lead answer A v3", &[]);
    let answers: Vec<_> = table.a().answers.iter().map(|answer| (&*answer.question, &*answer.text)).collect();
    assert_eq!(answers, [("may we pay for v3?", "yes"), ("which API?", "v3")]);
    assert_eq!(open_blockers(&table), 0);
}

#[test]
fn an_amendment_voids_an_approval_and_a_decision_does_not() {
    let mut table = Table::in_qa();
    table.ok("critic review-approve A", &["checked: all"]);
    table.ok("lead ask A deploy?", ASK);
    table.ok("pm decide A yes", &[]);
    assert!(table.a().is_approved());
    let amended = [contract("A", "risk: R3")];
    assert_eq!(table.land(Verb::Amend, "dev", &amended).unwrap_err().code, "not-allowed");
    table.land(Verb::Amend, "lead", &amended).unwrap();
    assert!(table.refused("lead done A", DONE).contains("not approved"));
    assert!(table.ok("critic review-approve A", &["checked: all"]).entry.is_some());
    assert_eq!(table.a().at(4).unwrap().contract.risk, None);
}

#[test]
fn a_card_waits_for_its_dependencies() {
    let mut table = Table::new();
    table.add(&[contract("A", "depends_on: [b, C]"), contract("B", ""), contract("C", "")]).unwrap();
    assert_eq!(table.refused("dev claim A", &[]), "not-ready: A depends on b, which is in Backlog");
    table.finish("B");
    table.ok("lead drop C not needed", &[]);
    assert!(table.refused("dev claim A", &[]).contains("C, which was dropped"));
    table.land(Verb::Amend, "lead", &[contract("A", "depends_on: [b]")]).unwrap();
    table.ok("dev claim A", &[]);
}

#[test]
fn the_same_command_again_is_the_same_action() {
    let mut table = Table::claimed("");
    let mut is_new = |wait, command: &str, lines: &[&str]| {
        table.wait(wait);
        table.act(command, lines).map(|acted| acted.entry.is_some()).ok()
    };
    assert_eq!(is_new(3000, "dev claim A", &[]), Some(false));
    assert_eq!(is_new(0, "dev report-progress A busy", &[]), Some(true));
    assert_eq!(is_new(600, "dev report-progress A busy", &[]), Some(false));
    assert_eq!(is_new(1, "dev report-progress A busy", &[]), Some(true));
    assert_eq!(is_new(9000, "dev report-progress A busy", &["if-version: 2"]), Some(false));
    assert_eq!(is_new(0, "dev report-progress A other", &["if-version: 2"]), None);
    assert_eq!(is_new(0, "other claim A", &["if-version: 1"]), None);
}

#[test]
fn a_claim_that_was_taken_away_is_not_confirmed_by_a_retry() {
    let mut table = Table::claimed("");
    table.ok("lead release A silent", &[]);
    table.ok("other claim A", &[]);
    for lines in [&[][..], &["if-version: 1"]] {
        assert!(table.act("dev claim A", lines).is_err());
    }
}

#[test]
fn a_finished_deliverable_is_archived_and_stays_readable() {
    let mut table = Table::new();
    table.add(&[contract("A", "")]).unwrap();
    table.finish("A");
    table.add(&[contract("B", "parent: A")]).unwrap();
    assert!(table.refused("lead archive A", &[]).contains("B is in Backlog"));
    table.finish("B");
    assert!(table.refused("lead archive B", &[]).contains("not a root card"));
    table.ok("lead archive A", &[]);
    assert!(table.rows().iter().all(|row| row.archived));
    assert_eq!(table.cards.retro(table.a(), table.now).review_rounds, 2);
    assert!(table.add(&[contract("C", "parent: B")]).unwrap_err().message.contains("archived"));
}
