//! No note is lost, doubled or falsely called landed, whatever the schedule.

use std::cell::RefCell;

use agent_board_core::layout;
use agent_board_simulation::{Fate, HOME, Task, World};

use crate::index::damage_cache;
use crate::{board, choose_host, failures, meet, run, scaled};

const MACHINES: usize = 3;
/// A post makes about this many calls to its host.
const CALLS: usize = 350;
const REBOOT_MS: i64 = 10_000;

/// The text of each note that was posted, with the id that its writer was told.
type Told = RefCell<Vec<(String, Option<String>)>>;

/// Posts as the manual says to: again after a crash, and not again after exit 0 or 3.
async fn agent(world: &World, number: usize, told: &Told, has_power_cuts: bool) -> Result<(), String> {
    let machine = world.below(MACHINES);
    for note in 0..1 + world.below(2) {
        world.sleep(world.below(80) as i64).await;
        let (text, kind) = (format!("note-{number}-{note}"), ["finding", "done"][world.below(2)]);
        let line = format!(
            "post --agent a{number} --kind {kind} --package A-1 --push --timeout {} {text}",
            world.below(4)
        );
        let mut is_first_try = true;
        let ended = loop {
            let calls = if world.below(3) == 0 { world.below(CALLS) as i64 } else { i64::MAX };
            let fate = [Fate::Killed(calls), Fate::Signalled(calls)][world.below(2)];
            match meet(world, machine, &line, fate).await.finished() {
                // Another process landed it, and the force-push then took it.
                Some(ended) if !has_power_cuts && ended.stderr.contains("hint: post it again") => {}
                Some(ended) => break ended,
                None if has_power_cuts && world.below(4) == 0 => {
                    let mut state = world.state();
                    state.alive.retain(|(on, _)| *on != machine);
                    state.disks[machine].lose_power();
                    state.now_ms += REBOOT_MS;
                }
                None => {}
            }
            is_first_try = false;
        };
        let id = ended.stdout.trim().to_owned();
        match ended.status {
            0 if !world.state().remote.has_had(&layout::entry_path(&id), &text) => {
                return Err(format!("{text} is falsely called landed"));
            }
            // A try that was killed may have landed it already, under an id that nobody was told.
            3 if !is_first_try => told.borrow_mut().push((text, None)),
            0 | 3 => told.borrow_mut().push((text, Some(id))),
            _ => return Err(format!("{text} ended with {ended:?}")),
        }
    }
    Ok(())
}

/// Damages a cache and then force-pushes, each at any moment. These clones have no objects of their own, so
/// the cache must have been filled again to know what the branch had.
async fn accidents(world: &World) -> Result<(), String> {
    world.sleep(world.below(300) as i64).await;
    damage_cache(world);
    while run(world, 0, "check --agent a --package B-1", i64::MAX).await.is_none_or(|ended| ended.status != 0)
    {
    }
    world.sleep(world.below(1000) as i64).await;
    let commits = 1 + world.below(3);
    world.state().remote.rewind(commits);
    Ok(())
}

async fn drain(world: &World, line: &str) -> Result<(), String> {
    world.state().remote.fault_rate = 0;
    for machine in 0..MACHINES {
        let ended = run(world, machine, line, i64::MAX).await.unwrap();
        let has_queued = world.state().disks[machine].below(HOME).any(|(path, _)| path.ends_with(".json"));
        if ended.status != 0 || has_queued {
            return Err(format!("the queue is not drained: {ended:?}"));
        }
    }
    // Time for a push that is still on its way.
    world.sleep(1000).await;
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    Usual,
    HiddenDoubt,
    /// With the command that each machine runs afterwards.
    Accidents(&'static str),
}

fn schedule(seed: u64, trouble: Trouble) -> Result<(), String> {
    let (world, told) = (&World::new(seed, MACHINES), &Told::default());
    let fault_rate = [0, 10, 30, 60][world.below(4)];
    world.state().remote.fault_rate = fault_rate;
    choose_host(world);
    world.state().remote.hides_doubt = trouble == Trouble::HiddenDoubt;
    // A power cut empties every cache, and these clones have no other copy of what a force-push takes.
    let is_rewritten = matches!(trouble, Trouble::Accidents(_));
    let mut tasks: Vec<Task> = (0..2 + world.below(2))
        .map(|number| Box::pin(agent(world, number, told, !is_rewritten)) as Task)
        .collect();
    let mut last = "sync";
    if let Trouble::Accidents(line) = trouble {
        tasks.push(Box::pin(accidents(world)));
        last = line;
    }
    world.run(tasks)?;
    world.run(vec![Box::pin(drain(world, last))])?;

    let board = board(world);
    let mut landed: Vec<_> =
        board.entries().iter().map(|entry| (entry.body.clone(), entry.id.clone())).collect();
    // Stable, so each agent's notes stay in the order of their ids. None can follow a note that is off the board.
    landed.sort_by_key(|(text, _)| text[..if is_rewritten { text.len() } else { 6 }].to_owned());
    told.borrow_mut().sort();
    let agrees = |((text, id), told): (&(String, String), &(String, Option<String>))| {
        *text == told.0 && told.1.as_ref().is_none_or(|told| told == id)
    };
    if landed.len() != told.borrow().len() || !landed.iter().zip(&*told.borrow()).all(agrees) {
        return Err(format!("the writers were told {:?}, and the remote has {landed:?}", told.borrow()));
    }
    let is_current = world.state().remote.files()[layout::DIGEST] == board.digest().markdown().as_bytes();
    is_current.then_some(()).ok_or("the digest is stale".to_owned())
}

#[test]
fn every_note_lands_once_under_crashes_lost_replies_and_races() {
    assert_eq!(failures(scaled(10_000), |seed| schedule(seed, Trouble::Usual)), [""; 0]);
}

#[test]
fn the_simulation_fails_when_a_push_of_unknown_outcome_goes_unchecked() {
    let found = failures(100, |seed| schedule(seed, Trouble::HiddenDoubt));
    assert!(found.iter().any(|failure| failure.contains("falsely called landed")), "{found:?}");
}

#[test]
fn every_note_is_back_once_after_a_force_push_and_a_damaged_cache() {
    assert_eq!(failures(scaled(3000), |seed| schedule(seed, Trouble::Accidents("sync --restore"))), [""; 0]);
}

#[test]
fn the_simulation_fails_when_nobody_restores() {
    let found = failures(20, |seed| schedule(seed, Trouble::Accidents("sync")));
    assert!(found.iter().any(|failure| failure.contains("the writers were told")), "{found:?}");
}
