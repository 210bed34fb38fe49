//! The one read at the start of work, cut to a fixed size on any board.

mod sections;

use agent_board_host::{Result, counted};
use agent_board_store::reader::Shown;
use agent_board_store::{Freshness, Reader};
use serde::Serialize;

use crate::context::Context;
use crate::frame;
use crate::init::spelling;

pub const BYTES: usize = 2000;
const PACKAGES_BYTES: usize = 48;
const TEXT_BYTES: usize = 160;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Brief {
    /// Who asked, where they are named.
    pub agent: Option<String>,
    /// Whether that agent holds the work items already.
    pub has_started: bool,
    /// The most relevant first.
    pub sections: Vec<Section>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Section {
    pub name: &'static str,
    #[serde(skip)]
    title: &'static str,
    /// How many there are in all.
    pub total: usize,
    pub lines: Vec<Line>,
    /// The command that shows the rest, where some are left out.
    pub more: Option<String>,
    /// How many lines it gets in each round of filling.
    #[serde(skip)]
    share: usize,
}

/// Other agents' words.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Line {
    /// Of an entry or a card.
    pub id: String,
    pub text: String,
}

impl Line {
    fn new(id: &str, about: &str, text: &str) -> Line {
        Line { id: id.to_owned(), text: format!("{about}: {}", frame::clip(text, TEXT_BYTES)) }
    }

    fn of(shown: &Shown, with_text: bool) -> Line {
        let entry = &shown.entry;
        let packages = frame::clip(&entry.packages.join(","), PACKAGES_BYTES);
        let about = format!("{}{} {packages}", shown.mark(), entry.kind).trim_end().to_owned();
        if !with_text {
            return Line { id: entry.id.clone(), text: about };
        }
        let mut line = Line::new(&entry.id, &about, &entry.summary());
        if let unseen @ 1.. = entry.body.matches('\n').count() {
            line.text += &format!(" (+{})", counted(unseen, "line", "lines"));
        }
        line
    }
}

pub struct Request<'a> {
    pub agent: Option<&'a str>,
    pub packages: &'a [String],
    pub freshness: Freshness,
}

impl Brief {
    /// More than can be shown: [`Brief::cut`] comes next.
    pub async fn read(context: &Context<'_>, request: &Request<'_>) -> Result<Brief> {
        let gather =
            async |reader: &Reader| sections::gather(reader, reader.cards().await?, request, context.now());
        let mut brief = context.read(request.freshness, gather).await?;
        let program = spelling::in_use(context);
        for section in &mut brief.sections {
            section.more = section.more.take().map(|arguments| format!("{program} {arguments}"));
        }
        Ok(brief)
    }

    /// As much as `render` puts in `bytes`. Sections take turns, so that a long one crowds out no other.
    pub fn cut(&self, bytes: usize, render: &dyn Fn(&Brief) -> String) -> String {
        let mut counts = vec![0; self.sections.len()];
        // Very long work item ids or commands can leave no room even for the headings.
        while !counts.is_empty() && render(&self.with(&counts)).len() > bytes {
            counts.pop();
        }
        loop {
            let before = counts.clone();
            for place in (0..counts.len()).flat_map(|place| vec![place; self.sections[place].share]) {
                counts[place] += 1;
                if counts[place] > self.sections[place].lines.len()
                    || render(&self.with(&counts)).len() > bytes
                {
                    counts[place] -= 1;
                }
            }
            if counts == before {
                return render(&self.with(&counts));
            }
        }
    }

    fn with(&self, counts: &[usize]) -> Brief {
        let cut = |(section, count): (&Section, &usize)| Section {
            lines: section.lines[..*count].to_vec(),
            more: section.more.clone().filter(|_| *count < section.total),
            ..*section
        };
        let sections = self.sections.iter().zip(counts).map(cut).collect();
        Brief { agent: self.agent.clone(), sections, ..*self }
    }

    /// An agent cannot see its own environment, and under another name it would be refused its own work item.
    fn identity(&self) -> String {
        let started = if self.has_started { " Your `start` is posted: post no second one." } else { "" };
        self.agent.as_ref().map(|agent| format!("Your name is {agent}.{started}\n")).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        let (empty, filled): (Vec<&Section>, Vec<_>) =
            self.sections.iter().partition(|section| section.total == 0);
        let mut text = String::new();
        for section in &filled {
            text += &match &section.more {
                Some(command) => format!(
                    "{} ({} of {}; see `{command}`):\n",
                    section.title,
                    section.lines.len(),
                    section.total
                ),
                None => format!("{}:\n", section.title),
            };
            text.extend(
                section
                    .lines
                    .iter()
                    .map(|line| frame::quote_line(&format!("{} {}", line.id, line.text), BYTES)),
            );
        }
        let text = if filled.is_empty() { text } else { [frame::OPEN, &text, frame::CLOSE].concat() };
        let text = self.identity() + &text;
        empty.iter().fold(text, |text, section| text + section.title + ": none.\n")
    }
}
