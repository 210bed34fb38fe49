//! A plain note as it is posted: which ones are refused, and which card actions one stands for.

use super::event::{STOPPED, SWEEP_SESSION, is_exclusive_link, is_stop, refused_link};
use super::gate::held;
use super::start::second_session;
use super::{Actor, Basis, Ground, Holder, Item, Log, Merged, Overrides, State, WorkItems};
use crate::cards::{Card, List, Refusal, Request, Verb};
use crate::{Draft, Entry, Kind, id};

/// Any more, and a note's front matter could leave no room for its text.
const MOST_PACKAGE_BYTES: usize = 1000;

/// A handoff that ends an agent's holds on these work items. One that names none ends them all.
pub(super) fn handoff(agent: &str, packages: Vec<String>, text: String) -> Draft {
    let mut draft = Draft::new(agent, Kind::Handoff, text);
    if packages.iter().map(|package| package.len() + 2).sum::<usize>() <= MOST_PACKAGE_BYTES {
        draft.packages = packages;
    }
    draft
}

/// The handoff that `run` or a hook writes for an agent that has stopped without one.
pub fn stop(agent: &str, packages: Vec<String>, text: String) -> Draft {
    Draft { links: vec![STOPPED.to_owned()], ..handoff(agent, packages, text) }
}

/// A note that may be posted.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Admitted {
    /// The ids of the holds that it must resolve in order to end them.
    pub resolves: Vec<String>,
    /// For a start: the links that say which of its work items it does not take.
    pub links: Vec<String>,
    /// The card actions that are to land with it.
    pub actions: Vec<Request>,
    /// What is doubtful about it.
    pub warnings: Vec<String>,
}

impl<'a, L: Log> WorkItems<'a, L> {
    /// Refuses a plain note that would end another's hold, or that stands for a card action which is refused.
    pub fn admit(&self, note: &Entry, overrides: Overrides) -> Result<Admitted, L::Error> {
        check_session(note.session.as_deref())?;
        if note.links.iter().any(|link| is_exclusive_link(link)) {
            let message = "this link marks an exclusive start";
            return Err(Refusal::new("reserved-link", message, "leave it out, or add --exclusive").into());
        }
        let actor = Actor::new(&note.agent, note.session.as_deref());
        let mut admitted = Admitted { actions: self.actions_of(note)?, ..Admitted::default() };
        for item in self.items_of(note)? {
            if !overrides.take_over {
                check_others_work(&item, &actor, note)?;
            }
            if note.kind == Kind::Done && note.has_package(&item.package) {
                let rival = item.rival(&actor).filter(|rival| rival.ground == Ground::ExclusiveStart);
                admitted
                    .resolves
                    .extend(rival.map(|rival| rival.taken_by.clone()).or(item.lapsed_exclusive_start()));
            }
            if note.kind == Kind::Start && note.has_package(&item.package) {
                admitted.links.extend(item.rival(&actor).map(|_| refused_link(&item.package)));
                let lapsed = item.lapsed().filter(|former| !former.actor.is(&actor));
                admitted.resolves.extend(lapsed.map(|former| former.taken_by.clone()));
            }
            let is_moved = admitted.actions.iter().any(|request| request.card == item.package);
            admitted
                .warnings
                .extend(item.card.filter(|_| !is_moved).and_then(|card| unmoved(card, &item, note)));
        }
        // Only the caller can tell whether work is merged, so a trial takes that for granted.
        let merged = Some(Merged { commit: "0".repeat(40), branch: "main".to_owned() });
        self.take_actions(note, &admitted.actions, &Basis { merged, ..Basis::default() })?;
        Ok(admitted)
    }

    /// The work items that a note bears on: those that it names, or for a closing note that names none, those that
    /// its agent holds. A note that resolves a card's blocker bears on that card too.
    pub(super) fn items_of(&self, note: &Entry) -> Result<Vec<Item<'a>>, L::Error> {
        let mut items = if note.kind.is_closing() && note.packages.is_empty() {
            self.held_by(&[Actor::new(&note.agent, None).agent])?
        } else {
            self.get(&note.packages)?
        };
        if !note.resolves.is_empty() {
            let is_new = |card: &Card| items.iter().all(|item| item.package != card.id());
            let answered =
                self.of_cards(|card| answers(note, card) && is_new(card)).collect::<Result<Vec<_>, _>>()?;
            items.extend(answered);
        }
        Ok(items)
    }

    /// The card actions that a note stands for. It refuses a note whose meaning for a card is unclear.
    pub(super) fn actions_of(&self, note: &Entry) -> Result<Vec<Request>, L::Error> {
        let actor = Actor::new(&note.agent, note.session.as_deref());
        let items = self.items_of(note)?;
        let cards_held =
            items.iter().filter(|item| item.card.is_some() && item.own_hold(&actor).is_some()).count();
        let mut requests = Vec::new();
        for item in &items {
            let Some(card) = item.card else { continue };
            let holder = item.own_hold(&actor).filter(|holder| !predates(note, holder));
            let verbs = match holder {
                Some(holder) if note.kind == Kind::Done && note.packages.is_empty() => {
                    if cards_held > 1 || !(holder.is_own_choice || holder.reported.is_some()) {
                        return Err(unclear_done(card).into());
                    }
                    verbs_of_holder(item, card, note)?
                }
                Some(_) => verbs_of_holder(item, card, note)?,
                None if answers(note, card) && self.may_answer(card, &actor) => vec![Verb::Answer],
                None => Vec::new(),
            };
            requests.extend(verbs.into_iter().map(|verb| request_for(note, card, verb)));
        }
        Ok(requests)
    }

    /// Whether a note stands for any card action.
    pub fn moves_cards(&self, note: &Entry) -> bool {
        self.actions_of(note).is_ok_and(|requests| !requests.is_empty())
    }

    fn may_answer(&self, card: &Card, actor: &Actor) -> bool {
        let is_human = self.config.identity.humans.contains(&actor.agent);
        card.allows(Verb::Answer, &actor.agent, is_human)
    }
}

/// Whether a note was written before its agent took the item, and so was not about this hold.
fn predates(note: &Entry, holder: &Holder) -> bool {
    let is_by_itself = id::parse(&holder.taken_by).is_some_and(|taken| taken.slug == holder.actor.agent);
    is_by_itself && note.id < holder.taken_by
}

/// Whether a note resolves the blocker that keeps a card waiting.
fn answers(note: &Entry, card: &Card) -> bool {
    card.blocker.as_ref().is_some_and(|blocker| note.resolves.contains(blocker))
}

/// What the note of an item's holder does to its card.
fn verbs_of_holder(item: &Item, card: &Card, note: &Entry) -> Result<Vec<Verb>, Refusal> {
    let verb = match note.kind {
        Kind::Done => Verb::Done,
        Kind::Blocker => Verb::ReportBlocked,
        // A card that waits keeps its question. The answer then frees it.
        Kind::Handoff if card.list != List::InProgress => return Ok(Vec::new()),
        Kind::Handoff if is_stop(note) && !item.returns_when_stopped() => return Ok(Vec::new()),
        Kind::Handoff => Verb::Release,
        _ if answers(note, card) => Verb::ReportProgress,
        Kind::Progress => Verb::ReportProgress,
        Kind::Start | Kind::Finding => return Ok(Vec::new()),
    };
    let is_implementer = item.holder.as_ref().is_some_and(|holder| holder.has_card());
    match card.list {
        List::Question | List::Blockers if verb == Verb::ReportProgress && !answers(note, card) => {
            let message =
                format!("{} waits in {}, and progress on it takes the question back", card.id(), card.list);
            let hint = format!("to do that, run `{}`; or post it as a finding", card.command(verb));
            Err(Refusal::new("not-allowed", message, hint))
        }
        _ if is_implementer => Ok(vec![verb]),
        // The agent holds the card by a plain start, and now shows that it is doing the work.
        List::Backlog if (item.waits_for.is_none() && card.parked.is_none()) || verb == Verb::Done => {
            Ok(vec![Verb::Claim, verb])
        }
        _ => Ok(Vec::new()),
    }
}

fn request_for(note: &Entry, card: &Card, verb: Verb) -> Request {
    let mut request = Request::new(verb, card.id(), &note.agent);
    request.session.clone_from(&note.session);
    request.pr = note.pr;
    request.fields.note = Some(note.id.clone());
    if verb != Verb::Claim {
        request.text = note.summary().into_owned();
    }
    if verb == Verb::Claim || verb.is_report() {
        request.branch.clone_from(&note.branch);
    }
    request
}

fn unclear_done(card: &Card) -> Refusal {
    let message = format!("this `done` names no work item, and may not be meant for the card {}", card.id());
    let hint =
        format!("name its work item with --package, or run `{}`", card.next_command().unwrap_or_default());
    Refusal::new("not-allowed", message, hint)
}

/// The warning for a note that looks as if it moved a card, and does not.
fn unmoved(card: &Card, item: &Item, note: &Entry) -> Option<String> {
    let id = card.id();
    let next = card.next_command()?;
    let is_holder = item.own_hold(&Actor::new(&note.agent, note.session.as_deref())).is_some();
    let is_out_of_reach =
        !is_holder && (item.holder.is_some() || matches!(item.state, State::Waiting | State::Parked));
    match note.kind {
        Kind::Done if is_out_of_reach => Some(format!(
            "this note does not finish the card {id}; `agent-board card show {id}` says who can do what"
        )),
        Kind::Done => Some(format!("this note does not finish the card {id}; its next step is `{next}`")),
        _ if answers(note, card) => Some(format!("the card {id} still waits; its next step is `{next}`")),
        Kind::Handoff if is_holder && card.list.is_waiting() => {
            Some(format!("the card {id} stays in {} until it is answered, and is then free", card.list))
        }
        _ => None,
    }
}

/// A sweep's handoff ends the hold of any session, so no agent may pass for one.
pub(super) fn check_session(session: Option<&str>) -> Result<(), Refusal> {
    if session != Some(SWEEP_SESSION) {
        return Ok(());
    }
    let message = format!("the session `{SWEEP_SESSION}` marks what a sweep has written");
    Err(Refusal::new("reserved-session", message, "nothing was posted: give the session another name"))
}

/// Refuses a `done` on another agent's work, and a turn by a second session under the holder's name.
fn check_others_work(item: &Item, actor: &Actor, note: &Entry) -> Result<(), Refusal> {
    let is_done = note.kind == Kind::Done && note.has_package(&item.package);
    if let Some(rival) = item.rival(actor) {
        let message = held(item, rival, actor);
        if is_done && rival.has_card() {
            let hint = format!(
                "nothing was posted: end your own part with `--kind handoff`, or take the card with `agent-board card claim {} --take-over`",
                item.package
            );
            return Err(Refusal::new("held", format!("{message}, and a `done` closes its blockers"), hint));
        }
        if is_done {
            let message = format!("{message}, and a `done` ends that hold and closes its blockers");
            let hint = "nothing was posted: end your own part with `--kind handoff`, or add --take-over to close it for everyone";
            return Err(Refusal::new("held", message, hint));
        }
        if rival.actor.agent == actor.agent && (note.kind == Kind::Start || note.kind.is_closing()) {
            return Err(second_session(message));
        }
    }
    let Some(card) = item.card.filter(|card| card.list != List::Done) else { return Ok(()) };
    let is_anothers = card.implementer.as_ref().is_some_and(|implementer| *implementer != actor.agent);
    if is_done && is_anothers && !item.blockers.is_empty() {
        let message = format!("the card {} is in {}, and a `done` closes its blockers", card.id(), card.list);
        let hint =
            "nothing was posted: end your own part with `--kind handoff`, or add --take-over to close them";
        return Err(Refusal::new("held", message, hint));
    }
    Ok(())
}
