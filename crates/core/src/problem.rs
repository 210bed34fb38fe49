use std::ops::Range;

use serde::Serialize;

/// A binary file would otherwise have a problem for each byte.
pub(crate) const MOST_OF_ONE_CODE: usize = 50;

/// How serious a problem is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    /// Needs a person or a lead to fix it.
    Content,
    /// Whitespace only: `rewrap` heals it.
    Format,
    /// Worth knowing, and fails nothing.
    Warning,
}

impl Class {
    /// Its name in reports.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

macro_rules! codes {
    ($($variant:ident, $name:literal, $class:ident, $fix:literal;)*) => {
        /// Which rule a problem breaks.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            fn facts(self) -> (&'static str, Class, &'static str) {
                match self {
                    $(Code::$variant => ($name, Class::$class, $fix),)*
                }
            }
        }
    };
}

codes! {
    FileName, "file-name", Content, "name it <YYYYMMDDTHHMMSSZ>-<agent-slug>-<hex4>.md, or move it out of board/entries/";
    StrayFile, "stray-file", Content, "remove it: only plain files belong here";
    Unreadable, "unreadable", Content, "check the file's permissions";
    Encoding, "encoding", Content, "save the file as UTF-8";
    FileSize, "file-size", Content, "shorten the note, and link to the details";
    FrontMatter, "front-matter", Content, "write ts, agent, session, packages, kind, branch, pr and links between two --- lines, as `post` does";
    Field, "field", Content, "correct the value";
    IdMismatch, "id-mismatch", Content, "make the file name agree with ts and agent";
    EmptyBody, "empty-body", Content, "write a line that says what happened";
    BodyLines, "body-lines", Content, "shorten the note, and link to the details";
    Heading, "heading", Content, "start the line with a word, as in `PR #12`";
    UnbreakableLine, "unbreakable-line", Content, "shorten the line; a long URL can go in links";
    UnsafeCharacter, "unsafe-character", Content, "remove the character";
    Forbidden, "forbidden-pattern", Content, "leave it out; if it has been shared, rotate any secret and run `agent-board redact`";
    ReservedLine, "reserved-line", Content, "reword the last line";
    UnknownResolves, "unknown-resolves", Content, "name an entry that is on the board";
    EntryAltered, "entry-altered", Content, "restore the file, and post a correction as a new note";
    EntryDeleted, "entry-deleted", Content, "restore the file; to take back a leak, run `agent-board redact`";
    GeneratedChanged, "generated-changed", Content, "restore the file from the base: it is only committed on the board's branch";
    StaleDigest, "stale-digest", Content, "run `agent-board render`";
    Config, "config", Content, "correct board/config.toml";
    Contract, "contract", Content, "correct the contract; `agent-board card new ID` prints a template";
    CardPlan, "card-plan", Content, "correct parent, depends_on or owns";
    CardAction, "card-action", Content, "delete the entry, and take the action with `agent-board card`";
    CardChanged, "card-changed", Content, "restore the file from the base, and use `agent-board card`";
    Artifact, "artifact", Content, "restore the blob from git's history";
    Signature, "signature", Content, "restore the entry and its signature, or delete it; if it is genuine, run `agent-board key accept ID`";
    Signers, "signers", Content, "correct the line; `agent-board key new` prints one";
    LongLine, "long-line", Format, "run `agent-board rewrap`";
    BlankLines, "blank-lines", Format, "run `agent-board rewrap`";
    FinalNewline, "final-newline", Format, "run `agent-board rewrap`";
    FutureStamp, "future-stamp", Warning, "check the writer's clock, then delete the entry and post it again";
    Unamended, "unamended", Warning, "run `agent-board card amend`, or restore the file";
    MissingArtifact, "missing-artifact", Warning, "restore the blob from git's history, unless it held a leak";
    UnknownKey, "unknown-key", Warning, "correct the key, or upgrade agent-board";
}

impl Code {
    /// Its name in reports.
    pub fn as_str(self) -> &'static str {
        self.facts().0
    }
}

impl Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Something wrong with a file. Lines and columns count from 1, in Unicode scalar values, without a BOM.
/// No problem repeats the text that it is about, since that text may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Problem {
    /// The line that it is on.
    pub line: usize,
    /// The column where it starts.
    pub column: usize,
    /// The column just past its end, on the same line.
    pub end_column: usize,
    /// How serious it is.
    pub class: Class,
    /// The rule that it breaks.
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: &'static str,
}

impl Problem {
    /// A problem with a file as a whole.
    pub fn whole_file(code: Code, message: impl Into<String>) -> Self {
        let (_, class, fix) = code.facts();
        Problem { line: 1, column: 1, end_column: 1, class, code, message: message.into(), fix }
    }

    /// A problem at these bytes of `text`.
    pub fn at(text: &str, bytes: Range<usize>, code: Code, message: impl Into<String>) -> Self {
        let before = text.get(..bytes.start).unwrap_or(text);
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        let width = text.get(bytes).unwrap_or_default().chars().take_while(|&c| c != '\n').count();
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        Problem { line, column, end_column: column + width, ..Problem::whole_file(code, message) }
    }

    /// Whether it fails a check.
    pub fn is_failure(&self) -> bool {
        self.class != Class::Warning
    }
}
