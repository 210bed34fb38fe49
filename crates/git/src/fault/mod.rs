//! Why git failed, and what to tell the user.

mod embedded;
mod text;

use agent_board_host::{Error, ErrorKind};

/// What the program acts on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Someone else moved the branch first.
    LostRace,
    /// The remote does not take this push, and never will.
    Refused,
    Login,
    /// A fault of the server that may pass, such as HTTP 5xx.
    Busy,
    /// HTTP 429.
    Throttled,
    Unreachable,
    /// The other side went quiet.
    Silent,
    /// The branch is not there.
    NoBranch,
    Disk,
    /// There is no `git` program that can work here, and nothing else can do the job.
    NoGit,
    /// The embedded git failed for a reason of its own, and had sent no push.
    Unable,
    Other,
}

/// A cause, with the words for one case of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Case {
    cause: Cause,
    what: &'static str,
    hint: &'static str,
}

impl Case {
    /// A login that may read, at most.
    pub const READ_ONLY: Case = Case {
        cause: Cause::Refused,
        what: "this login has no write access to the repository",
        hint: "give it write access, and its token the scope to write; or run `agent-board sync --into-checkout` \
            and commit the notes with your pull request",
    };
    pub(crate) const FORBIDDEN: Case = Case {
        cause: Cause::Login,
        what: "the remote refused the login, which lacks access to the repository",
        ..Case::READ_ONLY
    };
    const UNSIGNED: Case = Case {
        cause: Cause::Refused,
        what: "the remote takes only commits whose signature it can verify",
        hint: "run `git config commit.gpgsign true`, with a signing key and a user.email that the remote knows as \
            yours, then run `agent-board sync`; or keep the board on a branch without that rule",
    };
    /// The remote fails to store a push that it has nothing against.
    pub const STUCK: Case = Case {
        cause: Cause::Refused,
        what: "the remote could not update the branch, though no other push moved it",
        hint: "ask its owner to look for a stale lock file, a broken ref, a full disk or wrong permissions there",
    };
    pub(crate) const NAME_TAKEN: Case = Case {
        cause: Cause::Refused,
        what: "the board's branch cannot be created, as its name clashes with another's",
        hint: "rename or delete that branch, or set another `branch` in board/config.toml on the default branch",
    };
    pub const PUSHES_ELSEWHERE: Case = Case {
        cause: Cause::Refused,
        what: "the remote's push URL leads to another repository than its fetch URL, so no reader would see a note",
        hint: "remove the push URL (`git remote -v` shows both); or add a remote that has one URL for the board's \
            repository, and choose it with `git config agent-board.remote NAME`",
    };
    const HIDDEN: Case = Case {
        cause: Cause::Unreachable,
        what: "the remote has no such repository, or hides it from this login",
        hint: "check the remote's URL; for a private repository, give this login access, or set AGENT_BOARD_TOKEN",
    };
    pub(crate) const BROKEN: Case = Case {
        cause: Cause::Other,
        what: "a ref or an object in this clone is broken",
        hint: "run `git fsck`, and repair or remove what it names",
    };
    pub(crate) const OLD_GIT: Case =
        Case { cause: Cause::NoGit, what: "this needs git 2.31 or later", hint: "upgrade git" };
    pub(crate) const NO_TRIAL_MERGE: Case =
        Case { cause: Cause::NoGit, what: "a trial merge needs git 2.38 or later", hint: "upgrade git" };
    /// Work on this machine alone, which no remote is to blame for.
    pub const OUT_OF_TIME: Case = Case {
        cause: Cause::Silent,
        what: "git took too long on this machine",
        hint: "see whether `git status` lists build output in a worktree, and add that to .gitignore; or raise the --timeout of `overlap`",
    };
    pub(crate) const NOT_FETCHED: Case = Case {
        cause: Cause::Other,
        what: "this partial clone lacks files that it may not fetch now",
        hint: "run `agent-board overlap --fetch`, where the remote can be reached",
    };
    const UNSAFE: Case = Case {
        cause: Cause::NoGit,
        what: "git does not work in a repository that another user owns",
        hint: "run this as its owner; or, if you trust it, run `git config --global --add safe.directory PATH`",
    };
}

const WAYS_OUT: &str = "let this login push to the branch; or set `branch = \"agent-board\"` in board/config.toml \
    on the default branch, then run `agent-board sync`; or run `agent-board sync --into-checkout` and commit the \
    notes with your pull request";

impl Cause {
    const fn usual(self) -> Case {
        let (what, hint) = match self {
            Cause::LostRace => ("other pushes kept winning", "try again, or raise --timeout"),
            Cause::Refused => ("the remote refused the push", WAYS_OUT),
            Cause::Login => (
                "the remote refused the login",
                "check that `git push` works here, or set AGENT_BOARD_TOKEN, which wins over other logins",
            ),
            Cause::Busy => ("the remote is busy or failing", "try again later"),
            Cause::Throttled => ("the remote limits how often it is used", "wait a minute"),
            Cause::Unreachable => ("the remote cannot be reached", "check the network and the remote's URL"),
            Cause::Silent => ("the remote did not answer in time", "check the network, or raise --timeout"),
            Cause::Disk => {
                ("git could not write to the disk", "free some space, or run this where it may write")
            }
            Cause::NoGit => ("this needs the git program", "install git, or put it on the PATH"),
            Cause::Unable => {
                ("isomorphic-git failed", "install git and unset AGENT_BOARD_GIT, so that git takes over")
            }
            Cause::NoBranch | Cause::Other => {
                ("git failed", "check that `git fetch` and `git push` work here")
            }
        };
        Case { cause: self, what, hint }
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Fault>;

#[derive(Debug, Clone)]
pub struct Fault {
    pub cause: Cause,
    pub case: Case,
    /// What git or the server said, on one line and without any login.
    pub detail: String,
    /// Whether it came before any request that could change the remote.
    is_early: bool,
}

impl Fault {
    pub fn new(cause: Cause, detail: impl Into<String>) -> Fault {
        Fault::of(cause.usual(), detail)
    }

    pub fn of(case: Case, detail: impl Into<String>) -> Fault {
        Fault { cause: case.cause, case, detail: detail.into(), is_early: false }
    }

    /// Whether a push that failed this way certainly changed nothing.
    pub fn is_certain(&self) -> bool {
        self.is_early
            || matches!(
                self.cause,
                Cause::LostRace | Cause::Refused | Cause::Login | Cause::NoGit | Cause::Unable
            )
    }

    /// Whether a rule of the host is against this very request, as against a login or a server that fails altogether.
    pub fn is_refusal(&self) -> bool {
        (self.cause == Cause::Refused && self.case != Case::STUCK) || self.case == Case::FORBIDDEN
    }

    /// Whether no known cause explains it, so that a damaged cache or the back end itself may.
    pub(crate) fn is_unexplained(&self) -> bool {
        matches!(self.cause, Cause::Unable | Cause::Other)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        let kind = match fault.cause {
            Cause::LostRace => ErrorKind::Contended,
            Cause::Refused => ErrorKind::PushRefused,
            Cause::Login => ErrorKind::Login,
            Cause::Busy => ErrorKind::RemoteBusy,
            Cause::Throttled => ErrorKind::Throttled,
            Cause::Unreachable => ErrorKind::Unreachable,
            Cause::Silent if fault.case == Case::OUT_OF_TIME => ErrorKind::CutShort,
            Cause::Silent => ErrorKind::Timeout,
            Cause::Disk => ErrorKind::Disk,
            Cause::NoGit => ErrorKind::NoGit,
            Cause::NoBranch | Cause::Unable | Cause::Other => ErrorKind::Git,
        };
        let detail = if fault.detail.is_empty() { String::new() } else { format!(" ({})", fault.detail) };
        Error::failed(kind, format!("{}{detail}", fault.case.what), fault.case.hint)
    }
}
