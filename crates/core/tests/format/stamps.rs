//! Stamps and retries.

use agent_board_core::change::Surroundings;
use agent_board_core::items::known;
use agent_board_core::{Board, Class, Code, Entry, Kind, Leaks};

use crate::support::{DAY, HOUR, MINUTE, at, note, resolving};

fn repeated(note: &Entry, board: &[&Entry], queued: &[Entry]) -> Option<Entry> {
    known(&Board::new(board.iter().copied().cloned().collect()), note, queued).unwrap().repeated
}

fn second_of(note: &Entry, board: &[&Entry]) -> i64 {
    let known = known(&Board::new(board.iter().copied().cloned().collect()), note, &[]).unwrap();
    assert_eq!(known.repeated, None);
    known.stamp(note).ts.unix() - at(0).unix()
}

#[test]
fn start_blocker_and_done_in_one_second_leave_nothing_open() {
    let mut board = Board::default();
    for kind in [Kind::Start, Kind::Blocker, Kind::Done] {
        let note = note(0, "a", kind, &["A"], "x");
        board.insert(known(&board, &note, &[]).unwrap().stamp(&note));
    }
    assert_eq!(board.entries().iter().map(|entry| entry.ts).collect::<Vec<_>>(), [at(0), at(1), at(2)]);
    assert_eq!((board.active(at(0)), board.open_blockers()), (vec![], vec![]));
}

#[test]
fn a_note_follows_the_blockers_that_it_closes_and_no_others() {
    let blocker = note(HOUR, "fast-clock", Kind::Blocker, &["A"], "x");
    assert_eq!(second_of(&note(0, "a", Kind::Done, &["a"], "x"), &[&blocker]), HOUR + 1);
    assert_eq!(second_of(&resolving(note(0, "a", Kind::Finding, &[], "x"), &blocker), &[&blocker]), HOUR + 1);
    assert_eq!(second_of(&note(0, "a", Kind::Done, &["B"], "x"), &[&blocker]), 0);
}

#[test]
fn a_stamp_over_a_day_ahead_is_not_followed_warns_and_fails_a_pull_request() {
    let (next, leaks) = (note(0, "a", Kind::Done, &[], "y"), Leaks::default());
    let [near, far] = [DAY, DAY + 1].map(|second| note(second, "a", Kind::Start, &[], "x"));
    assert_eq!((second_of(&next, &[&near]), second_of(&next, &[&far])), (DAY + 1, 0));

    let board = Surroundings { leaks: &leaks, now: at(0), exists: &|_| true };
    assert_eq!(board.added(&near.file_name(), near.render().as_bytes()), []);
    let warning = &board.check(&far.file_name(), far.render().as_bytes()).problems[0];
    assert_eq!((warning.code, warning.class), (Code::FutureStamp, Class::Warning));
    assert!(board.added(&far.file_name(), far.render().as_bytes())[0].is_failure());
}

#[test]
fn the_same_note_is_a_retry_for_ten_minutes_or_while_it_is_queued() {
    let first = note(0, "a", Kind::Progress, &[], "x");
    assert_eq!(repeated(&first.restamped(at(10 * MINUTE)), &[&first], &[]), Some(first.clone()));
    assert_eq!(second_of(&first.restamped(at(10 * MINUTE + 1)), &[&first]), 10 * MINUTE + 1);
    assert_eq!(second_of(&note(0, "a", Kind::Progress, &["A"], "x"), &[&first]), 1);
    assert_eq!(
        repeated(&first.restamped(at(DAY)), &[&first], std::slice::from_ref(&first)),
        Some(first.clone())
    );
    assert_eq!(repeated(&first.restamped(at(5)), &[&first.redacted()], &[]), Some(first.redacted()));
}

#[test]
fn a_repeat_is_a_retry_only_with_nothing_related_in_between() {
    let blocker = note(0, "a", Kind::Blocker, &["A"], "x");
    let done = note(0, "a", Kind::Done, &["A"], "x");
    let decision = note(0, "a", Kind::Finding, &[], "decision: x");
    let by_another = |kind, package| note(5, "b", kind, &[package], "y");
    for (first, between, is_retry) in [
        (&blocker, by_another(Kind::Finding, "A"), true),
        (&blocker, by_another(Kind::Done, "A"), false),
        (&blocker, resolving(by_another(Kind::Finding, "B"), &blocker), false),
        (&done, by_another(Kind::Blocker, "B"), true),
        (&done, by_another(Kind::Done, "A"), true),
        (&done, by_another(Kind::Blocker, "A"), false),
        (&decision, by_another(Kind::Finding, "A"), true),
        (&decision, resolving(by_another(Kind::Finding, "A"), &decision), false),
    ] {
        for queued in [&[], std::slice::from_ref(first)] {
            let found = repeated(&first.restamped(at(60)), &[first, &between], queued);
            assert_eq!(found.is_some(), is_retry, "{first:?} {between:?}");
        }
    }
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
