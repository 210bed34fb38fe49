//! A Markdown checklist: each list item that has a box is a task, and one that is nested in another is a part of it.

use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::backlog::{Backlog, Source, Task};
use crate::cards::names::{joined, one_line};
use crate::cards::{Format, SourceState, hashed_id};
use crate::text;

/// The items of a Markdown file that have a box.
pub(super) struct List<'a> {
    pub items: Vec<Item<'a>>,
    /// The numbers of the lines that have an empty box and are no list item, as in a code block.
    strays: Vec<usize>,
}

pub(super) struct Item<'a> {
    /// What is between its brackets, without spaces.
    mark: &'a str,
    /// Its first line after the box.
    pub words: &'a str,
    /// Its further lines, without the items that are nested in it.
    further: Vec<&'a str>,
    /// The place of the item that it is nested in.
    pub parent: Option<usize>,
    /// The line of the heading that it stands under, without its `#`.
    pub heading: &'a str,
}

impl<'a> List<'a> {
    /// `None` where no list item has a box.
    pub fn read(text: &'a str) -> Option<List<'a>> {
        let (starts, items) = boxed_items(text);
        let mut list = List { items, strays: Vec::new() };
        let mut starts = starts.into_iter().enumerate().peekable();
        // The items that the line is in, the innermost last, each with its end.
        let mut around: Vec<(usize, usize)> = Vec::new();
        for (number, (at, line)) in (1..).zip(text::lines_at(text, 0)) {
            let line_end = at + line.len();
            let first_word = line_end - line.trim_start().len();
            while around.last().is_some_and(|(_, end)| *end <= first_word) {
                around.pop();
            }
            let outer = around.last().map(|(place, _)| *place);
            if let Some((place, bytes)) = starts.next_if(|(_, bytes)| bytes.start < line_end) {
                list.items[place].parent = outer;
                around.push((place, bytes.end));
                continue;
            }
            if boxed(line.trim_start_matches(['>', ' ', '\t'])).is_some_and(|(mark, _)| mark.is_empty()) {
                list.strays.push(number);
            }
            if let Some(place) = outer {
                list.items[place].further.push(line);
            }
        }
        (!list.items.is_empty()).then_some(list)
    }

    pub fn backlog(&self, source: &Source) -> Backlog {
        self.backlog_of(Format::Checklist, source, split_id)
    }

    /// It has a task for each item, at the same place. `split` takes an item's words apart into its id and its title.
    pub fn backlog_of(&self, format: Format, source: &Source, split: Split) -> Backlog {
        let mut backlog = Backlog::new(format, source);
        let mut names = BTreeSet::new();
        for (place, item) in self.items.iter().enumerate() {
            let (id, words) = split(item.words);
            let mut task = item.task(id, words, source);
            if !names.insert(task.name.to_ascii_lowercase()) {
                task.name = format!("item {place}");
            }
            let parent =
                item.parent.map(|parent| &backlog.tasks[parent]).filter(|parent| !parent.is_bystander);
            task.parent = parent.map(|parent| parent.name.clone());
            if id.is_none() {
                task.context =
                    format!("{} {}", text::fold(item.heading), parent.map_or("", |parent| &parent.id));
            }
            backlog.tasks.push(task);
        }
        for number in &self.strays {
            backlog.remark(format!("line {number}"), "it has a box, but is no list item, and so is no task");
        }
        backlog
    }
}

pub(super) type Split = fn(&str) -> (Option<&str>, &str);

impl Item<'_> {
    fn task(&self, id: Option<&str>, words: &str, source: &Source) -> Task {
        let (words, depends_on) = split_dependencies(words);
        let further = dedented(&self.further);
        let title =
            one_line(if words.is_empty() { further.lines().next().unwrap_or_default() } else { words });
        let mut task = match id {
            Some(id) => Task::with_id(id),
            None => Task::with_id(&hashed_id(&text::fold(title.trim_matches('~')))),
        };
        if !further.is_empty() {
            task.describe(&format!("{words}\n{further}"));
        }
        match self.mark {
            "x" | "X" | "✓" | "✔" => task.state = SourceState::Finished,
            "" if title.starts_with("~~") && title.ends_with("~~") => {
                task.put_aside(SourceState::Deferred, "it is struck out");
            }
            "" => {}
            mark @ ("/" | "~") => task.put_aside(SourceState::Taken, format!("its box is `[{mark}]`")),
            mark => task.put_aside(SourceState::Deferred, format!("its box is `[{mark}]`")),
        }
        task.is_bystander = title.is_empty() && id.is_none();
        task.title = title;
        task.depends_on = depends_on;
        task.link = source.link("");
        task.heading = self.heading.to_owned();
        task
    }
}

/// Each item that has a box, beside the bytes that it takes with all that is nested in it.
fn boxed_items(text: &str) -> (Vec<Range<usize>>, Vec<Item<'_>>) {
    let mut found = Vec::new();
    let mut heading = "";
    for (event, bytes) in Parser::new(text).into_offset_iter() {
        let whole = text[bytes.clone()].trim_start();
        let first_line = || whole.lines().next().unwrap_or_default();
        match event {
            Event::Start(Tag::Heading { .. }) => heading = first_line().trim_matches(['#', ' ']),
            Event::Start(Tag::Item) => {
                let Some((mark, words)) = boxed(first_line()) else { continue };
                let item = Item { mark, words, further: Vec::new(), parent: None, heading };
                found.push((bytes.end - whole.len()..bytes.end, item));
            }
            _ => {}
        }
    }
    found.into_iter().unzip()
}

/// What is in a line's box, and the words after it. A letter other than `x`, as in `[P]`, makes a tag and no box.
fn boxed(line: &str) -> Option<(&str, &str)> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let unmarked = unnumbered.strip_prefix(['-', '*', '+', '.', ')']).unwrap_or(unnumbered);
    let (mark, words) = unmarked.trim_start().strip_prefix('[')?.split_once(']')?;
    let mark = mark.trim();
    let is_mark = mark.eq_ignore_ascii_case("x")
        || (mark.chars().count() <= 1 && !mark.contains(char::is_alphanumeric));
    (is_mark && !words.starts_with('(')).then_some((mark, words.trim()))
}

/// An id such as `API-7` counts before a colon, or in bold or brackets. Bare, it may be a word such as `GPT-4`.
fn split_id(words: &str) -> (Option<&str>, &str) {
    const STANDARDS: [&str; 5] = ["aes", "iso", "rfc", "sha", "utf"];
    let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    let id = first.trim_matches(['*', '`', '[', ']', ':']);
    let is_set_off = first.ends_with(['*', ']', ':']);
    let is_ticket = match id.split_once('-') {
        Some((letters, _)) => !STANDARDS.contains(&&*letters.to_ascii_lowercase()),
        None => id.strip_prefix('T').is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit())),
    };
    if is_set_off && is_ticket && is_id(id) { (Some(id), rest.trim_start()) } else { (None, words) }
}

/// Letters, and then a number, as in `API-7`, `T014` or `T034a`.
pub(super) fn is_id(word: &str) -> bool {
    let after_letters = word.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let number = after_letters.strip_prefix('-').unwrap_or(after_letters);
    after_letters.len() < word.len()
        && number.starts_with(|c: char| c.is_ascii_digit())
        && number.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'.')
}

/// The ids in each `(depends on T012, T013)`. The words lose such remarks where they end them, and say nothing else.
fn split_dependencies(words: &str) -> (&str, Vec<String>) {
    const OPENING: &str = "(depends on";
    let mut kept = words;
    let mut depends_on = Vec::new();
    for (start, _) in words.to_ascii_lowercase().rmatch_indices(OPENING) {
        let Some((inner, after)) = kept[start + OPENING.len()..].split_once(')') else { continue };
        let parts = inner.split([' ', ',', ':', '–']).map(|part| part.trim_matches(['*', '`', '.']));
        // In a range such as `T012-T015`, the order of the list already has the tasks in between.
        let parts = parts.flat_map(|part| if is_id(part) { vec![part] } else { part.split('-').collect() });
        let (ids, others): (Vec<&str>, Vec<&str>) = parts.partition(|part| is_id(part));
        let says_more =
            others.iter().any(|word| !["", "and", "&"].contains(word)) || !["", ".", " "].contains(&after);
        if !ids.is_empty() && !says_more {
            kept = &kept[..start];
        }
        depends_on.splice(..0, ids.into_iter().map(str::to_owned));
    }
    (kept.trim_end(), depends_on)
}

fn dedented(lines: &[&str]) -> String {
    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let least = lines.iter().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or_default();
    let lines = lines.iter().map(|line| line.get(least..).unwrap_or_default());
    joined(lines, "\n").trim_end().to_owned()
}
