//! Finds each problem of a configuration, with its place. Serde stops at its first error, so every value is
//! tried alone, and the others still count.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, Deserializer};

use super::Config;
use crate::problem::MOST_OF_ONE_CODE;
use crate::{Code, Leaks, Problem};

const LONGEST_KEY_SHOWN: usize = 80;

/// The part of a file's table that [`Config`] accepts, with its keys in lower case, and what is wrong with the rest.
pub(super) fn sound_part<'t>(text: &'t str, table: DeTable<'t>) -> (DeTable<'t>, Vec<Problem>) {
    let defaults = serde_json::to_value(Config::default()).unwrap_or_default();
    let mut check = Check { text, defaults: &defaults, problems: Vec::new() };
    let sound = check.table(&[], table, &defaults);
    check.problems.sort_by_key(|problem| (problem.line, problem.column));
    (sound, check.problems)
}

pub(super) fn deserialize(table: DeTable) -> Result<Config, toml::de::Error> {
    Config::deserialize(Deserializer::from(Spanned::new(0..0, table)))
}

struct Check<'a> {
    text: &'a str,
    /// It has every key, and so tells which are known and what sort of value each takes.
    defaults: &'a Value,
    problems: Vec<Problem>,
}

impl Check<'_> {
    fn table<'t>(&mut self, above: &[&str], table: DeTable<'t>, defaults: &Value) -> DeTable<'t> {
        let mut sound = DeTable::new();
        for (key, value) in table {
            let (name, value) = in_plain_spelling(&key, value);
            let path = [above, &[&name]].concat();
            match defaults.get(&name) {
                None => self.unknown_key(&path, key.span(), value.get_ref()),
                Some(default) => {
                    if let Some(value) = self.value(&path, value, default) {
                        merge(&mut sound, Spanned::new(key.span(), name.into()), value);
                    }
                }
            }
        }
        sound
    }

    fn value<'t>(
        &mut self,
        path: &[&str],
        value: Spanned<DeValue<'t>>,
        default: &Value,
    ) -> Option<Spanned<DeValue<'t>>> {
        let bytes = value.span();
        let sound = match value.into_inner() {
            DeValue::Table(table) if default.is_object() => DeValue::Table(self.table(path, table, default)),
            DeValue::Array(items) if default.is_array() => {
                let is_sound = |item: &Spanned<DeValue>| {
                    let alone = DeValue::Array([item.clone()].into_iter().collect());
                    self.accepts(path, alone, item.span(), default)
                };
                DeValue::Array(items.into_iter().filter(is_sound).collect())
            }
            // Serde would take a list for a table's values in order.
            _ if default.is_object() => {
                self.reject(path, bytes, how_to_write(default));
                return None;
            }
            other if self.accepts(path, other.clone(), bytes.clone(), default) => other,
            _ => return None,
        };
        Some(Spanned::new(bytes, sound))
    }

    /// Tries a file that has this value alone, and reports why that fails.
    fn accepts(&mut self, path: &[&str], value: DeValue, bytes: Range<usize>, default: &Value) -> bool {
        let in_table = |value, key: &&str| {
            DeValue::Table(DeTable::from_iter([(
                Spanned::new(0..0, key.to_string().into()),
                Spanned::new(0..0, value),
            )]))
        };
        let file = path.iter().rev().fold(value, in_table);
        let Some(Err(error)) = file.as_table().cloned().map(deserialize) else { return true };
        // Serde's own messages repeat the value, which may be a secret.
        let rule =
            if error.message().starts_with("invalid ") { how_to_write(default) } else { error.message() };
        self.reject(path, bytes, rule);
        false
    }

    fn reject(&mut self, path: &[&str], bytes: Range<usize>, rule: &str) {
        self.report(Code::Config, bytes, |_| format!("`{}`: {rule}", path.join(".")));
    }

    fn unknown_key(&mut self, path: &[&str], bytes: Range<usize>, value: &DeValue) {
        match (path, value.as_bool()) {
            (["strict"], Some(true)) => {}
            (["strict"], _) => {
                let message = "`strict` does nothing, as the strict rules always apply";
                let problem = Problem::at(self.text, bytes, Code::UnknownKey, message);
                self.problems.push(Problem { fix: "remove the line, as `agent-board init` does", ..problem });
            }
            _ => self.report(Code::UnknownKey, bytes, |defaults| {
                let shown: String =
                    Leaks::default().mask(&path.join(".")).chars().take(LONGEST_KEY_SHOWN).collect();
                format!(
                    "unknown key `{}`; the nearest is `{}`",
                    shown.escape_debug(),
                    nearest_key(&shown, defaults)
                )
            }),
        }
    }

    /// `message` is given the defaults, and is not called once there are enough problems of this code.
    fn report(&mut self, code: Code, bytes: Range<usize>, message: impl FnOnce(&Value) -> String) {
        if self.problems.iter().filter(|problem| problem.code == code).count() < MOST_OF_ONE_CODE {
            self.problems.push(Problem::at(self.text, bytes, code, message(self.defaults)));
        }
    }
}

/// A key in lower case, and its value. A quoted `"a.b"` is read as the dotted key that was meant.
fn in_plain_spelling<'t>(
    key: &Spanned<DeString>,
    value: Spanned<DeValue<'t>>,
) -> (String, Spanned<DeValue<'t>>) {
    let name = key.get_ref().to_ascii_lowercase();
    let Some((table, inner)) = name.split_once('.') else { return (name, value) };
    let pair = (Spanned::new(key.span(), inner.to_owned().into()), value);
    (table.to_owned(), Spanned::new(key.span(), DeValue::Table(DeTable::from_iter([pair]))))
}

/// A table or a list that the file has in two spellings keeps the content of both.
fn merge<'t>(table: &mut DeTable<'t>, key: Spanned<DeString<'t>>, value: Spanned<DeValue<'t>>) {
    let bytes = value.span();
    match (table.get_mut(&key).map(Spanned::get_mut), value.into_inner()) {
        (Some(DeValue::Table(earlier)), DeValue::Table(more)) => {
            more.into_iter().for_each(|(key, value)| merge(earlier, key, value))
        }
        (Some(DeValue::Array(earlier)), DeValue::Array(more)) => {
            more.into_iter().for_each(|item| earlier.push(item))
        }
        (_, value) => drop(table.insert(key, Spanned::new(bytes, value))),
    }
}

fn how_to_write(default: &Value) -> &'static str {
    match default {
        Value::Bool(_) => "write true or false, without quotes",
        Value::Number(_) => "write a number above 0, without quotes",
        Value::Null | Value::String(_) => "write a text in double quotes",
        Value::Array(_) => "write a list, with each item in quotes, as in ['a', 'b']",
        Value::Object(_) => "write it as a table, with its name in [brackets] on a line of its own",
    }
}

/// Compares the last parts, so that a key in the wrong table finds its place.
fn nearest_key(name: &str, defaults: &Value) -> String {
    let mut keys = Vec::new();
    for (key, value) in defaults.as_object().into_iter().flatten() {
        keys.push(key.clone());
        keys.extend(value.as_object().into_iter().flatten().map(|(inner, _)| format!("{key}.{inner}")));
    }
    let last_part = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    keys.into_iter()
        .min_by_key(|key| strsim::osa_distance(&last_part(key), &last_part(name)))
        .unwrap_or_default()
}
