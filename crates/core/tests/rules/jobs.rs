//! The rules of `run --next`: where a job's task stands, what a job writes, and whom a failure is blamed on.

use agent_board_core::cards::List;
use agent_board_core::items::{Actor, JobReport, Position, Prospect, Scope, Suspects, Verdict};
use agent_board_core::{Age, Kind};

use crate::cards_support::{HOUR, PASSES, contract};
use crate::items_support::{TAKE_OVER, Team, actor};

const ONE: &str = "job-1/run-job-here-1";
const TWO: &str = "job-2/run-job-there-2";

fn task(id: &str, keys: &str) -> String {
    format!("---\ncard: {id}\ntitle: Work on {id}\nowner: lead\ntask: true\nreview: false\n{keys}\n---\n")
}

impl Team {
    fn claim_next(&mut self, job: &str) -> String {
        self.act(&format!("{job} claim next"), &[]).unwrap().card
    }

    /// Gives how many entries that has written.
    fn report(&mut self, job: &str, id: &str, report: &JobReport) -> usize {
        let written = self.ask(|items| items.report_for_job(&actor(job), id, report)).unwrap();
        self.land(&written.entries);
        written.entries.len()
    }

    fn position(&self, job: &str, id: &str) -> Position {
        self.ask(|items| items.position(&items.one(id).unwrap(), &actor(job)))
    }

    fn failed_runs(&self, id: &str) -> usize {
        self.ask(|items| items.failed_runs(id)).unwrap()
    }

    fn prospect(&self) -> Prospect {
        self.ask(|items| items.prospect(&[actor(ONE)])).unwrap()
    }
}

fn failed(text: &str) -> JobReport {
    JobReport::Failed(text.to_owned())
}

#[test]
fn a_job_is_known_by_its_session_and_each_card_has_its_own_branch() {
    assert_eq!(Actor::of_job("Job", "here", 1), actor(ONE));
    assert_eq!([ONE, TWO, "job-1/run-1"].map(|who| actor(who).job_number("here")), [Some(1), None, None]);
    let mut team = Team::new("", &["A-1", "a.1", "A_1"].map(|id| task(id, "")));
    let mut branches: Vec<String> = team.table.cards.iter().map(|card| card.job_branch()).collect();
    branches.sort();
    branches.dedup();
    assert_eq!((branches.len(), branches[0].as_str()), (3, "run-a-1"));
    let id = team.claim_next(ONE);
    let card = team.table.cards.get(&id).unwrap();
    assert_eq!(card.branch, Some(card.job_branch()));
}

#[test]
fn a_position_follows_what_the_agent_and_others_do() {
    let cases = [
        (format!("{ONE} report-progress A Going."), Position::AtWork),
        (format!("{ONE} report-question A Which?"), Position::Asked),
        (format!("{ONE} report-qa A Ready."), Position::HandedIn),
        (format!("{ONE} release A No."), Position::GivenBack),
        ("lead release A Stop.".to_owned(), Position::Lost),
        ("lead drop A Needless.".to_owned(), Position::Lost),
        ("rival claim A".to_owned(), Position::Lost),
    ];
    for (command, position) in cases {
        let mut team = Team::new("", &[task("A", "")]);
        team.claim_next(ONE);
        team.with(TAKE_OVER).act(&command, &[]).unwrap();
        assert_eq!(team.position(ONE, "A"), position, "{command}");
        let is_own = matches!(position, Position::AtWork | Position::Asked);
        let paused = JobReport::Paused("Stopped.".into());
        assert_eq!([0, 1].map(|_| team.report(ONE, "A", &paused)), [usize::from(is_own), 0], "{command}");
    }
}

#[test]
fn failed_runs_carry_over_an_agents_handoff_and_no_other_stop() {
    let mut team = Team::new("", &[task("A", "priority: 1"), task("B", "priority: 2")]);
    team.claim_next(ONE);
    assert_eq!([0, 1].map(|_| team.report(ONE, "A", &failed("First."))), [1, 0]);
    team.post(ONE, Kind::Handoff, "A", "Too hard.").unwrap();
    team.report(ONE, "A", &failed("Second."));
    assert_eq!((team.claim_next(ONE).as_str(), team.failed_runs("A")), ("A", 2));
    team.report(ONE, "A", &JobReport::Paused("Stopped.".into()));
    assert_eq!((team.claim_next(ONE).as_str(), team.failed_runs("A")), ("A", 0));

    team.report(ONE, "A", &failed("Third."));
    team.report(ONE, "A", &JobReport::Spared("No task's fault.".into()));
    assert_eq!((team.claim_next(ONE).as_str(), team.failed_runs("A")), ("B", 0));
    let has_outlasted = |team: &Team| team.ask(|items| items.has_outlasted_common_fault(team.table.a()));
    assert!(!has_outlasted(&team));
    team.table.wait(60);
    team.post(ONE, Kind::Done, "B", "Merged.").unwrap();
    assert!(has_outlasted(&team));
}

#[test]
fn a_hopeless_task_waits_for_a_human_whose_answer_frees_it() {
    let mut team = Team::new("", &[task("A", "budget: {usd: 5}")]);
    team.claim_next(ONE);
    team.report(ONE, "A", &failed("First."));
    team.report(ONE, "A", &JobReport::Hopeless("It fails.".into()));
    assert_eq!(
        (team.state("A").as_str(), team.inbox("pm")),
        ("needs-human job-1", vec!["A answer".to_owned()])
    );
    team.table.wait(30 * HOUR);
    assert_eq!((team.sweep(&Scope::Stalls), team.prospect()), (vec![], Prospect::Nothing));
    team.act("pm answer A Again.", &[]).unwrap();
    assert_eq!((team.claim_next(TWO).as_str(), team.failed_runs("A")), ("A", 0));
}

#[test]
fn a_silent_job_posts_once_an_hour_and_keeps_its_task() {
    let mut team = Team::new("", &[task("A", "")]);
    team.claim_next(ONE);
    let mut notes = 0;
    for _ in 0..5 * 6 {
        team.table.wait(HOUR / 6);
        notes += team.report(ONE, "A", &JobReport::Alive);
        assert_eq!(team.sweep(&Scope::Stalls), [""; 0]);
    }
    assert_eq!(notes, 5);
}

#[test]
fn a_cap_of_hours_stops_a_task_on_the_second_and_a_parents_cap_all_below_it() {
    let mut team = Team::new("", &[task("A", "budget: {hours: 0.25}")]);
    team.claim_next(ONE);
    team.table.wait(HOUR / 4);
    assert_eq!(team.position(ONE, "A"), Position::AtWork);
    team.table.wait(1);
    assert_eq!(team.position(ONE, "A"), Position::OverCap);
    team.report(ONE, "A", &JobReport::OverCap);
    assert_eq!(team.table.a().list, List::HumanReview);

    let children = ["B", "C", "D"].map(|id| task(id, "parent: A"));
    let mut team = Team::new("", &[&[task("A", "budget: {hours: 1}")], &children[..]].concat());
    let claimed = [ONE, TWO].map(|job| (job, team.claim_next(job)));
    team.table.wait(HOUR + 60);
    for (job, id) in claimed {
        assert_eq!(team.position(job, &id), Position::OverCap, "{id}");
        team.report(job, &id, &JobReport::OverCap);
    }
    assert_eq!(
        ["A", "B", "C", "D"].map(|id| team.state(id)),
        ["needs-human", "waiting", "waiting", "waiting"]
    );
}

#[test]
fn a_loop_waits_for_other_jobs_and_for_awaited_work_while_their_holders_live() {
    let prospect_with = |holder: &str, id: &str, hours: i64| {
        let mut team = Team::new("", &[task("A", ""), task("B", "depends_on: [A]"), task("C", "")]);
        team.act(&format!("{holder} claim {id}"), &[]).unwrap();
        assert_eq!(team.prospect(), Prospect::Ready);
        team.claim_next(ONE);
        team.table.wait(hours * HOUR);
        team.prospect()
    };
    assert_eq!([prospect_with("person", "A", 1), prospect_with(TWO, "C", 1)], [Prospect::Coming; 2]);
    assert_eq!([prospect_with("person", "C", 1), prospect_with(TWO, "A", 3)], [Prospect::Nothing; 2]);
}

#[test]
fn only_a_card_that_came_back_to_a_job_is_freed() {
    let mut team = Team::new("", &["A", "B"].map(|id| contract(id, "")));
    for (who, id) in [(ONE, "A"), ("person", "B")] {
        team.act(&format!("{who} claim {id}"), &[]).unwrap();
        team.act(&format!("{who} report-qa {id}"), PASSES).unwrap();
        team.act(&format!("critic review-changes {id}"), &["reason: verify-fail: no"]).unwrap();
    }
    let written = team.ask(|items| items.free_sent_back(&actor(TWO))).unwrap();
    team.land(&written.entries);
    assert_eq!(["A", "B"].map(|id| team.state(id)), ["ready", "held person"]);
}

#[test]
fn a_task_is_blamed_only_by_a_success_that_began_after_its_failures() {
    let mut suspects = Suspects::default();
    for (task, at_ms) in [("a", 10), ("b", 20), ("c", 30)] {
        assert!(!suspects.stop_claims());
        suspects.add(task, "a crash", at_ms);
    }
    assert_eq!((suspects.succeed(5), suspects.stop_claims()), (vec![], true));
    assert_eq!((suspects.succeed(15), suspects.stop_claims()), (vec!["a"], false));
    assert_eq!(suspects.judge(), Verdict { blamed: vec!["b", "c"], spared: vec![] });
}

#[test]
fn tasks_that_fail_alike_are_spared() {
    let spared = |reasons: &[&str], has_succeeded: bool| {
        let mut suspects = Suspects::default();
        if has_succeeded {
            suspects.succeed(0);
        }
        for (task, reason) in reasons.iter().enumerate() {
            suspects.add(task, reason, 1);
        }
        suspects.judge().spared
    };
    assert_eq!(
        [spared(&["crash"], false), spared(&["crash", "check"], false), spared(&["crash", "crash"], true)],
        [[0; 0]; 3]
    );
    assert_eq!(spared(&["crash", "crash"], false), [0, 1]);
    assert_eq!(spared(&["check", "crash", "check", "check"], true), [0, 2, 3]);
}

#[test]
fn a_time_limit_needs_its_unit() {
    assert_eq!(
        ["90s", " 30m ", "2H", "1d"].map(|text| Age::limit(text).unwrap().0),
        [90, 1800, 7200, 86_400]
    );
    for wrong in ["", "30", "0s", "-1m", "1.5h", "s"] {
        assert!(Age::limit(wrong).is_err(), "{wrong}");
    }
}
