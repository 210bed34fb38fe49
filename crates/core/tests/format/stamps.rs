//! Stamps and retries.

use agent_board_core::change::Surroundings;
use agent_board_core::posting::{Known, Plan, plan};
use agent_board_core::{Board, Class, Code, Entry, Kind, Leaks};

use crate::support::{DAY, HOUR, MINUTE, at, note, resolving};

fn after(latest_own: &Entry) -> Known {
    Known { latest_own: Some(latest_own.clone()), ..Known::default() }
}

fn second_of(note: &Entry, known: &Known) -> i64 {
    let Plan::New(entry) = plan(note, known) else { panic!("it counts as a retry") };
    entry.ts.unix() - at(0).unix()
}

#[test]
fn start_blocker_and_done_in_one_second_leave_nothing_open() {
    let mut entries: Vec<Entry> = Vec::new();
    for kind in [Kind::Start, Kind::Blocker, Kind::Done] {
        let open_blockers = Board::new(entries.clone()).open_blockers().into_iter().cloned().collect();
        let known = Known { latest_own: entries.last().cloned(), open_blockers, ..Known::default() };
        let Plan::New(entry) = plan(&note(0, "a", kind, &["A"], "x"), &known) else { panic!("a retry") };
        entries.push(entry);
    }
    assert_eq!(entries.iter().map(|entry| entry.ts).collect::<Vec<_>>(), [at(0), at(1), at(2)]);
    let board = Board::new(entries);
    assert_eq!((board.active(at(0)), board.open_blockers()), (vec![], vec![]));
}

#[test]
fn a_note_follows_the_blockers_that_it_closes_and_no_others() {
    let blocker = note(HOUR, "fast-clock", Kind::Blocker, &["A"], "x");
    let known = Known { open_blockers: vec![blocker.clone()], ..Known::default() };
    assert_eq!(second_of(&note(0, "a", Kind::Done, &["a"], "x"), &known), HOUR + 1);
    assert_eq!(second_of(&resolving(note(0, "a", Kind::Finding, &[], "x"), &blocker), &known), HOUR + 1);
    assert_eq!(second_of(&note(0, "a", Kind::Done, &["B"], "x"), &known), 0);
}

#[test]
fn a_stamp_over_a_day_ahead_is_not_followed_warns_and_fails_a_pull_request() {
    let (next, leaks) = (note(0, "a", Kind::Done, &[], "y"), Leaks::default());
    let [near, far] = [DAY, DAY + 1].map(|second| note(second, "a", Kind::Start, &[], "x"));
    assert_eq!((second_of(&next, &after(&near)), second_of(&next, &after(&far))), (DAY + 1, 0));

    let board = Surroundings { leaks: &leaks, now: at(0), exists: &|_| true };
    assert_eq!(board.added(&near.file_name(), near.render().as_bytes()), []);
    let warning = &board.check(&far.file_name(), far.render().as_bytes()).problems[0];
    assert_eq!((warning.code, warning.class), (Code::FutureStamp, Class::Warning));
    assert!(board.added(&far.file_name(), far.render().as_bytes())[0].is_failure());
}

#[test]
fn the_same_note_is_a_retry_for_ten_minutes_or_while_it_is_queued() {
    let first = note(0, "a", Kind::Progress, &[], "x");
    let retry = Plan::Retry(first.clone());
    assert_eq!(plan(&first.restamped(at(10 * MINUTE)), &after(&first)), retry);
    assert_eq!(second_of(&first.restamped(at(10 * MINUTE + 1)), &after(&first)), 10 * MINUTE + 1);
    assert_eq!(second_of(&note(0, "a", Kind::Progress, &["A"], "x"), &after(&first)), 1);
    assert_eq!(
        plan(&first.restamped(at(DAY)), &Known { queued: vec![first.clone()], ..Known::default() }),
        retry
    );
    assert_eq!(plan(&first.restamped(at(5)), &after(&first.redacted())), Plan::Retry(first.redacted()));
}

#[test]
fn a_blocker_that_was_closed_can_be_posted_again() {
    let blocker = note(0, "a", Kind::Blocker, &["A"], "x");
    let still_open = Known { open_blockers: vec![blocker.clone()], ..after(&blocker) };
    assert_eq!(plan(&blocker.restamped(at(60)), &still_open), Plan::Retry(blocker.clone()));
    assert_eq!(second_of(&blocker.restamped(at(60)), &after(&blocker)), 60);
}

#[test]
fn resolves_must_name_an_entry_and_a_landed_one_may_only_be_healed_or_redacted() {
    let leaks = Leaks::default();
    let board = Surroundings { leaks: &leaks, now: at(0), exists: &|_| false };
    let entry = note(0, "a", Kind::Blocker, &[], "one two");
    let dangling = resolving(note(1, "b", Kind::Done, &[], "x"), &entry);
    assert_eq!(
        board.check(&dangling.file_name(), dangling.render().as_bytes()).problems[0].code,
        Code::UnknownResolves
    );

    let edit = |after: Option<String>| {
        let problem = board.edit_problem(
            &entry.file_name(),
            entry.render().as_bytes(),
            after.as_deref().map(str::as_bytes),
        );
        problem.map(|problem| problem.code)
    };
    assert_eq!(edit(Some(entry.render().replace("one two", "one\ntwo"))), None);
    assert_eq!(edit(Some(entry.redacted().render())), None);
    assert_eq!(edit(Some(entry.render().replace("two", "too"))), Some(Code::EntryAltered));
    assert_eq!(edit(Some(entry.redacted().render().replace("blocker", "done"))), Some(Code::EntryAltered));
    assert_eq!(edit(None), Some(Code::EntryDeleted));
}
