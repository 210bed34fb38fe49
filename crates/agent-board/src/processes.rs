use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use agent_board_cli::host::{Finished, Processes, Spawn, Stream};
use async_trait::async_trait;
use futures_channel::oneshot;

use crate::clock::duration;
use crate::{Native, signals, system};

/// A daemon that the program starts, such as ssh's, may keep its pipes open long after it has ended.
const LOOK_EVERY: Duration = Duration::from_millis(100);

#[async_trait(?Send)]
impl Processes for Native {
    /// A thread waits for the program, so that several can run at once.
    async fn run(&self, spawn: &Spawn, input: &[u8]) -> io::Result<Finished> {
        let (sender, finished) = oneshot::channel();
        let (spawn, input) = (spawn.clone(), input.to_vec());
        thread::Builder::new().spawn(move || sender.send(run_to_end(&spawn, input)))?;
        finished.await.map_err(io::Error::other)?
    }

    fn own_id(&self) -> u32 {
        std::process::id()
    }

    fn is_alive(&self, id: u32) -> bool {
        system::is_alive(id)
    }

    fn machine(&self) -> String {
        system::machine()
    }

    fn defer_signals(&self) {
        signals::defer();
    }

    fn is_interrupted(&self) -> bool {
        signals::is_pending()
    }

    fn resume_signals(&self) {
        signals::resume();
    }
}

/// A program in a session of its own, with a pipe for its input.
pub fn command(spawn: &Spawn) -> Command {
    let mut command = Command::new(&spawn.program);
    command.args(&spawn.arguments).current_dir(&spawn.folder).stdin(Stdio::piped());
    for (name, value) in &spawn.variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    system::in_own_session(&mut command);
    command
}

fn run_to_end(spawn: &Spawn, input: Vec<u8>) -> io::Result<Finished> {
    let mut child = command(spawn).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (sender, chunks) = mpsc::channel();
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        thread::Builder::new().spawn(move || stdin.write_all(&input))?;
    }
    forward(child.stdout.take(), Stream::Output, sender.clone())?;
    forward(child.stderr.take(), Stream::Errors, sender)?;
    collect(child, &chunks, spawn)
}

type Chunk = (Stream, Vec<u8>);

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: Sender<Chunk>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let pump = move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(len @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..len].to_vec())).is_ok()
        {}
    };
    thread::Builder::new().spawn(pump).map(drop)
}

fn collect(mut child: Child, chunks: &Receiver<Chunk>, spawn: &Spawn) -> io::Result<Finished> {
    let (idle, total) = (duration(spawn.patience.idle_ms.into()), duration(spawn.patience.total_ms.into()));
    let (started, mut heard, mut has_ended) = (Instant::now(), Instant::now(), false);
    let (mut stdout, mut stderr, mut was_stopped) = (Vec::new(), Vec::new(), false);
    while !was_stopped {
        match chunks.recv_timeout(LOOK_EVERY) {
            Ok((stream, chunk)) => {
                if stream == Stream::Output { &mut stdout } else { &mut stderr }.extend(chunk);
                heard = Instant::now();
            }
            Err(RecvTimeoutError::Disconnected) if child.try_wait()?.is_some() => break,
            // A program can close its output and still hang.
            Err(RecvTimeoutError::Disconnected) => thread::sleep(Duration::from_micros(200)),
            Err(RecvTimeoutError::Timeout) if has_ended && heard.elapsed() > 5 * LOOK_EVERY => break,
            Err(RecvTimeoutError::Timeout) => {
                if !has_ended && child.try_wait()?.is_some() {
                    (has_ended, heard) = (true, Instant::now());
                }
            }
        }
        let is_late = !has_ended && (heard.elapsed() > idle || started.elapsed() > total);
        let is_interrupted = spawn.patience.is_interruptible && signals::is_pending();
        was_stopped = is_late || is_interrupted || stdout.len() > spawn.output_limit as usize;
    }
    if was_stopped {
        system::stop(&mut child);
    }
    let status = child.wait()?.code().filter(|_| !was_stopped);
    Ok(Finished { status, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned(), was_stopped })
}
