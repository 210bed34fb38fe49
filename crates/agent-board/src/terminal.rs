use std::cell::OnceCell;
use std::io::{self, BufRead, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use agent_board_cli::host::{Stream, Terminal};
use async_trait::async_trait;

use crate::clock::duration;

type Channel = (Sender<Vec<u8>>, Receiver<Vec<u8>>);

#[derive(Default)]
pub struct Standard {
    /// Counts writes, so that a delayed one can tell that it has been overtaken.
    writes: Arc<Mutex<u64>>,
    /// Once a read must not block, a thread does all the reading. An empty chunk is the end.
    read_ahead: OnceCell<Channel>,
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
        match self.read_ahead.get() {
            Some((_, chunks)) => Ok(chunks.recv().unwrap_or_default()),
            None => read_chunk(),
        }
    }

    fn read_if_ready(&self) -> Option<Vec<u8>> {
        let (_, chunks) = self.read_ahead.get_or_init(read_on_thread);
        chunks.try_recv().ok()
    }

    #[cfg(unix)]
    fn end_input_on_termination(&self, grace_ms: i32) {
        use signal_hook::{consts::SIGTERM, iterator::Signals, low_level::emulate_default_handler};
        let Ok(mut signals) = Signals::new([SIGTERM]) else { return };
        crate::signals::handle_elsewhere(&[SIGTERM]);
        let sender = self.read_ahead.get_or_init(read_on_thread).0.clone();
        thread::spawn(move || {
            signals.forever().next();
            let _ = sender.send(Vec::new());
            thread::sleep(duration(grace_ms.into()));
            emulate_default_handler(SIGTERM)
        });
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

fn read_chunk() -> io::Result<Vec<u8>> {
    let mut input = io::stdin().lock();
    let chunk = input.fill_buf()?.to_vec();
    input.consume(chunk.len());
    Ok(chunk)
}

fn read_on_thread() -> Channel {
    let (sender, receiver) = mpsc::channel();
    let own = sender.clone();
    thread::spawn(move || {
        let chunks = std::iter::from_fn(|| read_chunk().ok().filter(|chunk| !chunk.is_empty()));
        chunks.chain([Vec::new()]).try_for_each(|chunk| own.send(chunk))
    });
    (sender, receiver)
}
