//! beads' `issues.jsonl`: one JSON object on each line.

use serde_json::Value;

use super::backlog::{Backlog, Source, Task, priority};
use crate::Timestamp;
use crate::cards::{Format, SourceState};

/// The types of row that beads keeps for its own machinery, and never offers as work.
const NO_WORK: [&str; 8] = ["agent", "event", "gate", "merge-request", "message", "molecule", "rig", "role"];
/// The fields that go into the goal after the description, each with its label.
const FURTHER_TEXTS: [(&str, &str); 3] =
    [("design", "Design: "), ("notes", "Notes: "), ("external_ref", "See: ")];

/// `None` unless a row has an `id` and a `title`, and the text starts with a row or with a merge's marker.
pub(super) fn read(text: &str, source: &Source, now: Timestamp) -> Option<Backlog> {
    if !text.trim_start().starts_with(['{', '<']) {
        return None;
    }
    let mut backlog = Backlog::new(Format::Beads, source);
    let mut dated = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let row: Value = serde_json::from_str(line).unwrap_or_default();
        if row["_type"].as_str().is_some_and(|kind| kind != "issue") {
            continue;
        }
        match row["id"].as_str().filter(|_| row["title"].is_string()) {
            Some(id) => dated.push((time(&row["created_at"]), task(id, &row, source, now))),
            None => {
                backlog.pass_over(format!("line {number}"), "it is no JSON object with an `id` and a `title`")
            }
        }
    }
    dated.sort_by_key(|(created, _)| *created);
    backlog.tasks = dated.into_iter().map(|(_, task)| task).collect();
    backlog.keep_last_of_each_id();
    (!backlog.tasks.is_empty()).then_some(backlog)
}

fn task(id: &str, row: &Value, source: &Source, now: Timestamp) -> Task {
    let text = |field: &str| row[field].as_str().unwrap_or_default().replace("\r\n", "\n");
    let mut task = Task::with_id(id);
    task.title = text("title");
    task.link = source.link(&format!("#{id}"));
    task.describe(&text("description"));
    task.describe(&format!("# Acceptance\n{}", text("acceptance_criteria")));
    for (field, label) in FURTHER_TEXTS {
        task.add_to_goal(label, &text(field));
    }
    task.priority = priority(row["priority"].to_string().trim_matches('"').trim_end_matches(".0"));
    if task.priority.is_none() && !row["priority"].is_null() {
        task.remarks.push("its priority is no number, and is left out".to_owned());
    }
    let is_passing = ["ephemeral", "wisp", "is_template"].iter().any(|flag| row[flag] == true);
    task.is_bystander = is_passing || NO_WORK.contains(&&*text("issue_type").to_ascii_lowercase());

    match text("status").trim().to_ascii_lowercase().as_str() {
        "" | "open" => {}
        "closed" | "tombstone" => task.state = SourceState::Finished,
        status @ ("in_progress" | "hooked") => {
            task.put_aside(SourceState::Taken, format!("it is `{status}` in beads"))
        }
        status => task.put_aside(SourceState::Deferred, format!("it is `{status}` in beads")),
    }
    if row["pinned"] == true {
        task.put_aside(SourceState::Deferred, "it is `pinned` in beads");
    }
    if let Some(until) = time(&row["defer_until"]).filter(|until| *until > now) {
        task.put_aside(SourceState::Deferred, format!("it is deferred until {until}"));
    }
    row["dependencies"].as_array().into_iter().flatten().for_each(|link| add_link(&mut task, link));
    task
}

fn add_link(task: &mut Task, link: &Value) {
    let Some(other) = link["depends_on_id"].as_str().map(str::to_owned) else {
        return task.remarks.push("one of its dependencies names nothing, and is left out".to_owned());
    };
    match link["type"].as_str().unwrap_or("blocks").to_ascii_lowercase().as_str() {
        "blocks" | "waits-for" => task.depends_on.push(other),
        "conditional-blocks" => {
            task.put_aside(SourceState::Deferred, format!("it is to run only if {other} fails"))
        }
        "parent-child" if task.parent.is_none() => task.parent = Some(other),
        "parent-child" => {
            task.remarks.push(format!("a card has one parent, so {other} is left out as its second"))
        }
        // The other types, such as `related`, do not order work.
        _ => {}
    }
}

fn time(field: &Value) -> Option<Timestamp> {
    field.as_str()?.parse().ok()
}
