//! The output of `gh issue list --json`. It has only the fields that were asked for, and only some of the issues.

use std::collections::BTreeSet;

use serde_json::Value;

use super::backlog::{Backlog, Part, Source, Task, priority};
use crate::cards::{Format, SourceState};

/// How many issues `gh` lists unless it is told otherwise.
const USUAL_LIMIT: usize = 30;
/// The field that tells each part of a task.
const FIELDS: [(&str, Part); 5] = [
    ("body", Part::Description),
    ("labels", Part::Priority),
    ("assignees", Part::Holder),
    ("parent", Part::Parent),
    ("blockedBy", Part::Dependencies),
];
/// The fields that every version of `gh` has, and that a list should have.
const WANTED: [&str; 4] = ["body", "labels", "assignees", "url"];

/// `None` unless the text starts as a JSON array of objects does.
pub(super) fn read(text: &str, source: &Source) -> Option<Result<Backlog, String>> {
    let inner = text.trim_start().strip_prefix('[')?.trim_start();
    (inner.starts_with('{') || inner.trim_end() == "]").then(|| read_issues(text, source))
}

fn read_issues(text: &str, source: &Source) -> Result<Backlog, String> {
    let mut issues: Vec<Value> = serde_json::from_str(text)
        .map_err(|error| format!("it is not valid JSON at line {}", error.line()))?;
    if let Some(place) =
        issues.iter().position(|issue| !issue["number"].is_u64() || !issue["title"].is_string())
    {
        return Err(format!("its item {} lacks `number` or `title`", place + 1));
    }
    // The oldest issue is claimed first, and `gh` lists the newest first.
    issues.sort_by_key(|issue| issue["number"].as_u64());
    let home = issues.first().and_then(repository);
    let mut backlog = Backlog::new(Format::Github, source);
    backlog.source.key = home.unwrap_or(&source.key).to_owned();
    backlog.tasks = issues.iter().map(|issue| task(issue, home)).collect();
    backlog.keep_last_of_each_id();

    // The list may lack an issue that blocks one of its own, but each such link says whether that is closed.
    let mut names: BTreeSet<String> = backlog.tasks.iter().map(|task| task.name.clone()).collect();
    let linked = issues.iter().flat_map(|issue| nodes(&issue["blockedBy"]).chain([&issue["parent"]]));
    for node in linked.filter(|node| node["number"].is_u64()) {
        if names.insert(name(node, home)) {
            backlog.tasks.push(Task { is_bystander: true, ..task(node, home) });
        }
    }

    let is_missing =
        |field: &&str| !issues.is_empty() && issues.iter().all(|issue| issue.get(field).is_none());
    backlog.untold = FIELDS.iter().filter(|(field, _)| is_missing(field)).map(|(_, part)| *part).collect();
    let missing: Vec<&str> = WANTED.into_iter().filter(is_missing).collect();
    if !missing.is_empty() {
        backlog.remark(
            &source.name,
            format!("it lacks these fields, which --json can name: {}", missing.join(", ")),
        );
    }
    if issues.len() == USUAL_LIMIT {
        backlog.remark(&source.name, "it has 30 issues, which is where `gh` stops without --limit");
    }
    Ok(backlog)
}

fn task(issue: &Value, home: Option<&str>) -> Task {
    let text = |field: &str| issue[field].as_str().unwrap_or_default();
    let mut task = Task::with_id(&name(issue, home));
    task.title = text("title").to_owned();
    task.describe(&text("body").replace("\r\n", "\n"));
    task.link = issue["url"].as_str().map(str::to_owned);
    task.priority = nodes(&issue["labels"]).filter_map(|label| priority_of(label["name"].as_str()?)).min();
    task.depends_on = nodes(&issue["blockedBy"]).map(|node| name(node, home)).collect();
    task.parent = issue["parent"]["number"].is_u64().then(|| name(&issue["parent"], home));
    if ["closed", "merged"].contains(&&*text("state").to_ascii_lowercase()) || issue["closed"] == true {
        task.state = SourceState::Finished;
    }
    if nodes(&issue["assignees"]).next().is_some() {
        task.put_aside(SourceState::Taken, "it is assigned on GitHub");
    }
    if issue["blockedBy"]["totalCount"].as_u64() > Some(task.depends_on.len() as u64) {
        task.put_aside(SourceState::Deferred, "the list has only some of the issues that block it");
    }
    task
}

/// The items of a list, which some fields have under `nodes`.
fn nodes(field: &Value) -> impl Iterator<Item = &Value> {
    field.as_array().or(field["nodes"].as_array()).into_iter().flatten()
}

/// An issue's number, with its repository's name before it where that is another.
fn name(issue: &Value, home: Option<&str>) -> String {
    let number = &issue["number"];
    match repository(issue).filter(|own| home.is_some_and(|home| home != *own)) {
        Some(other) => format!("{}-{number}", crate::layout::file_name(other)),
        None => number.to_string(),
    }
}

fn repository(issue: &Value) -> Option<&str> {
    Some(issue["url"].as_str()?.rsplit_once("/issues/")?.0)
}

/// For labels such as `P1`, `priority: high` and `low-priority`.
fn priority_of(label: &str) -> Option<u32> {
    let label = label.to_ascii_lowercase();
    let mut words = label.split(|c: char| !c.is_ascii_alphanumeric());
    if label.contains("priority") {
        return words.find_map(priority);
    }
    words.next().filter(|word| word.len() == 2 && word.starts_with('p')).and_then(priority)
}
