//! Entry ids: `<YYYYMMDDTHHMMSSZ>-<agent-slug>-<hex4>`.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::Timestamp;

/// The three parts of an id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Parts<'a> {
    /// When the entry was written.
    pub stamp: Timestamp,
    /// Its agent's slug.
    pub slug: &'a str,
    /// Four hex digits.
    pub suffix: &'a str,
}

/// Splits an id, or gives `None` for text that is not one.
pub fn parse(id: &str) -> Option<Parts<'_>> {
    let (stamp, rest) = id.split_once('-')?;
    let (slug, suffix) = rest.rsplit_once('-')?;
    let is_hex = suffix.len() == 4 && suffix.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    (is_hex && is_slug(slug)).then_some(Parts { stamp: Timestamp::from_compact(stamp)?, slug, suffix })
}

/// The id in an entry's file name, or `None` for any other name.
pub fn from_file_name(name: &str) -> Option<&str> {
    name.strip_suffix(".md").filter(|id| parse(id).is_some())
}

/// An agent's name in lower case, with each run of other characters than letters and digits as one `-`.
pub fn slug(agent: &str) -> Cow<'_, str> {
    if is_slug(agent) {
        return Cow::Borrowed(agent);
    }
    let mut slug = String::with_capacity(agent.len());
    for c in agent.chars() {
        if c.is_ascii_alphanumeric() {
            slug.push(c.to_ascii_lowercase());
        } else if !slug.ends_with('-') {
            slug.push('-');
        }
    }
    Cow::Owned(slug)
}

fn is_slug(text: &str) -> bool {
    let mut previous = b'-';
    !text.is_empty()
        && text.bytes().all(|b| {
            let fits = matches!(b, b'a'..=b'z' | b'0'..=b'9') || (b == b'-' && previous != b'-');
            previous = b;
            fits
        })
}

/// The id of a rendered entry. Draw 0 is the hash of the text. Later draws are for collisions: they
/// look random but repeat, so a retry finds the id that an earlier try took.
pub(crate) fn draw(stamp: Timestamp, agent: &str, rendered: &str, draw: u32) -> String {
    let mut hasher = Sha256::new_with_prefix(rendered);
    if draw > 0 {
        hasher.update(draw.to_be_bytes());
    }
    let hash = hasher.finalize();
    format!("{}-{}-{:02x}{:02x}", stamp.compact(), slug(agent), hash[0], hash[1])
}

/// What a person gave for an id, as the end of one in lower case.
pub fn typed_end(given: &str) -> String {
    let name = crate::layout::file_name(given.trim().trim_matches(['[', ']', '`'])).to_ascii_lowercase();
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}
