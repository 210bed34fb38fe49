//! Notes, card actions, sweeps and skewed clocks in any order: one holder at most, and one answer everywhere.

use std::sync::atomic::{AtomicUsize, Ordering};

use agent_board_core::Kind;
use agent_board_core::cards::List;
use agent_board_core::items::{Cause, Overrides, Purpose, Scope, State};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::cards_support::{ASK, DONE, HOUR, PASSES, contract, seeded};
use crate::items_support::{Team, actor};

/// Three cards, of which `T` is a task and `B` comes after it, and a work item with no card.
const ITEMS: [&str; 4] = ["A", "T", "B", "P"];
const WHO: [&str; 5] = ["a/1", "a/2", "b", "c/1", "lead"];
const SKEWS: [i64; 8] = [0, 0, 0, 60, -60, -3 * HOUR, -25 * HOUR, 3 * HOUR];
const WAITS: [i64; 8] = [0, 0, 0, 1, 90, HOUR, 3 * HOUR, 22 * HOUR];
const STEPS: usize = 24;

/// Whether the step gave its actor the work item.
fn take(team: &mut Team, step: usize, who: &str, item: &str) -> bool {
    // A step that is for one role is mostly taken by whoever has it, or few would be legal.
    let holder = team.ask(|items| items.one(item).unwrap().holders.pop()).map(|holder| holder.actor);
    let own = holder.map_or(who.to_owned(), |own| {
        own.session.map_or(own.agent.clone(), |session| format!("{}/{session}", own.agent))
    });
    let mut act = |who: &str, verb: &str, lines: &[&str]| {
        team.act(&format!("{who} {verb} {item} Text."), lines).is_ok()
    };
    match step {
        0..=2 => return team.start(who, item).is_ok(),
        3 => return team.start(who, &format!("{item} P")).is_ok(),
        4 | 5 => return act(who, "claim", &[]),
        6 => drop(team.act(&format!("{who} claim next"), &[])),
        7 => drop(act("lead", "dispatch", &["implementer: b", "due: 2026-10-09T00:00:00Z"])),
        8 | 9 => drop(act(&own, "report-qa", PASSES)),
        10 => drop(act(&own, "report-question", &[])),
        11 => drop(act("lead", "answer", &[]) || act("pm", "decide", &[]) || act("lead", "ask", ASK)),
        12 => drop(act(who, "review-changes", &["reason: unsafe no"])),
        13 => drop(act("critic", "review-approve", &["checked: all"]) && act("lead", "done", DONE)),
        14 => drop(act(&own, "done", DONE)),
        15 => drop(act(who, "release", &[])),
        16 => drop(team.post(&own, Kind::Handoff, item, "Leaving.")),
        17 => drop(team.post(who, Kind::Handoff, "", "Leaving.")),
        18 => drop(team.post(who, Kind::Done, item, "Finished.")),
        19 => drop(team.post(who, Kind::Blocker, item, "Stuck.")),
        20 | 21 => drop(team.post(who, Kind::Progress, item, "Going.")),
        22 => drop(team.skewed(30 * HOUR).post("ahead", Kind::Done, item, "Finished.")),
        _ => drop(team.skewed(0).sweep(&Scope::Stalls)),
    }
    false
}

fn check_agreement(team: &Team) -> Result<(), TestCaseError> {
    let rows = team.rows();
    team.ask(|items| {
        let status = items.status("2000-01-01T00:00:00Z".parse().unwrap()).unwrap();
        let ready: Vec<&str> = items.ready().unwrap().iter().map(|card| card.id()).collect();
        for id in ITEMS {
            let item = items.one(id).unwrap();
            let mut names: Vec<&str> = item.holders.iter().map(|holder| &*holder.actor.agent).collect();
            prop_assert!(names.len() <= 1, "{} is held by {:?}", id, names);

            let listed = status.iter().find(|listed| listed.package == id);
            let shown = listed.map_or((State::Ready, &[][..]), |listed| (listed.state, &listed.holders));
            prop_assert_eq!(shown, (item.state, &item.holders[..]), "{}", id);

            let one = std::slice::from_ref(&item);
            let obstacles = items.check(&actor("stranger"), one, Purpose::Work);
            let held = obstacles.iter().filter(|obstacle| obstacle.cause == Cause::Held);
            prop_assert_eq!(held.filter_map(|held| held.agent.as_deref()).collect::<Vec<_>>(), names.clone());
            let is_free = match item.state {
                State::Ready | State::HandedOff => true,
                State::InReview => names.is_empty(),
                _ => false,
            };
            prop_assert_eq!(obstacles.is_empty(), is_free, "{} is {}", id, item.state);

            let Some(row) = rows.iter().find(|row| row.card == id) else { continue };
            prop_assert_eq!((row.ready, ready.contains(&id)), (item.state == State::Ready, row.ready));
            prop_assert_eq!(row.list == List::Done, item.state == State::Done);
            if matches!(row.list, List::InProgress | List::Question | List::Blockers) {
                prop_assert_eq!(row.implementer.as_deref(), names.pop());
            }
        }
        Ok(())
    })
}

#[test]
fn no_two_exclusive_holders_and_no_disagreement() {
    let step = (0..STEPS, 0..WHO.len(), 0..ITEMS.len(), 0..WAITS.len(), 0..6);
    let skews = prop::collection::vec(prop::sample::select(SKEWS.to_vec()), WHO.len());
    let cases = (skews, prop::collection::vec(step, 10..40));
    let (wins, take_overs) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let count = std::env::var("PROPTEST_CASES").map_or(60, |count| count.parse().unwrap());
    let run = TestRunner::new(seeded(count)).run(&cases, |(skews, steps)| {
        let plan = [contract("A", ""), contract("T", "review: false"), contract("B", "depends_on: [T]")];
        let mut team = Team::new("", &plan);
        for (step, who, item, wait, daring) in steps {
            team.table.wait(WAITS[wait]);
            let (item, name) = (ITEMS[item], actor(WHO[who]).agent);
            let holders = |team: &Team| team.ask(|items| items.one(item).unwrap().holders);
            // A fast clock sees a day of silence early, and then ends that hold for everyone.
            let before = holders(team.skewed(skews[who].max(0)));
            let overrides = Overrides { take_over: daring == 0, reopen: daring <= 2 };
            if take(team.skewed(skews[who]).with(overrides), step, WHO[who], item) {
                let had_rival = before.iter().any(|holder| holder.actor.agent != name);
                prop_assert!(overrides.take_over || !had_rival, "{} won {} from {:?}", name, item, before);
                let after = holders(team.skewed(skews[who]));
                prop_assert!(
                    after.iter().any(|holder| holder.actor.agent == name),
                    "{} does not hold {}",
                    name,
                    item
                );
                wins.fetch_add(1, Ordering::Relaxed);
                take_overs.fetch_add(usize::from(had_rival), Ordering::Relaxed);
            }
            check_agreement(team.skewed(0).with(Overrides::default()))?;
        }
        Ok(())
    });
    if let Err(failure) = run {
        panic!("{failure:?}");
    }
    assert!(wins.into_inner() > 100 && take_overs.into_inner() > 5);
}
