//! The native program: the host's traits over `std`.

mod children;
mod clock;
mod entropy;
mod environment;
mod files;
mod processes;
mod signals;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod terminal;
mod web;

use std::io::Write;
use std::process::ExitCode;

use agent_board_cli::host::Host;
use agent_board_cli::host::web::Web;
use agent_board_cli::{CRASH, Exit};

/// Implements the parts of a host that keep no state.
struct Native;

fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|fault| {
        let place = fault.location().map(|place| format!("at {place}\n")).unwrap_or_default();
        fail(&format!("{CRASH}{place}"));
    }));
    let arguments = std::env::args_os().skip(1).map(|argument| argument.into_string());
    let arguments: Vec<String> = arguments
        .collect::<Result<_, _>>()
        .unwrap_or_else(|_| fail("error: an argument is not UTF-8\nhint: convert it to UTF-8\n"));
    let terminal = terminal::Standard::default();
    let server = web::Server::with_page();
    let host = Host {
        files: &Native,
        clock: &Native,
        entropy: Some(&Native),
        processes: &Native,
        terminal: &terminal,
        environment: &Native,
        embedded_git: None,
        web: server.as_ref().map(|server| server as &dyn Web),
        children: Some(&children::Supervisor::default()),
        project: None,
    };
    pollster::block_on(agent_board_cli::run(host, &arguments)).into()
}

fn fail(message: &str) -> ! {
    let _ = std::io::stderr().write_all(message.as_bytes());
    std::process::exit(Exit::Failed.code().into())
}
