//! What a command may reach in a harness's session. Claude Code lets our commands run unasked, and its rules cannot
//! exclude a flag.

use agent_board_git::Repo;
use agent_board_host::{Error, ErrorKind, Host, Result, paths};

use crate::context::Context;
use crate::harness::{Harness, Profile};

/// What is in these can make git or a harness run a program.
const NOT_WRITTEN: [&str; 9] = [
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
    "node_modules",
    "board",
];

fn refusal(message: String, hint: &str) -> Error {
    Error::failed(ErrorKind::Confined, format!("{message}, and this is an agent's session"), hint)
}

/// The whole path of a file that the user named.
pub fn input(context: &Context, given: &str) -> Result<String> {
    checked(context, given, |_| false)
}

/// The same for `post --file`. Claude Code runs `post` unasked, and checks a redirection against the user's rules for files.
pub fn note_file(context: &Context, given: &str) -> Result<String> {
    if context.host.variable(Harness::Claude.profile().marker).is_some() {
        let message = "--file would get round Claude Code's rules for files".to_owned();
        return Err(refusal(message, "give the text on standard input, with `< FILE`"));
    }
    input(context, given)
}

/// Writes the file that the user named.
pub fn save_output(context: &Context, given: &str, content: &[u8]) -> Result {
    checked(context, given, |top| NOT_WRITTEN.iter().any(|name| name.eq_ignore_ascii_case(top)))?;
    context.host.save_output(&context.folder, given, content)
}

fn checked(context: &Context, given: &str, is_barred: fn(&str) -> bool) -> Result<String> {
    let (host, path) = (context.host, paths::resolve(&context.folder, given));
    if Profile::around(host).is_empty() {
        return Ok(path);
    }
    let (root, real) = (
        host.real_as_far_as_it_exists(context.root()).unwrap_or_default(),
        host.real_as_far_as_it_exists(&path).unwrap_or_default(),
    );
    let hint = "name an ordinary file inside the checkout, or use standard input and output";
    match paths::inside(&root, &real).or((real == root).then_some("")) {
        None => Err(refusal(format!("{given} is outside the checkout"), hint)),
        Some(inside)
            if inside.split('/').any(|name| name.eq_ignore_ascii_case(".git"))
                || inside.split('/').take(1).any(is_barred) =>
        {
            Err(refusal(format!("{given} belongs to git, the board or a harness"), hint))
        }
        Some(_) => Ok(path),
    }
}

/// `-C` may lead to a worktree of the clone that the command starts in, or up out of a nested clone.
pub fn check_folder(host: Host, given: &str) -> Result {
    let Some(current) = host.environment.current_folder().ok().filter(|_| !Profile::around(host).is_empty())
    else {
        return Ok(());
    };
    let Ok(target) = host.files.real_path(&paths::resolve(&current, given)) else { return Ok(()) };
    let is_within = |outer: &str, inner: &str| outer == inner || paths::inside(outer, inner).is_some();
    let is_allowed = match (Repo::discover(host, &current, false), Repo::discover(host, &target, false)) {
        (Some(here), Some(there)) => here.common_dir == there.common_dir || is_within(&there.root, &current),
        (Some(_), None) => false,
        (None, _) => is_within(&current, &target),
    };
    if is_allowed {
        Ok(())
    } else {
        Err(refusal(format!("-C {given} leads out of this clone"), "change to that folder first"))
    }
}

/// Says that a sandbox is the cause of an error, where one is.
pub fn blame_sandbox(host: Host, error: &Error, command: Option<&str>) -> Error {
    use ErrorKind::*;
    // Codex sets its variables for an approved command too, so it is known by the git folder that it makes read-only.
    let is_in_sandbox = || {
        let repo =
            host.environment.current_folder().ok().and_then(|folder| Repo::discover(host, &folder, false));
        let is_codex = ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"]
            .iter()
            .any(|name| host.variable(name).is_some());
        host.variable("SANDBOX_RUNTIME").is_some()
            || (is_codex && repo.is_some_and(|repo| !host.files.is_writable(&repo.common_dir)))
    };
    if !matches!(error.kind, Unreachable | Disk | Git | Login | RemoteBusy | PushRefused) || !is_in_sandbox()
    {
        return error.clone();
    }
    let hint = match command {
        Some("merge") => {
            "ask to run it outside the sandbox; it runs other programs, so no MCP tool stands for it"
        }
        _ => "use the agent-board MCP tools, which work from here and take the same arguments",
    };
    Error {
        message: format!(
            "this runs in the harness's sandbox, which keeps it from the remote: {}",
            error.message
        ),
        hint: hint.to_owned(),
        ..*error
    }
}
