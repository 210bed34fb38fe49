//! Reading a fault from what git printed. The status of the pushed ref decides where there is one, and
//! git's own sentences otherwise. Paths, URLs, branch names and a server's messages never overrule them.

use super::{Case, Cause, Fault};

/// How the reason in a ref's status starts. Any other is a refusal.
const REASONS: &[(Case, &[&str])] = &[
    (
        Cause::LostRace.usual(),
        &["stale info", "fetch first", "non-fast-forward", "cannot lock ref", "tf401028"],
    ),
    (Cause::LostRace.usual(), &["failed to update ref", "failed to lock", "incorrect old value"]),
    (
        Cause::LostRace.usual(),
        &["reference already exists", "reference does not exist", "atomic transaction failed"],
    ),
    // The first is GitHub's, after `fatal error in commit_refs`.
    (Cause::Busy.usual(), &["failure", "internal server error"]),
    (Case::STUCK, &["unpacker error", "unable to migrate objects"]),
];

/// A server's words choose the advice for a push that it has refused, and nothing else.
const REFUSALS: &[(Case, &[&str])] = &[
    (Case::UNSIGNED, &["unverified commit", "verified signature", "must be signed"]),
    (Case::READ_ONLY, &["permission denied for writing", "not allowed to push code to this project"]),
];

/// The first match wins. Each holds a space, which no host's or branch's name does.
const SENTENCES: &[(Case, &[&str])] = &[
    (Case::UNSAFE, &["dubious ownership", "unsafe repository"]),
    (Cause::Disk.usual(), &["no space left", "read-only file system", "quota exceeded", "file too large"]),
    (Cause::Login.usual(), &["authentication failed", "could not read username", "could not read password"]),
    (Cause::Login.usual(), &["permission denied (", "host key verification failed"]),
    (Cause::NoBranch.usual(), &["couldn't find remote ref"]),
    (Cause::Silent.usual(), &["timed out", "operation too slow"]),
    (Cause::Unreachable.usual(), &["could not resolve", "connection refused", "failed to connect"]),
    (
        Cause::Unreachable.usual(),
        &["couldn't connect", "is unreachable", "not appear to be a git repository"],
    ),
    (Case::HIDDEN, &["repository not found"]),
    (Cause::Refused.usual(), &["does not support --atomic"]),
    (Case::BROKEN, &["bad object ", "reference broken", " is corrupt", "error: object file "]),
    (Case::BROKEN, &["bad tree object ", "error: unable to unpack ", "fatal: unable to read "]),
];

/// Over SSH there is no status: a server turns a login away with a few words, and hangs up.
const HUNG_UP: &str = "fatal: could not read from remote repository.";
const TURNED_AWAY: &[(Case, &[&str])] = &[(
    Case::FORBIDDEN,
    &["permission to ", "permission denied for", "access denied", "not allowed to push"],
)];

const NOISE: &[&str] =
    &["hint:", "To ", "Done", "From ", "error: failed to push some refs", "Please make sure", "and the repo"];
const PROGRESS: &[&str] = &[" objects:", " deltas:", "Total ", "Delta compression", " connectivity:"];
const LONGEST_DETAIL: usize = 400;

impl Fault {
    /// `text` is git's standard error, and then its standard output.
    pub(crate) fn from_text(text: &str) -> Fault {
        let fault = Fault::of(case_in(text).unwrap_or(Cause::Other.usual()), detail(text));
        // Git has these words only for its first request, and counts the objects before it sends any.
        let is_early = text.contains("fatal: unable to access '") || fault.cause == Cause::Unreachable;
        Fault { is_early: is_early && !PROGRESS.iter().any(|word| text.contains(word)), ..fault }
    }
}

pub(super) fn case_in(text: &str) -> Option<Case> {
    let is_own = |line: &&str| !["remote:", "warning:"].iter().any(|start| line.starts_with(start));
    let own: Vec<String> = news(text).filter(is_own).map(|line| unquoted(line).to_lowercase()).collect();
    // In an atomic push, the refs that were not at fault say only that another was.
    let reasons = own.iter().filter_map(|line| Some(line.split_once("rejected] (")?.1));
    let reason = reasons.max_by_key(|reason| !reason.starts_with("atomic push"));
    let status = |line: &String| {
        let (_, rest) = line.split_once("returned error: ").or_else(|| line.split_once("http "))?;
        of_status(rest.get(..3)?.parse().ok()?)
    };
    (reason.map(|reason| of_rejection(reason, text)))
        .or_else(|| own.iter().find_map(status))
        .or_else(|| first(SENTENCES, |sign| own.iter().any(|line| line.contains(sign))))
        .or_else(|| {
            first(TURNED_AWAY, |words| {
                own.iter().any(|line| line == HUNG_UP) && text.to_lowercase().contains(words)
            })
        })
}

/// `reason` is from the ref's status, and `said` is all that came with it.
pub(super) fn of_rejection(reason: &str, said: &str) -> Case {
    let (reason, said) = (reason.to_lowercase(), said.to_lowercase());
    first(REASONS, |start| reason.starts_with(start))
        .or_else(|| first(REFUSALS, |words| said.contains(words)))
        .unwrap_or(Cause::Refused.usual())
}

pub(super) fn of_status(status: u16) -> Option<Case> {
    match status {
        401 => Some(Cause::Login.usual()),
        403 => Some(Case::FORBIDDEN),
        404 => Some(Case::HIDDEN),
        429 => Some(Cause::Throttled.usual()),
        500..600 => Some(Cause::Busy.usual()),
        _ => None,
    }
}

pub(super) fn first(table: &[(Case, &[&str])], is_there: impl Fn(&str) -> bool) -> Option<Case> {
    table.iter().find(|(_, signs)| signs.iter().any(|sign| is_there(sign))).map(|(case, _)| *case)
}

fn news(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).filter(|line| {
        !NOISE.iter().any(|noise| line.starts_with(noise)) && !PROGRESS.iter().any(|word| line.contains(word))
    })
}

/// Git quotes paths and URLs, which may hold any words.
fn unquoted(line: &str) -> String {
    let mut is_quoted = false;
    let is_outside = |word: &&str| {
        let is_inside = is_quoted || word.starts_with('\'');
        is_quoted = is_inside && !word.trim_end_matches([':', ';', ',', '.', ')']).ends_with('\'');
        !is_inside
    };
    line.split_whitespace().filter(is_outside).collect::<Vec<_>>().join(" ")
}

pub(super) fn detail(text: &str) -> String {
    let lines = news(text).map(|line| line.trim().trim_start_matches("fatal: "));
    let words = lines.filter(|line| !matches!(*line, "" | "remote:")).flat_map(str::split_whitespace);
    let detail = words.map(without_login).collect::<Vec<_>>().join(" ");
    // Masked before it is cut, since half a token would no longer match.
    agent_board_core::leaks::mask_secrets(&detail).chars().take(LONGEST_DETAIL).collect()
}

fn without_login(word: &str) -> String {
    let login = word.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1)));
    login.map_or(word.to_owned(), |(scheme, rest)| format!("{scheme}://{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_or_gits_own_sentence_decides() {
        for (cause, text) in [
            (Cause::LostRace, "To /srv/zerofs.git\n!\ta:refs/heads/gh006\t[rejected] (stale info)"),
            (Cause::LostRace, "remote: no space left\n!\ta:b\t[remote rejected] (failed to update ref)"),
            (Cause::LostRace, "!\ta:b\t[remote rejected] (cannot lock ref 'b': is at 1 but expected 2)"),
            (Cause::Refused, "remote: [rejected] (fetch first)\n!\ta:b\t[remote rejected] (hook declined)"),
            (Cause::Refused, "!\ta:refs/heads/non-fast-forward\t[remote rejected] (a new rule)"),
            (Cause::Busy, "remote: fatal error in commit_refs\n!\ta:b\t[remote rejected] (failure)"),
            (Cause::Busy, "remote: access denied\nerror: RPC failed; HTTP 502 curl 22"),
            (
                Cause::Login,
                "fatal: unable to access 'http://h/a.git/': The requested URL returned error: 403",
            ),
            (Cause::Unreachable, "fatal: '/it's timed out/a' does not appear to be a git repository"),
            (Cause::Unreachable, "fatal: unable to access 'https://enospc/': Could not resolve host: enospc"),
            (
                Cause::Other,
                "error: cannot lock ref 'refs/a': unable to resolve reference 'refs/a': reference broken",
            ),
            (
                Cause::Login,
                "remote: You are not allowed to push\nfatal: Could not read from remote repository.",
            ),
            (Cause::Other, "remote: HTTP 401\nfatal: the remote end hung up unexpectedly"),
        ] {
            assert_eq!(Fault::from_text(text).cause, cause, "{text}");
        }
        assert_eq!(Fault::from_text("fatal: repository 'https://h/a.git/' not found").case, Case::HIDDEN);
    }

    #[test]
    fn the_detail_holds_no_login() {
        let fault =
            Fault::from_text("fatal: could not read Password for 'https://s3cret@example.com': no prompts");
        assert_eq!(fault.detail, "could not read Password for 'https://example.com': no prompts");
    }
}
