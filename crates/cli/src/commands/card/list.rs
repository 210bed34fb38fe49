use agent_board_core::cards::{Filter, List, Row};
use agent_board_host::{Exit, Result, Stream};
use agent_board_index::Reader;
use serde::Serialize;

use crate::context::Context;
use crate::listing::more;
use crate::options::{Limit, Reading};

/// What waits for a person comes first.
const BOARD_ORDER: [List; 7] = [
    List::HumanReview,
    List::Question,
    List::Blockers,
    List::Qa,
    List::InProgress,
    List::Backlog,
    List::Done,
];

/// List cards, the one acted on last first; on a terminal, list by list
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card list --parent EPIC-1 --list qa")]
pub struct Args {
    /// Only the cards below this one
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// backlog, in-progress, qa, question, blockers, human-review or done; repeat it for more
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    list: Vec<List>,
    /// Only the cards that can be claimed now
    #[arg(long)]
    ready: bool,
    /// The archived deliverables, instead of the others
    #[arg(long)]
    archived: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    cards: &'a [Row],
    total: usize,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let mut filter = Filter::default();
    filter.parent = args.parent;
    filter.lists = args.list;
    filter.ready = args.ready;
    filter.archived = args.archived;
    let limit = args.limit.get();
    let is_for_person = context.host.terminal.is_interactive(Stream::Output);
    let ask = async |reader: &Reader| {
        let work = reader.items().await?;
        let cards = work.listed(&filter)?;
        // A person sees the first cards of each list.
        let needed = if is_for_person { cards.len() } else { cards.len().min(limit) };
        Ok((work.rows_of(&cards[..needed])?, cards.len(), work.cards().iter().next().is_some()))
    };
    let (rows, total, has_cards) = context.read(args.reading.freshness(context)?, ask).await?;
    let shown = &rows[..rows.len().min(limit)];
    let lines = if is_for_person {
        board(&rows, limit)
    } else {
        shown.iter().map(Row::line).chain(more(total - shown.len())).collect()
    };
    context.console.answer(&Output { cards: shown, total }, &lines);
    if !has_cards {
        context
            .console
            .say("this board has no cards; `agent-board card add --title 'TITLE'` adds one, and `card import PATH` a backlog");
    }
    Ok(Exit::Done)
}

/// A header, then each list that has cards under its heading, with `limit` cards at most.
fn board(rows: &[Row], limit: usize) -> Vec<String> {
    let holder = |row: &Row| row.implementer.clone().unwrap_or_else(|| format!("({})", row.owner));
    let id_width = rows.iter().map(|row| row.card.len()).fold("CARD".len(), Ord::max);
    let holder_width = rows.iter().map(|row| holder(row).len()).fold("WHO (OWNER)".len(), Ord::max);
    let columns = |card: &str, risk: &str, holder: &str, rest: &str| {
        format!("  {card:id_width$}  {risk:4}  {holder:holder_width$}  {rest}")
    };
    let line = |row: &&Row| {
        let flag = row.flag().filter(|_| row.human.is_none());
        let awaited = row.waits_for.as_ref().map(|awaited| format!("waits for {awaited}"));
        let priority = row.priority.map(|priority| format!("priority {priority}"));
        let spend = Some(row.spend.against(row.budget)).filter(|spend| !spend.is_empty());
        let notes: String =
            [flag, awaited, priority, spend].iter().flatten().map(|note| format!("  · {note}")).collect();
        columns(&row.card, row.risk.map_or("-", Into::into), &holder(row), &format!("{}{notes}", row.title))
    };
    let mut lines =
        Vec::from_iter((!rows.is_empty()).then(|| columns("CARD", "RISK", "WHO (OWNER)", "TITLE")));
    for list in BOARD_ORDER {
        let mut own: Vec<&Row> = rows.iter().filter(|row| row.list == list).collect();
        own.sort_by_key(|row| (!row.ready, row.parked, row.priority.unwrap_or(u32::MAX)));
        if !own.is_empty() {
            lines.push(format!("{}{list} ({})", if lines.len() == 1 { "" } else { "\n" }, own.len()));
            lines.extend(own.iter().take(limit).map(line));
            lines.extend(more(own.len().saturating_sub(limit)).map(|more| format!("  {more}")));
        }
    }
    lines
}
