//! The whole program on in-memory hosts, where a seed decides every delay, fault and crash.

#![allow(clippy::unwrap_used, reason = "a failure here is the test's verdict")]

mod claims;
mod crowds;
mod index;
mod landing;

use agent_board_core::{Board, layout};
use agent_board_simulation::{Ended, Fate, Process, Rule, World};

/// Runs a command line whose arguments are between spaces. `None` where it was killed.
async fn run(world: &World, machine: usize, line: &str, calls: i64) -> Option<Ended<u8>> {
    meet(world, machine, line, Fate::Killed(calls)).await.finished()
}

async fn meet(world: &World, machine: usize, line: &str, fate: Fate) -> Ended<Option<u8>> {
    let arguments: Vec<String> = line.split(' ').map(|argument| argument.replace('_', " ")).collect();
    Process::meet(world, machine, fate, async |host| agent_board_cli::run(host, &arguments).await).await
}

/// Half of all schedules have a host with a rule of its own.
fn choose_host(world: &World) {
    let rules = [
        Rule::MostRefs(2),
        Rule::ForbidsOtherRefs,
        Rule::HidesOtherRefs,
        Rule::RefusesDeletions,
        Rule::Throttles(150),
    ];
    let rule = rules.get(world.below(2 * rules.len())).copied().unwrap_or_default();
    world.state().remote.rule = rule;
}

/// Runs each seed, on every core. Gives the failures.
fn failures(seeds: u64, check: impl Fn(u64) -> Result<(), String> + Sync) -> Vec<String> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |first: u64| -> Vec<String> {
        let failure = |seed| check(seed).err().map(|why| format!("seed {seed}: {why}"));
        (first..seeds).step_by(threads).filter_map(failure).take(3).collect()
    };
    std::thread::scope(|scope| {
        let running: Vec<_> = (0..threads as u64).map(|first| scope.spawn(move || share(first))).collect();
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// `cargo xtask test --extended` runs these optimised, and so in full.
fn scaled(seeds: u64) -> u64 {
    if cfg!(debug_assertions) { seeds / 50 } else { seeds }
}

fn board(world: &World) -> Board {
    Board::from_files(world.state().remote.files().into_iter().filter(|(path, _)| path != layout::DIGEST))
}
