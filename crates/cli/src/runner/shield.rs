//! The host as one step of a job sees it. Signals and the terminal are the whole loop's, so a step that treats them as a
//! command would must not reach the real ones.

use std::cell::Cell;
use std::io;

use agent_board_host::{Finished, Host, Processes, Spawn, Stream, Terminal};
use async_trait::async_trait;

use super::crew::Grace;
use super::screen::Screen;

pub struct Shield<'a> {
    real: Host<'a>,
    screen: &'a Screen<'a>,
    grace: Grace,
    /// When this step first learnt of a signal.
    signalled_ms: Cell<Option<i64>>,
}

impl<'a> Shield<'a> {
    pub fn new(real: Host<'a>, screen: &'a Screen<'a>, grace: Grace) -> Self {
        Shield { real, screen, grace, signalled_ms: Cell::new(None) }
    }

    pub fn host(&self) -> Host<'_> {
        Host { processes: self, terminal: self, ..self.real }
    }
}

#[async_trait(?Send)]
impl Processes for Shield<'_> {
    async fn run(&self, spawn: &Spawn, input: &[u8]) -> io::Result<Finished> {
        let mut spawn = spawn.clone();
        if self.grace.ms > 0 {
            spawn.patience.is_interruptible = false;
        }
        self.real.processes.run(&spawn, input).await
    }

    fn own_id(&self) -> u32 {
        self.real.processes.own_id()
    }

    fn is_alive(&self, id: u32) -> bool {
        self.real.processes.is_alive(id)
    }

    fn machine(&self) -> String {
        self.real.processes.machine()
    }

    fn defer_signals(&self) {}

    fn is_interrupted(&self) -> bool {
        if !self.real.processes.is_interrupted() {
            return false;
        }
        let now_ms = self.real.clock.now_ms();
        let signalled_ms = self.signalled_ms.get().unwrap_or(now_ms);
        self.signalled_ms.set(Some(signalled_ms));
        now_ms - signalled_ms >= self.grace.ms
    }

    fn resume_signals(&self) {}
}

#[async_trait(?Send)]
impl Terminal for Shield<'_> {
    async fn read(&self) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// The loop's events say all else that a step would.
    fn write(&self, _: Stream, text: &str) -> io::Result<()> {
        if text.starts_with("warning: ") {
            self.screen.warn(text.trim_end());
        }
        Ok(())
    }

    fn is_interactive(&self, _: Stream) -> bool {
        false
    }

    fn write_later(&self, _: i64, _: &str) {}
}
