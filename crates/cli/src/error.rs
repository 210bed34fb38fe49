use std::io;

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

/// What went wrong, and what to do about it.
#[derive(Debug, Clone, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Error {
    #[serde(skip)]
    pub exit: Exit,
    pub code: &'static str,
    pub message: String,
    pub hint: String,
}

/// What `--json` prints for an error.
#[derive(serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Failure {
    pub error: Error,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// The command could not run.
    pub fn failed(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error { exit: Exit::Failed, code, message: message.into(), hint: hint.into() }
    }

    /// The command ran, and the answer is no.
    pub fn refused(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error { exit: Exit::No, ..Error::failed(code, message, hint) }
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error::failed("usage", message, hint)
    }

    /// `verb` completes "cannot … <path>".
    pub fn io(verb: &str, path: &str, error: &io::Error) -> Error {
        let (cause, hint) = explain(error);
        Error::failed("io", format!("cannot {verb} {path}: {cause}"), hint)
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
