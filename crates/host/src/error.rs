//! Errors, and the exit codes that they lead to.

use std::io;

use agent_board_core::Problem;
use agent_board_core::cards::Refusal;
use agent_board_core::items::Damaged;

/// How the program ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done,
    /// Nothing matched, problems were found, or the note or the action was refused.
    No,
    /// Bad usage, or the command could not run.
    Failed,
    /// The note is in the queue, and is not known to have landed.
    Queued,
    /// An action that is never queued may or may not have landed.
    Unsettled,
    /// The status of a program that the command ran for the user.
    Passed(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Exit::Done => 0,
            Exit::No => 1,
            Exit::Failed => 2,
            Exit::Queued => 3,
            Exit::Unsettled => 4,
            Exit::Passed(code) => code,
        }
    }

    pub fn done_if(is_yes: bool) -> Exit {
        if is_yes { Exit::Done } else { Exit::No }
    }
}

/// What kind of thing went wrong. JSON gives it as `code`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum ErrorKind {
    /// Under `run --next`, several tasks have failed for what must be one cause.
    AllTasksFail,
    AmbiguousId,
    Archive,
    /// The project's check, or a hook, said no to a merge.
    CheckFailed,
    Config,
    /// An agent's session named a path outside its checkout.
    Confined,
    /// Work conflicts with the default branch.
    Conflict,
    /// Another push moved the branch first.
    Contended,
    /// A comparison of work ran out of time, or had to leave some work out.
    CutShort,
    DamagedFile,
    Dequeued,
    Disk,
    Git,
    /// A signal cut a landing short.
    Interrupted,
    Io,
    KeyInRepository,
    Login,
    /// The clone has no board, and lies inside one that has.
    NestedClone,
    NoBase,
    /// The default branch's configuration has no `[merge] check`.
    NoCheck,
    NoGit,
    NoRemote,
    /// The folder is a copy of a board's files, and no git repository.
    NotAClone,
    NotFetched,
    NotFound,
    NotMerged,
    NothingToMerge,
    /// The index no longer matches its files, so the read is tried again.
    #[strum(serialize = "index")]
    Outdated,
    Protocol,
    PushRefused,
    Queued,
    RemoteBusy,
    Rewritten,
    Shallow,
    Signing,
    /// The host limits how often it may be asked, and answered HTTP 429.
    #[strum(serialize = "remote-busy")]
    Throttled,
    Timeout,
    TooOld,
    Uncommitted,
    /// The clone has remotes, and none is known to be the board's.
    UnclearRemote,
    UnknownCommit,
    UnknownResolves,
    Unreachable,
    /// A `done` would close blockers that its writer has not seen.
    UnreadBlockers,
    Unsupported,
    Usage,
    /// A rule of the core or of identity was broken. Those crates name their own rules.
    #[strum(transparent)]
    Rule(&'static str),
}

impl serde::Serialize for ErrorKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.into())
    }
}

/// What went wrong, and what to do about it.
#[derive(Debug, Clone, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Error {
    #[serde(skip)]
    pub exit: Exit,
    #[serde(rename = "code")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub kind: ErrorKind,
    pub message: String,
    pub hint: String,
}

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    /// The command could not run.
    pub fn failed(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error { exit: Exit::Failed, kind, message: message.into(), hint: hint.into() }
    }

    /// The command ran, and the answer is no.
    pub fn refused(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error { exit: Exit::No, ..Error::failed(kind, message, hint) }
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error::failed(ErrorKind::Usage, message, hint)
    }

    /// `verb` completes "cannot … <path>".
    pub fn io(verb: &str, path: &str, error: &io::Error) -> Error {
        let (cause, hint) = explain(error);
        Error::failed(ErrorKind::Io, format!("cannot {verb} {path}: {cause}"), hint)
    }
}

/// Our own words, so that both programs say the same on every system.
pub fn explain(error: &io::Error) -> (String, &'static str) {
    use io::ErrorKind::*;
    let (cause, hint) = match error.kind() {
        NotFound => ("there is no such file or folder", "check the path"),
        PermissionDenied => ("permission is denied", "check its owner and permissions"),
        ReadOnlyFilesystem => ("the file system is read-only", "run this where it may write"),
        StorageFull | QuotaExceeded => ("the disk is full", "free some space, then try again"),
        FileTooLarge => ("the file would pass the size limit", "raise the limit, then try again"),
        IsADirectory => ("it is a folder", "name a file"),
        NotADirectory => ("a file is where a folder should be", "move that file out of the way"),
        AlreadyExists => ("something is already there", "move it out of the way"),
        _ => return (error.to_string(), "check the path, then try again"),
    };
    (cause.to_owned(), hint)
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        Error::refused(ErrorKind::Rule(refusal.code), refusal.message, refusal.hint)
    }
}

impl From<Damaged> for Error {
    fn from(Damaged: Damaged) -> Error {
        Error::failed(ErrorKind::Outdated, "the saved work items cannot be read", "try again")
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Error {
        Error::refused(ErrorKind::Rule(problem.code.as_str()), problem.message, problem.fix)
    }
}
