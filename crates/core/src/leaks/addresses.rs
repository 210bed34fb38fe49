//! What an `@` can give away: an e-mail address, or a password in a URL.

use super::{Leak, run_end, run_start};

/// Endings that make `logo@2x.png` a file and not an address. None of them is a top-level domain.
const FILE_ENDINGS: &[&str] = &[
    "avif", "css", "gif", "html", "ico", "jpeg", "jpg", "js", "json", "jsx", "lock", "log", "mjs", "patch",
    "pdf", "png", "service", "socket", "svg", "tgz", "timer", "toml", "ts", "tsx", "txt", "webp", "yaml",
    "yml",
];

pub(super) fn find(text: &str, found: &mut Vec<Leak>) {
    let mut from = 0;
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        found.extend(url_password(text, from, at).or_else(|| email(text, at)));
        from = at;
    }
}

/// `from` is the `@` before this one, which keeps the search linear.
fn url_password(text: &str, from: usize, at: usize) -> Option<Leak> {
    let start = from + text[from..at].rfind("://")? + "://".len();
    let login = &text[start..at];
    let (_, password) = login.split_once(':')?;
    let is_placeholder = password.starts_with(['$', '<', '{']) || password.bytes().all(|b| b == b'*');
    let is_login = !login.contains(|c: char| c.is_whitespace() || c == '/');
    (is_login && !is_placeholder).then_some(Leak { bytes: start..at, what: "a password in a URL" })
}

fn email(text: &str, at: usize) -> Option<Leak> {
    let bytes = text.as_bytes();
    let start = run_start(bytes, at, b"._%+-");
    let domain = text[at + 1..run_end(bytes, at + 1, b".-")].trim_end_matches(['.', '-']);
    let end = at + 1 + domain.len();
    let (name, ending) = domain.rsplit_once('.')?;
    let is_domain = !name.is_empty()
        && ending.len() >= 2
        && ending.bytes().all(|b| b.is_ascii_alphabetic())
        && !FILE_ENDINGS.iter().any(|file| file.eq_ignore_ascii_case(ending))
        && !is_version(name);
    let has_mailbox = start < at || text[..at].ends_with(char::is_alphabetic);
    let is_git_remote = &text[start..at] == "git" || text[..start].ends_with("ssh://");
    (has_mailbox && is_domain && !is_git_remote)
        .then_some(Leak { bytes: start..end, what: "an e-mail address" })
}

/// `1.2.3` or `v4.0`, as in `pkg@1.2.3-beta.final`. A domain such as `163.com` has one number only.
fn is_version(name: &str) -> bool {
    let name = name.strip_prefix('v').unwrap_or(name);
    name.split_once('.').is_some_and(|(major, rest)| {
        major.parse::<u32>().is_ok() && rest.starts_with(|c: char| c.is_ascii_digit())
    })
}
