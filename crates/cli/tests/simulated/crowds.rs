//! Every write gets its turn, and a host that throttles delays notes before claims. Times are the simulation's own.

use std::cell::Cell;

use agent_board_simulation::{Rule, Task, World};

use crate::{board, failures, run, scaled};

/// The first machine has no waiting refs, so it stays out of these.
const ACTOR: usize = 1;
const MACHINES: usize = 8;

async fn expect(world: &World, machine: usize, line: &str, statuses: &[u8]) -> Result<(), String> {
    let ended = run(world, machine, line, i64::MAX).await.unwrap();
    if statuses.contains(&ended.status) { Ok(()) } else { Err(format!("`{line}` ended with {ended:?}")) }
}

/// Runs `actor` while the other machines post, `gap_ms` apart. Then each note must be on the board once.
fn in_crowd(
    world: &World,
    gap_ms: i64,
    actor: impl Future<Output = Result<(), String>>,
) -> Result<(), String> {
    let is_over = &Cell::new(false);
    let posted = &Cell::new(0);
    let post = |machine: usize| async move {
        while !is_over.get() {
            posted.set(posted.get() + 1);
            let line = format!("post --agent w{machine} --kind finding --push note-{}", posted.get());
            expect(world, machine, &line, &[0, 3]).await?;
            world.sleep(gap_ms).await;
        }
        expect(world, machine, "sync --timeout 900", &[0]).await
    };
    let mut tasks: Vec<Task> = (ACTOR + 1..MACHINES).map(|machine| Box::pin(post(machine)) as Task).collect();
    tasks.push(Box::pin(async {
        let outcome = actor.await;
        is_over.set(true);
        outcome
    }));
    world.run(tasks)?;
    let landed = board(world).entries().iter().filter(|entry| entry.body.starts_with("note-")).count();
    if landed == posted.get() { Ok(()) } else { Err(format!("{landed} of {} notes landed", posted.get())) }
}

fn take_overs(seed: u64, rule: Rule) -> Result<(), String> {
    let world = &World::new(seed, MACHINES);
    world.state().remote.rule = rule;
    in_crowd(world, 0, async {
        world.sleep(300).await;
        for agent in ["first", "second", "third"] {
            let line = format!(
                "post --agent {agent} --kind start --exclusive --take-over --package A-1 --timeout 1 Mine."
            );
            expect(world, ACTOR, &line, &[0]).await?;
        }
        Ok(())
    })
}

#[test]
fn a_take_over_gets_its_turn_among_writers_that_never_pause() {
    assert_eq!(failures(scaled(200), |seed| take_overs(seed, Rule::None)), [""; 0]);
}

#[test]
fn the_simulation_fails_when_nobody_can_ask_for_a_turn() {
    let found = failures(16, |seed| take_overs(seed, Rule::ForbidsOtherRefs));
    assert!(found.iter().any(|failure| failure.contains("--take-over")), "{found:?}");
}

#[test]
fn the_turn_of_a_killed_writer_frees_itself() {
    let world = &World::new(1, MACHINES);
    let has_turn = || world.state().remote.has_waiting(r#""turn""#);
    let actor = async {
        for attempt in 0.. {
            let line = format!(
                "post --agent dead --kind start --exclusive --take-over --package A-{attempt} --timeout 900 Mine."
            );
            run(world, ACTOR, &line, world.below(600) as i64).await;
            if has_turn() {
                break;
            } else if attempt == 50 {
                return Err("no writer was killed while it had a turn".to_owned());
            }
        }
        world.sleep(8000).await;
        if has_turn() { Err("the turn is still there".to_owned()) } else { Ok(()) }
    };
    assert_eq!(in_crowd(world, 0, actor), Ok(()));
}

#[test]
fn at_six_pushes_a_minute_claims_land_and_notes_share_pushes() {
    let check = |seed| {
        let world = &World::new(seed, MACHINES);
        world.state().remote.rule = Rule::Throttles(10_000);
        in_crowd(world, 5000, async {
            for item in 0..3 {
                world.sleep(20_000).await;
                let line = format!("post --agent claimer --kind start --exclusive --package A-{item} Mine.");
                expect(world, ACTOR, &line, &[0]).await?;
            }
            Ok(())
        })?;
        let notes = board(world).entries().len();
        let pushes = world.state().remote.pushes;
        if notes > 3 * pushes { Ok(()) } else { Err(format!("{notes} notes in {pushes} pushes")) }
    };
    assert_eq!(failures(scaled(200), check), [""; 0]);
}
