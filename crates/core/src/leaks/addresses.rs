//! What an `@` can give away: an e-mail address, or a password in a URL.

use std::ops::Range;

use super::Leak;

/// Endings that make `logo@2x.png` a file and not an address. None of them is a top-level domain.
const FILE_ENDINGS: &[&str] = &[
    "avif", "css", "gif", "html", "ico", "jpeg", "jpg", "js", "json", "jsx", "lock", "log", "mjs", "patch",
    "pdf", "png", "service", "socket", "svg", "tgz", "timer", "toml", "ts", "tsx", "txt", "webp", "yaml",
    "yml",
];

pub(super) fn find(text: &str, found: &mut Vec<Leak>) {
    let mut from = 0;
    for at in memchr::memchr2_iter(b'@', b'%', text.as_bytes()) {
        if text[at..].starts_with('@') {
            found.extend(match login(text, from, at) {
                Some((_, password)) if is_placeholder(password) => None,
                Some((start, _)) => Some(Leak { bytes: start..at, what: "a password in a URL" }),
                None => email(text, from, at..at + 1),
            });
            from = at;
        } else if text[at..].starts_with("%40") {
            found.extend(email(text, text[..at].rfind(['%', '@']).unwrap_or_default(), at..at + 3));
        }
    }
}

/// Where a URL's `user:password` starts, and the password. `from` is the `@` before this one, which
/// keeps the search linear.
fn login(text: &str, from: usize, at: usize) -> Option<(usize, &str)> {
    let start = from + text[from..at].rfind("://")? + "://".len();
    let login = &text[start..at];
    let (_, password) = login.split_once(':')?;
    (!login.contains(|c: char| c.is_whitespace() || c == '/')).then_some((start, password))
}

fn is_placeholder(password: &str) -> bool {
    password.starts_with(['$', '<', '{']) || password.bytes().all(|b| b == b'*')
}

/// Scripts without letter case are left out: they put no space between an address and the next word.
fn is_letter(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

fn email(text: &str, from: usize, sign: Range<usize>) -> Option<Leak> {
    let is_in = |punctuation: &'static str| {
        move |c: char| is_letter(c) || c.is_ascii_digit() || punctuation.contains(c)
    };
    let (before, after) = (&text[from..sign.start], &text[sign.end..]);
    let start = from + before.trim_end_matches(is_in("._%+-")).len();
    let domain =
        after[..after.len() - after.trim_start_matches(is_in(".-")).len()].trim_end_matches(['.', '-']);
    let (name, ending) = domain.rsplit_once('.')?;
    let is_domain = !name.is_empty()
        && ending.len() >= 2
        && ending.chars().all(is_letter)
        && !FILE_ENDINGS.iter().any(|file| file.eq_ignore_ascii_case(ending))
        && !is_version(name);
    let has_mailbox = start < sign.start || before.ends_with(char::is_alphabetic);
    let is_git_remote = &text[start..sign.start] == "git" || text[..start].ends_with("ssh://");
    (has_mailbox && is_domain && !is_git_remote)
        .then_some(Leak { bytes: start..sign.end + domain.len(), what: "an e-mail address" })
}

/// `1.2.3` or `v4.0`, as in `pkg@1.2.3-beta.final`. A domain such as `163.com` has one number only.
fn is_version(name: &str) -> bool {
    let name = name.strip_prefix('v').unwrap_or(name);
    name.split_once('.').is_some_and(|(major, rest)| {
        major.parse::<u32>().is_ok() && rest.starts_with(|c: char| c.is_ascii_digit())
    })
}
