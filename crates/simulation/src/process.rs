//! One run of the program, which can die at any call to its host.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use agent_board_host::{
    Access, Clock, Environment, FileKind, Files, Finished, Host, OpenFile, Processes, Spawn, Stat, Stream,
    Terminal,
};
use async_trait::async_trait;

use crate::disk::{Disk, Node, Opened};
use crate::world::{CLONE, HOME, World};

pub struct Process<'a> {
    pub world: &'a World,
    pub(crate) machine: usize,
    id: u32,
    fate: Fate,
    /// How many calls it has made to its host.
    calls: AtomicI64,
    defers_signals: AtomicBool,
    is_interrupted: AtomicBool,
    printed: Mutex<(String, String)>,
}

/// What happens to a process, after how many calls to its host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Killed(i64),
    /// It gets `SIGTERM`, which it may defer.
    Signalled(i64),
}

#[derive(Debug)]
pub struct Ended<T> {
    pub status: T,
    pub stdout: String,

    pub stderr: String,
}

impl<T> Ended<Option<T>> {
    /// `None` where its fate ended it.
    pub fn finished(self) -> Option<Ended<T>> {
        Some(Ended { status: self.status?, stdout: self.stdout, stderr: self.stderr })
    }
}

impl Process<'_> {
    /// Runs `program` on a machine, for at most this many calls to its host. `None` where it was killed.
    pub async fn run<T>(
        world: &World,
        machine: usize,
        calls: i64,
        program: impl AsyncFnOnce(Host) -> T,
    ) -> Option<Ended<T>> {
        Process::meet(world, machine, Fate::Killed(calls), program).await.finished()
    }

    /// The same with any fate. The status is `None` where that ended it.
    pub async fn meet<T>(
        world: &World,
        machine: usize,
        fate: Fate,
        program: impl AsyncFnOnce(Host) -> T,
    ) -> Ended<Option<T>> {
        world.state().last_process += 1;
        let id = world.state().last_process;
        world.state().alive.insert((machine, id));
        let process = Process {
            world,
            machine,
            id,
            fate,
            calls: AtomicI64::new(0),
            defers_signals: false.into(),
            is_interrupted: false.into(),
            printed: Mutex::default(),
        };
        let host = Host {
            embedded_git: Some(&process),
            entropy: None,
            web: None,
            children: None,
            project: None,
            files: &process,
            clock: &process,
            processes: &process,
            terminal: &process,
            environment: &process,
        };
        let mut running = Box::pin(program(host));
        let status = std::future::poll_fn(|context| match running.as_mut().poll(context) {
            _ if !process.is_running() => Poll::Ready(None),
            progress => progress.map(Some),
        });
        let status = status.await;
        drop(running);
        world.state().alive.remove(&(machine, id));
        let (stdout, stderr) = process.printed.into_inner().unwrap();
        Ended { status, stdout, stderr }
    }

    fn is_running(&self) -> bool {
        self.world.state().alive.contains(&(self.machine, self.id))
    }

    /// Whether it lives to make one more call. Once dead, nothing that it does has any effect.
    pub fn step(&self) -> bool {
        let calls = self.calls.fetch_add(1, Ordering::Relaxed);
        if self.fate == Fate::Signalled(calls) && self.defers_signals.load(Ordering::Relaxed) {
            self.is_interrupted.store(true, Ordering::Relaxed);
        } else if [Fate::Killed(calls), Fate::Signalled(calls)].contains(&self.fate) {
            self.die();
        }
        self.is_running()
    }

    fn die(&self) {
        self.world.state().alive.remove(&(self.machine, self.id));
    }

    fn disk<T>(&self, work: impl FnOnce(&mut Disk, i64) -> io::Result<T>) -> io::Result<T> {
        if !self.step() {
            return Err(ErrorKind::Interrupted.into());
        }
        let state = &mut *self.world.state();
        work(&mut state.disks[self.machine], state.now_ms)
    }
}

impl Files for Process<'_> {
    fn read(&self, path: &str, limit: usize) -> io::Result<Vec<u8>> {
        self.disk(|disk, _| disk.content(path)).map(|content| content[..content.len().min(limit)].to_vec())
    }
    fn open(&self, path: &str) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(Opened(self.disk(|disk, _| disk.content(path))?)))
    }
    fn stat(&self, path: &str) -> io::Result<Stat> {
        self.disk(|disk, _| disk.stat(path))
    }
    fn list(&self, folder: &str) -> io::Result<Vec<(String, FileKind)>> {
        self.disk(|disk, _| disk.list(folder))
    }
    fn real_path(&self, path: &str) -> io::Result<String> {
        self.stat(path).map(|_| path.to_owned())
    }
    fn is_writable(&self, path: &str) -> bool {
        self.stat(path).is_ok()
    }
    fn write_new(&self, path: &str, content: &[u8], _: Access) -> io::Result<()> {
        let node = |content: &[u8]| Node {
            content: Some(Arc::new(content.to_vec())),
            changed_ms: 0,
            is_flushed: false,
        };
        self.disk(|disk, now| disk.add(path, node(&content[..content.len() / 2]), now))?;
        self.disk(|disk, now| disk.remove(path, now).and_then(|_| disk.add(path, node(content), now)))
    }
    fn flush(&self, path: &str) -> io::Result<()> {
        self.disk(|disk, _| {
            disk.0.get_mut(path).map(|node| node.is_flushed = true).ok_or(ErrorKind::NotFound.into())
        })
    }
    fn link(&self, from: &str, to: &str) -> io::Result<()> {
        self.disk(|disk, now| disk.add(to, disk.0.get(from).cloned().ok_or(ErrorKind::NotFound)?, now))
    }
    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.disk(|disk, now| {
            let node = disk.remove(from, now)?;
            let _ = disk.remove(to, now);
            disk.add(to, node, now)
        })
    }
    fn make_folders(&self, path: &str, _: Access) -> io::Result<()> {
        self.disk(|disk, now| {
            disk.make_folders(path, now);
            Ok(())
        })
    }
    fn remove_file(&self, path: &str) -> io::Result<()> {
        self.disk(|disk, now| disk.remove(path, now).map(drop))
    }
    fn remove_folder(&self, path: &str) -> io::Result<()> {
        self.remove_file(path)
    }
}

#[async_trait(?Send)]
impl Clock for Process<'_> {
    fn now_ms(&self) -> i64 {
        self.world.state().now_ms
    }
    async fn sleep(&self, ms: i64) {
        self.world.sleep(ms).await;
    }
    fn random(&self) -> u32 {
        self.world.below(u32::MAX as usize) as u32
    }
}

#[async_trait(?Send)]
impl Processes for Process<'_> {
    /// There is no `git` program here.
    async fn run(&self, _: &Spawn, _: &[u8]) -> io::Result<Finished> {
        Err(ErrorKind::NotFound.into())
    }
    fn own_id(&self) -> u32 {
        self.id
    }
    fn is_alive(&self, id: u32) -> bool {
        self.world.state().alive.contains(&(self.machine, id))
    }
    fn machine(&self) -> String {
        self.machine.to_string()
    }
    fn defer_signals(&self) {
        self.defers_signals.store(true, Ordering::Relaxed);
    }
    fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }
    fn resume_signals(&self) {
        self.defers_signals.store(false, Ordering::Relaxed);
        if self.is_interrupted() {
            self.die();
        }
    }
}

#[async_trait(?Send)]
impl Terminal for Process<'_> {
    async fn read(&self) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }
    fn write(&self, stream: Stream, text: &str) -> io::Result<()> {
        let (stdout, stderr) = &mut *self.printed.lock().unwrap();
        if stream == Stream::Output { stdout } else { stderr }.push_str(text);
        self.step().then_some(()).ok_or(ErrorKind::Interrupted.into())
    }
    fn is_interactive(&self, _: Stream) -> bool {
        false
    }
    fn write_later(&self, _: i64, _: &str) {}
}

impl Environment for Process<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "AGENT_BOARD_HOME").then(|| HOME.to_owned())
    }
    fn variables(&self) -> Vec<(String, String)> {
        Vec::new()
    }
    fn current_folder(&self) -> io::Result<String> {
        Ok(CLONE.to_owned())
    }
    fn home_folder(&self) -> Option<String> {
        None
    }
    fn temp_folder(&self) -> String {
        "/tmp".to_owned()
    }
    fn system(&self) -> String {
        "linux".to_owned()
    }
}
