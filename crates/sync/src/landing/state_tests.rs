//! Landings as scripts: each event, with the step that must follow it.

use super::*;

const OPEN: Sight = Sight { work: Work::Ours, has_moved: true, own_ref: Listing::Absent, line: Line::Open };
const LISTED: Sight = Sight { own_ref: Listing::Listed, ..OPEN };
const STILL: Sight = Sight { has_moved: false, ..OPEN };
const ALL_LANDED: Sight = Sight { work: Work::None, ..OPEN };

fn start(cargo: Cargo) -> Start {
    Start {
        cargo,
        may_guess: false,
        has_inherited_ref: false,
        most_refs: REFS_PER_PUSH[0],
        was_throttled: false,
    }
}

fn push_failed(cause: Cause, refs: usize) -> Event {
    Event::PushFailed { fault: Fault::new(cause, ""), refs }
}

/// Each step is given by how it starts, or as its exit code.
fn play(state: State, time: Time, script: Vec<(Event, &str)>) -> State {
    script.into_iter().fold(state, |state, (event, expected)| {
        let cue = format!("{event:?} in {state:?}");
        let (state, step) = state.next(event, time);
        let step = match step {
            Step::Finish(outcome) => {
                format!("exit {}", outcome.map_or_else(|error| error.exit.code(), |()| 0))
            }
            step => format!("{step:?}"),
        };
        assert!(step.starts_with(expected), "{step} and not {expected}, after {cue}");
        state
    })
}

/// A claim that has lost a race, and whose offer the remote has accepted.
fn offered() -> State {
    let script = vec![
        (Event::Began, "Look(Fresh)"),
        (Event::Looked(OPEN), "Push"),
        (push_failed(Cause::LostRace, 0), "Leave(Offer)"),
        (Event::Left(Request::Offer, Ok(())), "Pause(Offered)"),
    ];
    play(State::new(start(Cargo::Action)), Time::Left, script)
}

#[test]
fn nothing_is_refused_on_a_saved_tip() {
    let refusal = || Event::Failed(Error::refused(ErrorKind::Rule("held"), "", ""));
    let script = vec![
        (Event::Began, "Look(Saved)"),
        (Event::Looked(OPEN), "Push"),
        (refusal(), "Look(Fresh)"),
        (Event::Looked(OPEN), "Push"),
        (refusal(), "exit 1"),
    ];
    play(State::new(Start { may_guess: true, ..start(Cargo::Action) }), Time::Left, script);
}

#[test]
fn an_offer_that_is_turned_down_becomes_a_request_for_a_turn() {
    let script = vec![
        (Event::Paused, "Look(Fresh)"),
        (Event::Looked(Sight { line: Line::TurnsAhead(1), ..LISTED }), "Pause(Offered)"),
        (Event::Paused, "Look(Fresh)"),
        (Event::Looked(Sight { line: Line::TurnsAhead(1), ..OPEN }), "Leave(Turn)"),
        (Event::Left(Request::Turn, Ok(())), "Pause(InLine { turns_ahead: 1 })"),
        (Event::Paused, "Look(Fresh)"),
        (Event::Looked(LISTED), "Push"),
        (Event::Landed { deleted_own_ref: true }, "exit 0"),
    ];
    assert!(!play(offered(), Time::Left, script).has_waiting_ref());
}

#[test]
fn a_signal_ends_a_landing_only_once_the_fate_of_its_offer_is_known() {
    let unreachable = || Fault::new(Cause::Unreachable, "").into();
    for ending in [
        vec![(Event::Withdrew(Withdrawal::Deleted), "exit 2")],
        vec![(Event::Withdrew(Withdrawal::Refused { is_emptied: true }), "exit 2")],
        vec![
            (Event::Withdrew(Withdrawal::Refused { is_emptied: false }), "Look(Last)"),
            (Event::Looked(OPEN), "exit 4"),
        ],
        vec![(Event::Withdrew(Withdrawal::WasGone), "Look(Last)"), (Event::Looked(ALL_LANDED), "exit 0")],
        vec![(Event::Withdrew(Withdrawal::WasGone), "Look(Last)"), (Event::Looked(OPEN), "exit 2")],
        vec![(Event::Withdrew(Withdrawal::WasGone), "Look(Last)"), (Event::Failed(unreachable()), "exit 4")],
        vec![
            (Event::Withdrew(Withdrawal::Failed(unreachable())), "Look(Last)"),
            (Event::Looked(LISTED), "exit 4"),
        ],
    ] {
        play(offered(), Time::Interrupted, [vec![(Event::Paused, "Withdraw")], ending].concat());
    }
}

#[test]
fn an_unanswered_push_is_unsettled_until_the_branch_moves() {
    for (sight, exit) in [(STILL, "exit 4"), (OPEN, "exit 2"), (ALL_LANDED, "exit 0")] {
        let script = vec![
            (Event::Began, "Look(Fresh)"),
            (Event::Looked(OPEN), "Push"),
            (push_failed(Cause::Silent, 0), "Look(Last)"),
            (Event::Looked(sight), exit),
        ];
        play(State::new(start(Cargo::Action)), Time::Left, script);
    }
}

#[test]
fn refused_pushes_take_fewer_refs_and_at_last_none() {
    let script = vec![
        (Event::Looked(LISTED), "Push { most_refs: 180 }"),
        (push_failed(Cause::Refused, 23), "Push { most_refs: 4 }"),
        (push_failed(Cause::Refused, 4), "Push { most_refs: 1 }"),
        (push_failed(Cause::Refused, 1), "Withdraw"),
        (Event::Withdrew(Withdrawal::Deleted), "Look(Fresh)"),
        (Event::Looked(OPEN), "Push { most_refs: 0 }"),
        (push_failed(Cause::Refused, 0), "exit 2"),
    ];
    play(offered(), Time::Left, script);
}

#[test]
fn only_a_ref_that_is_there_unlisted_shows_that_the_host_hides_refs() {
    for (withdrawal, push) in
        [(Withdrawal::Deleted, "Push { most_refs: 0 }"), (Withdrawal::WasGone, "Push { most_refs: 180 }")]
    {
        let script = vec![
            (Event::Looked(OPEN), "Withdraw"),
            (Event::Withdrew(withdrawal), "Look(Fresh)"),
            (Event::Looked(OPEN), push),
        ];
        play(offered(), Time::Left, script);
    }
}

#[test]
fn a_host_that_throttles_sends_notes_back_to_the_queue_while_an_action_goes_on() {
    let throttled = || Event::Failed(Fault::new(Cause::Throttled, "").into());
    for (cargo, second) in [(Cargo::Notes, "exit 2"), (Cargo::Action, "Pause(Throttled)")] {
        let script = vec![
            (throttled(), "Pause(Throttled)"),
            (Event::Looked(OPEN), "Push"),
            (push_failed(Cause::LostRace, 0), "Pause(BackOff"),
            (throttled(), second),
        ];
        play(State::new(start(cargo)), Time::Left, script);
    }
}
