//! The one read at the start of work, cut to a fixed size on any board.

mod fit;
mod sections;

use agent_board_core::items::{Actor, Listener};
use agent_board_host::Result;
use agent_board_index::{Reader, Shown};
use agent_board_ops::news::OLDER_DECISIONS;
use agent_board_ops::overlap;
use agent_board_ops::overlap::{Overlap, Question};
use agent_board_sync::Freshness;
use serde::Serialize;

use crate::context::Context;
use crate::init::spelling;
use crate::{frame, news};

const BYTES: usize = 2000;
const PACKAGES_BYTES: usize = 48;
const TEXT_BYTES: usize = 160;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Brief {
    /// Who asked, where they are named.
    pub agent: Option<String>,
    /// Whether that agent holds the work items already.
    pub has_started: bool,
    /// The holds that the agent has lost, and what this board may lack, in our own words.
    pub warnings: Vec<String>,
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
    #[serde(skip)]
    priority: Priority,
}

/// A section's priority for the space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Priority {
    /// All of it comes before anything else, with its lines shortened if need be.
    Required,
    /// It is about the agent or its work item, and gets so many lines in each round of filling.
    Own(usize),
    /// All of it comes before any section about others, with its lines shortened if need be.
    Decisions,
    /// It is about others.
    Optional,
}

/// Other agents' words.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Line {
    /// Of an entry, a card or a conflict.
    pub id: String,
    pub text: String,
    /// How many bytes of the text say what it is about, and so are never cut.
    #[serde(skip)]
    label_bytes: usize,
}

impl Line {
    fn new(id: &str, about: &str, text: &str) -> Line {
        Line::whole(id, &format!("{about}: "), &frame::clip(text, TEXT_BYTES))
    }

    fn whole(id: &str, label: &str, text: &str) -> Line {
        Line { id: id.to_owned(), text: [label, text].concat(), label_bytes: label.len() }
    }

    fn of(shown: &Shown, with_text: bool) -> Line {
        let entry = &shown.entry;
        let packages = frame::clip(&entry.packages.join(","), PACKAGES_BYTES);
        let about = format!("{}{} {packages}", shown.mark(), entry.kind).trim_end().to_owned();
        if !with_text {
            return Line::whole(&entry.id, &about, "");
        }
        let mut line = Line::new(&entry.id, &about, &entry.summary());
        line.text += &frame::further_lines(&entry.body);
        line
    }
}

pub struct Request<'a> {
    pub actor: Option<&'a Actor>,
    pub packages: &'a [String],
    pub freshness: Freshness,
}

impl Brief {
    /// Builds the whole brief. [`Brief::deliver`] trims it.
    pub async fn read(context: &Context<'_>, request: &Request<'_>) -> Result<Brief> {
        context.read(request.freshness, async |_| Ok(())).await?;
        let question = Question::of(request.actor.map(|actor| &*actor.agent));
        let conflicts = overlap::conflicts(context, &question, request.freshness, false).await.overlaps;
        Brief::with_conflicts(context, request, &conflicts).await
    }

    /// The same where the checkout's conflicts are known, as they are before any work. It neither fetches nor starts git.
    pub async fn with_conflicts(
        context: &Context<'_>,
        request: &Request<'_>,
        conflicts: &[Overlap],
    ) -> Result<Brief> {
        let gather = async |reader: &Reader| {
            let caveats = context.caveats(reader).await?;
            sections::gather(reader, &reader.items().await?, request, conflicts, caveats, context.now())
        };
        let mut brief = context.read(Freshness::Silent, gather).await?;
        let program = spelling::in_use(context);
        for section in &mut brief.sections {
            section.more = section.more.take().map(|arguments| format!("{program} {arguments}"));
        }
        Ok(brief)
    }

    /// What `render` makes of as much as fits. That much is no longer news to the agent.
    pub async fn deliver(
        &self,
        context: &Context<'_>,
        request: &Request<'_>,
        render: &dyn Fn(&Brief) -> String,
    ) -> String {
        let shown = self.cut(BYTES, render);
        if let Some(actor) = request.actor {
            let lines = || {
                shown
                    .sections
                    .iter()
                    .filter(|section| section.name != "active")
                    .flat_map(|section| &section.lines)
            };
            // The heading of the decisions has their count.
            let has_count = shown.sections.iter().any(|section| section.name == "decisions");
            let is_shown = |id: &str| {
                (id == OLDER_DECISIONS && has_count)
                    || lines().any(|line| line.id == id)
                    || shown.warnings.iter().any(|warning| warning.contains(id))
            };
            news::mark_shown(context, &Listener::new(actor.clone(), request.packages), is_shown).await;
        }
        render(&shown)
    }

    /// An agent cannot see its own environment, and under another name it would be refused its own work item.
    fn identity(&self) -> String {
        let started = if self.has_started { " Your `start` is posted: post no second one." } else { "" };
        let name = self.agent.iter().map(|agent| format!("Your name is {agent}.{started}\n"));
        name.chain(self.warnings.iter().map(|warning| format!("Warning: {warning}.\n"))).collect()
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
            let quote = |line: &Line| match section.name {
                "conflicts" => frame::quote(&line.text),
                _ => frame::quote(&format!("{} {}", line.id, line.text)),
            };
            text.extend(section.lines.iter().map(quote));
        }
        let text = if filled.is_empty() { text } else { [frame::OPEN, &text, frame::CLOSE].concat() };
        let text = self.identity() + &text;
        empty.iter().fold(text, |text, section| text + section.title + ": none.\n")
    }
}
