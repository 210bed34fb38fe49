//! A program on our own terminal, jobs beside us, and this program again in the background.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agent_board_cli::host::Spawn;
use agent_board_cli::host::children::{Children, Ended, Launch};
use async_trait::async_trait;
use futures_timer::Delay;

use crate::clock::duration;
use crate::{processes, system};

/// Most programs end soon, so the first looks come sooner.
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// The thread that takes signals shares it, so that none is sent to a process id that has been reused.
#[derive(Default, Clone)]
pub struct Supervisor(Arc<Mutex<Ward>>);

#[derive(Default)]
struct Ward {
    /// Until it has been seen to end.
    child: Option<Child>,
    is_released: bool,
    /// By their process ids, until they have been seen to end.
    jobs: BTreeMap<u32, Child>,
}

impl Supervisor {
    fn ward(&self) -> MutexGuard<'_, Ward> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `look` gives a program's status once that has ended.
    async fn wait_until_ended(
        &self,
        ms: i32,
        look: impl Fn(&mut Ward) -> Option<io::Result<ExitStatus>>,
    ) -> Option<Ended> {
        let began = Instant::now();
        while began.elapsed() < duration(ms.into()) {
            let status = look(&mut self.ward());
            if let Some(status) = status {
                return Some(status.map_or(Ended::Status(1), signals::ending));
            }
            Delay::new((began.elapsed() / 8).clamp(FIRST_PAUSE, LONGEST_PAUSE)).await;
        }
        None
    }
}

#[async_trait(?Send)]
impl Children for Supervisor {
    async fn launch(&self, launch: &Launch) -> io::Result<()> {
        // Held first, so that a signal which comes meanwhile waits for the child.
        let mut ward = self.ward();
        signals::take(self.clone(), launch)?;
        let mut command = Command::new(&launch.program);
        command.args(&launch.arguments).current_dir(&launch.folder).envs(launch.variables.iter().cloned());
        ward.child = Some(command.spawn()?);
        Ok(())
    }

    async fn wait(&self, ms: i32) -> Option<Ended> {
        self.wait_until_ended(ms, |ward| {
            let status = ward.child.as_mut()?.try_wait().transpose()?;
            ward.child = None;
            Some(status)
        })
        .await
    }

    fn release_signals(&self) {
        self.ward().is_released = true;
    }

    async fn start_job(&self, spawn: &Spawn, input: Option<&str>, log: &str) -> io::Result<u32> {
        let log = File::options().append(true).open(log)?;
        let mut command = processes::command(spawn);
        if let Some(input) = input {
            command.stdin(File::open(input)?);
        }
        let child = command.stdout(log.try_clone()?).stderr(log).spawn()?;
        let id = child.id();
        self.ward().jobs.insert(id, child);
        Ok(id)
    }

    async fn wait_for_job(&self, id: u32, ms: i32) -> Option<Ended> {
        self.wait_until_ended(ms, |ward| {
            let status = ward.jobs.get_mut(&id)?.try_wait().transpose()?;
            ward.jobs.remove(&id);
            Some(status)
        })
        .await
    }

    fn end_input_of_job(&self, id: u32) {
        if let Some(child) = self.ward().jobs.get_mut(&id) {
            child.stdin = None;
        }
    }

    fn stop_job(&self, id: u32) {
        if let Some(mut child) = self.ward().jobs.remove(&id) {
            system::stop(&mut child);
            let _ = child.wait();
        }
    }

    fn detach(&self, arguments: &[String]) -> io::Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        system::in_own_session(&mut command).spawn().map(drop)
    }

    fn own_files(&self) -> io::Result<Vec<String>> {
        Ok(vec![system::path_text(std::env::current_exe()?)])
    }
}

#[cfg(unix)]
mod signals {
    use std::os::unix::process::ExitStatusExt;
    use std::thread;

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::{emulate_default_handler, signal_name};

    use super::*;

    pub fn take(supervisor: Supervisor, launch: &Launch) -> io::Result<()> {
        let numbers = |names: &[&str]| {
            Vec::from_iter(
                (1..32).filter(|number| signal_name(*number).is_some_and(|name| names.contains(&name))),
            )
        };
        let forwarded = numbers(&launch.forwarded);
        let taken = [forwarded.clone(), numbers(&launch.ignored)].concat();
        let mut signals = Signals::new(&taken)?;
        crate::signals::handle_elsewhere(&taken);
        let relay = move || {
            for number in signals.forever() {
                let ward = supervisor.ward();
                if ward.is_released {
                    let _ = emulate_default_handler(number);
                } else if let Some((child, signal)) = ward.child.as_ref().zip(Signal::from_named_raw(number))
                    && forwarded.contains(&number)
                {
                    let _ = kill_process(Pid::from_child(child), signal);
                }
            }
        };
        thread::Builder::new().spawn(relay).map(drop)
    }

    pub fn ending(status: ExitStatus) -> Ended {
        match status.signal() {
            Some(number) => {
                Ended::Signal { number, name: signal_name(number).unwrap_or("a signal").to_owned() }
            }
            None => Ended::Status(status.code().unwrap_or(1)),
        }
    }
}

/// A console sends Ctrl-C to each of its programs, and no other signal exists.
#[cfg(windows)]
mod signals {
    use super::*;

    pub fn take(_: Supervisor, _: &Launch) -> io::Result<()> {
        crate::signals::handle_elsewhere(&[signal_hook::consts::SIGINT]);
        Ok(())
    }

    pub fn ending(status: ExitStatus) -> Ended {
        Ended::Status(status.code().unwrap_or(1))
    }
}
