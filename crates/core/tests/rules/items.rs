//! The rules of work items, one by one.

use agent_board_core::cards::{List, Refusal, Verb};
use agent_board_core::items::Purpose::{Merge, Work};
use agent_board_core::items::{Cause, Log, Scope, Standing};
use agent_board_core::{Board, Entry, Kind};

use crate::cards_support::{ASK, DONE, HOUR, PASSES, contract};
use crate::items_support::{REOPEN, TAKE_OVER, Team, actor, draft};

fn with_card() -> Team {
    Team::new("", &[contract("A", "")])
}

fn with_task(settings: &str) -> Team {
    Team::new(settings, &[contract("A", "review: false"), contract("B", "depends_on: [A]")])
}

#[test]
fn an_exclusive_start_on_a_card_is_its_claim() {
    let mut team = with_card();
    let start = team.start("w1", "a").unwrap();
    assert_eq!(start.body, "Mine.\ncard: A #2 claim");
    assert_eq!((team.table.a().list, team.table.a().branch.as_deref()), (List::InProgress, Some("a")));
    assert_eq!(team.start("w1", "a").unwrap(), start);
    assert!(team.act("w2 claim A", &[]).unwrap_err().hint.contains("--take-over"));

    team.post("w1", Kind::Handoff, "A", "Half done.").unwrap();
    assert_eq!(team.state("A"), "ready");
    let long = draft("w2", Kind::Start, "A P", "Two\nlines.");
    let start = team.start_with(&long).unwrap();
    assert_eq!((&*start.body, team.start_with(&long).unwrap().id), ("Two\nlines.", start.id.clone()));
    team.act("lead release A Mine now.", &[]).unwrap();
    assert_eq!([team.state("A"), team.state("P")], ["ready", "held w2"]);
}

#[test]
fn a_plain_hold_keeps_a_card_from_everyone_else() {
    let mut team = with_card();
    team.post("w1", Kind::Start, "A", "Mine.").unwrap();
    assert_eq!(team.act("w2 claim A", &[]).unwrap_err().code, "held");
    assert_eq!(team.act("w2 claim next", &[]).unwrap_err().code, "none-ready");
    let dispatch = ["implementer: w2", "due: 2026-10-09T00:00:00Z"];
    assert_eq!(team.act("lead dispatch A", &dispatch).unwrap_err().code, "held");
    assert_eq!((team.rows()[0].ready, team.inbox("lead")), (false, vec![]));
    team.act("w1 claim A", &[]).unwrap();
}

#[test]
fn a_reviewers_hold_ends_when_the_card_goes_back() {
    let mut team = with_card();
    team.act("dev claim A", &[]).unwrap();
    team.act("dev report-qa A", PASSES).unwrap();
    team.start("critic", "A").unwrap();
    assert_eq!(team.state("A"), "in-review critic");
    team.act("critic review-changes A", &["reason: unsafe no"]).unwrap();
    assert_eq!((team.state("A"), team.losses("critic")), ("held dev".to_owned(), String::new()));
}

#[test]
fn a_merge_needs_an_approval() {
    let mut team = with_card();
    team.act("dev claim A", &[]).unwrap();
    team.act("dev report-qa A", PASSES).unwrap();
    assert_eq!(
        (team.check("dev", "A", Work), team.check("dev", "A", Merge)),
        (vec![], vec![Cause::Unapproved])
    );
    team.act("critic review-changes A", &["reason: unsafe no"]).unwrap();
    assert_eq!(team.check("dev", "A", Merge), [Cause::Unapproved]);
    team.act("dev report-qa A", PASSES).unwrap();
    team.act("critic review-approve A", &["checked: all"]).unwrap();
    assert_eq!(team.check("lead", "A", Merge), []);
}

#[test]
fn a_step_on_anothers_work_or_on_finished_work_is_refused() {
    type Step = fn(&mut Team) -> Option<Refusal>;
    let steps: [(&str, Step); 6] = [
        ("w1 holds P", |team| team.post("critic", Kind::Done, "P", "Bye.").err()),
        ("F was finished", |team| team.start("w2", "F").err()),
        ("another session of w1", |team| team.start("w1/two", "P").err()),
        ("another session of w1", |team| team.post("w1/two", Kind::Handoff, "", "Bye.").err()),
        ("another session of w1", |team| team.act("w1/two claim A", &[]).err()),
        ("another session of w1", |team| team.act("w1/two report-qa A", PASSES).err()),
    ];
    for (cause, step) in steps {
        let mut team = with_card();
        team.start("w1/one", "P A").unwrap();
        team.post("w3", Kind::Done, "F", "Finished.").unwrap();
        let refusal = step(&mut team).expect(cause);
        assert!(refusal.message.contains(cause), "{refusal}");
    }
}

#[test]
fn the_overrides_let_such_a_step_through() {
    let mut team = with_card();
    team.start("w1/one", "P").unwrap();
    assert_eq!([team.check("w1", "P", Work), team.check("w1/two", "P", Work)], [vec![], vec![Cause::Held]]);
    assert_eq!(team.ask(|items| items.left_open(&actor("w1/two"))), Ok(None));
    team.with(TAKE_OVER).start("w1/two", "P").unwrap();
    assert_eq!(team.check("w1/one", "P", Work), [Cause::Held]);
    assert!(team.losses("w1/one").contains("to another session of w1"));

    team.with(TAKE_OVER).post("lead", Kind::Done, "P", "Closed.").unwrap();
    assert_eq!([team.check("w2", "P", Work), team.check("w2", "P", Merge)], [vec![Cause::Finished], vec![]]);
    team.with(REOPEN).start("w2", "P").unwrap();
    assert_eq!((team.state("P"), &team.warnings), ("held w2".to_owned(), &vec![]));
}

#[test]
fn a_second_sessions_exit_that_lands_all_the_same_frees_nothing() {
    let mut team = with_card();
    team.start("w1/one", "P").unwrap();
    team.table.entries.push(draft("w1/two", Kind::Handoff, "", "Bye.").stamp(team.table.now.plus(5)));
    assert_eq!(team.state("P"), "held w1");
    team.post("w1", Kind::Handoff, "P", "No session.").unwrap();
    assert_eq!(team.state("P"), "handed-off");
}

#[test]
fn a_take_over_is_one_step_and_both_agents_hear_of_it() {
    for item in ["A", "P"] {
        let mut team = with_card();
        let mut start = draft("w1", Kind::Start, item, "Mine.");
        start.branch = Some("first-try".to_owned());
        team.start_with(&start).unwrap();
        let last = team.post("w1", Kind::Progress, item, "Half way.\nThe rest is in b.ts.").unwrap();
        team.table.wait(600);
        let before = team.table.entries.len();
        let (taken, count) = (team.with(TAKE_OVER).start("w2", item).unwrap(), team.table.entries.len());
        assert_eq!(
            (team.with(TAKE_OVER).start("w2", item).unwrap(), team.table.entries.len()),
            (taken, count)
        );
        assert_eq!(team.state(item), "held w2");
        // Nothing is written in the name of w1, which is still at work.
        assert!(team.table.entries[before..].iter().all(|entry| entry.agent == "w2"));
        let board = Board::new(team.table.entries.clone());
        assert!(board.active(team.table.now).iter().any(|latest| latest.agent == "w1"));

        let before = team.ask(|items| items.predecessor(&items.one(item).unwrap())).unwrap().unwrap();
        assert_eq!(
            (&*before.agent, before.branch.as_deref(), before.note),
            ("w1", Some("first-try"), Some(last))
        );
        assert!(team.losses("w1").starts_with(&format!("w1 has lost {item} to w2")), "{item}");
        assert_eq!(team.losses("w1").lines().count(), 1);
        team.table.wait(60);
        team.post("w1", Kind::Finding, "", "Noted.").unwrap();
        assert_eq!([team.losses("w1"), team.losses("w2")], ["", ""]);
    }
}

#[test]
fn an_agent_that_stops_after_a_take_over_hands_off_nothing_and_is_still_told() {
    for item in ["A", "P"] {
        let mut team = with_card();
        team.start("w1/one", item).unwrap();
        team.table.wait(60);
        team.with(TAKE_OVER).start("w2", item).unwrap();
        assert_eq!(team.ask(|items| items.left_open(&actor("w1/one"))), Ok(Some(vec![])));
        assert_eq!(team.sweep(&Scope::Agent("w1".to_owned())), ["dead-agent"]);
        assert!(team.table.entries.last().unwrap().packages.is_empty());

        team.table.wait(60);
        team.post("w1/one", Kind::Handoff, item, "Leaving.").unwrap();
        let told = team.ask(|items| items.losses(&actor("w1/one"), &[item.to_owned()], &[])).unwrap();
        assert!(told[0].starts_with(&format!("w1 has lost {item} to w2")), "{told:?}");
        assert_eq!(team.state(item), "held w2");
    }
}

#[test]
fn a_card_that_is_taken_over_keeps_its_question() {
    let mut team = with_card();
    team.act("w1 claim A", &[]).unwrap();
    team.act("w1 report-question A Which API?", &[]).unwrap();
    team.with(TAKE_OVER).act("w2 claim A", &[]).unwrap();
    assert_eq!(
        (team.state("A"), &*team.table.a().open_questions[0].text),
        ("blocked w2".to_owned(), "Which API?")
    );
}

#[test]
fn a_take_over_and_the_end_of_a_task_are_in_the_actors_name_on_every_board() {
    for settings in ["", "version = 3", "identity.require = true"] {
        let mut team = with_task(settings);
        team.start("w1", "A P").unwrap();
        let before = team.table.entries.len();
        team.with(TAKE_OVER).start("w2", "A P").unwrap();
        team.act("w2 done A", DONE).unwrap();
        assert!(team.table.entries[before..].iter().all(|entry| entry.agent == "w2"), "{settings}");
    }
}

#[test]
fn its_implementer_finishes_a_task() {
    let mut team = with_task("");
    team.act("w1 claim A", &[]).unwrap();
    assert_eq!((team.inbox("w1"), team.check("w1", "A", Merge)), (vec!["A done".to_owned()], vec![]));
    assert!(team.act("w2 done A", DONE).unwrap_err().hint.contains("for the implementer (w1)"));
    let done = team.act("w1 done A", &DONE[..2]).unwrap();
    assert_eq!((done.version, team.act("w1 done A", DONE).unwrap().id), (3, done.id));
    assert_eq!([team.state("A"), team.state("B")], ["done", "ready"]);
    assert_eq!(team.table.cards.retro(team.table.a(), team.table.now).review_rounds, 0);

    let mut by_note = with_task("");
    by_note.start("w1", "A").unwrap();
    by_note.post("w1", Kind::Done, "A", "Typed.").unwrap();
    assert_eq!((by_note.state("A"), by_note.warnings), ("done".to_owned(), vec![]));
}

#[test]
fn a_tasks_end_that_was_stored_as_three_actions_reads_as_one_done() {
    for (review, trail, authors) in [
        ("false", "w1 claim, w1 done", "w1 w1 w1 lead"),
        // On a card that needs a review, an agent of that name is a reviewer like any other.
        (
            "true",
            "w1 claim, w1 report-qa, no-review review-approve, no-review done",
            "no-review no-review w1 w1 lead",
        ),
    ] {
        let mut team = Team::new("", &[contract("A", &format!("review: {review}"))]);
        team.act("w1 claim A", &[]).unwrap();
        team.act("w1 report-qa A", PASSES).unwrap();
        team.act("no-review review-approve A", &["checked: all"]).unwrap();
        team.act("no-review done A", DONE).unwrap();
        let card = team.table.a();
        let steps: Vec<String> =
            card.actions().skip(1).map(|action| format!("{} {}", action.agent, action.verb)).collect();
        assert_eq!((steps.join(", ").as_str(), card.version), (trail, 5));
        assert!((1..=5).all(|version| card.at(version).unwrap().version == version));
        let thread = team.ask(|items| items.thread(&["A"])).unwrap();
        assert_eq!(Vec::from_iter(thread.into_iter().map(|note| note.agent)).join(" "), authors);
        assert_eq!(team.act("lead archive A", &[]).unwrap().version, 6);
    }
}

#[test]
fn a_task_that_was_handed_in_cannot_skip_its_review() {
    let mut team = with_task("");
    team.act("w1 claim A", &[]).unwrap();
    team.act("w1 report-qa A", PASSES).unwrap();
    team.act("critic review-changes A", &["reason: unsafe no"]).unwrap();
    assert_eq!(team.act("w1 done A", DONE).unwrap_err().code, "not-allowed");
}

#[test]
fn the_next_card_is_the_most_urgent_that_is_ready() {
    let plan = [
        contract("EPIC", "priority: 0"),
        contract("T-10", "parent: EPIC"),
        contract("T-9", ""),
        contract("U", "priority: 2"),
        contract("V", "priority: 1"),
        contract("W", "priority: 0\ndepends_on: [V]"),
        contract("X", "priority: 0"),
    ];
    let mut team = Team::new("", &plan);
    team.post("lead", Kind::Blocker, "X", "Not yet.").unwrap();
    let mut next = |agent: &str| {
        team.act(&format!("{agent} claim next"), &[]).map_or_else(|no| no.code.to_owned(), |acted| acted.card)
    };
    assert_eq!(["a", "a", "b", "c", "d", "e"].map(&mut next), ["V", "V", "U", "T-9", "T-10", "none-ready"]);
}

#[test]
fn a_swept_implementers_card_is_free_or_in_its_owners_inbox() {
    let mut team = Team::new("", &[contract("A", ""), contract("T", "review: false")]);
    team.act("lead dispatch A", &["implementer: w1", "due: 2026-10-09T00:00:00Z"]).unwrap();
    team.act("w1 claim T", &[]).unwrap();
    assert_eq!(team.sweep(&Scope::Agent("w1".to_owned())), ["dead-agent", "released"]);
    assert_eq!([team.state("A"), team.state("T")], ["held w1", "ready"]);
    assert_eq!(team.inbox("lead"), ["A release"]);
    team.table.wait(60);
    team.act("w1 report-progress A Back.", &[]).unwrap();
    assert_eq!(team.inbox("lead"), [""; 0]);
}

#[test]
fn the_sweep_waits_for_an_agent_that_waits() {
    let mut team = with_card();
    team.start("w1", "P").unwrap();
    let blocker = team.post("w1", Kind::Blocker, "P", "@pm must rotate the token.").unwrap();
    team.act("w2 claim A", &[]).unwrap();
    team.act("w2 report-blocked A No licence.", &[]).unwrap();
    team.table.wait(5 * HOUR);
    assert_eq!((team.sweep(&Scope::Stalls), team.state("P")), (vec![], "needs-human w1".to_owned()));

    let mut cleared = draft("pm", Kind::Finding, "", "Rotated.");
    cleared.resolves.push(blocker.id);
    team.post_with(&cleared).unwrap();
    team.table.wait(HOUR);
    assert_eq!(team.sweep(&Scope::Stalls), [""; 0]);
    team.table.wait(HOUR);
    assert_eq!(
        (team.sweep(&Scope::Stalls), team.state("P")),
        (vec!["silent-agent"], "handed-off".to_owned())
    );
}

#[test]
fn a_stamp_follows_what_it_ends() {
    let mut team = with_card();
    team.skewed(60).start("w1", "P").unwrap();
    team.with(TAKE_OVER).post("lead", Kind::Done, "P", "Closed.").unwrap();
    assert_eq!(team.state("P"), "done");
    team.skewed(600).post("w2", Kind::Handoff, "Q", "Leaving.").unwrap();
    team.post("w3", Kind::Start, "Q", "Mine.").unwrap();
    team.post("w3", Kind::Done, "", "Finished.").unwrap();
    assert_eq!(team.state("Q"), "done");
}

#[test]
fn a_done_from_over_a_day_ahead_closes_nothing() {
    let mut team = with_card();
    team.skewed(30 * HOUR).post("fast", Kind::Done, "P", "Finished.").unwrap();
    team.post("w1", Kind::Blocker, "P", "Stuck.").unwrap();
    let board = Board::new(team.table.entries.clone());
    assert_eq!(
        (
            board.standing(Standing::Blockers(team.table.now), &Default::default(), 9).unwrap().1,
            board.open_blockers().len()
        ),
        (1, 0)
    );
    assert_eq!(team.check("w2", "P", Work), [Cause::Blocked]);
}

#[test]
fn a_slow_clock_is_refused_on_the_word_of_two_agents() {
    for slow in [-3 * HOUR, -25 * HOUR] {
        let mut team = with_card();
        team.start("w1", "P").unwrap();
        assert_eq!(team.skewed(slow).start("slow", "Q").unwrap_err().code, "slow-clock");
        assert_eq!(team.skewed(slow).act("slow claim A", &[]).unwrap_err().code, "slow-clock");
        team.skewed(slow).post("slow", Kind::Start, "Q", "Plain.").unwrap();

        let mut alone = Team::new("", &[]);
        alone.start("w1", "P").unwrap();
        assert_eq!(alone.skewed(slow).start("slow", "P").unwrap_err().code, "held");
    }
}

#[test]
fn one_fast_clock_refuses_nobody_though_others_follow_its_stamps() {
    let mut team = with_card();
    team.skewed(20 * HOUR).start("fast", "P").unwrap();
    team.with(TAKE_OVER).post("lead", Kind::Done, "P", "Closed.").unwrap();
    team.post("lead", Kind::Progress, "", "Next.").unwrap();
    team.start("w1", "Q").unwrap();
    assert!(team.warnings[0].starts_with("a note of fast is 20h ahead"));
}

#[test]
fn a_late_note_does_not_bring_back_a_hold_that_another_has_taken() {
    let mut team = with_card();
    team.start("w1", "P").unwrap();
    team.table.wait(25 * HOUR);
    team.start("w2", "P").unwrap();
    team.skewed(-5 * HOUR).post("w1", Kind::Progress, "P", "From the queue.").unwrap();
    assert_eq!(team.state("P"), "held w2");
}

#[test]
fn an_asker_is_told_of_the_answer() {
    let mut team = with_card();
    let why = |team: &Team, agent| team.ask(|items| items.inbox(agent).unwrap().pop().map(|item| item.why));
    team.act("dev claim A", &[]).unwrap();
    team.act("dev report-question A Which API?", &[]).unwrap();
    team.act("lead answer A Use v2.", &[]).unwrap();
    assert_eq!(why(&team, "dev").unwrap(), "Answered by lead: Use v2. (Title of A)");
    team.act("dev report-progress A On v2.", &[]).unwrap();
    assert_eq!(why(&team, "dev").unwrap(), "Title of A");
    for (lines, answer) in [(&[][..], "Yes."), (&["to: dropped"], "No.")] {
        team.act("lead ask A Ship?", ASK).unwrap();
        team.act(&format!("pm decide A {answer}"), lines).unwrap();
        assert_eq!(why(&team, "lead").unwrap(), format!("Answered by pm: {answer}"));
    }
    team.table.wait(25 * HOUR);
    assert_eq!((why(&team, "lead"), team.table.a().latest(Verb::Decide).is_some()), (None, true));
}

#[test]
fn what_stands_and_what_ended_the_rest() {
    let mut team = Team::new("", &[]);
    let mut post = |who, kind, item, text, resolves: Option<&Entry>| {
        let mut note = draft(who, kind, item, text);
        note.resolves.extend(resolves.map(|entry| entry.id.clone()));
        team.table.wait(1);
        team.post_with(&note).unwrap()
    };
    let old = post("a", Kind::Finding, "", "decision: MySQL", None);
    let new = post("a", Kind::Finding, "", "decision: Postgres", Some(&old));
    let start = post("b", Kind::Start, "P Q", "Mine.", None);
    let closed = post("b", Kind::Blocker, "P", "Stuck.", None);
    let open = post("b", Kind::Blocker, "Q", "Stuck.", None);
    let taken = post("b", Kind::Handoff, "P", "Leaving P.", None);
    let left = post("b", Kind::Handoff, "", "Leaving.", None);
    let second = post("c", Kind::Start, "P", "Mine.", None);
    let done = post("c", Kind::Done, "P", "Finished.", None);

    let standing = team.ask(|items| items.standing(&[])).unwrap();
    assert_eq!(Vec::from_iter(&standing), [&new.id, &open.id, &left.id]);
    let end = |note| team.ask(|items| items.ending(note)).unwrap().map(|ending| (ending.how, ending.by));
    assert_eq!([&new, &open, &left].map(end), [None, None, None]);
    assert_eq!(
        [&old, &closed, &taken, &start].map(|note| end(note).unwrap()),
        [
            ("replaced", new.id.clone()),
            ("closed", done.id),
            ("taken up", second.id),
            ("closed", left.id.clone())
        ]
    );
}
