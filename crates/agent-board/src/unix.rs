//! What differs on Linux and macOS.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};

use agent_board_cli::host::Access;
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal};

use crate::clock::unix_ms;

pub fn path_text(path: PathBuf) -> String {
    path.to_string_lossy().into_owned()
}

pub fn changed_ms(found: &Metadata) -> i64 {
    found.modified().map_or(0, unix_ms).max(found.ctime() * 1000 + found.ctime_nsec() / 1_000_000)
}

pub fn is_private(found: &Metadata) -> bool {
    static USER: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| process::geteuid().as_raw());
    found.uid() == *USER && found.mode() & 0o022 == 0
}

pub fn is_writable(path: &str) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

pub fn file_options(access: Access) -> OpenOptions {
    let mut options = File::options();
    options.mode(if access == Access::Owner { 0o600 } else { 0o666 });
    options
}

pub fn folder_options(access: Access) -> DirBuilder {
    let mut options = DirBuilder::new();
    options.mode(if access == Access::Owner { 0o700 } else { 0o777 });
    options
}

pub fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

#[allow(unsafe_code, reason = "std has no stable way to start a session")]
pub fn in_own_session(command: &mut Command) -> &mut Command {
    // SAFETY: setsid is safe between fork and exec, and the closure does nothing else.
    unsafe { command.pre_exec(|| Ok(process::setsid().map(drop)?)) }
}

/// Stops the child and all that it started.
pub fn stop(child: &mut Child) {
    let _ = process::kill_process_group(Pid::from_child(child), Signal::KILL);
}

/// The signals that ask the program to end, apart from those that it was started to ignore, as by `nohup`.
#[allow(unsafe_code, reason = "std cannot ask what a signal does")]
pub fn ending_signals() -> Vec<i32> {
    let is_ignored = |number: i32| {
        // SAFETY: with no new action, the call only fills in the old one, for which zeros are valid.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(number, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    };
    [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].into_iter().filter(|number| !is_ignored(*number)).collect()
}

pub fn is_alive(id: u32) -> bool {
    id.try_into()
        .ok()
        .and_then(Pid::from_raw)
        .is_some_and(|id| process::test_kill_process(id) != Err(Errno::SRCH))
}

/// The npm program spells it alike, so that each can see the other's process die.
pub fn machine() -> String {
    let namespace = fs::read_link("/proc/self/ns/pid").map(path_text).unwrap_or_default();
    format!("{} {namespace}", rustix::system::uname().nodename().to_string_lossy())
}
