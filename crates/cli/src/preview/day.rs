//! The preview's first screen. It is worked out here from the whole board, as `status` and `card inbox` are,
//! because a page holds only the newer notes.

use agent_board_core::cards::{Choice, Outside};
use agent_board_core::items::{State, Summary};
use agent_board_core::limits::DAY;
use agent_board_core::{Leaks, text};
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_ops::overlap;
use agent_board_ops::overlap::{Party, Question, Scope};
use agent_board_sync::Freshness;
use serde::Serialize;

use crate::context::Context;

/// Of the work that nobody has, only so much is sent.
const MOST_IDLE: usize = 200;

#[derive(Default, PartialEq, Serialize)]
pub struct Day {
    items: Vec<Item>,
    total: usize,
    waiting: Vec<Waiting>,
    /// Ways in which this is not the whole board, or not the shared one.
    caveats: Vec<String>,
}

#[derive(PartialEq, Serialize)]
struct Item {
    #[serde(flatten)]
    summary: Summary,
    quiet: bool,
    /// Those of its line in `status`.
    words: Option<String>,
}

/// A line of `card inbox`.
#[derive(PartialEq, Serialize)]
struct Waiting {
    card: String,
    title: String,
    version: u32,
    next: &'static str,
    why: String,
    /// Those whose inboxes have it.
    people: Vec<String>,
    choices: Vec<Choice>,
}

impl Day {
    /// `agent` is whoever acts on the page, and has an inbox there beside the board's humans.
    pub async fn read(context: &Context<'_>, reader: &Reader<'_>, agent: Option<&String>) -> Result<Day> {
        let (work, now) = (reader.items().await?, context.now());
        let (found, total) = work.status(now.plus(-DAY), &[], usize::MAX)?;
        let shown = found.partition_point(|item| item.state <= State::Held) + MOST_IDLE;
        let mut items = Vec::new();
        for item in found.iter().take(shown) {
            let summary = work.summary(item)?;
            items.push(Item { quiet: summary.is_quiet(now), words: summary.words(), summary });
        }

        let (cards, humans) = (reader.cards().await?, &reader.settings().identity.humans);
        let mut waiting: Vec<Waiting> = Vec::new();
        for person in agent.into_iter().chain(humans.iter().filter(|human| Some(*human) != agent)) {
            for item in work.inbox(person)? {
                match waiting.iter_mut().find(|known| known.card == item.card && known.next == item.next) {
                    Some(known) => known.people.push(person.clone()),
                    None => waiting.push(Waiting {
                        choices: cards.choices(&item, &Outside::at(now)),
                        card: item.card.to_owned(),
                        title: item.title.to_owned(),
                        version: item.version,
                        next: item.next,
                        why: item.why,
                        people: vec![person.clone()],
                    }),
                }
            }
        }
        Ok(Day { items, total, waiting, caveats: context.caveats(reader).await? })
    }
}

/// The merge conflicts that `status` lists.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Conflicts {
    pairs: Vec<Pair>,
    /// What could not be compared.
    warnings: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Pair {
    between: [String; 2],
    paths: Vec<String>,
}

impl Conflicts {
    pub async fn find(context: &Context<'_>, freshness: Freshness) -> Conflicts {
        let question = Question::about(Scope::Files);
        let found = overlap::conflicts(context, &question, freshness, false).await;
        // Files and branches can have any name, and a saved page is passed around.
        let safe = |name: &str| Leaks::default().mask(&text::defuse(&context.host.mask(name)));
        let warnings = found.warnings().iter().map(|warning| safe(warning)).collect();
        let mut pairs: Vec<Pair> = Vec::new();
        for conflict in found.overlaps {
            let between = [conflict.other.unwrap_or_default(), conflict.with]
                .map(|party: Party| safe(&party.describe()));
            match pairs.iter_mut().find(|pair| pair.between == between) {
                Some(pair) => pair.paths.push(safe(&conflict.path)),
                None => pairs.push(Pair { between, paths: vec![safe(&conflict.path)] }),
            }
        }
        Conflicts { pairs, warnings }
    }
}
