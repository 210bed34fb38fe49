//! Notes, card actions, queues, late landings, sweeps and skewed clocks in any order. An item keeps its one holder,
//! every view gives the same answer, and folding only what has changed gives what a whole fold does.

use std::sync::atomic::{AtomicUsize, Ordering};

use agent_board_core::cards::List;
use agent_board_core::items::{
    Cause, Fold, Ground, Holder, Log, Overrides, Purpose, Records, Scope, Standing, State, WorkItems, stop,
};
use agent_board_core::{Board, Kind, Query};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::cards_support::{ASK, DONE, HOUR, PASSES, contract, seeded};
use crate::items_support::{Incremental, Queued, Team, actor, draft};

/// Three cards, of which `T` is a task and `B` comes after it, and two work items with no card.
const ITEMS: [&str; 5] = ["A", "T", "B", "P", "Q"];
const WHO: [&str; 5] = ["a/1", "a/2", "b", "c/1", "lead"];
const SKEWS: [i64; 8] = [0, 0, 0, 60, -60, -3 * HOUR, -25 * HOUR, 3 * HOUR];
const WAITS: [i64; 8] = [0, 0, 0, 1, 90, HOUR, 3 * HOUR, 22 * HOUR];
const STEPS: usize = 36;

/// Whether the step gave its actor the work item.
fn take(team: &mut Team, queue: &mut Vec<Queued>, step: usize, who: &str, item: &str) -> bool {
    // A step that is for one role is mostly taken by whoever has it, or few would be legal.
    let holder = team.ask(|items| items.one(item).unwrap().holder).map(|holder| holder.actor);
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
        23 => drop(team.post(&own, Kind::Done, "", "Finished.")),
        24 => drop(team.post(who, Kind::Start, item, "Mine too.")),
        25 => drop(team.post(&own, Kind::Blocker, &format!("{item} Q"), "@pm must say.")),
        26 => drop(team.post(&own, Kind::Blocker, "", "@pm must say.")),
        27 => {
            let mut answer = draft("pm", Kind::Finding, "", "Go on.");
            let blocker = team.table.entries.iter().rfind(|entry| entry.kind == Kind::Blocker);
            answer.resolves.extend(blocker.map(|blocker| blocker.id.clone()));
            drop(team.post_with(&answer));
        }
        28 => drop(team.post_with(&stop(&actor(&own).agent, vec![item.to_owned()], "Stopped.".to_owned()))),
        29 | 30 => queue.extend(team.queue(&draft(&own, Kind::Done, item, "From the queue."))),
        31 => queue.extend(team.queue(&draft(who, Kind::Start, item, "From the queue."))),
        32 => queue.extend(team.queue(&draft(&own, Kind::Progress, "", "From the queue."))),
        // A note that travels with a pull request is never judged.
        33 => {
            let kind = [Kind::Start, Kind::Done, Kind::Handoff, Kind::Finding][team.table.entries.len() % 4];
            let late = draft(who, kind, item, &format!("Late {}.", team.table.entries.len()));
            team.land(&[late.stamp(team.table.now.plus(-2 * HOUR))]);
        }
        _ => drop(team.skewed(0).sweep(&Scope::Stalls)),
    }
    false
}

fn holder(team: &Team, item: &str) -> Option<Holder> {
    team.ask(|items| items.one(item).unwrap().holder)
}

/// A queued note ends no other agent's hold, and closes no other agent's blocker, that came while it waited.
fn check_landing(team: &mut Team, queued: &Queued, seen: &[String]) -> Result<bool, TestCaseError> {
    let unseen = |team: &Team| {
        let mut ids = Vec::new();
        for item in ITEMS {
            let blockers = team.ask(|items| items.one(item).unwrap().blockers).into_iter();
            ids.extend(blockers.map(|blocker| (blocker.note.agent, blocker.note.id)));
            // A late note may show that an earlier hold had not lapsed, which only a plain start does not outlast.
            let is_kept = |holder: &Holder| holder.ground > Ground::Start || !queued.note.packages.is_empty();
            let holder = holder(team, item).filter(|holder| is_kept(holder) && queued.note.has_package(item));
            ids.extend(holder.map(|holder| (holder.actor.agent, holder.taken_by)));
        }
        ids.retain(|(agent, id)| *agent != queued.note.agent && !seen.contains(id));
        ids
    };
    let before = unseen(team);
    let landed = team.sync(queued);
    prop_assert_eq!(&landed.body, &queued.note.body);
    let after = unseen(team);
    prop_assert!(before.iter().all(|id| after.contains(id)), "{:?} ended {:?}", queued.note, before);
    Ok(landed.kind != queued.note.kind)
}

fn check_incremental(team: &Team, saved: &mut Incremental) -> Result<(), TestCaseError> {
    let (board, now) = (Board::new(team.table.entries.clone()), team.table.now);
    saved.update(team, &board, now);
    let fold = Fold { log: &board, cards: &team.table.cards, humans: &team.config.identity.humans, now };
    prop_assert_eq!(&saved.cards, &team.table.cards);
    prop_assert_eq!(saved.records.all(), Records::fold(&fold).unwrap().all());

    for id in ITEMS {
        let mut alone = Records::default();
        alone.update(&fold, &[], &[id.to_ascii_lowercase()].into()).unwrap();
        let asked_alone = WorkItems::new(&board, (&team.table.cards, &alone), &team.config, now).one(id);
        let from_saved = WorkItems::new(&board, (&saved.cards, &saved.records), &team.config, now);
        prop_assert_eq!(asked_alone, from_saved.one(id));
    }
    Ok(())
}

fn on_item(id: &str) -> Query {
    let mut query = Query::default();
    query.packages.push(id.to_owned());
    query
}

fn check_agreement(team: &Team) -> Result<(), TestCaseError> {
    let rows = team.rows();
    team.ask(|items| {
        let long_ago = "2000-01-01T00:00:00Z".parse().unwrap();
        let (status, total) = items.status(long_ago, &[], usize::MAX).unwrap();
        prop_assert_eq!(items.status(long_ago, &[], 2).unwrap(), (status[..2].to_vec(), total));
        let ready: Vec<&str> = items.ready().unwrap().iter().map(|card| card.id()).collect();
        for id in ITEMS {
            let item = items.one(id).unwrap();
            let mut names: Vec<&str> = item.holder.iter().map(|holder| &*holder.actor.agent).collect();
            let listed = status.iter().find(|listed| listed.package == id);
            let shown = listed.map_or((State::Ready, &None), |listed| (listed.state, &listed.holder));
            prop_assert_eq!(shown, (item.state, &item.holder), "{}", id);

            let (open, _) = Board::new(team.table.entries.clone())
                .standing(Standing::Blockers(team.table.now), &on_item(id), usize::MAX)
                .unwrap();
            let blockers = item.blockers.iter().map(|blocker| &blocker.note.id);
            prop_assert_eq!(Vec::from_iter(blockers), Vec::from_iter(open.iter().map(|note| &note.id)));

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
fn one_holder_one_answer_and_the_same_from_a_partial_fold() {
    let step = (0..STEPS, 0..WHO.len(), 0..ITEMS.len(), 0..WAITS.len(), 0..6);
    let skews = prop::collection::vec(prop::sample::select(SKEWS.to_vec()), WHO.len());
    let cases = (skews, prop::collection::vec(step, 15..50));
    let [wins, take_overs, overtaken] = [0; 3].map(AtomicUsize::new);
    let count = std::env::var("PROPTEST_CASES").map_or(60, |count| count.parse().unwrap());
    let run = TestRunner::new(seeded(count)).run(&cases, |(skews, steps)| {
        let plan = [contract("A", ""), contract("T", "review: false"), contract("B", "depends_on: [T]")];
        let mut team = Team::new("", &plan);
        let mut saved = Incremental::default();
        // Each note that waits, with the entries that were on the board when it was written.
        let mut waiting: Vec<(Queued, Vec<String>)> = Vec::new();
        for (number, (step, who, item, wait, daring)) in steps.into_iter().enumerate() {
            team.table.wait(WAITS[wait]);
            let (item, name) = (ITEMS[item], actor(WHO[who]).agent);
            // A fast clock sees a day of silence early, and then ends that hold for everyone.
            let before = holder(team.skewed(skews[who].max(0)), item);
            let overrides = Overrides { take_over: daring == 0, reopen: daring <= 2 };
            let mut queued = Vec::new();
            if take(team.skewed(skews[who]).with(overrides), &mut queued, step, WHO[who], item) {
                let had_rival = before.as_ref().is_some_and(|holder| holder.actor.agent != name);
                prop_assert!(overrides.take_over || !had_rival, "{} won {} from {:?}", name, item, before);
                let after = holder(team.skewed(skews[who]), item).map(|holder| holder.actor.agent);
                prop_assert_eq!(after, Some(name), "{}", item);
                wins.fetch_add(1, Ordering::Relaxed);
                take_overs.fetch_add(usize::from(had_rival), Ordering::Relaxed);
            }
            team.skewed(0).with(Overrides::default());
            let seen: Vec<String> = team.table.entries.iter().map(|entry| entry.id.clone()).collect();
            waiting.extend(queued.into_iter().map(|queued| (queued, seen.clone())));
            if number % 12 == 11 {
                for (queued, seen) in waiting.drain(..) {
                    overtaken
                        .fetch_add(usize::from(check_landing(&mut team, &queued, &seen)?), Ordering::Relaxed);
                }
            }
            check_agreement(&team)?;
            // A reader may come after one note or after several, and saves only now and then.
            if daring != 5 {
                check_incremental(&team, &mut saved)?;
            }
            if daring == 1 {
                saved.save();
            }
        }
        // A rewrite of the branch takes entries away again.
        while team.table.entries.len() > plan.len() {
            team.table.entries.remove(plan.len().midpoint(team.table.entries.len()));
            team.table.cards = team.table.fold();
            check_incremental(&team, &mut saved)?;
        }
        Ok(())
    });
    if let Err(failure) = run {
        panic!("{failure:?}");
    }
    let counts = [wins, take_overs, overtaken].map(AtomicUsize::into_inner);
    assert!(counts[0] > 100 && counts[1] > 5 && counts[2] > 5, "{counts:?}");
}
