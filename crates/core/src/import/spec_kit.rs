//! spec-kit's `tasks.md`: a checklist whose lines have ids such as `T014`, and whose order is that of the file.

use super::backlog::{Backlog, Source};
use super::checklist::{List, is_id};
use crate::cards::Format;

/// Marks a task that may run beside its neighbours.
const PARALLEL: &str = "[P]";

/// `None` unless the first of the outer items has such an id, or at least half of them have.
pub(super) fn read(list: &List, source: &Source) -> Option<Backlog> {
    let outer: Vec<_> = list.items.iter().enumerate().filter(|(_, item)| item.parent.is_none()).collect();
    let have_ids: Vec<bool> = outer.iter().map(|(_, item)| Line::of(item.words).id.is_some()).collect();
    if have_ids.first() != Some(&true) && have_ids.iter().filter(|has_id| **has_id).count() * 2 < outer.len()
    {
        return None;
    }
    let mut backlog = list.backlog_of(Format::SpecKit, source, |words| {
        let line = Line::of(words);
        (line.id, line.title)
    });

    // A step is one task, or neighbours under one heading that are all marked. Each waits for the open step before it.
    let is_parallel = |words| Line::of(words).is_parallel;
    let steps = outer
        .chunk_by(|(_, a), (_, b)| a.heading == b.heading && is_parallel(a.words) && is_parallel(b.words));
    let mut step_before: Vec<String> = Vec::new();
    for step in steps {
        let mut open = Vec::new();
        for (place, _) in step {
            let task = &mut backlog.tasks[*place];
            if task.is_open_work() {
                task.depends_on.extend_from_slice(&step_before);
                open.push(task.name.clone());
            }
        }
        if !open.is_empty() {
            step_before = open;
        }
    }
    Some(backlog)
}

/// `T014 [P] [US1] Create the model`, taken apart.
struct Line<'a> {
    id: Option<&'a str>,
    is_parallel: bool,
    title: &'a str,
}

impl<'a> Line<'a> {
    fn of(words: &'a str) -> Line<'a> {
        let mut line = Line { id: None, is_parallel: false, title: words };
        loop {
            let (first, rest) = line.title.split_once(char::is_whitespace).unwrap_or((line.title, ""));
            let word = first.trim_matches(['*', '`', ':', '.']);
            if line.id.is_none() && is_task_id(word) {
                line.id = Some(word);
            } else if word.eq_ignore_ascii_case(PARALLEL) {
                line.is_parallel = true;
            } else if !is_story(word) {
                return line;
            }
            line.title = rest.trim_start();
        }
    }
}

fn is_task_id(word: &str) -> bool {
    let digits = word.strip_prefix(['T', 't']).and_then(|number| number.get(..3));
    is_id(word) && digits.is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_digit()))
}

/// A tag such as `[US1]`. The link back names the story's heading instead.
fn is_story(word: &str) -> bool {
    let upper = word.to_ascii_uppercase();
    upper
        .strip_prefix("[US")
        .and_then(|rest| rest.strip_suffix(']'))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}
