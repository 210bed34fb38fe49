//! The names that cards use, each checked as a person would type it.

use strum::VariantArray;

use crate::{Invalid, fields, id};

/// The value that a typed word names. It may be in any letter case, and have `_` or a space for `-`.
pub(super) fn word<T: VariantArray + Copy + Into<&'static str>>(
    text: &str,
    rule: &'static str,
) -> Result<T, Invalid> {
    T::VARIANTS.iter().copied().find(|&value| same_word(value.into(), text.trim())).ok_or(Invalid(rule))
}

/// The roles that every card has.
pub(super) const BUILT_IN_ROLES: [&str; 4] = ["owner", "implementer", "reviewer", "human"];

pub(super) fn same_word(a: &str, b: &str) -> bool {
    let plain = |b: u8| if matches!(b, b'_' | b' ') { b'-' } else { b.to_ascii_lowercase() };
    a.bytes().map(plain).eq(b.bytes().map(plain))
}

/// A card's id: a work item id that is also a file name on every system.
pub fn card_id(value: &str) -> Result<String, Invalid> {
    let rule = "a card id is up to 64 letters, digits, '.', '_' or '-', and starts with a letter or digit";
    let id = fields::package(value).ok().filter(|id| id.len() <= 64 && !id.contains('/'));
    let id = id.ok_or(Invalid(rule))?;
    match id.split('.').next().unwrap_or_default().to_ascii_lowercase().as_bytes() {
        b"con"
        | b"prn"
        | b"aux"
        | b"nul"
        | [b'c', b'o', b'm', b'1'..=b'9']
        | [b'l', b'p', b't', b'1'..=b'9'] => {
            Err(Invalid("Windows cannot check out a file with this name: choose another card id"))
        }
        _ => Ok(id),
    }
}

/// An agent's or a human's handle, with or without `@`, as its slug.
pub fn handle(value: &str) -> Result<String, Invalid> {
    let value = value.trim();
    let rule = "a handle is up to 64 letters, digits, '.', '_' or '-', such as `lead`: no name or address";
    let name = fields::typed_agent(value).map_err(|_| Invalid(rule))?;
    Ok(id::slug(&name).into_owned())
}

/// The name of a role, an artifact or a step, in lower case.
pub(super) fn label(value: &str) -> Result<String, Invalid> {
    let rule = "a name is up to 64 letters, digits, '.', '_', '/' or '-', and starts and ends with a letter or digit";
    let is_whole = |name: &String| name.len() <= 64 && name.ends_with(|c: char| c.is_ascii_alphanumeric());
    fields::package(value).ok().filter(is_whole).map(|name| name.to_ascii_lowercase()).ok_or(Invalid(rule))
}

/// Hex digits, in one of these lengths.
pub(super) fn hex(value: &str, lengths: &[usize], rule: &'static str) -> Result<String, Invalid> {
    let is_valid = lengths.contains(&value.len()) && value.bytes().all(|b| b.is_ascii_hexdigit());
    is_valid.then(|| value.to_ascii_lowercase()).ok_or(Invalid(rule))
}

/// Text with each run of whitespace as one space, so that it cannot start a line of its own.
pub(crate) fn one_line(text: &str) -> String {
    joined(text.split_whitespace(), " ")
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl ToString>, between: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(between)
}

/// Adds an item to a list that holds each once.
pub(super) fn include<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
