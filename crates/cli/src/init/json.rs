//! Edits to a user's JSON file that leave every other byte as it is. The parser's own editor lays out
//! what it touches anew, so that `init --remove` could not give the file back; only its positions are used.

use std::ops::Range;

use agent_board_host::Result;
use bstr::{ByteSlice, ByteVec};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use serde_json::{Value, json};

use super::file::{File, damaged};

impl File {
    /// A file with nothing in it is an empty object.
    pub fn json(&self) -> Result<Value> {
        let text = self.utf8()?;
        match serde_json::from_str(if text.trim().is_empty() { "{}" } else { text }) {
            Ok(value @ Value::Object(_)) => Ok(value),
            Ok(_) => Err(self.damaged_at(0, "this is not a JSON object")),
            Err(error) => Err(damaged(&self.path, error.line(), &format!("this is not valid JSON: {error}"))),
        }
    }

    /// Adds `value` to the list at `path`, or with a `key` to the object there. What is missing on the
    /// way is made.
    pub fn add_json(&mut self, path: &[&str], key: Option<&str>, value: Value) -> Result {
        self.json()?;
        if self.text.trim_ascii().is_empty() {
            self.text = ["{}", self.line_end()].concat().into();
        }
        let Some(container) = self.span(path) else {
            let (last, above) = path.split_last().unwrap_or((&"", &[]));
            return self.add_json(
                above,
                Some(last),
                key.map_or_else(|| json!([value]), |key| json!({ key: value })),
            );
        };
        if !self.text[container.clone()].starts_with(if key.is_some() { b"{" } else { b"[" }) {
            let wanted = if key.is_some() { "an object" } else { "a list" };
            return Err(self.damaged_at(container.start, &format!("`{}` is not {wanted}", path.join("."))));
        }
        let last = self.members(&container).pop().map(|(_, last)| last.end);
        let (unit, end) = (self.indent_unit(), self.line_end());
        let mut pretty = Vec::new();
        let _ = value.serialize(&mut Serializer::with_formatter(
            &mut pretty,
            PrettyFormatter::with_indent(unit.as_bytes()),
        ));
        let label = key.map(|key| format!("{}: ", json!(key))).unwrap_or_default();
        let member = format!("\n{label}{}", String::from_utf8_lossy(&pretty));
        let member = member.replace('\n', &[end, &unit.repeat(path.len() + 1)].concat());
        match last {
            Some(after) => self.text.insert_str(after, format!(",{member}")),
            None => self.text.replace_range(
                container.start + 1..container.end - 1,
                [&member, end, &unit.repeat(path.len())].concat(),
            ),
        }
        Ok(())
    }

    pub fn replace_json(&mut self, path: &[&str], value: &Value) {
        if let Some(span) = self.span(path) {
            self.text.replace_range(span, value.to_string());
        }
    }

    /// Removes the value at `path`, and whatever above it that leaves empty.
    pub fn remove_json(&mut self, path: &[&str]) {
        let Some((name, above)) = path.split_last() else { return self.text.clear() };
        let Some(container) = self.span(above) else { return };
        let members = self.members(&container);
        match members.iter().position(|(key, _)| key == name) {
            None => {}
            Some(_) if members.len() == 1 => self.remove_json(above),
            Some(0) => {
                let comma =
                    members[0].1.end + self.text[members[0].1.end..].find_byte(b',').unwrap_or_default();
                self.text.replace_range(container.start + 1..=comma, "");
            }
            Some(place) => self.text.replace_range(members[place - 1].1.end..members[place].1.end, ""),
        }
    }

    /// Where the value at `path` is. A list's keys are its positions.
    fn span(&self, path: &[&str]) -> Option<Range<usize>> {
        let whole = self.text.len() - self.text.trim_ascii_start().len()..self.text.trim_ascii_end().len();
        path.iter().try_fold(whole, |above, name| {
            Some(self.members(&above).into_iter().rfind(|(key, _)| key == name)?.1)
        })
    }

    /// In the order of the file.
    fn members(&self, container: &Range<usize>) -> Vec<(String, Range<usize>)> {
        let text = self.utf8().ok().and_then(|text| text.get(container.clone())).unwrap_or_default();
        let span = |value: &ast::Value| container.start + value.start()..container.start + value.end();
        match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
            .ok()
            .and_then(|file| file.value)
        {
            Some(ast::Value::Object(object)) => object
                .properties
                .iter()
                .map(|pair| (pair.name.as_str().to_owned(), span(&pair.value)))
                .collect(),
            Some(ast::Value::Array(list)) => list
                .elements
                .iter()
                .enumerate()
                .map(|(place, item)| (place.to_string(), span(item)))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn indent_unit(&self) -> String {
        let text = self.utf8().unwrap_or_default();
        let mut indents =
            text.lines().filter_map(|line| Some(&line[..line.find(|c: char| !c.is_whitespace())?]));
        indents.find(|indent| !indent.is_empty()).unwrap_or("  ").to_owned()
    }
}
