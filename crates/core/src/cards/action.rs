//! An action as an entry: the actor's text, typed lines, and `card: ID #N verb`.
//!
//! The first line is always text, and every line that continues another starts with `…`. So nothing
//! that an actor words can be read as a typed line.

use borsh::{BorshDeserialize, BorshSerialize};

use super::names::{self, joined};
use super::{Fields, Reason, Rule, SourceState, Verb};
use crate::limits::LINE_CHARS;
use crate::state::Logged;
use crate::text::REDACTED;
use crate::{Draft, Entry, Kind, Timestamp, id, layout};

/// The [label](Entry::labels) of every entry that is written as a card action.
pub const ACTION_LABEL: &str = "c:";

const CONTINUED: &str = "…";

/// Whether an entry is written as a card action, be it a legal one or not.
pub fn is_action(entry: &Entry) -> bool {
    Logged::is_action(entry)
}

/// What an action's entry says.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Action {
    /// Its entry's id. A [stand-in](stand_in) goes by the id of the entry that was redacted.
    pub id: String,
    /// When it was taken. This orders nothing.
    pub ts: Timestamp,
    /// The actor's slug.
    pub agent: String,
    /// The actor's session, if it named one.
    pub session: Option<String>,
    /// Its entry's links.
    pub links: Vec<String>,
    /// The card's id.
    pub card: String,
    /// The card's version after it.
    pub number: u32,
    /// What it does.
    pub verb: Verb,
    /// The actor's own words, on one line.
    pub text: String,
    /// Its typed lines.
    pub fields: Fields,
    /// The branch that the work is on.
    pub branch: Option<String>,
    /// The pull request that the work is in.
    pub pr: Option<u64>,
    /// The entries that it closes.
    pub resolves: Vec<String>,
}

impl Action {
    /// Reads an entry for which [`is_action`] holds. The error says what is wrong with its form.
    pub fn read(entry: &Entry) -> Result<Action, String> {
        // Healing would break such a line, and so change what it says.
        if entry.body.split('\n').any(|line| line.chars().count() > LINE_CHARS && !line.contains(REDACTED)) {
            return Err(format!("a line has more than {LINE_CHARS} characters"));
        }
        let whole = entry.body.replace(&format!("\n{CONTINUED}"), "");
        let lines: Vec<&str> = whole.split('\n').collect();
        let [text, typed @ .., last] = lines.as_slice() else {
            return Err("an action starts with a line of text".to_owned());
        };
        let ["card:", card, number, verb] = last.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err("an action ends with `card: ID #N action`".to_owned());
        };
        let mut fields = Fields::default();
        for (place, line) in typed.iter().enumerate() {
            let (key, value) = line.split_once(':').unwrap_or(("", line));
            fields.set(key, value).map_err(|rule| format!("typed line {}: {rule}", place + 1))?;
        }
        let replaced = replaced_id(entry, text);
        let action = Action {
            id: replaced.unwrap_or(&entry.id).to_owned(),
            ts: entry.ts,
            agent: id::slug(&entry.agent).into_owned(),
            session: entry.session.clone(),
            links: entry.links.clone(),
            card: names::card_id(card).map_err(|rule| rule.0)?,
            number: number.trim_start_matches('#').parse().map_err(|_| "the action's number is too large")?,
            verb: verb.parse::<Verb>().map_err(|rule| rule.0)?,
            text: names::one_line(text),
            fields,
            branch: entry.branch.clone(),
            pr: entry.pr,
            resolves: entry.resolves.clone(),
        };
        let kind = action.kind(replaced.is_some());
        if entry.kind != kind {
            return Err(format!("the entry of `{}` has the kind {kind}", action.verb.command()));
        }
        if !entry.has_package(&action.card) {
            return Err("an action has its card among its packages".to_owned());
        }
        action.check_keys().map(|()| action)
    }

    pub(super) fn check_keys(&self) -> Result<(), String> {
        let (row, lines, command) = (self.verb.transition(), self.fields.lines(), self.verb.command());
        if let Some((key, _)) = lines.iter().find(|(key, _)| !row.has_key(key)) {
            return Err(format!("`{command}` takes no `{key}`"));
        }
        let missing = row.needs.split_whitespace().filter(|need| lines.iter().all(|(key, _)| key != need));
        match joined(missing, "`, `").as_str() {
            "" => Ok(()),
            keys => Err(format!("`{command}` needs `{keys}`")),
        }
    }

    /// The id of the plain note that it was taken for. The note has the words, and lands in the same commit.
    pub fn note(&self) -> Option<&str> {
        self.fields.note.as_deref()
    }

    /// Why a review turns work down. With no `reason` line, its text says so.
    pub(super) fn reasons(&self) -> Vec<Reason> {
        if self.verb == Verb::ReviewChanges && self.fields.reasons.is_empty() {
            return vec![Reason { tag: None, text: self.text.clone() }];
        }
        self.fields.reasons.clone()
    }

    /// Whether an import took it, and saw the task in this state.
    pub(super) fn saw(&self, state: SourceState) -> bool {
        self.fields.import.as_ref().is_some_and(|import| import.state == state)
    }

    /// Whether it leaves its card waiting, with an open blocker.
    pub(super) fn blocks(&self) -> bool {
        self.fields.rule == Some(Rule::OverCap) || self.verb.transition().kind == Kind::Blocker
    }

    /// Whether it stops a card for the spend of the cards below it. Whoever reports that spend does so.
    pub(super) fn reports_overspend(&self) -> bool {
        self.verb == Verb::Sweep && self.fields.rule == Some(Rule::OverCap) && self.fields.spend.is_some()
    }

    /// An action opens no second blocker where a redacted entry, or the note behind it, is one already.
    fn kind(&self, is_stand_in: bool) -> Kind {
        if !self.blocks() {
            self.verb.transition().kind
        } else if is_stand_in || self.note().is_some() {
            Kind::Finding
        } else {
            Kind::Blocker
        }
    }

    pub(super) fn typed_lines(&self) -> impl Iterator<Item = String> {
        self.fields.lines().into_iter().map(|(key, value)| format!("{key}: {value}"))
    }

    /// The lines of its body before any is broken.
    pub(super) fn whole_lines(&self) -> Vec<String> {
        let last = format!("card: {} #{} {}", self.card, self.number, self.verb);
        [self.text.clone()].into_iter().chain(self.typed_lines()).chain([last]).collect()
    }

    pub(super) fn draft(&self, is_stand_in: bool) -> Draft {
        let body = joined(self.whole_lines().iter().map(|line| broken(line)), "\n");
        let mut draft = Draft::new(&self.agent, self.kind(is_stand_in), body);
        draft.packages.push(self.card.clone());
        draft.session.clone_from(&self.session);
        draft.links.clone_from(&self.links);
        draft.branch.clone_from(&self.branch);
        draft.pr = self.pr;
        draft.resolves.clone_from(&self.resolves);
        draft
    }
}

/// What a [`stand_in`] has in place of a branch's name.
pub const REDACTED_BRANCH: &str = "redacted";

/// The entry to post with the redaction of an action, which would otherwise leave a gap in its card's
/// history. It is the same action by the same agent at the same time, without the actor's words.
pub fn stand_in(entry: &Entry) -> Option<Entry> {
    let mut action = Action::read(entry).ok().filter(|action| action.id == entry.id)?;
    action.fields.redact();
    action.text = REDACTED.to_owned();
    action.branch = action.branch.map(|_| REDACTED_BRANCH.to_owned());
    action.session = None;
    action.links = vec![layout::entry_path(&entry.id)];
    let stand_in = action.draft(true).stamp(entry.ts);
    Some(if stand_in.id == entry.id { stand_in.with_drawn_id(1) } else { stand_in })
}

fn replaced_id<'a>(entry: &'a Entry, text: &str) -> Option<&'a str> {
    let [link] = entry.links.as_slice() else { return None };
    let id = id::from_file_name(link.strip_prefix(layout::ENTRIES)?.strip_prefix('/')?)?;
    let stem = |id| str::rsplit_once(id, '-').map(|(stem, _)| stem);
    (text == REDACTED && stem(id) == stem(&entry.id)).then_some(id)
}

/// Breaks a line before a space where it can, so that search still finds its words.
fn broken(line: &str) -> String {
    let (mut out, mut rest, mut room) = (String::new(), line, LINE_CHARS);
    while let Some((limit, next)) = rest.char_indices().nth(room) {
        let space = rest[..limit + next.len_utf8()].rfind(' ').filter(|&at| at > limit / 2);
        let (piece, after) = rest.split_at(space.unwrap_or(limit));
        out.extend([piece, "\n", CONTINUED]);
        (rest, room) = (after, LINE_CHARS - 1);
    }
    out + rest
}
