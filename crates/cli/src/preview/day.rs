//! All that the page says of work items. It is worked out here from the whole board, as `status` and `card inbox`
//! are, because a page holds only the newer notes.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::Timestamp;
use agent_board_core::cards::{Choice, InboxItem};
use agent_board_core::items::{Item, Kanban, State, Summary, WorkItems, each_agents_first};
use agent_board_core::limits::DAY;
use agent_board_host::Result;
use agent_board_index::Reader;
use serde::Serialize;

use crate::context::Context;

/// Of the work that nobody has, only so much is sent.
const MOST_IDLE: usize = 200;

/// `Day` in `npm/preview/day.ts` describes the fields.
#[derive(Default, PartialEq, Serialize)]
pub struct Day {
    items: Vec<Line>,
    total: usize,
    figures: Vec<(State, usize)>,
    agents: Vec<Line>,
    threads: BTreeMap<String, (State, Option<String>)>,
    standing: BTreeSet<String>,
    kanbans: Vec<Kanban>,
    waiting: Vec<Waiting>,
    caveats: Vec<String>,
}

/// A line of `status`.
#[derive(PartialEq, Serialize)]
struct Line {
    #[serde(flatten)]
    summary: Summary,
    is_stuck: bool,
    remark: Option<String>,
    words: Option<String>,
}

/// A line of `card inbox`.
#[derive(PartialEq, Serialize)]
struct Waiting {
    card: String,
    title: String,
    version: u32,
    arrival: String,
    next: &'static str,
    why: String,
    people: Vec<String>,
    choices: Vec<Choice>,
}

impl Day {
    /// `agent` is whoever acts on the page, and has an inbox there beside the board's humans. `packages` are the work
    /// items that the page's notes name, in lower case.
    pub async fn read(
        context: &Context<'_>,
        reader: &Reader<'_>,
        agent: Option<&String>,
        packages: &BTreeSet<String>,
    ) -> Result<Day> {
        let work = reader.items().await?;
        let now = context.now();
        let (found, total) = work.status(now.plus(-DAY), &[], usize::MAX)?;
        let line = |item: &Item| work.summary(item).map(|summary| Line::new(summary, now));
        let shown = found.partition_point(|item| item.state <= State::Held) + MOST_IDLE;
        let by_state = found.chunk_by(|one, next| one.state == next.state);

        let mut threads = BTreeMap::new();
        for package in packages {
            let item = work.one(package)?;
            if item.is_known {
                threads.insert(package.clone(), (item.state, item.holder.map(|holder| holder.actor.agent)));
            }
        }

        let humans = &reader.settings().identity.humans;
        let mut waiting: Vec<Waiting> = Vec::new();
        for person in agent.into_iter().chain(humans.iter().filter(|human| Some(*human) != agent)) {
            for item in work.inbox(person)? {
                match waiting.iter_mut().find(|known| known.card == item.card && known.next == item.next) {
                    Some(known) => known.people.push(person.clone()),
                    None => waiting.push(Waiting::new(&work, item, person)?),
                }
            }
        }
        Ok(Day {
            items: found.iter().take(shown).map(line).collect::<Result<_>>()?,
            total,
            figures: by_state.map(|alike| (alike[0].state, alike.len())).collect(),
            agents: each_agents_first(&found).into_iter().map(line).collect::<Result<_>>()?,
            threads,
            standing: work.standing(&[])?,
            kanbans: work.kanbans()?,
            waiting,
            caveats: context.caveats(reader).await?,
        })
    }
}

impl Line {
    fn new(summary: Summary, now: Timestamp) -> Line {
        Line { is_stuck: summary.is_stuck(now), remark: summary.remark(now), words: summary.words(), summary }
    }
}

impl Waiting {
    fn new(work: &WorkItems<Reader>, item: InboxItem, person: &str) -> Result<Waiting> {
        Ok(Waiting {
            choices: work.choices(&item)?,
            card: item.card.to_owned(),
            title: item.title.to_owned(),
            version: item.version,
            arrival: work.cards().find(item.card)?.arrived_by().to_owned(),
            next: item.next,
            why: item.why,
            people: vec![person.to_owned()],
        })
    }
}
