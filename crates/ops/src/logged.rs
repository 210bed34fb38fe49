//! Running a program that may take long, such as the check or an agent. Its output goes to a log file.

use agent_board_core::text;
use agent_board_host::children::Ended;
use agent_board_host::{Access, Error, Host, Result, Spawn};

const LOOK_EVERY_MS: i32 = 100;
/// A program whose input has ended gets this long to clean up.
const GRACE_MS: i32 = 2000;
/// Only the end of a log is read.
const READ_BYTES: u64 = 64 << 10;
const SHOWN_LINES: usize = 40;
const SHOWN_BYTES: usize = 4000;

/// Its arguments are a file, and a command that reads that file. Its own input ends when we stop it, when the command has
/// ended, and when we do, even by SIGKILL. All that the command has started is then told to stop, and is killed if it does
/// not. Otherwise it would go on in a worktree that has other work by then. `pkill` reaches those that have left the
/// process group, as `timeout` does.
const WHILE_INPUT_IS_OPEN: &str = r#"exec 3<&0 <"$1"
shift
stopping=
trap 'stopping=yes' USR1
trap : TERM
(
  trap '' TERM
  read -r _ <&3
  kill -USR1 $$
  kill -TERM 0; pkill -TERM -s 0
  sleep 1
  pkill -KILL -s 0; kill -KILL 0
) >/dev/null 2>&1 &
(exec "$@" 3<&-)
status=$?
trap '' TERM
[ -z "$stopping" ] || wait
exit "$status""#;

pub struct Logged<'a> {
    host: Host<'a>,
    spawn: Spawn,
    /// The file that the host gives it to read.
    input: Option<String>,
}

pub struct Ran {
    /// `None` where we stopped it.
    pub ended: Option<Ended>,
    /// The file that has all of its output.
    pub log: String,
    /// The end of that, with secrets masked.
    pub output: String,
}

impl Ran {
    pub fn has_succeeded(&self) -> bool {
        self.ended == Some(Ended::Status(0))
    }

    /// How it ended by itself, as in "exited 1".
    pub fn ending(&self) -> Option<String> {
        Some(match self.ended.as_ref()? {
            Ended::Status(status) => format!("exited {status}"),
            Ended::Signal { name, .. } => format!("was killed by {name}"),
        })
    }

    /// The last lines of its output, as they are shown below a message.
    pub fn last_lines(&self) -> String {
        let output = self.output.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines: Vec<&str> = output.trim_end().lines().rev().take(SHOWN_LINES).collect();
        lines.reverse();
        let lines = lines.join("\n");
        let start = (lines.len().saturating_sub(SHOWN_BYTES)..).find(|start| lines.is_char_boundary(*start));
        lines[start.unwrap_or(0)..].lines().map(|line| format!("\n  | {}", text::defuse(line))).collect()
    }
}

impl<'a> Logged<'a> {
    /// A git command, which must be left to finish even where we are killed.
    pub fn git(host: Host<'a>, spawn: Spawn) -> Self {
        Logged { host, spawn, input: None }
    }

    /// A user's program, which reads the file `input`. Nothing that it starts outlives it, or us. Windows has no way to
    /// promise that.
    pub fn contained(host: Host<'a>, spawn: Spawn, input: Option<&str>) -> Self {
        if host.is_windows() {
            return Logged { host, spawn, input: input.map(str::to_owned) };
        }
        let words = ["-c", WHILE_INPUT_IS_OPEN, "sh", input.unwrap_or("/dev/null"), &spawn.program];
        let arguments = words.into_iter().map(String::from).chain(spawn.arguments).collect();
        Logged { host, spawn: Spawn { program: "sh".to_owned(), arguments, ..spawn }, input: None }
    }

    /// Runs it to its end, or until `may_go_on` says no. That is asked ten times a second. `log` is replaced.
    pub async fn run(self, log: String, mut may_go_on: impl AsyncFnMut() -> bool) -> Result<Ran> {
        let Logged { host, spawn, input } = self;
        let children = host.children()?;
        let _ = host.files.remove_file(&log);
        host.files.write_new(&log, b"", Access::Owner).map_err(|error| Error::io("write", &log, &error))?;
        let not_started = |error| Error::io("run", &spawn.program, &error);
        let found = Spawn { program: host.program(&spawn.program).map_err(not_started)?, ..spawn.clone() };
        let id = children.start_job(&found, input.as_deref(), &log).await.map_err(not_started)?;

        let ended = loop {
            let ended = children.wait_for_job(id, LOOK_EVERY_MS).await;
            if ended.is_some() || !may_go_on().await {
                break ended;
            }
        };
        if ended.is_none() {
            children.end_input_of_job(id);
            children.wait_for_job(id, GRACE_MS).await;
            children.stop_job(id);
        }
        let output = end_of(host, &log).map_err(|error| Error::io("read", &log, &error))?;
        Ok(Ran { ended, output: host.mask(&output), log })
    }
}

fn end_of(host: Host, log: &str) -> std::io::Result<String> {
    let size = host.files.stat(log)?.size;
    let mut bytes = vec![0; size.min(READ_BYTES) as usize];
    host.files.open(log)?.read_at(size.saturating_sub(READ_BYTES), &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
