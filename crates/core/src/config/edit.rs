//! Changes one key of a TOML file, and leaves all else byte for byte.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

const BOM: char = '\u{FEFF}';

/// The file with a key set to `value`, which is TOML too. A new key goes first, where no table can claim it, below
/// its `comment`.
pub fn with_key(file: &str, key: &str, value: &str, comment: Option<&str>) -> String {
    let (mark, text) = split_bom(file);
    if let Some((_, old)) = find(text, key) {
        return format!("{mark}{}{value}{}", &text[..old.start], &text[old.end..]);
    }
    let end = line_ending(text);
    let comment = comment.map(|comment| format!("# {comment}{end}")).unwrap_or_default();
    format!("{mark}{comment}{key} = {value}{end}{text}")
}

/// The same for a key of a table. A new table goes last.
pub fn with_key_in_table(file: &str, table: &str, key: &str, value: &str) -> String {
    let (mark, text) = split_bom(file);
    let end = line_ending(text);
    let parsed = DeTable::parse(text).map(Spanned::into_inner).unwrap_or_default();
    let Some((name, inner)) = pair(&parsed, table) else {
        let gap = match text {
            "" => String::new(),
            _ if text.ends_with('\n') => end.to_owned(),
            _ => end.repeat(2),
        };
        return format!("{mark}{text}{gap}[{table}]{end}{key} = {value}{end}");
    };
    let splice =
        |bytes: Range<usize>, new: &str| [mark, &text[..bytes.start], new, &text[bytes.end..]].concat();
    let members = inner.get_ref().as_table();
    if let Some((_, old)) = members.and_then(|members| pair(members, key)) {
        return splice(old.span(), value);
    }
    if text[inner.span()].starts_with('{') {
        let comma = if members.is_some_and(DeTable::is_empty) { "" } else { "," };
        let inside = inner.span().start + 1;
        return splice(inside..inside, &format!(" {key} = {value}{comma}"));
    }
    if text[..name.span().start].trim_end_matches(' ').ends_with('[') {
        let line_end = text[name.span().end..].find(end).map_or(text.len(), |rest| name.span().end + rest);
        return splice(line_end..line_end, &format!("{end}{key} = {value}"));
    }
    // The table is made of dotted keys.
    format!("{mark}{}.{key} = {value}{end}{text}", &text[name.span()])
}

/// The file without a key's line. The line above goes too where it is this very `comment`.
pub fn without_key(file: &str, key: &str, comment: &str) -> String {
    let (mark, text) = split_bom(file);
    let Some((name, value)) = find(text, key) else { return file.to_owned() };
    let mut above: Vec<&str> =
        text[..name.start].split_inclusive('\n').filter(|line| line.ends_with('\n')).collect();
    above.pop_if(|line| line.trim_end().strip_prefix("# ") == Some(comment));
    let below = text[value.end..].split_once('\n').map_or("", |(_, below)| below);
    [mark, &above.concat(), below].concat()
}

fn split_bom(file: &str) -> (&str, &str) {
    file.split_at(if file.starts_with(BOM) { BOM.len_utf8() } else { 0 })
}

fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// A key in any letter case, and its value.
fn pair<'a, 't>(
    table: &'a DeTable<'t>,
    key: &str,
) -> Option<(&'a Spanned<DeString<'t>>, &'a Spanned<DeValue<'t>>)> {
    table.iter().find(|(name, _)| name.get_ref().eq_ignore_ascii_case(key))
}

/// Where a top-level key is, and where its value is. A table of that name is no such key.
fn find(text: &str, key: &str) -> Option<(Range<usize>, Range<usize>)> {
    let table = DeTable::parse(text).ok()?.into_inner();
    let (name, value) = pair(&table, key).filter(|(_, value)| !value.get_ref().is_table())?;
    Some((name.span(), value.span()))
}
