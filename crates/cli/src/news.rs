//! Telling an agent its news, in few bytes.

use agent_board_core::cards::{Action, Verb};
use agent_board_core::items::{Actor, Listener, Reason};
use agent_board_core::{Entry, id};
use agent_board_host::{Error, ErrorKind, Result, counted};
use agent_board_ops::news::{Piece, Subject, Unread};
use agent_board_ops::overlap;
use agent_board_ops::overlap::Overlap;
use agent_board_sync::Freshness;
use serde::Serialize;

use crate::context::Context;
use crate::frame;
use crate::init::spelling;

pub const BYTES: usize = 600;
/// Kept for the last line, beside the agent's name and the program's.
const MORE_BYTES: usize = 45;
const LINE_BYTES: usize = 300;
/// A line has at least an id and a word.
const LEAST_LINE_BYTES: usize = 25;
/// Quoting makes a text longer by an unknown amount, so it is cut in steps until it fits.
const CUT_STEP_BYTES: usize = 8;
const MOST_OVERLAPS: usize = 5;
const PACKAGE_BYTES: usize = 40;

/// What concerns the agent, and has not been shown to it before.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct News {
    /// The most urgent first.
    pub items: Vec<Item>,
    /// With those that stay unread.
    pub total: usize,
    /// The command that shows the rest, where some are left out.
    pub more: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Item {
    pub reason: Reason,
    /// Of the note. The others are `conflict:BRANCH:PATH`, `landed:COMMIT` and `decisions:older`.
    pub id: String,
    /// Other agents' words.
    pub text: String,
}

impl Item {
    /// A note that is addressed to the agent has all of its text, and any other its summary.
    fn of((piece, subject): (&Piece, Subject)) -> Item {
        let text = match subject {
            Subject::Text(text) => frame::clip(&text.replace('\n', " "), LINE_BYTES),
            Subject::Note(shown) => {
                let entry = &shown.entry;
                let start = format!("{}{} {}", shown.mark(), entry.id, label(piece, entry));
                if piece.reason.is_addressed() {
                    start + &words_of(entry)
                } else {
                    format!("{start}{}{}", entry.summary(), frame::further_lines(&entry.body))
                }
            }
        };
        Item { reason: piece.reason, id: piece.id.clone(), text }
    }

    fn lines(&self) -> String {
        frame::quote(&self.text.replace('\n', "\n  "))
    }

    /// Cuts its text so that its lines take at most `room` bytes, and says how many lines are missing.
    fn cut_to(&mut self, room: usize) {
        let whole = self.text.clone();
        let mut limit = whole.len();
        while self.lines().len() > room && limit > LEAST_LINE_BYTES {
            limit = limit.saturating_sub(CUT_STEP_BYTES).min(room);
            let kept = frame::clip(&whole, limit);
            let rest = &whole[kept.trim_end_matches('…').len()..];
            self.text = format!("{kept}{} (`show` has all)", frame::further_lines(rest));
        }
    }
}

/// All that a note's writer has said. The other lines of a card action are bookkeeping.
pub(crate) fn words_of(entry: &Entry) -> String {
    let Ok(action) = Action::read(entry) else { return entry.body.clone() };
    let reasons = action.fields.reasons.iter().map(|reason| format!("\n{reason}"));
    [action.text].into_iter().chain(reasons).collect()
}

/// Why a note is news, in the words that come before its text.
fn label(piece: &Piece, entry: &Entry) -> String {
    let package =
        frame::clip(&piece.package.clone().unwrap_or_else(|| entry.packages.join(",")), PACKAGE_BYTES);
    let on = if package.is_empty() { String::new() } else { format!(" on {package}") };
    match piece.reason {
        Reason::Lost => format!("you no longer hold {package}: "),
        Reason::Refused => format!("leave {package}, as another agent had it first: "),
        Reason::Overtaken => format!("your note{on} was overtaken in the queue, and changes nothing: "),
        Reason::ClosedUnread => format!("your done closed this unread blocker{on}: "),
        Reason::Finished => format!("{package} has ended: "),
        _ if entry.is_decision() && !entry.resolves.is_empty() => "replaces an earlier one: ".to_owned(),
        _ if entry.is_decision() => String::new(),
        Reason::Decision => "ends a decision: ".to_owned(),
        _ if Action::read(entry).is_ok_and(|action| action.verb == Verb::ReviewChanges) => {
            format!("{package} is sent back: ")
        }
        _ => format!("{}{on}: ", entry.kind),
    }
}

const HEADING: &str = "Board news:\n";

impl News {
    /// Takes as much as fits in `bytes`, and marks that as read.
    async fn take(
        context: &Context<'_>,
        unread: &mut Unread<'_>,
        agent: &str,
        bytes: usize,
    ) -> Result<Option<News>> {
        let total = unread.pieces.len();
        if total == 0 {
            return Ok(None);
        }
        let first = unread.first(bytes / LEAST_LINE_BYTES).await?;
        let more = format!("{} news --all --agent {agent}", spelling::in_use(context));
        let (mut items, mut room) = (Vec::new(), bytes - [HEADING, frame::OPEN, frame::CLOSE].concat().len());
        for (place, mut item) in first.into_iter().map(Item::of).enumerate() {
            let kept = if place + 1 == total { 0 } else { MORE_BYTES + more.len() };
            // A piece that does not fit waits for a turn in which it comes first.
            if place == 0 {
                item.cut_to(room.saturating_sub(kept));
            } else if item.lines().len() + kept > room {
                break;
            }
            room = room.saturating_sub(item.lines().len());
            items.push(item);
        }
        let shown: std::collections::BTreeSet<&String> = items.iter().map(|item| &item.id).collect();
        unread.mark(|piece| shown.contains(&piece.id));
        Ok(Some(News { more: (items.len() < total).then_some(more), items, total }))
    }

    pub fn text(&self) -> String {
        let lines: String = self.items.iter().map(Item::lines).collect();
        let more = self
            .more
            .as_ref()
            .map(|command| format!("{} more: `{command}`\n", self.total - self.items.len()));
        [HEADING, frame::OPEN, &lines, frame::CLOSE, &more.unwrap_or_default()].concat()
    }

    /// Goes to standard error, unless the JSON has it.
    pub fn say(&self, context: &Context) {
        if !context.console.is_json {
            context.console.say(self.text().trim_end());
        }
    }
}

/// The agent's news, which counts as read from now on. `shown` are the ids of what the command shows anyway.
pub async fn take(
    context: &Context<'_>,
    listener: &Listener,
    shown: &[String],
    bytes: usize,
) -> Result<Option<News>> {
    let mut unread = Unread::open(context, listener).await?;
    unread.mark(|piece| {
        shown.contains(&piece.id)
            || (piece.reason <= Reason::Overtaken && context.messages.has_warned_of(&piece.id))
    });
    let news = News::take(context, &mut unread, &listener.actor.agent, bytes).await?;
    unread.save();
    Ok(news)
}

/// The same after a command has done its work, which a failure to read the board must not spoil.
pub async fn after_command(context: &Context<'_>, listener: &Listener, shown: &[String]) -> Option<News> {
    let news = take(context, listener, shown, BYTES).await;
    news.inspect_err(|error| context.messages.warn(&format!("the news could not be read: {}", error.message)))
        .ok()?
}

/// The same after the agent has written these entries. Where they took work items, which are `claimed`, it also gives who
/// else is in those items' paths.
pub async fn after_writing(
    context: &Context<'_>,
    actor: Actor,
    posted: Vec<String>,
    claimed: &[String],
) -> (Option<News>, Vec<Overlap>) {
    let overlaps = overlap::after_writing(context, &actor.agent, claimed).await;
    let mut listener = Listener::new(actor, &[]);
    listener.posted = posted;
    (after_command(context, &listener, &[]).await, overlaps)
}

/// Says who else is in the paths of a work item that was just taken, unless the JSON has that.
pub fn say_who_else(context: &Context, overlaps: &[Overlap]) {
    if overlaps.is_empty() || context.console.is_json {
        return;
    }
    let lines: Vec<String> = overlaps.iter().take(MOST_OVERLAPS).map(Overlap::describe).collect();
    let lines: String = lines.iter().map(|line| frame::quote_line(line, LINE_BYTES)).collect();
    let count = counted(overlaps.len(), "overlap", "overlaps");
    let heading = format!(
        "Other work is in this item's paths ({count}). `{} overlap --diff` shows what it has changed so far:\n",
        spelling::in_use(context)
    );
    context.console.say([&heading, frame::OPEN, &lines, frame::CLOSE].concat().trim_end());
}

/// Remembers that the agent has seen these ids elsewhere, as in its brief.
pub async fn mark_shown(context: &Context<'_>, listener: &Listener, is_shown: impl Fn(&str) -> bool) {
    if let Ok(mut unread) = Unread::open(context, listener).await {
        unread.mark(|piece| is_shown(&piece.id));
        unread.save();
    }
}

/// Refuses a `done` once where it would close blockers that its writer has not seen.
pub async fn check_done(
    context: &Context<'_>,
    listener: &Listener,
    resolves: &[String],
    freshness: Freshness,
) -> Result {
    if listener.packages.is_empty() {
        return Ok(());
    }
    context.freshen(freshness).await?;
    let mut unread = Unread::open(context, listener).await?;
    unread.mark(|piece| {
        resolves.iter().any(|end| piece.id.to_ascii_lowercase().ends_with(&id::typed_end(end)))
    });
    let blockers = unread.take_refusals(&listener.packages);
    if blockers.is_empty() {
        return Ok(());
    }
    let news = News::take(context, &mut unread, &listener.actor.agent, BYTES).await?;
    // With no memory of the refusal, the `done` could never be posted.
    if !unread.save() {
        return Ok(());
    }
    news.inspect(|news| context.console.say(news.text().trim_end()));
    let message = format!(
        "this `done` would close {} that you have not seen",
        counted(blockers.len(), "blocker", "blockers")
    );
    let hint = format!(
        "nothing was posted: read {}, and if the work is still done, run the same command again",
        blockers[0]
    );
    Err(Error::refused(ErrorKind::UnreadBlockers, message, hint))
}
