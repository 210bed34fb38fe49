//! A Backlog.md folder: a Markdown file with YAML keys for each task.

use super::backlog::{Backlog, Source, Task, priority};
use super::decode;
use crate::cards::contract::front_matter;
use crate::cards::contract::yaml::{self, Node, Value};
use crate::cards::names::joined;
use crate::cards::{Format, SourceState};

/// The folders whose Markdown files are read, beside `config.yml`.
pub const FOLDERS: [&str; 3] = ["tasks", "completed", "drafts"];

/// Only these keys are parsed. Others need not be valid YAML: Backlog.md itself takes `assignee: @name`.
const TASK_KEYS: [&str; 8] =
    ["id", "title", "status", "priority", "ordinal", "dependencies", "parent_task_id", "references"];
const CONFIG_KEYS: [&str; 2] = ["statuses", "default_status"];
/// The statuses that mean the same in any project, in lower case.
const OPEN: [&str; 5] = ["", "to do", "todo", "open", "ready"];
const FINISHED: [&str; 4] = ["done", "won't do", "cancelled", "canceled"];
/// A status that has one of these words ends no task, even where it is the project's last.
const PUT_OFF: [&str; 7] = ["block", "hold", "wait", "defer", "pause", "icebox", "later"];

/// `None` where the folder has neither a task nor statuses.
pub(super) fn read(files: &[(String, Vec<u8>)], source: &Source) -> Option<Backlog> {
    let mut backlog = Backlog::new(Format::BacklogMd, source);
    let mut config = Keys::default();
    let mut documents = Vec::new();
    for (path, content) in files {
        let read = decode(content).and_then(|text| match path.split_once('/') {
            None => Keys::read(&text, &CONFIG_KEYS).map(|keys| config = keys),
            Some((_, name)) if name.eq_ignore_ascii_case("readme.md") => Ok(()),
            Some(_) => Document::read(path, &text).map(|document| documents.push(document)),
        });
        if let Err(cause) = read {
            backlog.pass_over(path, cause);
        }
    }
    documents.sort_by_cached_key(Document::order);
    backlog.tasks = documents.iter().map(|document| document.task(&config, source)).collect();
    (!backlog.tasks.is_empty() || !config.0.is_empty()).then_some(backlog)
}

/// Whether a text is one task's file. Its criteria would otherwise be read as a checklist.
pub(super) fn is_task(text: &str) -> bool {
    Document::read("", text).is_ok_and(|document| !document.keys.one("status").is_empty())
}

/// Each key with its values, of which most have one.
#[derive(Default)]
struct Keys(Vec<(String, Vec<String>)>);

impl Keys {
    fn read(text: &str, wanted: &[&str]) -> Result<Keys, &'static str> {
        let mut is_wanted = false;
        let lines = text.lines().filter(|line| {
            if line.starts_with(|c: char| c.is_alphabetic() || "\"'".contains(c)) {
                let key = line.split(':').next().unwrap_or_default().trim().trim_matches(['"', '\'']);
                is_wanted = wanted.contains(&&*key.to_ascii_lowercase());
            }
            is_wanted
        });
        let kept = joined(lines, "\n");
        match yaml::parse(&kept, 0..kept.len()).map_err(|_| "its keys are not YAML")?.value {
            Value::Map(pairs) => {
                let named =
                    |(key, value): &(Node, Node)| (texts(key).concat().to_ascii_lowercase(), texts(value));
                Ok(Keys(pairs.iter().map(named).collect()))
            }
            _ => Ok(Keys::default()),
        }
    }

    fn all(&self, key: &str) -> &[String] {
        self.0.iter().find(|(own, _)| own == key).map_or(&[], |(_, values)| values)
    }

    fn one(&self, key: &str) -> &str {
        self.all(key).first().map_or("", String::as_str)
    }
}

fn texts(node: &Node) -> Vec<String> {
    match &node.value {
        Value::Text(text) => vec![text.clone()],
        Value::List(items) => items.iter().flat_map(texts).collect(),
        Value::Null | Value::Map(_) => Vec::new(),
    }
}

/// A task's file.
struct Document<'a> {
    path: &'a str,
    keys: Keys,
    body: String,
}

impl<'a> Document<'a> {
    fn read(path: &'a str, text: &str) -> Result<Document<'a>, &'static str> {
        let (yaml, body_start) = front_matter(text).ok_or("it has no keys between two --- lines")?;
        let keys = Keys::read(&text[yaml], &TASK_KEYS)?;
        if keys.one("id").is_empty() {
            return Err("it has no `id`");
        }
        Ok(Document { path, keys, body: text[body_start..].to_owned() })
    }

    /// As its own board shows it: by `ordinal`, and then by number.
    fn order(&self) -> (i64, Vec<u64>) {
        let ordinal = self.keys.one("ordinal").parse::<f64>().map_or(i64::MAX, |ordinal| ordinal as i64);
        (ordinal, numbers(self.keys.one("id")).unwrap_or_default())
    }

    fn task(&self, config: &Keys, source: &Source) -> Task {
        let keys = &self.keys;
        let mut task = Task::with_id(keys.one("id"));
        task.title = keys.one("title").to_owned();
        task.link = source.link(&format!("/{}", self.path));
        task.is_bystander = self.path.starts_with("drafts/");
        if !task.is_bystander {
            task.name = name(&task.id);
        }
        let dependencies = keys.all("dependencies").iter().flat_map(|ids| ids.split(','));
        task.depends_on = dependencies.map(|id| name(id.trim())).collect();
        task.parent = keys.all("parent_task_id").first().map(|id| name(id));
        task.priority = priority(keys.one("priority"));
        if task.priority.is_none() && !keys.one("priority").is_empty() {
            task.remarks
                .push(format!("its priority `{}` is not known, and is left out", keys.one("priority")));
        }

        let (first, rest) = self.body.trim_start().split_once('\n').unwrap_or_default();
        task.describe(if first.trim_end().eq_ignore_ascii_case("## Description") {
            rest
        } else {
            &self.body
        });
        task.add_to_goal("See: ", &keys.all("references").join(", "));
        task.acceptance =
            task.acceptance.iter().map(|criterion| without_number(criterion).to_owned()).collect();

        // A project's last status is the one that ends a task.
        let status = keys.one("status");
        let is = |other: &str| !other.is_empty() && status.to_lowercase() == other.to_lowercase();
        let is_last = config.all("statuses").last().is_some_and(|last| is(last));
        let is_first = is(config.one("statuses")) || is(config.one("default_status"));
        let is_put_off = PUT_OFF.iter().any(|word| status.to_lowercase().contains(word));
        if self.path.starts_with("completed/")
            || (is_last && !is_put_off)
            || FINISHED.contains(&&*status.to_lowercase())
        {
            task.state = SourceState::Finished;
        } else if !is_first && !OPEN.contains(&&*status.to_lowercase()) {
            let state = if is_put_off { SourceState::Deferred } else { SourceState::Taken };
            task.put_aside(state, format!("it is `{status}` in Backlog.md"));
        }
        task
    }
}

/// One name for `task-7`, `BACK-7` and `back-007`, since a project that changes its prefix keeps its numbers.
fn name(id: &str) -> String {
    match numbers(id).filter(|_| !id.to_ascii_lowercase().starts_with("draft-")) {
        Some(numbers) => format!("task-{}", joined(numbers, ".")),
        None => id.to_owned(),
    }
}

fn numbers(id: &str) -> Option<Vec<u64>> {
    id.rsplit('-').next()?.split('.').map(|number| number.parse().ok()).collect()
}

/// A criterion reads `#1 text`.
fn without_number(criterion: &str) -> &str {
    let is_number = |word: &str| word.strip_prefix('#').is_some_and(|digits| digits.parse::<u32>().is_ok());
    criterion.split_once(' ').filter(|(first, _)| is_number(first)).map_or(criterion, |(_, rest)| rest)
}
