//! A crowd of exclusive starts: each exit code tells the truth, and no work item has two holders.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use agent_board_simulation::{Fate, Rule, Task, World};

use crate::{board, choose_host, failures, meet, run, scaled};

const AGENTS: usize = 6;

/// Gives how many waiting refs a lander took.
fn race(seed: u64, ignores_leases: bool) -> Result<usize, String> {
    let (world, exits) = (&World::new(seed, AGENTS), &RefCell::new(Vec::new()));
    world.state().remote.commit(&[("README.md".to_owned(), Vec::new())].into());
    let (fault_rate, items) = ([0, 0, 10, 30][world.below(4)], 2 + world.below(8));
    world.state().remote.fault_rate = fault_rate;
    world.state().remote.ignores_leases = ignores_leases;
    choose_host(world);
    let start = |number: usize| async move {
        let line = format!(
            "post --agent a{number} --kind start --exclusive --package A-{} --timeout {} Mine.",
            world.below(items),
            1 + world.below(2)
        );
        let calls = world.below(900) as i64;
        let fate = match world.below(8) {
            0 => Fate::Killed(calls),
            1 | 2 => Fate::Signalled(calls),
            _ => Fate::Killed(i64::MAX),
        };
        let ended = meet(world, number, &line, fate).await;
        let agent = format!("a{number}");
        // Only a kill or a failing network may keep a writer from taking its start back.
        let could_withdraw = fate != Fate::Killed(calls)
            && fault_rate == 0
            && !matches!(world.state().remote.rule, Rule::Throttles(_));
        if could_withdraw && world.state().remote.has_waiting(&format!("agent: {agent}")) {
            return Err(format!("{agent} left its start on a waiting ref, and ended with {ended:?}"));
        }
        exits.borrow_mut().push((agent, ended));
        Ok(())
    };
    world.run((0..AGENTS).map(|number| Box::pin(start(number)) as Task).collect())?;

    // This lander takes whatever was left behind.
    world.run(vec![Box::pin(async {
        world.state().remote.fault_rate = 0;
        world.sleep(400).await;
        world.state().remote.rule = Rule::None;
        run(world, 1, "sync --render", i64::MAX)
            .await
            .filter(|ended| ended.status == 0)
            .map(drop)
            .ok_or("sync failed".to_owned())
    })])?;
    let board = board(world);
    let mut held: Vec<_> = board.entries().iter().map(|entry| &entry.packages).collect();
    held.sort();
    if held.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(format!("a work item was started twice: {held:?}"));
    }
    for (agent, ended) in exits.borrow().iter() {
        let landed =
            board.entries().iter().find(|entry| entry.agent == *agent).map(|entry| entry.id.as_str());
        let is_true = match ended.status {
            Some(0) => landed == Some(ended.stdout.trim()),
            Some(4) => true,
            Some(_) => landed.is_none(),
            None if ended.stderr.contains("it is withdrawn") => landed.is_none(),
            None => landed.is_some() || !ended.stderr.contains("it has landed"),
        };
        if !is_true {
            return Err(format!("{agent} was told {ended:?}, and the board has {landed:?}"));
        }
    }
    Ok(world.state().remote.taken)
}

#[test]
fn each_answer_is_true_in_a_crowd_of_exclusive_starts() {
    let (seeds, taken) = (scaled(3000), AtomicUsize::new(0));
    let check = |seed| race(seed, false).map(|count| _ = taken.fetch_add(count, Ordering::Relaxed));
    assert_eq!(failures(seeds, check), [""; 0]);
    assert!(taken.into_inner() as u64 > seeds / 3, "too few starts went through a waiting ref");
}

#[test]
fn the_simulation_fails_when_a_deletion_has_no_lease() {
    let found = failures(3000, |seed| race(seed, true).map(drop));
    assert!(found.iter().any(|failure| failure.contains("was told")), "{found:?}");
}
