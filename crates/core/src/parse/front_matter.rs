//! The front matter. Only the canonical spelling is valid, but any spelling whose meaning is plain
//! still reads, so that a hand-written note stays on the board while someone mends it.

use std::ops::Range;

use super::Report;
use crate::text::{body_start, is_fence};
use crate::{Code, Entry, Invalid, Timestamp, fields, id, text};

const KEYS: [&str; 9] = ["ts", "agent", "session", "packages", "kind", "branch", "pr", "links", "resolves"];
const REQUIRED_KEYS: usize = 8;

#[derive(Clone)]
struct Value<'a> {
    key: &'static str,
    text: &'a str,
    bytes: Range<usize>,
}

/// The values as written, in the order of `KEYS`.
pub(super) struct Fields<'a>([Option<Value<'a>>; KEYS.len()]);

pub(super) fn read<'a>(report: &mut Report<'a>) -> Option<(Fields<'a>, usize)> {
    let text = report.text;
    let mut lines = text::lines_at(text, 0).skip_while(|(_, line)| line.trim().is_empty());
    let opening = lines.next().filter(|(_, line)| is_fence(line));
    if opening != Some((0, "---")) {
        report.add(
            0..0,
            Code::FrontMatter,
            if opening.is_some() {
                "there is whitespace before or after the first ---"
            } else {
                "the file does not start with a --- line"
            },
        );
    }
    opening?;
    let Some(body_start) = body_start(text) else {
        report.add(0..3, Code::FrontMatter, "the front matter has no closing --- line");
        return None;
    };

    let mut fields = Fields(Default::default());
    let mut latest = 0;
    for (at, line) in lines {
        let whole = at..at + line.len();
        if is_fence(line) {
            if line != "---" {
                report.add(whole.clone(), Code::FrontMatter, "there is whitespace after ---");
            }
            for (key, _) in KEYS[..REQUIRED_KEYS].iter().zip(&fields.0).filter(|(_, value)| value.is_none()) {
                report.add(whole.clone(), Code::FrontMatter, format!("the key `{key}` is missing"));
            }
            break;
        }
        let Some((written_key, rest)) = line.split_once(':') else {
            report.add(whole, Code::FrontMatter, "this line is not `key: value`");
            continue;
        };
        let Some(place) = KEYS.iter().position(|key| key.eq_ignore_ascii_case(written_key.trim())) else {
            report.add(at..at + written_key.len(), Code::FrontMatter, "this key is not part of the format");
            continue;
        };
        let (key, value) = (KEYS[place], rest.trim());
        if fields.0[place].is_some() {
            report.add(whole, Code::FrontMatter, format!("the key `{key}` appears twice"));
            continue;
        }
        if place < latest {
            report.add(whole, Code::FrontMatter, format!("`{key}` must come before `{}`", KEYS[latest]));
        } else if written_key != key || rest.strip_prefix(' ') != Some(value) {
            report.add(whole, Code::FrontMatter, format!("write `{key}:`, one space, and the value alone"));
        }
        latest = latest.max(place);
        let start = at + line.len() - rest.trim_start().len();
        fields.0[place] = Some(Value { key, text: value, bytes: start..start + value.len() });
    }
    Some((fields, body_start))
}

impl Fields<'_> {
    /// Checks every value, then gives the entry if the essential ones could be read.
    pub(super) fn into_entry(self, id: Option<&str>, body: &str, report: &mut Report) -> Option<Entry> {
        let [ts_value, agent_value, session, packages, kind, branch, pr, links, resolves] = self.0;
        let ts = ts_value.as_ref().and_then(|value| {
            value.scalar(report, str::parse::<Timestamp>, |text, _| Timestamp::from_canonical(text).is_some())
        });
        let agent = agent_value.as_ref().and_then(|value| value.scalar(report, fields::agent, is_same));
        let kind = kind.and_then(|value| {
            value.scalar(report, str::parse::<crate::Kind>, |text, kind| text == kind.as_str())
        });
        let session = session.and_then(|value| value.nullable(report, fields::session, is_same));
        let branch = branch.and_then(|value| value.nullable(report, fields::branch, is_same));
        let pr = pr
            .and_then(|value| value.nullable(report, fields::pr, |text, number| text == number.to_string()));
        let mut list =
            |value: Option<Value>, item| value.map(|value| value.list(report, item)).unwrap_or_default();
        let packages = list(packages, fields::package as fn(&str) -> _);
        let links = list(links, fields::link);
        let resolves = list(resolves, fields::entry_id);

        let (id, ts, agent) = (id?, ts?, agent?);
        let named = id::parse(id)?;
        if named.stamp != ts {
            report.add(ts_value?.bytes, Code::IdMismatch, "`ts` differs from the stamp in the file's name");
        }
        if named.slug != id::slug(&agent) {
            report.add(
                agent_value?.bytes,
                Code::IdMismatch,
                "`agent` differs from the slug in the file's name",
            );
        }
        let (id, body) = (id.to_owned(), body.to_owned());
        Some(Entry { id, ts, agent, session, packages, kind: kind?, branch, pr, links, resolves, body })
    }
}

fn is_same<T: AsRef<str>>(text: &str, value: &T) -> bool {
    text == value.as_ref()
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

impl Value<'_> {
    fn complain(&self, report: &mut Report, why: &str) {
        report.add(self.bytes.clone(), Code::Field, format!("`{}`: {why}", self.key));
    }

    fn scalar<T>(
        &self,
        report: &mut Report,
        parse: fn(&str) -> Result<T, Invalid>,
        is_canonical: fn(&str, &T) -> bool,
    ) -> Option<T> {
        let parsed = parse(self.text).or_else(|_| parse(unquoted(self.text)));
        match &parsed {
            Ok(value) if is_canonical(self.text, value) => {}
            Ok(_) if self.key == "ts" => {
                self.complain(report, "write it as YYYY-MM-DDTHH:MM:SSZ, without quotes")
            }
            Ok(_) if self.key == "kind" => self.complain(report, "write it in lower case, without quotes"),
            Ok(_) => self.complain(report, "write the bare value, without quotes or signs"),
            Err(rule) => self.complain(report, rule.0),
        }
        parsed.ok()
    }

    fn nullable<T>(
        &self,
        report: &mut Report,
        parse: fn(&str) -> Result<T, Invalid>,
        is_canonical: fn(&str, &T) -> bool,
    ) -> Option<T> {
        match self.text {
            "null" => None,
            "" | "~" => {
                self.complain(report, "write null for no value");
                None
            }
            _ => self.scalar(report, parse, is_canonical),
        }
    }

    fn list(&self, report: &mut Report, parse: fn(&str) -> Result<String, Invalid>) -> Vec<String> {
        let bracketed = self.text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let inner = bracketed.unwrap_or(if self.text == "null" { "" } else { self.text });
        let (mut items, mut invalid) = (Vec::new(), None);
        for written in inner.split(',').map(str::trim).filter(|written| !written.is_empty()) {
            match parse(written).or_else(|_| parse(unquoted(written))) {
                Ok(item) => items.push(item),
                Err(rule) => invalid = Some(rule),
            }
        }
        let is_resolves = self.key == "resolves";
        let is_bare_id = is_resolves && items == [self.text];
        let is_canonical = match bracketed {
            Some("") => true,
            Some(inner) => inner.split(", ").eq(&items),
            None => is_bare_id,
        };
        if let Some(rule) = invalid {
            self.complain(report, rule.0);
        } else if is_resolves && items.is_empty() {
            self.complain(report, "leave the key out when it is empty");
        } else if !is_canonical {
            self.complain(
                report,
                "write the list as [] or [a, b], with spaces and brackets in a value percent-encoded",
            );
        }
        items
    }
}
