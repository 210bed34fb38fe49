//! The keys between the `---` lines.

use std::ops::Range;

use strum::VariantArray;

use super::yaml::{self, Node, Value};
use super::{Contract, ContractFile, OwnerType};
use crate::Invalid;
use crate::cards::names::{self, BUILT_IN_ROLES};

const KEYS: [&str; 17] = [
    "card",
    "title",
    "owner",
    "version",
    "owner_type",
    "risk",
    "tier",
    "parent",
    "depends_on",
    "owns",
    "budget",
    "roles",
    "priority",
    "shares",
    "review",
    "task",
    "source",
];
const REQUIRED: usize = 3;
pub(crate) const TITLE_CHARS: usize = 120;

/// A rule, and the value that breaks it.
type Broken = (Range<usize>, Invalid);

pub(super) fn read(text: &str, yaml: Range<usize>, contract: &mut Contract, file: &mut ContractFile) {
    let pairs = match yaml::parse(text, yaml) {
        Ok(Node { value: Value::Map(pairs), .. }) => pairs,
        Ok(node) => {
            return file.reject(node.bytes, "write one `key: value` on each line, such as `card: API-7`");
        }
        Err((bytes, message)) => return file.reject(bytes, message),
    };
    contract.owner_type = Some(OwnerType::Agent);
    contract.review = true;
    for (key, value) in &pairs {
        let written = scalar(key, Ok).unwrap_or_default();
        let Some(&name) = KEYS.iter().find(|name| names::same_word(name, written)) else {
            let distance = |name: &&str| strsim::osa_distance(name, &written.to_ascii_lowercase());
            let nearest = KEYS.into_iter().min_by_key(distance).unwrap_or_default();
            file.reject(key.bytes.clone(), format!("a contract has no such key; the nearest is `{nearest}`"));
            continue;
        };
        if file.keys.iter().any(|(seen, _)| *seen == name) {
            file.reject(key.bytes.clone(), format!("`{name}` is given twice"));
            continue;
        }
        file.keys.push((name, key.bytes.clone()));
        file.cut_values.extend(cut_by_comment(text, name, key, value));
        if matches!(value.value, Value::Null) {
            if KEYS[..REQUIRED].contains(&name) {
                let is_cut = file.cut_values.last().is_some_and(|(cut, _)| *cut == name);
                let advice = if is_cut { ": a value that starts with # needs quotes" } else { "" };
                file.reject(key.bytes.clone(), format!("`{name}` is empty{advice}"));
            }
        } else if let Err((bytes, rule)) = set(contract, name, value) {
            file.reject(bytes, format!("`{name}`: {rule}"));
        }
    }
    for name in &KEYS[..REQUIRED] {
        if file.keys.iter().all(|(seen, _)| seen != name) {
            file.reject(0..0, format!("`{name}` is missing"));
        }
    }
}

fn set(contract: &mut Contract, name: &str, node: &Node) -> Result<(), Broken> {
    match name {
        "card" => contract.card = scalar(node, names::card_id)?,
        "title" => contract.title = scalar(node, title)?,
        "owner" => contract.owner = scalar(node, names::handle)?,
        "version" => scalar(node, version)?,
        "owner_type" => contract.owner_type = Some(choice(node, "write agent, runner or human")?),
        "risk" => contract.risk = Some(choice(node, "write R0, R1, R2 or R3")?),
        "tier" => contract.tier = Some(choice(node, "write budget, standard or premium")?),
        "parent" => contract.parent = Some(scalar(node, names::card_id)?),
        "depends_on" => contract.depends_on = list(node, names::card_id)?,
        "owns" => contract.owns = list(node, str::parse)?,
        "shares" => contract.shares = list(node, str::parse)?,
        "priority" => contract.priority = Some(scalar(node, priority)?),
        "review" => contract.review = scalar(node, yes_or_no)?,
        "task" => contract.task = scalar(node, yes_or_no)?,
        "source" => contract.source = Some(scalar(node, |text| Ok(names::one_line(text)))?),
        "budget" => {
            for (unit, value) in map(node, "write it as {usd: 5, tool_calls: 300, hours: 4}")? {
                // A cap of 0 tries the unit alone, so that a wrong one is reported where it stands.
                scalar(unit, |unit| { contract.budget }.set(unit, "0"))?;
                if !matches!(value.value, Value::Null) {
                    let unit = scalar(unit, Ok)?;
                    scalar(value, |value| contract.budget.set(unit, value))?;
                }
            }
        }
        _ => {
            for (role, members) in map(node, "write it as {researcher: [agent-a]}")? {
                let holders = contract.roles.entry(scalar(role, declared_role)?).or_default();
                holders.extend(list(members, names::handle)?);
            }
        }
    }
    Ok(())
}

/// The comments that were meant as part of a value, as in `title: Fix issue #12` or `parent: #7`. A
/// comment that is meant as one has a space after its `#`.
fn cut_by_comment(text: &str, name: &'static str, key: &Node, value: &Node) -> Vec<(&'static str, usize)> {
    let ends = match (name, &value.value) {
        ("title" | "parent" | "depends_on" | "owns" | "shares", Value::Null) => {
            vec![key.bytes.end + usize::from(text[key.bytes.end..].starts_with(':'))]
        }
        ("title" | "depends_on" | "owns" | "shares", Value::Text(_)) => vec![value.bytes.end],
        ("depends_on" | "owns" | "shares", Value::List(items)) => {
            items.iter().map(|item| item.bytes.end).collect()
        }
        _ => Vec::new(),
    };
    let is_quoted = |end: usize| end == value.bytes.end && text[value.bytes.start..].starts_with(['"', '\'']);
    let comment = |end: usize| {
        let rest = text[end..].trim_start_matches([' ', '\t']);
        let is_glued = rest.strip_prefix('#')?.starts_with(char::is_alphanumeric);
        (is_glued && !is_quoted(end)).then_some((name, text.len() - rest.len()))
    };
    ends.into_iter().filter_map(comment).collect()
}

fn priority(text: &str) -> Result<u32, Invalid> {
    let number = text.strip_prefix(['P', 'p']).unwrap_or(text).parse();
    number.map_err(|_| Invalid("write a whole number; 0 is the most urgent"))
}

fn yes_or_no(text: &str) -> Result<bool, Invalid> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" => Ok(true),
        "false" | "no" => Ok(false),
        _ => Err(Invalid("write true or false")),
    }
}

fn title(text: &str) -> Result<String, Invalid> {
    let title = Some(names::one_line(text)).filter(|title| title.chars().count() <= TITLE_CHARS);
    title.ok_or(Invalid("a title has at most 120 characters"))
}

fn version(text: &str) -> Result<(), Invalid> {
    let rule = Invalid("this program reads version 1: correct it, or upgrade agent-board");
    matches!(text, "1" | "1.0").then_some(()).ok_or(rule)
}

fn declared_role(text: &str) -> Result<String, Invalid> {
    let role = Some(names::label(text)?).filter(|role| !BUILT_IN_ROLES.contains(&role.as_str()));
    role.ok_or(Invalid("owner, implementer, reviewer and human follow from the actions: choose another name"))
}

fn scalar<'a, T>(node: &'a Node, read: impl FnOnce(&'a str) -> Result<T, Invalid>) -> Result<T, Broken> {
    let value = match &node.value {
        Value::Text(text) => read(text),
        Value::Null => Err(Invalid("a value is missing")),
        _ => Err(Invalid("write one value here, in quotes if it has brackets, braces or a colon")),
    };
    value.map_err(|rule| (node.bytes.clone(), rule))
}

fn choice<T: VariantArray + Copy + Into<&'static str>>(node: &Node, rule: &'static str) -> Result<T, Broken> {
    scalar(node, |text| names::word(text, rule))
}

/// A YAML list, or one value with commas between the items.
fn list<T: PartialEq>(node: &Node, read: fn(&str) -> Result<T, Invalid>) -> Result<Vec<T>, Broken> {
    let mut items = Vec::new();
    match &node.value {
        Value::Null => {}
        Value::List(nodes) => {
            for node in nodes {
                names::include(&mut items, scalar(node, read)?);
            }
        }
        _ => scalar(node, |text| {
            self::items(text).try_for_each(|part| read(part).map(|item| names::include(&mut items, item)))
        })?,
    }
    Ok(items)
}

/// The parts of a text between commas or line ends. A comma within braces belongs to a pattern.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut braces = 0;
    let parts = text.split(move |c| {
        braces += i32::from(c == '{') - i32::from(c == '}');
        c == '\n' || (c == ',' && braces == 0)
    });
    parts.map(str::trim)
}

fn map<'a>(node: &'a Node, rule: &'static str) -> Result<&'a [(Node, Node)], Broken> {
    match &node.value {
        Value::Map(pairs) => Ok(pairs),
        _ => Err((node.bytes.clone(), Invalid(rule))),
    }
}
