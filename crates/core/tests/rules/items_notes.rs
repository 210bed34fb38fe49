//! Plain notes on work items: one holder, one way to say a thing, and notes that land late.

use agent_board_core::cards::{List, Verb};
use agent_board_core::items::Purpose::{Merge, Work};
use agent_board_core::items::{Cause, Scope, exclusive_link, is_landed_as, stop};
use agent_board_core::{Board, Kind};

use crate::cards_support::{HOUR, contract};
use crate::items_support::{TAKE_OVER, Team, actor, draft};

/// With the task `T`, and the card `A`, which needs a review.
fn team() -> Team {
    Team::new("", &[contract("A", ""), contract("T", "review: false")])
}

fn list(team: &Team, id: &str) -> List {
    team.table.cards.find(id).unwrap().list
}

fn line(team: &Team, id: &str) -> String {
    team.ask(|items| items.summary(&items.one(id).unwrap()).unwrap().line(team.table.now, ""))
}

#[test]
fn a_done_that_names_nothing_finishes_all_that_its_agent_holds_for_good() {
    let mut team = team();
    for (kind, item) in [(Kind::Start, "Y"), (Kind::Start, "X"), (Kind::Done, ""), (Kind::Handoff, "X")] {
        team.post("a", kind, item, "Text.").unwrap();
    }
    assert_eq!([team.state("X"), team.state("Y")], ["done", "done"]);
}

#[test]
fn a_plain_start_on_a_held_item_takes_nothing_whenever_it_lands() {
    for item in ["P", "T"] {
        for (is_judged, seconds) in [(true, -30), (true, 30), (false, -30), (false, 30)] {
            let mut team = team();
            let queued = team.skewed(seconds).queue(&draft("a", Kind::Start, item, "Mine.")).unwrap();
            team.start("b", item).unwrap();
            if is_judged {
                assert_eq!(team.sync(&queued).kind, Kind::Start);
            } else {
                team.land(&[queued.note]);
            }
            assert_eq!((team.state(item), team.check("b", item, Merge)), ("held b".to_owned(), vec![]));
            assert_eq!(team.check("a", item, Work), [Cause::Held]);
            assert!(team.losses("a").contains(if seconds < 0 && !is_judged {
                "has lost"
            } else {
                "took nothing"
            }));

            team.post("b", Kind::Handoff, item, "Leaving.").unwrap();
            assert!(!team.state(item).starts_with("held"));
        }
    }
}

#[test]
fn of_two_plain_starts_the_first_to_land_holds() {
    let mut team = team();
    let queued = team.queue(&draft("a", Kind::Start, "P Q", "Mine.")).unwrap();
    team.table.wait(30);
    team.post("b", Kind::Start, "P", "Mine.").unwrap();
    assert!(is_landed_as(&queued.note, &team.sync(&queued)));
    assert_eq!([team.state("P"), team.state("Q")], ["held b", "held a"]);
    assert!(team.warnings[0].contains("b holds P"));
}

#[test]
fn a_start_that_took_nothing_stays_so_when_a_late_note_ends_the_hold() {
    for (ending, state) in
        [(None, "handed-off"), (Some(Kind::Handoff), "handed-off"), (Some(Kind::Done), "done")]
    {
        let mut team = team();
        team.start("b", "P").unwrap();
        let queued = ending.map(|kind| team.queue(&draft("b", kind, "P", "The end.")).unwrap());
        team.table.wait(HOUR);
        team.post("c", Kind::Start, "P", "Mine.").unwrap();
        team.table.wait(2 * HOUR);
        match queued {
            Some(queued) => drop(team.sync(&queued)),
            None => assert_eq!(team.sweep(&Scope::Stalls), ["silent-agent"]),
        }
        assert_eq!(team.state("P"), state);
    }
}

#[test]
fn a_start_follows_the_handoff_that_freed_its_item_without_naming_it() {
    let mut team = team();
    team.start("a", "P").unwrap();
    team.skewed(60).post("a", Kind::Handoff, "", "Leaving.").unwrap();
    team.start("b", "P").unwrap();
    assert_eq!(team.state("P"), "held b");
}

#[test]
fn a_take_over_is_refused_where_its_stamp_cannot_follow_the_hold() {
    let mut team = team();
    team.skewed(25 * HOUR).start("a", "P").unwrap();
    assert_eq!(team.with(TAKE_OVER).start("b", "P").unwrap_err().code, "slow-clock");
    team.table.wait(2 * HOUR);
    team.with(TAKE_OVER).start("b", "P").unwrap();
    assert_eq!(team.state("P"), "held b");
}

#[test]
fn a_sweep_hands_off_once_where_a_claim_is_stamped_before_the_card() {
    let mut team = team();
    team.skewed(-25 * HOUR).act("b claim A", &[]).unwrap();
    assert_eq!(team.sweep(&Scope::Stalls)[0], "silent-agent");
    assert!(team.ask(|items| items.one("A").unwrap().holder.unwrap().left_with.is_some()));
}

#[test]
fn a_late_sign_of_life_does_not_take_an_item_back_from_the_next_holder() {
    let mut team = team();
    team.post("a", Kind::Start, "P", "Mine.").unwrap();
    team.table.wait(23 * HOUR);
    let queued = team.queue(&draft("a", Kind::Progress, "P", "Still here.")).unwrap();
    team.table.wait(2 * HOUR);
    team.post("b", Kind::Start, "P", "Mine.").unwrap();
    team.sync(&queued);
    assert_eq!(team.state("P"), "held b");
    assert!(team.ask(|items| items.one("P").unwrap().loss_of(&actor("a")).is_some()));
}

#[test]
fn the_writer_of_a_queued_done_is_told_that_its_task_was_given_back() {
    for item in ["T", ""] {
        let mut team = team();
        team.act("a claim T", &[]).unwrap();
        let queued = team.queue(&draft("a", Kind::Done, item, "Merged.")).unwrap();
        team.table.wait(3 * HOUR);
        team.sweep(&Scope::Stalls);
        assert_eq!((team.sync(&queued).kind, team.state("T")), (Kind::Finding, "ready".to_owned()));
        assert!(team.warnings[0].contains("a no longer holds"));
    }
}

#[test]
fn a_queued_done_ends_no_hold_and_closes_no_blocker_that_came_while_it_waited() {
    for (item, is_taken_over) in [("T", true), ("P", true), ("T", false), ("P", false)] {
        let mut team = team();
        team.start("a", item).unwrap();
        let queued = team.skewed(600).queue(&draft("a", Kind::Done, item, "Merged.\nAll pass.")).unwrap();
        if is_taken_over {
            team.with(TAKE_OVER).start("b", item).unwrap();
        }
        team.post("q", Kind::Blocker, item, "Unsafe.").unwrap();

        let landed = team.sync(&queued);
        assert_eq!(
            (&landed.id, &landed.body, landed.kind),
            (&queued.note.id, &queued.note.body, Kind::Finding)
        );
        assert_eq!(team.state(item), if is_taken_over { "blocked b" } else { "blocked a" });
        assert_eq!(Board::new(team.table.entries.clone()).open_blockers().len(), 1);
        assert!(team.warnings[0].contains("changes nothing"));
    }
}

#[test]
fn a_done_that_was_never_judged_does_not_end_a_take_over() {
    let mut team = team();
    team.start("a", "P").unwrap();
    team.with(TAKE_OVER).start("b", "P").unwrap();
    team.land(&[draft("a", Kind::Done, "P", "Merged.").stamp(team.table.now.plus(60))]);
    assert_eq!(team.state("P"), "held b");
}

#[test]
fn a_holders_note_does_what_the_cards_action_does() {
    for (item, kind, verb, after) in [
        ("A", Kind::Progress, Verb::ReportProgress, List::InProgress),
        ("A", Kind::Blocker, Verb::ReportBlocked, List::Blockers),
        ("A", Kind::Handoff, Verb::Release, List::Backlog),
        ("T", Kind::Done, Verb::Done, List::Done),
    ] {
        // The handoff of a plain hold has no card to give back.
        for is_claimed in [true, kind == Kind::Handoff] {
            let mut team = team();
            if is_claimed {
                team.act(&format!("w claim {item}"), &[]).unwrap();
            } else {
                team.post("w", Kind::Start, item, "Mine.").unwrap();
            }
            let note = team.post("w", kind, item, "The point.\nThe rest.").unwrap();
            let card = team.table.cards.find(item).unwrap();
            let last = card.actions().last().unwrap();
            assert_eq!(
                (last.verb, &*last.text, last.note(), card.list),
                (verb, "The point.", Some(&*note.id), after)
            );

            let count = team.table.entries.len();
            assert_eq!(team.post("w", kind, item, "The point.\nThe rest.").unwrap(), note);
            assert_eq!(team.table.entries.len(), count);
        }
    }
}

#[test]
fn or_it_is_refused_with_that_actions_command() {
    let mut team = Team::new("", &[contract("A", ""), contract("B", "budget: {usd: 5}")]);
    team.act("w claim A", &[]).unwrap();
    team.act("w claim B", &[]).unwrap();
    let hint = |team: &mut Team, kind, item| team.post("w", kind, item, "Text.").unwrap_err().hint;
    assert!(hint(&mut team, Kind::Done, "A").contains("card report qa A"));
    assert!(hint(&mut team, Kind::Progress, "B").contains("card report progress B --spend usd=N"));
    assert!(hint(&mut team, Kind::Done, "").contains("--package"));
    team.act("w report-question A Which API?", &[]).unwrap();
    assert!(hint(&mut team, Kind::Progress, "A").contains("card report progress A"));
}

#[test]
fn a_blocker_on_a_card_is_one_blocker_and_either_way_of_closing_it_closes_both() {
    for closer in ["lead answer", "lead resolves", "w resolves"] {
        let mut team = team();
        team.act("w claim T", &[]).unwrap();
        let blocker = team.post("w", Kind::Blocker, "T", "No token.").unwrap();
        assert_eq!(Board::new(team.table.entries.clone()).open_blockers(), [&blocker]);
        assert!(team.inbox("lead").contains(&"T answer".to_owned()));
        if let Some(who) = closer.strip_suffix(" resolves") {
            let mut note = draft(who, Kind::Finding, "", "Rotated.");
            note.resolves.push(blocker.id);
            team.post_with(&note).unwrap();
        } else {
            team.act("lead answer T Rotated.", &[]).unwrap();
        }
        assert_eq!((team.state("T"), list(&team, "T")), ("held w".to_owned(), List::InProgress), "{closer}");
    }
}

#[test]
fn a_silent_holders_task_is_freed_however_late_the_sweep() {
    for hours in [3, 23, 25, 24 * 30] {
        let mut team = team();
        team.act("w claim T", &[]).unwrap();
        team.table.wait(hours * HOUR);
        assert_eq!(
            (team.sweep(&Scope::Stalls), team.state("T")),
            (vec!["silent-agent", "released"], "ready".to_owned())
        );
    }
    let mut team = team();
    team.act("lead dispatch T", &["implementer: w", "due: 2026-12-01T00:00:00Z"]).unwrap();
    team.table.wait(25 * HOUR);
    assert_eq!((team.sweep(&Scope::Stalls), team.state("T")), (vec!["released"], "ready".to_owned()));
}

#[test]
fn a_holder_that_waits_for_a_human_keeps_its_hold_and_a_successor_hears_of_it() {
    for item in ["P", ""] {
        let mut team = team();
        team.post("w", Kind::Start, "P", "Mine.").unwrap();
        let blocker = team.post("w", Kind::Blocker, item, "@pm must rotate the token.").unwrap();
        team.table.wait(72 * HOUR);
        assert_eq!((team.sweep(&Scope::Stalls), team.start("next", "P").unwrap_err().code), (vec![], "held"));

        let mut answer = draft("pm", Kind::Finding, "", "Rotated.");
        answer.resolves.push(blocker.id);
        team.post_with(&answer).unwrap();
        team.table.wait(23 * HOUR);
        assert_eq!(team.state("P"), "held w");
        team.table.wait(HOUR);
        team.start("next", "P").unwrap();
        let before = team.ask(|items| items.predecessor(&items.one("P").unwrap())).unwrap().unwrap();
        assert_eq!((&*before.agent, before.note.is_some()), ("w", true));
        assert!(team.losses("w").contains("has lost P to next"));
    }
}

#[test]
fn progress_notes_count_as_reports() {
    for is_judged in [true, false] {
        let mut team = team();
        team.act("w claim A", &[]).unwrap();
        for hour in 0..12 {
            team.table.wait(HOUR);
            let note = draft("w", Kind::Progress, "A", &format!("Hour {hour}."));
            if is_judged {
                team.post_with(&note).unwrap();
            } else {
                team.land(&[note.stamp(team.table.now)]);
            }
            assert_eq!(team.sweep(&Scope::Stalls), [""; 0]);
        }
    }
}

#[test]
fn the_answer_to_an_agent_that_has_stopped_frees_the_card() {
    for item in ["A", "T"] {
        let mut team = team();
        team.act(&format!("w claim {item}"), &[]).unwrap();
        team.act(&format!("w report-question {item} Which API?"), &[]).unwrap();
        team.post_with(&stop("w", vec![item.to_owned()], "The program ended.".to_owned())).unwrap();
        assert_eq!(team.inbox("lead")[0], format!("{item} answer"));

        let answer = team.act(&format!("lead answer {item} Use v2."), &[]).unwrap();
        assert_eq!(team.act(&format!("lead answer {item} Use v2."), &[]).unwrap().id, answer.id);
        assert_eq!(team.state(item), "ready");
        team.act(&format!("next claim {item}"), &[]).unwrap();
        assert_eq!(team.table.cards.find(item).unwrap().earlier_answers()[0].text, "Use v2.");
    }
}

#[test]
fn of_two_clones_with_one_name_and_no_session_one_wins() {
    for item in ["P", "T"] {
        let mut team = team();
        let from = |origin| {
            let mut start = draft("w", Kind::Start, item, "Mine.");
            start.links.push(exclusive_link(Some(origin)));
            start
        };
        let won = team.start_with(&from("one")).unwrap();
        assert_eq!(team.start_with(&from("two")).unwrap_err().code, "held");
        assert_eq!(team.start_with(&from("one")).unwrap(), won);
    }
}

#[test]
fn the_session_of_a_sweep_passes_no_check() {
    let mut team = team();
    team.start("w/one", "P T").unwrap();
    assert!(team.post("w/sweep", Kind::Handoff, "P", "Bye.").is_err());
    assert!(team.start("w/sweep", "P").is_err());
    assert!(team.act("w/sweep release T Bye.", &[]).is_err());
    assert_eq!(team.check("w/sweep", "P", Work), [Cause::Held]);
}

#[test]
fn a_line_names_another_author_and_keeps_a_finished_tasks_title() {
    let mut team = team();
    team.act("w claim T", &[]).unwrap();
    team.post("w", Kind::Progress, "T", "Half way.").unwrap();
    assert!(line(&team, "T").ends_with("  Half way."));
    team.table.wait(60);
    team.post("other", Kind::Finding, "T", "Mind the cache.").unwrap();
    assert!(line(&team, "T").ends_with("  other: Mind the cache."));
    team.post("w", Kind::Done, "T", "merged").unwrap();
    assert!(line(&team, "T").ends_with("  Title of T"));
}
