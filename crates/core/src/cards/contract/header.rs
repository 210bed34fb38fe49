//! The keys between the `---` lines.

use std::ops::Range;

use super::yaml::{self, Node, Value};
use super::{Contract, ContractFile, OwnerType};
use crate::Invalid;
use crate::cards::names::{self, BUILT_IN_ROLES};

const KEYS: [&str; 12] = [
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
];
const REQUIRED: usize = 3;
const TITLE_CHARS: usize = 120;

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
        if matches!(value.value, Value::Null) {
            if KEYS[..REQUIRED].contains(&name) {
                file.reject(key.bytes.clone(), format!("`{name}` is empty"));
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
        "owner_type" => contract.owner_type = Some(scalar(node, str::parse)?),
        "risk" => contract.risk = Some(scalar(node, str::parse)?),
        "tier" => contract.tier = Some(scalar(node, str::parse)?),
        "parent" => contract.parent = Some(scalar(node, names::card_id)?),
        "depends_on" => contract.depends_on = list(node, names::card_id)?,
        "owns" => contract.owns = list(node, str::parse)?,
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
            let mut braces = 0;
            let parts = text.split(|c| {
                braces += i32::from(c == '{') - i32::from(c == '}');
                c == '\n' || (c == ',' && braces == 0)
            });
            parts
                .into_iter()
                .try_for_each(|part| read(part.trim()).map(|item| names::include(&mut items, item)))
        })?,
    }
    Ok(items)
}

fn map<'a>(node: &'a Node, rule: &'static str) -> Result<&'a [(Node, Node)], Broken> {
    match &node.value {
        Value::Map(pairs) => Ok(pairs),
        _ => Err((node.bytes.clone(), Invalid(rule))),
    }
}
