//! What each front matter value may be. Each function takes a value as a person would type it and
//! gives the form that an entry stores.

pub use crate::invalid::Invalid;
use crate::{id, text};

fn is_made_of(value: &str, punctuation: &[u8]) -> bool {
    !value.is_empty() && value.bytes().all(|b| b.is_ascii_alphanumeric() || punctuation.contains(&b))
}

fn is_name(value: &str, punctuation: &[u8]) -> bool {
    value.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_made_of(value, punctuation)
}

fn accept(value: &str, is_valid: bool, rule: &'static str) -> Result<String, Invalid> {
    if is_valid { Ok(value.to_owned()) } else { Err(Invalid(rule)) }
}

/// An agent's name.
pub fn agent(value: &str) -> Result<String, Invalid> {
    let rule =
        "an agent name is up to 64 letters, digits, '.', '_' or '-', and starts with a letter or digit";
    accept(value, is_name(value, b"._-") && value.len() <= 64, rule)
}

/// An agent's name as someone typed it, with or without `@`.
pub fn typed_agent(value: &str) -> Result<String, Invalid> {
    agent(value.strip_prefix('@').unwrap_or(value))
}

/// A session id.
pub fn session(value: &str) -> Result<String, Invalid> {
    let rule = "a session is up to 80 letters, digits, '.', '_', ':' or '-'";
    accept(value, is_made_of(value, b"._:-") && value.len() <= 80, rule)
}

/// A work item id. `#12` is stored as `12`.
pub fn package(value: &str) -> Result<String, Invalid> {
    let value = value.trim();
    let value = value.strip_prefix('#').unwrap_or(value);
    let rule = "a work item id is letters, digits, '.', '_', '/' or '-', and starts with a letter or digit";
    accept(value, is_name(value, b"._/-"), rule)
}

/// A branch name, by the rules of `git check-ref-format --branch`.
pub fn branch(value: &str) -> Result<String, Invalid> {
    let is_valid = !value.starts_with('-')
        && !value.ends_with('.')
        && value != "@"
        && !value.contains("..")
        && !value.contains("@{")
        && !value.chars().any(|c| c.is_whitespace() || matches!(c, '~' | '^' | ':' | '?' | '*' | '[' | '\\'))
        && text::unsafe_chars(value).is_empty()
        && value
            .split('/')
            .all(|part| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock"));
    accept(value, is_valid, "a branch is a name that git accepts for one")
}

/// A pull request number, with or without `#`. It stays below 2^53, so that JSON readers keep it exact.
pub fn pr(value: &str) -> Result<u64, Invalid> {
    let digits = value.strip_prefix('#').unwrap_or(value);
    let number = digits.parse().ok().filter(|number| (1..1 << 53).contains(number));
    number.ok_or(Invalid("a pull request is a positive number, such as 204"))
}

/// A URL or a repo-relative path. Spaces, commas and brackets are stored percent-encoded.
pub fn link(value: &str) -> Result<String, Invalid> {
    let value = value.trim();
    let has_drive = matches!(value.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    if value.is_empty() || value.starts_with(['/', '\\']) || has_drive || value.contains(char::is_control) {
        return Err(Invalid("a link is a URL, or a path relative to the repository's root"));
    }
    let mut encoded = String::with_capacity(value.len());
    for c in value.chars() {
        match c {
            ' ' => encoded.push_str("%20"),
            ',' => encoded.push_str("%2C"),
            '[' => encoded.push_str("%5B"),
            ']' => encoded.push_str("%5D"),
            _ => encoded.push(c),
        }
    }
    Ok(encoded)
}

/// The id of another entry.
pub fn entry_id(value: &str) -> Result<String, Invalid> {
    accept(value, id::parse(value).is_some(), "an entry id looks like 20261005T090512Z-worker-api-7-0d02")
}

/// The file or folder that a [`link`] names, without a `#L7` or a `:7` after it. A URL names none.
pub(crate) fn linked_path(link: &str) -> Option<String> {
    let path = link.split('#').next()?;
    let path = path
        .split_once(':')
        .map_or(Some(path), |(path, line)| line.starts_with(|c: char| c.is_ascii_digit()).then_some(path))?;
    let plain = [("%20", " "), ("%2C", ","), ("%5B", "["), ("%5D", "]"), ("\\", "/")];
    let path = plain.iter().fold(path.to_owned(), |path, (written, meant)| path.replace(written, meant));
    Some(path.trim_start_matches("./").trim_end_matches('/').to_owned()).filter(|path| !path.is_empty())
}
