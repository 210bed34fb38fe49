//! Absolute home and temp paths.

use super::{Leak, ends_in_escape, run_start};

const UNIX_ROOTS: &[&str] = &["/Users/", "/home/", "/root/", "/private/tmp", "/private/var", "/var/folders"];

pub(super) fn find(text: &str, found: &mut Vec<Leak>) {
    let mut resume = 0;
    for slash in memchr::memchr2_iter(b'/', b'\\', text.as_bytes()) {
        if slash < resume {
            continue;
        }
        if let Some(start) = unix(text, slash).or_else(|| windows(text, slash)).or_else(|| tilde(text, slash))
        {
            let ends_path = |c: char| c.is_whitespace() || "`'\"()[]<>,;".contains(c);
            let path = text[slash..].split(ends_path).next().unwrap_or_default();
            resume = slash + path.trim_end_matches(['.', ':']).len();
            found.push(Leak { bytes: start..resume, what: "an absolute home or temp path" });
        }
    }
}

fn unix(text: &str, slash: usize) -> Option<usize> {
    let path = &text[slash..];
    // WSL puts a Windows drive at `/mnt/c`, and Git Bash at `/c`.
    let on_drive = path.strip_prefix("/mnt").unwrap_or(path).as_bytes();
    let is_mounted = matches!(on_drive, [b'/', b'a'..=b'z', rest @ ..] if rest.starts_with(b"/Users/"));
    let is_private = is_mounted || UNIX_ROOTS.iter().any(|root| path.starts_with(root));
    (is_private && starts_path(&text[..slash])).then_some(slash)
}

fn windows(text: &str, slash: usize) -> Option<usize> {
    let [.., letter, b':'] = text.as_bytes()[..slash] else { return None };
    let folder = text[slash..].trim_start_matches(['/', '\\']).as_bytes();
    let is_users = folder.get(..5).is_some_and(|name| name.eq_ignore_ascii_case(b"users"))
        && matches!(folder.get(5), Some(b'/' | b'\\'));
    let is_drive = letter.is_ascii_alphabetic() && run_start(text.as_bytes(), slash - 1, b"") == slash - 2;
    (is_users && is_drive).then(|| slash - 2)
}

fn tilde(text: &str, slash: usize) -> Option<usize> {
    let before = text[..slash].strip_suffix('~')?;
    (text[slash..].starts_with('/') && starts_path(before)).then_some(before.len())
}

/// Whether a path that follows `before` is absolute, and not the rest of a longer path or a URL.
fn starts_path(before: &str) -> bool {
    let bytes = before.as_bytes();
    match bytes {
        [] | [.., b'.', b'.', b'.'] => true,
        // A compiler option with its path attached: `-I/home/…`.
        [b'-', letter] | [.., b' ' | b'=' | b'`', b'-', letter] if letter.is_ascii_alphabetic() => true,
        [.., b'/'] => before.ends_with("://") || before.ends_with(" /"),
        [.., b'*'] => !before.trim_end_matches('*').ends_with('/'),
        [.., last] => ends_in_escape(bytes) || !(last.is_ascii_alphanumeric() || b"._-~@})]".contains(last)),
    }
}
