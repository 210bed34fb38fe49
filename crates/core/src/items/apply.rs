//! The one reducer: what an event does to a work item. Every rule about who holds an item is here.

use super::event::{CardChange, Change, Event};
use super::record::{Blocker, End, Exit, Former, Ground, Holder, NoteRef, Phase, Record};
use super::{Actor, Header};
use crate::state::Logged;
use crate::{Kind, Timestamp, fields};

impl Record {
    /// Events come in the order of their ids. One that does not touch the item changes nothing.
    pub(super) fn apply(&mut self, event: &Event) {
        let is_named = event.note.names(&self.package);
        if event.is_trusted && !matches!(event.change, Change::Card(_)) {
            self.check_silence(event, is_named);
            self.close_blockers(event);
            self.hear(event, is_named);
        }
        // A closing note that names no work item is about all that its agent holds.
        let is_meant = is_named || event.note.names_nothing();
        match &event.change {
            Change::Block { is_for_human } => self.block(event, *is_for_human, is_named),
            Change::Take(ground) if is_named => self.take(event, *ground),
            Change::Release | Change::Sweep if is_meant => self.release(event, is_named),
            Change::Finish if is_meant => self.finish(event, is_named),
            Change::Progress if is_named && !event.is_ahead => self.progressed = Some(event.note.ts),
            Change::Card(change) if is_named => self.follow_card(event, change),
            _ => {}
        }
    }

    /// Ends a hold whose agent has been silent for a day by this time.
    pub(super) fn lapse_by(&mut self, time: Timestamp) {
        let Some(holder) = &self.holder else { return };
        if self.lapses_at().is_some_and(|end| end <= time) {
            let agent = holder.actor.agent.clone();
            self.phase = Phase::Abandoned(NoteRef { id: holder.taken_by.clone(), ts: holder.since, agent });
            self.end_hold(End::Lapsed, time);
        }
    }

    /// A hold that has lapsed stays so when its agent comes back, and does not stand in the way of another.
    fn check_silence(&mut self, event: &Event, is_named: bool) {
        let is_turn = matches!(event.change, Change::Take(_) | Change::Finish | Change::Block { .. });
        if !event.is_ahead && (self.is_held_by_name(event) || (is_named && is_turn)) {
            self.lapse_by(event.note.ts);
        }
    }

    fn is_held_by_name(&self, event: &Event) -> bool {
        self.holder.as_ref().is_some_and(|holder| holder.actor.agent == event.actor.agent)
    }

    /// An entry closes a blocker by resolving it, or by being a `done` on any of its work items.
    fn close_blockers(&mut self, event: &Event) {
        let is_done = matches!(event.change, Change::Finish | Change::CloseBlockers);
        let closes = |blocker: &Blocker| {
            let shares_item = || blocker.packages.iter().any(|package| event.note.names(package));
            blocker.is_ahead == event.is_ahead
                && (event.resolves(&blocker.note.id) || (is_done && shares_item()))
        };
        let was_waiting = self.awaits_human();
        self.blockers.retain(|blocker| !closes(blocker));
        if let Some(holder) = self.holder.as_mut().filter(|_| !event.is_ahead) {
            holder.questions.retain(|id| !event.resolves(id));
        }
        if was_waiting && !self.awaits_human() {
            self.restart_silence(event.note.ts);
        }
    }

    fn restart_silence(&mut self, time: Timestamp) {
        if let Some(holder) = &mut self.holder {
            holder.quiet_since = holder.quiet_since.max(time);
        }
    }

    /// Any entry under the holder's name is a sign of life. One on the item itself also says where the work is.
    fn hear(&mut self, event: &Event, is_named: bool) {
        let is_heard = self.is_held_by_name(event) && !event.is_ahead && event.change != Change::Sweep;
        let Some(holder) = self.holder.as_mut().filter(|_| is_heard) else { return };
        let note = event.note;
        holder.latest = Some(note.into());
        holder.quiet_since = holder.quiet_since.max(note.ts);
        if !holder.actor.is(&event.actor) {
            return;
        }
        let is_at_work = !note.kind.is_closing() && (note.is_action || note.kind != Kind::Finding);
        if is_at_work && (is_named || note.names_nothing()) {
            holder.left_with = None;
        }
        if !is_named {
            return;
        }
        if note.branch.is_some() {
            holder.branch.clone_from(&note.branch);
        }
        if note.kind == Kind::Progress {
            holder.reported = Some(note.ts);
        }
        // An implementer's first start or action binds the card to its session.
        if note.is_action && holder.has_card() && holder.actor.session.is_none() {
            holder.actor.session.clone_from(&event.actor.session);
        }
    }

    fn block(&mut self, event: &Event, is_for_human: bool, is_named: bool) {
        let is_question = is_for_human && event.note.names_nothing() && !event.is_ahead;
        if is_named {
            let packages = event.note.packages().map(str::to_owned).collect();
            self.blockers.push(Blocker {
                note: event.note.into(),
                packages,
                is_for_human,
                is_ahead: event.is_ahead,
            });
        } else if is_question && self.is_held_by_name(event) {
            self.holder.iter_mut().for_each(|holder| holder.questions.push(event.note.id.clone()));
        }
    }

    /// A start takes a free item. It takes a held one only from a weaker ground, or by resolving that hold.
    fn take(&mut self, event: &Event, ground: Ground) {
        let note = event.note;
        let paths = note.links().filter_map(fields::linked_path);
        if event.is_refused(&self.package) {
            return self.refuse(event);
        }
        if let Some(holder) = &mut self.holder {
            let is_take_over = !holder.has_card() && event.resolves(&holder.taken_by);
            if holder.actor.is(&event.actor) && !is_take_over {
                holder.renew(event, ground);
                holder.start.get_or_insert_with(|| note.id.clone());
                holder.paths.extend(paths);
                return;
            }
            if !is_take_over && ground <= holder.ground {
                return self.refuse(event);
            }
        }
        let holder = Holder::new(event.actor.clone(), ground, note);
        let start = Some(note.id.clone());
        self.give_to(Holder { start, paths: paths.collect(), is_ahead: event.is_ahead, ..holder }, event);
        if !self.has_card {
            let spelling = note.packages().find(|package| package.eq_ignore_ascii_case(&self.package));
            self.package = spelling.unwrap_or_default().to_owned();
        }
    }

    fn refuse(&mut self, start: &Event) {
        self.formers.push(Former::without_hold(start, End::Refused));
        self.last_turn = self.last_turn.max(Some(start.note.ts));
    }

    /// Puts the item into a new holder's hands. Whoever had it, or had only fallen silent, has lost it.
    fn give_to(&mut self, holder: Holder, event: &Event) {
        let taken_away = End::TakenAway(event.note.into());
        if let Some(present) = &self.holder {
            // A reviewer that sends a card back ends its own hold.
            let is_own_act = event.note.is_action && present.actor.agent == event.actor.agent;
            let end = if is_own_act { End::HandedIn(event.note.into()) } else { taken_away };
            self.end_hold(end, event.note.ts);
        } else if let Some(former) = self.formers.iter_mut().rfind(|former| former.end != End::Refused) {
            let was_swept = matches!(former.end, End::Swept(_)) && event.resolves(&former.taken_by);
            if (former.end == End::Lapsed || was_swept) && !former.actor.is(&holder.actor) {
                former.end = taken_away;
            }
        }
        self.holder = Some(holder);
        self.phase = Phase::Open;
    }

    fn release(&mut self, event: &Event, is_named: bool) {
        let note = NoteRef::from(event.note);
        let is_by_sweep = event.change == Change::Sweep;
        let (end, phase) = match &event.change {
            Change::Sweep => (End::Swept(note.clone()), Phase::HandedOff(note.clone())),
            _ if event.is_proposal() => (End::HandedIn(note.clone()), Phase::Proposed(note.clone())),
            _ => (End::Left(note.clone()), Phase::HandedOff(note.clone())),
        };
        // Work can be handed off that nobody said they had started, but not work that is finished or handed in.
        let is_unfinished = match self.phase {
            Phase::Finished(_) => false,
            Phase::Proposed(_) => event.is_proposal(),
            _ => true,
        };
        match &mut self.holder {
            Some(holder) if !holder.is_ended_by_own(event) => {}
            Some(holder) if holder.has_card() => holder.stop(Exit { note, is_handoff: true, is_by_sweep }),
            Some(_) => {
                self.end_hold(end, note.ts);
                self.phase = phase;
            }
            None if is_named && !event.is_ahead && !self.has_card && is_unfinished => {
                self.formers.push(Former::without_hold(event, end));
                self.phase = phase;
            }
            None => {}
        }
    }

    fn finish(&mut self, event: &Event, is_named: bool) {
        let note = NoteRef::from(event.note);
        let is_finished = match &mut self.holder {
            Some(holder) if holder.has_card() => {
                if holder.is_ended_by_own(event) {
                    holder.stop(Exit { note: note.clone(), is_handoff: false, is_by_sweep: false });
                }
                false
            }
            Some(holder) if holder.is_ended_by_own(event) => true,
            // Another agent's `done` ends an exclusive hold only where it shows that it knew of that hold.
            Some(holder) => {
                let may_end = holder.ground == Ground::Start || event.resolves(&holder.taken_by);
                is_named && may_end && (holder.is_ahead || !event.is_ahead)
            }
            None => is_named && !event.is_ahead,
        };
        if is_finished {
            self.end_hold(End::Finished(note.clone()), note.ts);
            self.phase = Phase::Finished(note);
        }
    }

    /// A card's action has been judged already, so it has the last word on who holds the card.
    fn follow_card(&mut self, event: &Event, change: &CardChange) {
        let note = NoteRef::from(event.note);
        let time = note.ts;
        if !self.has_card {
            self.has_card = true;
            self.package = event.note.packages().collect();
        }
        match change {
            CardChange::Give { to, is_claim, is_by_start } => {
                let actor = if *is_claim { event.actor.clone() } else { Actor::new(to, None) };
                let mut holder = Holder::new(actor, Ground::Card, event.note);
                holder.is_own_choice = *is_claim;
                holder.is_by_start = *is_by_start;
                if !is_claim {
                    holder.latest = None;
                }
                // The agent's own start goes on as part of the new hold.
                if let Some(own) = self.holder.take_if(|own| own.actor.is(&holder.actor)) {
                    holder.actor.session = holder.actor.session.or(own.actor.session);
                    holder.branch = holder.branch.or(own.branch);
                    holder.is_own_choice = true;
                    holder.start = own.start;
                    holder.paths = own.paths;
                    self.last_turn = self.last_turn.max(Some(time));
                }
                self.give_to(holder, event);
            }
            CardChange::Return { is_by_sweep } => {
                let Some(holder) = &self.holder else { return };
                let end = match holder.left_with.clone() {
                    Some(exit) if exit.is_by_sweep => End::Swept(exit.note),
                    Some(exit) => End::Left(exit.note),
                    None if *is_by_sweep => End::Swept(note),
                    None if holder.actor.is(&event.actor) => End::Left(note),
                    None => End::TakenAway(note),
                };
                self.end_hold(end, time);
            }
            CardChange::HandIn => self.end_hold(End::HandedIn(note), time),
            CardChange::Close => self.end_hold(End::Finished(note), time),
            CardChange::Resume => self.restart_silence(time),
            CardChange::Other => {}
        }
    }

    fn end_hold(&mut self, end: End, time: Timestamp) {
        let Some(holder) = self.holder.take() else { return };
        let Holder { actor, ground, taken_by, start, since, branch, latest, .. } = holder;
        self.formers.push(Former { actor, ground, taken_by, start, since, branch, end });
        self.last_turn = self.last_turn.max(Some(time)).max(latest.map(|latest| latest.ts));
    }
}

impl Holder {
    fn new(actor: Actor, ground: Ground, note: &Header) -> Holder {
        Holder {
            actor,
            ground,
            taken_by: note.id.clone(),
            since: note.ts,
            start: None,
            latest: Some(note.into()),
            left_with: None,
            is_own_choice: true,
            is_by_start: false,
            is_ahead: false,
            quiet_since: note.ts,
            reported: None,
            questions: Vec::new(),
            branch: note.branch.clone(),
            paths: Vec::new(),
        }
    }

    /// The holder has started again.
    fn renew(&mut self, event: &Event, ground: Ground) {
        self.is_own_choice = true;
        if self.actor.session.is_none() {
            self.actor.session.clone_from(&event.actor.session);
        }
        if ground > self.ground {
            self.ground = ground;
            self.taken_by.clone_from(&event.note.id);
            self.actor.origin.clone_from(&event.actor.origin);
        }
    }

    /// Whether a closing note is the holder's own, or a sweep's in its name.
    fn is_ended_by_own(&self, event: &Event) -> bool {
        let is_swept = event.change == Change::Sweep && self.actor.agent == event.actor.agent;
        (is_swept || self.actor.is(&event.actor)) && (self.is_ahead || !event.is_ahead)
    }

    /// The card is no longer bound to a session, so that the next one under this name can go on.
    fn stop(&mut self, exit: Exit) {
        self.left_with = Some(exit);
        self.actor.session = None;
        self.actor.origin = None;
    }
}

impl Former {
    fn without_hold(event: &Event, end: End) -> Former {
        let note = event.note;
        Former {
            actor: Actor::new(&note.agent, note.session.as_deref().filter(|_| event.change != Change::Sweep)),
            ground: Ground::Start,
            taken_by: note.id.clone(),
            start: None,
            since: note.ts,
            branch: note.branch.clone(),
            end,
        }
    }
}
