//! The Markdown below the keys: a goal, the criteria, and whatever else the writer has to say.

use std::ops::Range;

use super::{Contract, ContractFile};
use crate::cards::names::{joined, one_line};
use crate::text;

/// A QA report has a line for each criterion and five more, and an entry has fifteen.
pub(crate) const MOST_CRITERIA: usize = 10;
/// Version 0.1 stored this as the one criterion of a task that had none.
const NO_CRITERION: &str = "The task is done.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Goal,
    Acceptance,
    Other,
}

struct Line<'a> {
    at: usize,
    text: &'a str,
    is_code: bool,
}

impl Line<'_> {
    fn bytes(&self) -> Range<usize> {
        self.at..self.at + self.text.len()
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    fn indent(&self) -> usize {
        let blanks = self.text.chars().take_while(|c| c.is_whitespace());
        blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }

    /// A line of `-` or `=`, which underlines a heading or divides the page.
    fn is_rule(&self) -> bool {
        let marks = self.text.trim();
        !self.is_code && marks.len() >= 3 && marks.chars().all(|c| "-=*_ ".contains(c))
    }
}

/// The lines of a text, by the heading that they stand under.
#[derive(Default)]
struct Sections<'a> {
    goal: Vec<&'a Line<'a>>,
    acceptance: Vec<&'a Line<'a>>,
    details: Vec<&'a Line<'a>>,
    /// The headings of the goal and of the criteria.
    headings: Vec<(Topic, &'a Line<'a>)>,
    /// Where each section starts, whatever its topic.
    starts: Vec<usize>,
}

impl<'a> Sections<'a> {
    fn of(lines: &'a [Line<'a>]) -> Sections<'a> {
        let mut sections = Sections::default();
        let mut topic = Topic::Other;
        let mut level = 0;
        for (place, line) in lines.iter().enumerate() {
            match heading(line, lines.get(place + 1)) {
                // It may group the criteria, but it is not one.
                Some((Topic::Other, deeper)) if topic == Topic::Acceptance && deeper > level => continue,
                Some((Topic::Other, deeper)) if topic == Topic::Goal && deeper > level => {}
                Some((Topic::Other, _)) => {
                    topic = Topic::Other;
                    sections.starts.push(line.at);
                }
                Some((found, depth)) => {
                    (topic, level) = (found, depth);
                    sections.headings.push((found, line));
                    sections.starts.push(line.at);
                    continue;
                }
                None => {}
            }
            match topic {
                Topic::Other => sections.details.push(line),
                _ if line.is_rule() => {}
                Topic::Goal => sections.goal.push(line),
                Topic::Acceptance => sections.acceptance.push(line),
            }
        }
        sections
    }
}

pub(super) fn read(text: &str, start: usize, contract: &mut Contract, file: &mut ContractFile) {
    let lines = lines(text, start);
    let Sections { goal, acceptance, mut details, headings, .. } = Sections::of(&lines);
    let criteria = criteria(&acceptance, &mut details);
    if let Some((bytes, _)) = criteria.get(MOST_CRITERIA) {
        let message = format!("there are {} criteria; the limit is 10, so split the card", criteria.len());
        file.reject(bytes.clone(), message);
    }
    details.sort_by_key(|line| line.at);
    contract.goal = paragraphs(&goal);
    contract.details = paragraphs(&details);
    contract.acceptance = criteria.into_iter().map(|(_, criterion)| criterion).collect();

    if contract.task {
        contract.goal = unquoted(&contract.goal);
    }
    if contract.acceptance == [NO_CRITERION] {
        contract.acceptance.clear();
        contract.task = true;
    }
    if contract.task {
        if contract.goal.is_empty() {
            contract.goal.clone_from(&contract.title);
        }
        return;
    }
    let wanted = [
        (Topic::Goal, contract.goal.is_empty(), "there is no goal: write it under `## Goal`"),
        (
            Topic::Acceptance,
            contract.acceptance.is_empty(),
            "there are no criteria: list them under `## Acceptance`",
        ),
    ];
    for (topic, _, message) in wanted.into_iter().filter(|(_, is_missing, _)| *is_missing) {
        let heading = headings.iter().find(|(found, _)| *found == topic);
        file.reject(heading.map_or(start..start, |(_, line)| line.bytes()), message);
    }
}

/// Puts `content` under a topic's heading, in place of all that is there. With no content, the heading goes too.
pub(super) fn set_section(body: &mut String, topic: Topic, content: &str) {
    let lines = lines(body, 0);
    let Sections { headings, starts, .. } = Sections::of(&lines);
    let end_of =
        |heading: &Line| starts.iter().copied().find(|&start| start > heading.at).unwrap_or(body.len());
    let own = headings.iter().filter(|(found, _)| *found == topic);
    let own: Vec<(String, Range<usize>)> =
        own.map(|(_, line)| (line.text.to_owned(), line.at..end_of(line))).collect();

    // A new goal goes before the criteria, and new criteria go last.
    let usual_heading = if topic == Topic::Goal { "## Goal" } else { "## Acceptance" };
    let usual_place =
        headings.first().filter(|_| topic == Topic::Goal).map_or(body.len(), |(_, line)| line.at);
    let (heading, place) =
        own.first().map_or((usual_heading, usual_place), |(heading, bytes)| (heading, bytes.start));
    own.iter().rev().for_each(|(_, bytes)| body.replace_range(bytes.clone(), ""));
    if !content.is_empty() {
        let is_after_gap = body[..place].trim().is_empty() || body[..place].ends_with("\n\n");
        let before = if is_after_gap { "" } else { "\n" };
        let after = if place < body.len() { "\n" } else { "" };
        body.insert_str(place, &format!("{before}{heading}\n{content}\n{after}"));
    }
}

/// Any text as it is written under `## Goal`. One whose own headings, comments or fences would be misread there is
/// put in a block quote.
pub(super) fn as_goal(goal: &str) -> String {
    let trial = format!("## Goal\n{goal}\n\n## Acceptance\n");
    let lines = lines(&trial, 0);
    let read = unquoted(&paragraphs(&Sections::of(&lines).goal));
    if read.split_whitespace().eq(goal.split_whitespace()) {
        return goal.to_owned();
    }
    joined(goal.lines().map(|line| format!("> {line}").trim_end().to_owned()), "\n")
}

/// A goal without its block quote, where all of it is in one.
fn unquoted(goal: &str) -> String {
    let inner = goal.lines().map(|line| line.strip_prefix("> ").or(line.strip_prefix('>')));
    inner.collect::<Option<Vec<&str>>>().map_or(goal.to_owned(), |lines| lines.join("\n"))
}

/// Splits the description of a task in another tracker into the criteria that it lists, and the rest of its text.
pub(crate) fn take_criteria(text: &str) -> (Vec<String>, String) {
    let lines = lines(text, 0);
    let Sections { goal, acceptance, details: mut rest, headings, .. } = Sections::of(&lines);
    let criteria = criteria(&acceptance, &mut rest);
    rest.extend(goal);
    rest.extend(headings.into_iter().filter(|(topic, _)| *topic == Topic::Goal).map(|(_, line)| line));
    rest.sort_by_key(|line| line.at);
    (criteria.into_iter().map(|(_, criterion)| criterion).collect(), paragraphs(&rest))
}

/// Without the lines that are HTML comments.
fn lines(text: &str, start: usize) -> Vec<Line<'_>> {
    let (mut lines, mut fence, mut is_comment) = (Vec::new(), None, false);
    for (at, line) in text::lines_at(text, start) {
        let trimmed = line.trim();
        if fence.is_none() && (is_comment || trimmed.starts_with("<!--")) {
            let after = line.split_once("-->").map(|(_, after)| after);
            is_comment = after.is_none();
            let after = after.filter(|after| !after.trim().is_empty());
            lines.extend(after.map(|text| Line { at: at + line.len() - text.len(), text, is_code: false }));
            continue;
        }
        let marker = ["```", "~~~"].into_iter().find(|marker| trimmed.starts_with(marker));
        let marker = marker.filter(|_| !trimmed.trim_start_matches('`').contains('`'));
        lines.push(Line { at, text: line.trim_end(), is_code: fence.or(marker).is_some() });
        fence = if fence == marker { None } else { fence.or(marker) };
    }
    lines
}

/// A heading's topic and level. The two topics are also known in bold, or before a colon.
fn heading(line: &Line, next: Option<&Line>) -> Option<(Topic, usize)> {
    if line.is_code || line.is_blank() || line.is_rule() || item(line).is_some() {
        return None;
    }
    let text = line.text.trim();
    let hashes = text.bytes().take_while(|&b| b == b'#').count();
    let name = one_line(text.trim_matches(|c: char| "#*_:".contains(c) || c.is_whitespace()));
    let topic = match name.to_ascii_lowercase().as_str() {
        "goal" | "goals" => Topic::Goal,
        "acceptance" | "acceptance criteria" | "criteria" => Topic::Acceptance,
        _ => Topic::Other,
    };
    let is_underlined = next.is_some_and(Line::is_rule) && line.indent() == 0 && !text.ends_with('.');
    let is_bold = text.starts_with("**") && text.trim_end_matches(':').ends_with("**") && !name.contains('*');
    match hashes {
        1.. if topic != Topic::Other || text[hashes..].starts_with([' ', '\t']) => Some((topic, hashes)),
        _ if is_underlined => Some((topic, 2)),
        _ if topic != Topic::Other || is_bold => Some((topic, 7)),
        _ => None,
    }
}

/// A list item's text, without its marker or its check box.
fn item<'a>(line: &Line<'a>) -> Option<&'a str> {
    let text = line.text.trim_start();
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match text.len() - unnumbered.len() {
        0 => text.strip_prefix(['-', '*', '+', '•', '–'])?,
        _ => unnumbered.strip_prefix(['.', ')'])?,
    };
    let is_item = !line.is_code && (rest.is_empty() || rest.starts_with(char::is_whitespace));
    let rest = rest.trim_start();
    is_item.then(|| ["[ ]", "[x]", "[X]"].iter().find_map(|tick| rest.strip_prefix(tick)).unwrap_or(rest))
}

/// The outermost items, each with what is nested in it. Without a list, each line is a criterion.
fn criteria<'a>(lines: &[&'a Line<'a>], details: &mut Vec<&'a Line<'a>>) -> Vec<(Range<usize>, String)> {
    let outermost = lines.iter().filter(|line| item(line).is_some()).map(|line| line.indent()).min();
    let mut found: Vec<(Range<usize>, String)> = Vec::new();
    let (mut is_in_item, mut follows_blank) = (false, true);
    for &line in lines {
        if !line.is_blank() {
            let is_nested = outermost.is_some_and(|indent| line.indent() >= indent + 2);
            let new = if outermost.is_some() { item(line) } else { Some(line.text) };
            is_in_item &= is_nested || !follows_blank;
            match (new, found.last_mut()) {
                (Some(text), _) if !(is_nested && is_in_item) => {
                    found.push((line.bytes(), text.to_owned()));
                    is_in_item = true;
                }
                (_, Some((_, criterion))) if is_in_item => criterion.extend([" ", line.text]),
                _ => details.push(line),
            }
        }
        follows_blank = line.is_blank();
    }
    let cleaned = found.into_iter().map(|(bytes, criterion)| (bytes, one_line(&criterion)));
    cleaned.filter(|(_, criterion)| !criterion.is_empty()).collect()
}

/// The lines, with one blank line wherever there were several.
fn paragraphs(lines: &[&Line]) -> String {
    let mut kept: Vec<&Line> = lines.to_vec();
    kept.dedup_by(|next, previous| !next.is_code && next.is_blank() && previous.is_blank());
    kept.iter().map(|line| line.text).collect::<Vec<_>>().join("\n").trim().to_owned()
}
