//! Writing a contract from a few values: the options of `card add` and `card amend`, or a task of an imported backlog.

use std::ops::Range;

use super::body::Topic;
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
        let mut body = String::new();
        self.set_sections(&mut body, self.goal.as_deref());
        let keys = self.keys().into_iter().filter(|(key, _)| *key != "review");
        let lines: String = keys.map(|(key, value)| key_line("", key, &value)).collect();
        let review = self.review.unwrap_or_default();
        format!("---\n{lines}task: true\nreview: {review}\n---\n{body}")
    }

    /// A stored contract's text with these terms. Every line that they do not touch stays as it is.
    pub fn amended(&self, stored: &[u8], leaks: &Leaks) -> String {
        let file = ContractFile::parse(stored, leaks);
        let (Some(old), Some((yaml, body_start))) = (&file.contract, front_matter(&file.text)) else {
            return file.text;
        };
        let mut text = marked::unmarked(&file.text, yaml.clone());
        let mut keys = self.keys();
        let is_task = old.task || self.criteria().is_some_and(|criteria| criteria.is_empty());
        let moves_goal = self.title.is_some() && old.has_title_as_goal();
        // A task whose goal is its title has none written, but any other contract must.
        let title = if is_task { "" } else { self.title.as_ref().unwrap_or(&old.title) };
        let goal = self.goal.as_deref().map(str::trim).or(moves_goal.then_some(""));
        let goal = goal.map(|goal| if goal.is_empty() { title } else { goal });
        if goal.is_some() || self.acceptance.is_some() {
            keys.extend(is_task.then(|| ("task", "true".to_owned())));
            let mut body = text.split_off(body_start).trim_start_matches('\n').to_owned();
            self.set_sections(&mut body, goal);
            text += &format!("\n{body}");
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

    /// The criteria that are set, each as an item of a list.
    fn criteria(&self) -> Option<Vec<String>> {
        let lines = self.acceptance.as_ref()?.iter().map(|criterion| one_line(criterion));
        Some(lines.filter(|line| !line.is_empty()).map(|line| format!("- {line}")).collect())
    }

    fn set_sections(&self, body: &mut String, goal: Option<&str>) {
        if let Some(criteria) = self.criteria() {
            body::set_section(body, Topic::Acceptance, &criteria.join("\n"));
        }
        if let Some(goal) = goal {
            body::set_section(body, Topic::Goal, &body::as_goal(goal.trim()));
        }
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
