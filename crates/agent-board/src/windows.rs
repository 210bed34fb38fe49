//! What differs on Windows, where a user's profile folder is private already.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};

use agent_board_cli::host::Access;

use crate::clock::unix_ms;

const HANDLE_FLAG_INHERIT: u32 = 1;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub fn path_text(path: PathBuf) -> String {
    let text = path.to_string_lossy().replace('\\', "/").replacen("//?/UNC/", "//", 1);
    text.strip_prefix("//?/").unwrap_or(&text).to_owned()
}

pub fn changed_ms(found: &Metadata) -> i64 {
    found.modified().map_or(0, unix_ms)
}

pub fn is_private(_: &Metadata) -> bool {
    true
}

pub fn is_writable(path: &str) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_dir() || !found.permissions().readonly())
}

pub fn file_options(_: Access) -> OpenOptions {
    File::options()
}

pub fn folder_options(_: Access) -> DirBuilder {
    DirBuilder::new()
}

pub fn read_at(mut file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}

/// A child inherits every handle that allows it, whatever its own streams are. One that outlives us would keep our
/// caller's pipes open, and a harness waits for those to close.
#[allow(unsafe_code, reason = "std has no stable way to keep a handle from a child")]
fn withhold_own_streams() {
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it changes only a flag, and fails without harm on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

pub fn in_own_session(command: &mut Command) -> &mut Command {
    withhold_own_streams();
    command.creation_flags(CREATE_NO_WINDOW)
}

/// Stops the child and all that it started.
pub fn stop(child: &mut Child) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
    let _ = child.kill();
}

pub fn ending_signals() -> Vec<i32> {
    vec![signal_hook::consts::SIGINT]
}

pub fn is_alive(id: u32) -> bool {
    id == std::process::id()
}

/// `std` cannot ask about another process here, so each counts as a machine, and its locks time out.
pub fn machine() -> String {
    format!("process {}", std::process::id())
}
