//! Making a task's words fit for a contract, and saying what that took.

use std::collections::BTreeSet;

use super::backlog::Task;
use crate::Leaks;
use crate::cards::Terms;
use crate::cards::contract::{MOST_CRITERIA, TITLE_CHARS};
use crate::cards::names::one_line;
use crate::text::{self, cut};

/// An agent is given the whole goal with its claim, and has the link for more.
const GOAL_CHARS: usize = 16_000;
const CRITERION_CHARS: usize = 4000;
const LINK_CHARS: usize = 1000;
const REMARK_CHARS: usize = 300;

/// A task's title, goal, criteria, priority and link as terms. What had to change is added to its remarks.
pub(super) fn terms(task: &mut Task, leaks: &Leaks) -> Terms {
    let mut fitter = Fitter { leaks, remarks: Vec::new() };
    let whole_title = fitter.masked("title", &one_line(&task.title));
    let title = title(task, leaks);
    let mut goal = task.goal.clone();
    if whole_title.is_empty() {
        fitter.remarks.push("it has no title, so its id stands in".to_owned());
    } else if title != whole_title {
        fitter
            .remarks
            .push(format!("its title is cut to {TITLE_CHARS} characters, and its goal has all of it"));
        if !goal.starts_with(&task.title) {
            goal = format!("{}\n\n{goal}", task.title);
        }
    }

    let mut seen = BTreeSet::new();
    let mut criteria: Vec<String> =
        task.acceptance.iter().filter(|words| seen.insert(*words)).cloned().collect();
    if criteria.len() > MOST_CRITERIA {
        let count = criteria.len();
        fitter.remarks.push(format!(
            "it has {count} criteria, so the tenth holds the last {}",
            count + 1 - MOST_CRITERIA
        ));
        let last = criteria.split_off(MOST_CRITERIA - 1).join("; ");
        criteria.push(last);
    }
    fitter.masked("link", &format!("{} {}", task.link.as_deref().unwrap_or_default(), task.heading));
    let terms = Terms {
        title: Some(title),
        goal: Some(fitter.fitted("goal", goal.trim(), GOAL_CHARS)),
        acceptance: Some(
            criteria.iter().map(|words| fitter.fitted("criteria", words, CRITERION_CHARS)).collect(),
        ),
        source: link(task, leaks),
        priority: task.priority.map(|priority| priority.to_string()),
        ..Terms::default()
    };
    fitter.remarks.dedup();
    task.remarks.extend(fitter.remarks);
    terms
}

/// The title that a task's card gets.
pub(super) fn title(task: &Task, leaks: &Leaks) -> String {
    let words = if task.title.trim().is_empty() { &task.id } else { &task.title };
    cut(&leaks.mask_new(&one_line(words)), TITLE_CHARS)
}

/// The link that it gets. A heading is masked while it still has the letters and marks that show a leak.
pub(super) fn link(task: &Task, leaks: &Leaks) -> Option<String> {
    let heading = anchor(&leaks.mask_new(&task.heading));
    let link = format!("{}#{heading}", one_line(task.link.as_ref()?));
    Some(cut(&leaks.mask_new(link.trim_end_matches('#')), LINK_CHARS))
}

/// A heading as forges spell it in a link.
fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.flat_map(char::to_lowercase).map(|c| if c == ' ' { '-' } else { c }).collect()
}

/// A sentence of ours that quotes the source, as it may be printed and stored.
pub(super) fn sentence(words: &str, leaks: &Leaks) -> String {
    cut(&leaks.mask_new(&one_line(words)), REMARK_CHARS)
}

struct Fitter<'a> {
    leaks: &'a Leaks,
    remarks: Vec<String>,
}

impl Fitter<'_> {
    fn fitted(&mut self, part: &str, words: &str, most: usize) -> String {
        let masked = self.masked(part, words);
        if masked.chars().nth(most).is_some() {
            self.remarks.push(format!("its {part}: only the first {most} characters are kept"));
        }
        cut(&masked, most)
    }

    /// The remarks say what kind of thing was masked, and never repeat it.
    fn masked(&mut self, part: &str, words: &str) -> String {
        let masked = self.leaks.mask_new(words);
        if masked != words {
            let mut kinds = self.leaks.kinds_in_new(words);
            kinds.extend(text::unsafe_chars(words).into_iter().map(|(_, kind)| kind));
            let remark = |kind| format!("its {part}: what looks like {kind} is masked");
            self.remarks.extend(BTreeSet::from_iter(kinds).into_iter().map(remark));
        }
        masked
    }
}
