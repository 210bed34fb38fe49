//! Edits to a user's JSON file that leave every other byte as it is, comments too. The parser's own editor lays out
//! what it touches anew, so that `init --remove` could not give the file back; only its positions are used.

use std::ops::Range;

use agent_board_host::Result;
use bstr::{ByteSlice, ByteVec};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::file::{File, damaged};

/// What Gemini CLI and OpenCode take beyond JSON.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A member of an object, or an item of a list.
struct Member {
    /// A list's keys are its positions.
    key: String,
    /// Where its key begins, or else its value.
    start: usize,
    value: Range<usize>,
    /// Whether the line before it ends in a `//` comment.
    follows_comment: bool,
    /// Where the comma after it is.
    comma: Option<usize>,
}

impl File {
    /// A file with nothing in it is an empty object.
    pub fn json(&self) -> Result<Value> {
        match parse_to_ast(self.utf8()?, &CollectOptions::default(), &JSON_WITH_COMMENTS) {
            Ok(parsed) => match parsed.value.map_or(json!({}), Value::from) {
                object @ Value::Object(_) => Ok(object),
                _ => Err(self.damaged_at(0, "this is not a JSON object")),
            },
            Err(error) => {
                let cause = format!("this is not valid JSON: {}", error.kind().to_string().to_lowercase());
                Err(damaged(&self.path, error.line_display(), &cause))
            }
        }
    }

    /// Adds `value` to the list at `path`, or with a `key` to the object there. What is missing on the
    /// way is made.
    pub fn add_json(&mut self, path: &[&str], key: Option<&str>, value: Value) -> Result {
        self.json()?;
        let is_new = self.span(&[]).is_none();
        if is_new {
            self.start_object();
        }
        let Some(container) = self.span(path) else {
            let (last, above) = path.split_last().unwrap_or((&"", &[]));
            let wrapped = key.map_or_else(|| json!([value]), |key| json!({ key: value }));
            self.add_json(above, Some(last), wrapped)?;
            // The object that was started here is ours.
            if is_new {
                self.originals.remove(&pointer(&[]));
            }
            return Ok(());
        };
        if !self.text[container.clone()].starts_with(if key.is_some() { b"{" } else { b"[" }) {
            let wanted = if key.is_some() { "an object" } else { "a list" };
            return Err(self.damaged_at(container.start, &format!("`{}` is not {wanted}", path.join("."))));
        }
        let member = self.laid_out(key, &value, path.len() + 1);
        // After any comment, so that the comment stays with its own line.
        let end = self.text[..container.end - 1].trim_ascii_end().len();
        match self.members(&container).pop() {
            Some(Member { comma: Some(_), .. }) => self.text.insert_str(end, member + ","),
            Some(last) => {
                self.text.insert_str(end, member);
                self.text.insert_str(last.value.end, ",");
            }
            None => {
                if !is_new {
                    self.originals.insert(pointer(path), self.text[container.clone()].to_str_lossy().into());
                }
                let last_line = [self.line_end(), &self.indent_unit().repeat(path.len())].concat();
                self.text.replace_range(end..container.end - 1, member + &last_line);
            }
        }
        Ok(())
    }

    /// For a file that is blank, or has only comments.
    fn start_object(&mut self) {
        let end = self.line_end();
        if self.text.trim_ascii().is_empty() {
            self.text.clear();
        } else {
            self.mark_as_empty();
            self.text.push_str(end);
        }
        self.text.push_str(["{}", end].concat());
    }

    /// A member on a line of its own, with the line end before it.
    fn laid_out(&self, key: Option<&str>, value: &Value, depth: usize) -> String {
        let unit = self.indent_unit();
        let mut pretty = Vec::new();
        let formatter = PrettyFormatter::with_indent(unit.as_bytes());
        let _ = value.serialize(&mut Serializer::with_formatter(&mut pretty, formatter));
        let label = key.map(|key| format!("{}: ", json!(key))).unwrap_or_default();
        let member = format!("\n{label}{}", String::from_utf8_lossy(&pretty));
        member.replace('\n', &[self.line_end(), &unit.repeat(depth)].concat())
    }

    pub fn replace_json(&mut self, path: &[&str], value: &Value) {
        if let Some(span) = self.span(path) {
            self.text.replace_range(span, value.to_string());
        }
    }

    /// Removes the value at `path`, and whatever above it was made to hold it.
    pub fn remove_json(&mut self, path: &[&str]) {
        let Some((name, above)) = path.split_last() else { return self.clear() };
        let Some(container) = self.span(above) else { return };
        let members = self.members(&container);
        let Some(place) = members.iter().position(|member| member.key == *name) else { return };
        let member = &members[place];
        let mut start = self.text[..member.start].trim_ascii_end().len();
        let rest_of_line = self.text[member.value.end..].lines().next().unwrap_or_default();
        if member.follows_comment && !matches!(rest_of_line.trim_ascii(), b"" | b",") {
            // What follows must not become a part of the comment before.
            start = member.start;
        }
        // The later of the two goes first, so that the other stays where it is.
        member.comma.inspect(|comma| drop(self.text.drain(*comma..=*comma)));
        self.text.drain(start..member.value.end);
        if let Some(comma) = members[..place].last().and_then(|before| before.comma)
            && member.comma.is_none()
        {
            self.text.drain(comma..=comma);
        }
        if members.len() == 1 {
            self.tidy_emptied(above);
        }
    }

    /// An object or a list that has lost its last member gets its old text back, or else goes too.
    fn tidy_emptied(&mut self, path: &[&str]) {
        let Some(container) = self.span(path) else { return };
        let now = self.text[container.start + 1..container.end - 1].trim_ascii();
        match self.originals.remove(&pointer(path)) {
            Some(before) if before.contains(&*now.to_str_lossy()) => {
                self.text.replace_range(container, before)
            }
            None if now.is_empty() => self.remove_json(path),
            // It has gained a comment.
            _ => {}
        }
    }

    /// Where the value at `path` is.
    fn span(&self, path: &[&str]) -> Option<Range<usize>> {
        let whole =
            parse_to_ast(self.utf8().ok()?, &CollectOptions::default(), &JSON_WITH_COMMENTS).ok()?.value?;
        path.iter().try_fold(whole.start()..whole.end(), |above, name| {
            Some(self.members(&above).into_iter().rfind(|member| member.key == *name)?.value)
        })
    }

    /// In the order of the file.
    fn members(&self, container: &Range<usize>) -> Vec<Member> {
        let text = self.utf8().ok().and_then(|text| text.get(container.clone())).unwrap_or_default();
        let with_tokens = CollectOptions { tokens: true, ..CollectOptions::default() };
        let Ok(parsed) = parse_to_ast(text, &with_tokens, &JSON_WITH_COMMENTS) else { return Vec::new() };
        let tokens = parsed.tokens.unwrap_or_default();
        let member = |key: String, start: usize, value: &ast::Value| {
            let next = tokens.get(tokens.partition_point(|token| token.range.start < value.end()));
            let comma = next.filter(|next| next.token == Token::Comma);
            let previous = &tokens[tokens.partition_point(|token| token.range.end <= start) - 1];
            let comments = text[previous.range.end..start].trim_end();
            Member {
                key,
                follows_comment: comments.lines().next_back().is_some_and(|line| line.contains("//")),
                start: container.start + start,
                value: container.start + value.start()..container.start + value.end(),
                comma: comma.map(|comma| container.start + comma.range.start),
            }
        };
        match &parsed.value {
            Some(ast::Value::Object(object)) => {
                let pairs = object.properties.iter();
                pairs.map(|pair| member(pair.name.as_str().to_owned(), pair.start(), &pair.value)).collect()
            }
            Some(ast::Value::Array(list)) => {
                let items = list.elements.iter().enumerate();
                items.map(|(place, item)| member(place.to_string(), item.start(), item)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn indent_unit(&self) -> String {
        let text = self.utf8().unwrap_or_default();
        let mut indents = text.lines().filter_map(|line| Some(&line[..line.find('"')?]));
        indents.find(|indent| !indent.is_empty() && indent.trim().is_empty()).unwrap_or("  ").to_owned()
    }
}

/// None of the keys that we write has a character that a JSON pointer would escape.
pub fn pointer(path: &[&str]) -> String {
    path.iter().flat_map(|key| ["/", key]).collect()
}
