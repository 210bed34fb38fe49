//! Each sweep rule: when it just does not fire, when it fires, and that it fires once.

use agent_board_core::cards::{Amount, List, Rule, SweepLimits};
use agent_board_core::{Board, Kind};

use crate::cards_support::{ASK, HOUR, PASSES, Table};

/// What a sweep finds. A second one must find nothing.
#[track_caller]
fn found(table: &mut Table) -> Vec<Rule> {
    let findings = table.sweep(&SweepLimits::default());
    assert_eq!(table.sweep(&SweepLimits::default()), []);
    findings.iter().map(|finding| finding.rule).collect()
}

/// The rule fires this long after the latest entry, and not a second sooner.
#[track_caller]
fn fires_after(table: &mut Table, seconds: i64, rule: Rule) {
    table.now = table.entries[table.entries.len() - 1].ts.plus(seconds - 1);
    assert_eq!(found(table), []);
    table.wait(1);
    assert_eq!(found(table), [rule]);
}

#[test]
fn no_report() {
    let mut table = Table::claimed("");
    fires_after(&mut table, 6 * HOUR, Rule::NoReport);
    assert_eq!(
        table.entries[2].body,
        "no-report: in In Progress with no report from dev for 6h, since 2026-10-05T09:00:01Z\n\
         rule: no-report\nlimit: 6h\ncard: A #3 sweep"
    );
    table.ok("lead idle A it is a long build", &[]);
    table.wait(50 * HOUR);
    assert_eq!(found(&mut table), []);
    table.ok("dev report-progress A back", &[]);
    fires_after(&mut table, 6 * HOUR, Rule::NoReport);
}

#[test]
fn a_limit_can_be_changed_without_rewriting_the_past() {
    let (mut table, mut limits) = (Table::claimed(""), SweepLimits::default());
    limits.no_report_hours = "0.5".parse::<Amount>().unwrap();
    table.wait(HOUR);
    assert_eq!(table.sweep(&limits)[0].limit, "0.5h");
    table.wait(9 * HOUR);
    assert_eq!(found(&mut table), []);
}

#[test]
fn no_review() {
    fires_after(&mut Table::in_qa(), 6 * HOUR, Rule::NoReview);
    let mut approved = Table::in_qa();
    approved.ok("critic review-approve A", &["checked: all"]);
    approved.wait(9 * HOUR);
    assert_eq!(found(&mut approved), []);
}

#[test]
fn over_cap_by_the_clock() {
    let mut table = Table::claimed("budget: {hours: 2}");
    fires_after(&mut table, 2 * HOUR + 1, Rule::OverCap);
    assert_eq!(table.a().list, List::HumanReview);
    assert_eq!(Board::new(table.entries.clone()).open_blockers().len(), 1);

    table.ok("pm decide A go on", &[]);
    table.wait(HOUR);
    assert_eq!((found(&mut table), table.a().list), (vec![], List::InProgress));
    table.ok("lead ask A more time?", ASK);
    table.ok("pm decide A until hour four", &["budget: hours=4"]);
    table.wait(HOUR);
    assert_eq!(found(&mut table), [Rule::OverCap]);
}

#[test]
fn over_cap_by_the_due_date_comes_before_the_other_rules() {
    let mut table = Table::with_card("");
    table.ok("lead dispatch A", &["implementer: dev", "due: 2026-10-05T10:00:00Z"]);
    let mut late = table.clone();
    fires_after(&mut table, HOUR, Rule::OverCap);
    late.wait(7 * HOUR);
    assert_eq!(found(&mut late), [Rule::OverCap]);
}

#[test]
fn runner_died() {
    let after = |kind, packages: &[&str]| {
        let mut table = Table::claimed("");
        table.wait(60);
        table.post("Dev", kind, packages, "The run ended.");
        table
    };
    assert_eq!(found(&mut after(Kind::Handoff, &[])), [Rule::RunnerDied]);
    assert_eq!(found(&mut after(Kind::Done, &["a"])), [Rule::RunnerDied]);
    assert_eq!(found(&mut after(Kind::Done, &["OTHER"])), []);
    assert_eq!(found(&mut after(Kind::Progress, &["A"])), []);

    let mut revived = after(Kind::Handoff, &[]);
    revived.wait(1);
    revived.post("dev", Kind::Progress, &[], "Back.");
    assert_eq!(found(&mut revived), []);

    let mut handed_back = Table::claimed("");
    handed_back.ok("dev report-qa A", PASSES);
    handed_back.wait(60);
    handed_back.post("dev", Kind::Done, &[], "The run ended.");
    handed_back.wait(60);
    handed_back.ok("critic review-changes A", &["reason: unsafe no"]);
    assert_eq!(found(&mut handed_back), []);
}

#[test]
fn misplaced_mention() {
    let after = |text| {
        let mut table = Table::claimed("");
        table.wait(60);
        table.post("dev", Kind::Progress, &["A"], text);
        table.wait(60);
        table
    };
    assert_eq!(found(&mut after("May I ship, @PM?")), [Rule::MisplacedMention]);
    assert_eq!(found(&mut after("Ask @lead, @pm-bot or pm about @pm/ui and x@pm.")), []);

    let mut answered = after("@pm.");
    answered.post("pm", Kind::Finding, &["A"], "Seen.");
    assert_eq!(found(&mut answered), []);

    let mut asked = after("@pm.");
    asked.ok("lead ask A @pm ship?", ASK);
    assert_eq!(found(&mut asked), []);
    asked.ok("cfo decide A yes", &[]);
    assert_eq!(found(&mut asked), []);
}

#[test]
fn reminder_counts_business_days_and_comes_once() {
    for (days_after_monday, wait) in [(0, 48), (3, 96), (5, 87)] {
        let mut table = Table::with_card("");
        table.wait(days_after_monday * 24 * HOUR + 60);
        table.ok("lead ask A ship?", &[ASK, &["human: pm"]].concat());
        // Asked on a Saturday, the count starts on Monday at midnight.
        fires_after(&mut table, wait * HOUR - if days_after_monday == 5 { 60 } else { 0 }, Rule::Reminder);
        assert!(table.a().stalls[0].evidence.contains("@pm"));
        table.wait(900 * HOUR);
        assert_eq!(found(&mut table), []);
    }
}
