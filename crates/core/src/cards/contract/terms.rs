//! Writing a contract from a few values: the options of `card add` and `card amend`, or a task of an imported backlog.

use std::ops::Range;

use super::yaml::{quoted, quoted_list};
use super::{Contract, ContractFile, body, front_matter, header, marked};
use crate::cards::names::one_line;
use crate::{Leaks, text};

/// The values to set in a contract. `None` leaves one as it is, and an empty one takes it out. They are checked when
/// the contract is read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the contract's keys and sections")]
pub struct Terms {
    pub card: Option<String>,
    pub title: Option<String>,
    pub owner: Option<String>,
    pub parent: Option<String>,
    pub priority: Option<String>,
    pub source: Option<String>,
    /// Each item of these three lists may hold several, between commas.
    pub depends_on: Option<Vec<String>>,
    pub owns: Option<Vec<String>>,
    pub shares: Option<Vec<String>>,
    pub review: Option<bool>,
    pub goal: Option<String>,
    pub acceptance: Option<Vec<String>>,
}

impl Terms {
    /// The text of a new task's contract.
    pub fn task(&self) -> String {
        let title = self.title.as_deref().unwrap_or_default();
        let blank = Contract { task: true, ..Contract::default() };
        let keys = self.keys().into_iter().filter(|(key, _)| *key != "review");
        let lines: String = keys.map(|(key, value)| key_line("", key, &value)).collect();
        let review = self.review.unwrap_or_default();
        format!("---\n{lines}task: true\nreview: {review}\n---\n{}", self.body(&blank, title, true))
    }

    /// A stored contract's text with these terms. Every line that they do not touch stays as it is.
    pub fn amended(&self, stored: &[u8], leaks: &Leaks) -> String {
        let file = ContractFile::parse(stored, leaks);
        let (Some(old), Some((yaml, body_start))) = (&file.contract, front_matter(&file.text)) else {
            return file.text;
        };
        let mut text = marked::unmarked(&file.text, yaml.clone());
        let mut keys = self.keys();
        let title = self.title.as_ref().unwrap_or(&old.title);
        let moves_goal = self.title.is_some() && old.has_title_as_goal();
        if moves_goal || self.goal.is_some() || self.acceptance.is_some() {
            let is_task = old.task || self.criteria(old).is_empty();
            keys.extend(is_task.then(|| ("task", "true".to_owned())));
            text.replace_range(body_start.., &format!("\n{}", self.body(old, title, is_task)));
        }

        let blocks = key_blocks(&text, &file, yaml.end);
        let first_line = blocks.first().map_or("", |(_, block)| &text[block.clone()]);
        let indent = first_line[..first_line.len() - first_line.trim_start().len()].to_owned();
        let new_keys = keys.iter().filter(|(key, _)| blocks.iter().all(|(known, _)| known != key));
        let new_lines: String = new_keys.map(|(key, value)| key_line(&indent, key, value)).collect();
        text.insert_str(yaml.end, &new_lines);
        for (key, block) in blocks.into_iter().rev() {
            if let Some((_, value)) = keys.iter().find(|(changed, _)| *changed == key) {
                text.replace_range(block, &key_line(&indent, key, value));
            }
        }
        text
    }

    /// Each key that is set, with its value as YAML.
    fn keys(&self) -> Vec<(&'static str, String)> {
        let scalar = |value: &Option<String>| {
            let line = one_line(value.as_ref()?);
            Some(if line.is_empty() { line } else { quoted(&line) })
        };
        let list = |values: &Option<Vec<String>>| {
            let items = values.as_ref()?.iter().flat_map(|value| header::items(value));
            let items: Vec<&str> = items.filter(|item| !item.is_empty()).collect();
            Some(if items.is_empty() { String::new() } else { quoted_list(items) })
        };
        let keys = [
            ("card", scalar(&self.card)),
            ("title", scalar(&self.title)),
            ("owner", scalar(&self.owner)),
            ("parent", scalar(&self.parent)),
            ("depends_on", list(&self.depends_on)),
            ("owns", list(&self.owns)),
            ("shares", list(&self.shares)),
            ("priority", scalar(&self.priority)),
            ("source", scalar(&self.source)),
            ("review", self.review.map(|review| review.to_string())),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    fn criteria(&self, old: &Contract) -> Vec<String> {
        let criteria = self.acceptance.as_ref().unwrap_or(&old.acceptance).iter();
        criteria.map(|criterion| one_line(criterion)).filter(|criterion| !criterion.is_empty()).collect()
    }

    /// The Markdown below the keys. A task whose goal is its title has none written.
    fn body(&self, old: &Contract, title: &str, is_task: bool) -> String {
        let goal = match &self.goal {
            Some(goal) => goal.trim(),
            None if old.has_title_as_goal() => "",
            None => &old.goal,
        };
        let goal = if goal.is_empty() && !is_task { title } else { goal };
        let criteria: String =
            self.criteria(old).iter().map(|criterion| format!("- {criterion}\n")).collect();

        let mut sections = Vec::new();
        if !goal.is_empty() {
            sections.push(format!("## Goal\n{}\n", body::as_goal(goal)));
        }
        if !criteria.is_empty() {
            sections.push(format!("## Acceptance\n{criteria}"));
        }
        if !old.details.is_empty() {
            // Without a heading of their own, the details would be read as part of the section above them.
            let place = if old.details.starts_with("## ") { sections.len() } else { 0 };
            sections.insert(place, format!("{}\n", old.details));
        }
        sections.join("\n")
    }
}

impl Contract {
    /// Version 0.1 put a word before a title that could be read as Markdown.
    fn has_title_as_goal(&self) -> bool {
        self.goal == self.title || self.goal.strip_prefix("Task: ") == Some(&self.title)
    }
}

fn key_line(indent: &str, key: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!("{indent}{key}: {value}\n") }
}

/// The whole lines that each key takes with its value, without the comments and blank lines that follow.
fn key_blocks(text: &str, file: &ContractFile, yaml_end: usize) -> Vec<(&'static str, Range<usize>)> {
    let line_start = |key: &Range<usize>| text[..key.start].rfind('\n').map_or(0, |end| end + 1);
    let starts: Vec<usize> = file.keys.iter().map(|(_, key)| line_start(key)).chain([yaml_end]).collect();
    let block = |bounds: &[usize]| {
        let lines = text::lines_at(&text[..bounds[1]], bounds[0]);
        let own = lines.filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
        bounds[0]..own.last().map_or(bounds[0], |(at, line)| at + line.len() + 1)
    };
    file.keys.iter().map(|(name, _)| *name).zip(starts.windows(2).map(block)).collect()
}
