use std::io::{self, BufRead, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use agent_board_cli::host::{Stream, Terminal};
use async_trait::async_trait;

use crate::clock::duration;

#[derive(Default)]
pub struct Standard {
    /// Counts writes, so that a delayed one can tell that it has been overtaken.
    writes: Arc<Mutex<u64>>,
}

impl Standard {
    fn next_write(&self) -> MutexGuard<'_, u64> {
        let mut writes = self.writes.lock().unwrap_or_else(PoisonError::into_inner);
        *writes += 1;
        writes
    }
}

#[async_trait(?Send)]
impl Terminal for Standard {
    async fn read(&self) -> io::Result<Vec<u8>> {
        let mut input = io::stdin().lock();
        let chunk = input.fill_buf()?.to_vec();
        input.consume(chunk.len());
        Ok(chunk)
    }

    fn write(&self, stream: Stream, text: &str) -> io::Result<()> {
        let _turn = self.next_write();
        match stream {
            Stream::Output => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
            _ => io::stderr().write_all(text.as_bytes()),
        }
    }

    fn is_interactive(&self, stream: Stream) -> bool {
        match stream {
            Stream::Input => io::stdin().is_terminal(),
            Stream::Output => io::stdout().is_terminal(),
            Stream::Errors => io::stderr().is_terminal(),
        }
    }

    fn write_later(&self, delay_ms: i64, text: &str) {
        let (turn, writes, text) = (*self.next_write(), self.writes.clone(), text.to_owned());
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(duration(delay_ms));
            if let Ok(latest) = writes.lock()
                && *latest == turn
            {
                let _ = io::stderr().write_all(text.as_bytes());
            }
        });
    }
}
