//! Changes one top-level key of a TOML file, and leaves all else byte for byte.

use std::ops::Range;

use toml::de::DeTable;

const BOM: char = '\u{FEFF}';

/// The file with a key set to `value`, which is TOML too. A new key goes first, where no table can claim it, below
/// its `comment`.
pub fn with_key(file: &str, key: &str, value: &str, comment: Option<&str>) -> String {
    let (mark, text) = split_bom(file);
    if let Some((_, old)) = find(text, key) {
        return format!("{mark}{}{value}{}", &text[..old.start], &text[old.end..]);
    }
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let comment = comment.map(|comment| format!("# {comment}{end}")).unwrap_or_default();
    format!("{mark}{comment}{key} = {value}{end}{text}")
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

/// Where a key is, in any letter case, and where its value is. A table of that name is no such key.
fn find(text: &str, key: &str) -> Option<(Range<usize>, Range<usize>)> {
    let table = DeTable::parse(text).ok()?.into_inner();
    let mut pairs = table.iter().filter(|(_, value)| !value.get_ref().is_table());
    let (name, value) = pairs.find(|(name, _)| name.get_ref().eq_ignore_ascii_case(key))?;
    Some((name.span(), value.span()))
}
