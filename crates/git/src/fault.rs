//! Why git failed, read from what it said. Both back ends are judged by these words.

use agent_board_host::{Error, ErrorKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Someone else moved the branch first.
    LostRace,
    /// The remote does not take this push, and never will.
    Refused,
    Login,
    /// HTTP 429 or 5xx.
    Busy,
    Unreachable,
    /// The other side went quiet.
    Silent,
    /// The branch is not there.
    NoBranch,
    Disk,
    /// There is no `git` program, and nothing else can do the job.
    NoGit,
    Other,
}

/// The first cause with a match wins: a refusal's own text can hold any of the later words.
const SIGNS: &[(Cause, &[&str])] = &[
    (
        Cause::Refused,
        &["gh006", "gh013", "hook declined", "protected branch", "not allowed to push", "tf402455"],
    ),
    (Cause::Refused, &["currently checked out", "deny updating", "push declined"]),
    (Cause::Disk, &["no space left", "enospc", "read-only file system", "erofs", "quota exceeded", "efbig"]),
    (
        Cause::LostRace,
        &["stale info", "fetch first", "non-fast-forward", "cannot lock ref", "failed to update ref"],
    ),
    (Cause::LostRace, &["failed to lock", "incorrect old value", "reference already exists", "tf401028"]),
    (Cause::Busy, &["error: 429", "http 429", "error: 50", "http 50", "error: 52", "http 52"]),
    (Cause::Login, &["authentication failed", "could not read username", "could not read password"]),
    (
        Cause::Login,
        &["error: 401", "http 401", "error: 403", "http 403", "permission denied (", "permission to"],
    ),
    (Cause::Login, &["host key verification failed", "access denied"]),
    (Cause::Refused, &["[remote rejected]"]),
    (Cause::NoBranch, &["couldn't find remote ref"]),
    (Cause::Silent, &["no answer", "timed out", "etimedout", "operation too slow"]),
    (
        Cause::Unreachable,
        &["could not resolve", "enotfound", "eai_again", "connection refused", "econnrefused"],
    ),
    (
        Cause::Unreachable,
        &["failed to connect", "couldn't connect", "is unreachable", "enetunreach", "ehostunreach"],
    ),
    (
        Cause::Unreachable,
        &["does not appear to be a git repository", "' not found", "repository not found", "http 404"],
    ),
];

const NOISE: &[&str] =
    &["hint:", "To ", "Done", "From ", "error: failed to push some refs", "Please make sure", "and the repo"];
const PROGRESS: &[&str] = &[" objects:", " deltas:", "Total ", "Delta compression", " connectivity:"];
const LONGEST_DETAIL: usize = 400;

pub(crate) type Outcome<T = ()> = Result<T, Fault>;

#[derive(Debug, Clone)]
pub struct Fault {
    pub cause: Cause,
    /// What git or the server said, on one line and without any login.
    pub detail: String,
}

impl Fault {
    pub fn new(cause: Cause, detail: impl Into<String>) -> Fault {
        Fault { cause, detail: detail.into() }
    }

    pub fn from_text(text: &str) -> Fault {
        let lower = text.to_lowercase();
        let matching = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| lower.contains(sign)));
        let is_news = |line: &&str| {
            !NOISE.iter().any(|noise| line.starts_with(noise))
                && !PROGRESS.iter().any(|word| line.contains(word))
        };
        let lines =
            text.split(['\n', '\r']).filter(is_news).map(|line| line.trim().trim_start_matches("fatal: "));
        let words =
            lines.filter(|line| !matches!(*line, "" | "remote:")).flat_map(|line| line.split_whitespace());
        let detail = words.map(without_login).collect::<Vec<_>>().join(" ");
        // Masked before it is cut, since half a token would no longer match.
        let detail =
            agent_board_core::leaks::mask_secrets(&detail).chars().take(LONGEST_DETAIL).collect::<String>();
        Fault::new(matching.map_or(Cause::Other, |(cause, _)| *cause), detail)
    }

    /// Whether a push that failed this way certainly changed nothing.
    pub fn is_certain(&self) -> bool {
        matches!(self.cause, Cause::LostRace | Cause::Refused | Cause::Login | Cause::NoGit)
    }
}

fn without_login(word: &str) -> String {
    let login = word.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)));
    login.map_or(word.to_owned(), |(scheme, rest)| format!("{scheme}://{rest}"))
}

const WAYS_OUT: &str = "let this login push to the branch; or set `branch = \"agent-board\"` in board/config.toml \
    on the default branch, then run `agent-board sync`; or run `agent-board sync --into-checkout` and commit the \
    notes with your pull request";

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        let (kind, what, hint) = match fault.cause {
            Cause::LostRace => {
                (ErrorKind::Contended, "other pushes kept winning", "try again, or raise --timeout")
            }
            Cause::Refused => (ErrorKind::PushRefused, "the remote refused the push", WAYS_OUT),
            Cause::Login => (
                ErrorKind::Login,
                "the remote refused the login",
                "check that `git push` works here, or set AGENT_BOARD_TOKEN",
            ),
            Cause::Busy => (ErrorKind::RemoteBusy, "the remote is busy or failing", "try again later"),
            Cause::Unreachable => (
                ErrorKind::Unreachable,
                "the remote cannot be reached",
                "check the network and the remote's URL",
            ),
            Cause::Silent => (
                ErrorKind::Timeout,
                "the remote did not answer in time",
                "check the network, or raise --timeout",
            ),
            Cause::Disk => (
                ErrorKind::Disk,
                "git could not write to the disk",
                "free some space, or run this where it may write",
            ),
            Cause::NoGit => {
                (ErrorKind::NoGit, "this needs the git program", "install git, or put it on the PATH")
            }
            Cause::NoBranch | Cause::Other => {
                (ErrorKind::Git, "git failed", "check that `git fetch` and `git push` work here")
            }
        };
        let detail = if fault.detail.is_empty() { String::new() } else { format!(" ({})", fault.detail) };
        Error::failed(kind, format!("{what}{detail}"), hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_race_is_told_from_a_refusal() {
        let cause = |text| Fault::from_text(text).cause;
        assert_eq!(cause("! a:refs/heads/main [remote rejected] (failed to update ref)"), Cause::LostRace);
        assert_eq!(cause("! a:refs/heads/main [rejected] (stale info)"), Cause::LostRace);
        assert_eq!(
            cause("remote: fetch first!\n! a:b [remote rejected] (pre-receive hook declined)"),
            Cause::Refused
        );
        assert_eq!(
            cause("! a:refs/heads/main [remote rejected] (a rule that we have never seen)"),
            Cause::Refused
        );
        assert_eq!(cause("error: RPC failed; HTTP 502 curl 22"), Cause::Busy);
        assert_eq!(cause("fatal: the remote end hung up unexpectedly"), Cause::Other);
    }

    #[test]
    fn the_detail_holds_no_login() {
        let fault =
            Fault::from_text("fatal: could not read Password for 'https://s3cret@example.com': no prompts");
        assert_eq!(fault.detail, "could not read Password for 'https://example.com': no prompts");
    }
}
