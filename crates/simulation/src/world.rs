//! The machines, the remote and the clock, and the scheduler that interleaves processes on them.

use std::collections::BTreeSet;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};

use crate::disk::Disk;
use crate::remote::Remote;

pub const CLONE: &str = "/clone";
pub const HOME: &str = "/state";
const START_MS: i64 = 1_791_191_112_001;

pub struct State {
    random: u64,
    pub now_ms: i64,
    /// When the task that has just paused wants to go on.
    wake_ms: i64,
    pub disks: Vec<Disk>,
    pub remote: Remote,
    pub last_process: u32,
    /// Each live process, with its machine.
    pub alive: BTreeSet<(usize, u32)>,
}

impl State {
    /// SplitMix64.
    pub fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}

pub struct World(Mutex<State>);

pub type Task<'a> = Pin<Box<dyn Future<Output = Result<(), String>> + 'a>>;

impl World {
    pub fn new(seed: u64, machines: usize) -> World {
        let cloned = |_| {
            let mut disk = Disk::default();
            disk.put(&format!("{CLONE}/.git/HEAD"), b"ref: refs/heads/main\n", 1);
            disk.put(
                &format!("{CLONE}/.git/config"),
                b"[remote \"origin\"]\nurl = http://git.test/board.git\n",
                1,
            );
            disk
        };
        let (disks, remote, alive) =
            ((0..machines).map(cloned).collect(), Remote::default(), BTreeSet::new());
        World(Mutex::new(State {
            random: seed,
            now_ms: START_MS,
            wake_ms: 0,
            disks,
            remote,
            last_process: 0,
            alive,
        }))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.try_lock().unwrap()
    }

    pub fn below(&self, bound: usize) -> usize {
        self.state().below(bound)
    }

    pub async fn sleep(&self, ms: i64) {
        let wake_ms = self.state().now_ms + ms;
        self.state().wake_ms = wake_ms;
        let mut has_paused = false;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    /// Runs the tasks to their ends, always the one that is due first.
    pub fn run(&self, tasks: Vec<Task>) -> Result<(), String> {
        let mut tasks: Vec<(i64, Task)> = tasks.into_iter().map(|task| (0, task)).collect();
        while let Some(next) = (0..tasks.len()).min_by_key(|place| tasks[*place].0) {
            let now_ms = self.state().now_ms.max(tasks[next].0);
            self.state().now_ms = now_ms;
            self.state().remote.deliver_late_pushes(now_ms);
            match tasks[next].1.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Pending => tasks[next].0 = self.state().wake_ms,
                Poll::Ready(outcome) => outcome.map(|()| drop(tasks.remove(next)))?,
            }
        }
        Ok(())
    }
}
