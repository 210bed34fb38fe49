//! Reading a fault from an error of the host's [`EmbeddedGit`](agent_board_host::EmbeddedGit).

use serde::Deserialize;

use super::text::{case_in, detail, first, of_rejection, of_status};
use super::{Case, Cause, Fault};

const SYSTEM_CODES: &[(Case, &[&str])] = &[
    (Cause::Disk.usual(), &["ENOSPC", "EROFS", "EDQUOT", "EFBIG"]),
    (Cause::Silent.usual(), &["ETIMEDOUT"]),
    (Cause::Unreachable.usual(), &["ENOTFOUND", "EAI_AGAIN", "ECONNREFUSED", "ENETUNREACH", "EHOSTUNREACH"]),
    (Cause::Other.usual(), &["ECONNRESET", "EPIPE"]),
];

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Failure {
    Http { status: u16 },
    Silent,
    NoBranch,
    Moved,
    Rejected { reason: String, messages: String },
    Error { code: Option<String>, text: String, sent: bool },
}

impl Fault {
    pub(crate) fn from_embedded(error: String) -> Fault {
        let Ok(failure) = serde_json::from_str(&error) else { return from_words(&error) };
        let is_early =
            serde_json::from_str::<serde_json::Value>(&error).is_ok_and(|json| json["sent"] == false);
        let fault = match failure {
            Failure::Http { status } => {
                Fault::of(of_status(status).unwrap_or(Cause::Other.usual()), format!("HTTP {status}"))
            }
            Failure::Silent => Fault::new(Cause::Silent, ""),
            Failure::NoBranch => Fault::new(Cause::NoBranch, "the remote has no such branch"),
            Failure::Moved => Fault::new(Cause::LostRace, ""),
            Failure::Rejected { reason, messages } => {
                let said = format!("{messages}\n{reason}");
                Fault::of(of_rejection(&reason, &said), detail(&said))
            }
            Failure::Error { code, text, sent } => {
                let known = first(SYSTEM_CODES, |known| code.as_deref() == Some(known));
                let unknown = if sent { Cause::Other } else { Cause::Unable };
                Fault::of(known.unwrap_or(unknown.usual()), detail(&text))
            }
        };
        Fault { is_early, ..fault }
    }
}

/// A host may also fail in git's words, or the system's.
fn from_words(error: &str) -> Fault {
    let case = match error {
        "stale info" => Some(Cause::LostRace.usual()),
        "no answer" => Some(Cause::Silent.usual()),
        _ => case_in(error)
            .or_else(|| first(SYSTEM_CODES, |code| error.split([' ', ':']).any(|word| word == code))),
    };
    Fault::of(case.unwrap_or(Cause::Other.usual()), detail(error))
}

#[test]
fn both_forms_are_understood() {
    for (cause, error) in [
        (Cause::Login, r#"{"kind":"http","status":401}"#),
        (Cause::Refused, r#"{"kind":"rejected","reason":"hook declined","messages":"fetch first"}"#),
        (Cause::Disk, r#"{"kind":"error","code":"ENOSPC","text":"","sent":false}"#),
        (Cause::Unable, r#"{"kind":"error","text":"the name ENOSPC no space left is unsafe","sent":false}"#),
        (Cause::Other, r#"{"kind":"error","code":"ECONNRESET","text":"socket hang up","sent":true}"#),
        (Cause::LostRace, "stale info"),
        (Cause::LostRace, "remote: error\n[remote rejected] (failed to update ref)"),
        (Cause::Refused, "remote: GH006\n[remote rejected] (protected branch hook declined)"),
        (Cause::Login, "HTTP 401"),
        (Cause::Throttled, "HTTP 429"),
        (Cause::Silent, "no answer"),
        (Cause::NoBranch, "couldn't find remote ref refs/heads/EROFS"),
        (Cause::Unreachable, "connect ECONNREFUSED 127.0.0.1:1"),
        (Cause::Other, "socket hang up"),
    ] {
        assert_eq!(Fault::from_embedded(error.to_owned()).cause, cause, "{error}");
    }
}
