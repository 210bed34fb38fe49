//! From what an actor asks for to the entry that says it.

use super::names::{self, joined};
use super::{Action, Card, Cards, Contract, Family, Fields, List, Reason, Refusal, Verb};
use crate::limits::RETRY_WINDOW;
use crate::posting::{self, Known};
use crate::{Code, Entry, Leaks, Problem, Timestamp};

/// An action that someone wants to take. The lines that follow from the card are filled in for them.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Action and Entry")]
pub struct Request {
    pub verb: Verb,
    pub card: String,
    pub agent: String,
    /// It may be empty where the typed lines say it all.
    pub text: String,
    pub fields: Fields,
    /// Ticks every criterion, however many there are.
    pub checks_all: bool,
    /// The version that the card must be at.
    pub if_version: Option<u32>,
    pub session: Option<String>,
    pub branch: Option<String>,
    pub pr: Option<u64>,
    pub links: Vec<String>,
    /// Entries that it closes, besides the card's own blocker.
    pub resolves: Vec<String>,
}

impl Request {
    /// A request with the three values that every action needs.
    pub fn new(verb: Verb, card: impl Into<String>, agent: impl Into<String>) -> Self {
        let (text, fields, checks_all, if_version, session, branch, pr, links, resolves) = Default::default();
        let (card, agent) = (card.into(), agent.into());
        Request {
            verb,
            card,
            agent,
            text,
            fields,
            checks_all,
            if_version,
            session,
            branch,
            pr,
            links,
            resolves,
        }
    }

    /// Adds a typed line as someone typed it. `checked` may be `all`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Refusal> {
        let row = self.verb.transition();
        if !row.has_key(key) {
            let known = joined(row.needs.split_whitespace().chain(row.takes.split_whitespace()), ", ");
            let hint =
                if known.is_empty() { "it takes only text".to_owned() } else { format!("it takes: {known}") };
            return Err(Refusal::new(
                "unknown-field",
                format!("`{}` has no such field", self.verb.command()),
                hint,
            ));
        }
        if key == "checked" && value.trim().eq_ignore_ascii_case("all") {
            self.checks_all = true;
            return Ok(());
        }
        self.fields.set(key, value).map_err(|rule| Refusal::invalid(key, rule))
    }
}

/// What an action depends on beyond the cards, as it is when the action lands.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outside {
    /// The clock.
    pub now: Timestamp,
    /// The slugs of the configuration's humans.
    pub humans: Vec<String>,
    /// The leak check.
    pub leaks: Leaks,
    /// The entries that the action's stamp must follow, as for any note.
    pub known: Known,
}

impl Outside {
    /// No humans, the built-in leak check, and no other entries.
    pub fn at(now: Timestamp) -> Self {
        Outside { now, humans: Vec::new(), leaks: Leaks::default(), known: Known::default() }
    }
}

/// An action that has been taken.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Acted {
    /// Its entry's id.
    pub id: String,
    /// The card's id.
    pub card: String,
    /// What it did.
    pub action: Verb,
    /// The card's version after it.
    pub version: u32,
    /// Where it left the card.
    pub list: List,
    /// The entry to write, unless the action had been taken before.
    #[serde(skip)]
    pub entry: Option<Entry>,
}

impl Card {
    /// The action that made this version.
    pub fn acted(&self, version: u32) -> Option<Acted> {
        let step = self.trail.iter().find(|step| step.action.number == version)?;
        let (id, card) = (step.action.id.clone(), self.id().to_owned());
        Some(Acted { id, card, action: step.action.verb, version, list: step.list, entry: None })
    }
}

impl Cards {
    /// Takes any action but `add` and `amend`, for which there is [`Cards::land_plan`]. A request that
    /// repeats the actor's last action, as after a lost reply, gives that action and no entry.
    pub fn act(&mut self, request: &Request, outside: &Outside) -> Result<Acted, Refusal> {
        if matches!(request.verb, Verb::Add | Verb::Amend) {
            return Err(Refusal::new("not-allowed", "this action needs a contract", "land it as a plan"));
        }
        let card = self.find(&request.card)?;
        let written = self.write(request, None, outside);
        if let Some(earlier) = self.repeated(card, request, outside, written.is_ok()) {
            return Ok(earlier);
        }
        self.keep(written?)
    }

    pub(crate) fn keep(&mut self, (entry, action, contract): Written) -> Result<Acted, Refusal> {
        let (id, card, verb, version) = (entry.id.clone(), action.card.clone(), action.verb, action.number);
        self.entry_ids.edit(|known| known.insert(id.clone()));
        self.apply(action, contract);
        Ok(Acted { id, list: self.find(&card)?.list, card, action: verb, version, entry: Some(entry) })
    }

    /// The entry for a legal request. It is read back and judged just as the fold will.
    pub(crate) fn write(
        &self,
        request: &Request,
        contract: Option<Contract>,
        outside: &Outside,
    ) -> Result<Written, Refusal> {
        let card = self.get(&request.card);
        let action = self.complete(card, request, outside)?;
        if card.is_none() && request.if_version.is_some_and(|wanted| wanted != 0) {
            let message = format!("{} is not on the board, so it is at version 0", action.card);
            return Err(Refusal::new("stale-version", message, "leave out --if-version"));
        }
        if let Some(card) = card {
            request.if_version.map_or(Ok(()), |wanted| card.check_version(wanted))?;
            card.check_turn(&action)
                .map_err(|(code, message)| Refusal::new(code, message, self.advice(card, &action)))?;
            self.check_outside(card, &action, outside)?;
            self.check_text(card, request)?;
        }
        let help = format!("see `card {} --help`", action.verb.command());
        let has_text =
            if action.text.is_empty() { Err("this action needs a text".to_owned()) } else { Ok(()) };
        let whole_command =
            card.map(|card| card.command(action.verb)).filter(|line| !line.ends_with("--help"));
        let hint = whole_command.map_or(help.clone(), |line| format!("run `{line}`"));
        has_text.and(action.check_keys()).map_err(|message| Refusal::new("incomplete", message, hint))?;

        let entry = self.entry_for(&action, outside)?;
        let action = Action::read(&entry).map_err(|message| Refusal::new("invalid-value", message, help))?;
        let contract = self.judge(&action, contract)?;
        Ok((entry, action, contract))
    }

    pub(super) fn complete(
        &self,
        card: Option<&Card>,
        request: &Request,
        outside: &Outside,
    ) -> Result<Action, Refusal> {
        let (agent, verb) = (names::handle(&request.agent)?, request.verb);
        let mut fields = request.fields.clone();
        fields.by_human = verb.transition().has_key("by") && outside.humans.contains(&agent);
        fields.criteria.sort_by_key(|line| line.criterion);
        let mut action = Action {
            id: String::new(),
            ts: outside.now,
            agent,
            session: request.session.clone(),
            links: request.links.clone(),
            card: card.map_or(request.card.as_str(), Card::id).to_owned(),
            number: card.map_or(1, |card| card.version + 1),
            verb,
            text: names::one_line(&request.text),
            fields,
            branch: request.branch.clone(),
            pr: request.pr,
            resolves: request.resolves.clone(),
        };
        let Some(card) = card else { return Ok(action) };
        let fields = &mut action.fields;
        if request.checks_all {
            fields.checked = (1..=card.contract.acceptance.len()).collect();
        }
        match verb {
            Verb::Claim => fields.after = self.proof_of_order(card),
            Verb::Dispatch => {
                fields.after = self.proof_of_order(card);
                fields.budget = Some(card.budget.updated(fields.budget.unwrap_or_default()));
            }
            Verb::ReportProgress => fields.spend = Some(fields.spend.unwrap_or_default()),
            Verb::ReportQa => {
                fields.cycle = Some(card.fix_cycles);
                fields.spend = Some(fields.spend.unwrap_or_default());
                fields.next.get_or_insert_with(|| "review".to_owned());
            }
            Verb::Ask => fields.spend = Some(Family::of(self).reported(card)),
            Verb::Decide => {
                fields.to = fields.to.or(Some(card.came_from));
                // The work is handed in, so to let it through is to grant what it has cost.
                if fields.to == Some(List::Qa) && fields.budget.is_none() {
                    let family = Family::of(self);
                    let mut grant = family.reported(card).over(card.budget);
                    if let Some(grant) = grant.as_mut().filter(|grant| grant.hours.is_some()) {
                        grant.hours = family.spend(card, outside.now).hours;
                    }
                    fields.budget = grant;
                }
            }
            _ => {}
        }
        if action.text.is_empty() {
            action.text = default_text(card, &action).unwrap_or_default();
        }
        action.resolves.extend(card.blocker_closed_by(&action).cloned());
        Ok(action)
    }

    /// The rules that only hold at the time of writing.
    fn check_outside(&self, card: &Card, action: &Action, outside: &Outside) -> Result<(), Refusal> {
        if let Some(unknown) = action.fields.human.as_ref().filter(|asked| !outside.humans.contains(asked)) {
            let hint = "name a handle from `[identity] humans` in board/config.toml, or add this one there";
            return Err(Refusal::new(
                "unknown-human",
                format!("{unknown} is not one of the board's humans"),
                hint,
            ));
        }
        if outside.humans.is_empty() && action.verb.transition().to == Some(List::HumanReview) {
            let hint = "name one in board/config.toml, as in `[identity] humans = ['pm']`, and push that";
            return Err(Refusal::new("unknown-human", "nobody could decide: this board has no humans", hint));
        }
        if action.verb == Verb::Decide && action.fields.to != Some(List::Done) {
            self.check_new_budget(card, action, outside.now)?;
        }
        if matches!(action.verb, Verb::Claim | Verb::Dispatch)
            && let Some(id) = self.worst_unmet(card)
        {
            return Err(Refusal::new("not-ready", self.describe_wait(card, id), self.advice(card, action)));
        }
        if action.verb == Verb::Reopen {
            self.check_reopening(card, action)?;
        }
        if matches!(action.verb, Verb::Claim | Verb::Dispatch | Verb::Done) {
            Family::of(self).check_turn(card, action.verb, outside.now)?;
        }
        if action.verb == Verb::Archive
            && let Some(open) = self.family(card).into_iter().find(|below| below.list != List::Done)
        {
            let message = format!("{} is not finished: {} is in {}", card.id(), open.id(), open.list);
            return Err(Refusal::new("not-allowed", message, "finish or drop each of its cards first"));
        }
        Ok(())
    }

    /// Refuses a decision that the card's next report, or the next sweep, would undo.
    fn check_new_budget(&self, card: &Card, decision: &Action, now: Timestamp) -> Result<(), Refusal> {
        let mut decided = card.clone();
        decided.apply(decision.clone(), card.contract.clone());
        let family = Family::of(self);
        // An old cap of hours stops a card only once, so a person may let it go on past that.
        let has_new_hours = decision.fields.budget.is_some_and(|budget| budget.hours.is_some());
        let spend = if has_new_hours { family.spend(&decided, now) } else { family.reported(card) };
        let Some(over) = spend.over(decided.budget) else { return Ok(()) };
        let (id, spend) = (card.id(), spend.against(decided.budget));
        let message = format!("{id} is over its budget ({spend}), so it would be stopped again");
        let hint = format!("add --budget with caps above {over}, or drop it with --to dropped");
        Err(Refusal::new("incomplete", message, hint))
    }

    /// Refuses a text that is only the ids of other cards, as in `card drop A B`, which would act on one of them.
    fn check_text(&self, card: &Card, request: &Request) -> Result<(), Refusal> {
        let words =
            request.text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        let named: Option<Vec<&Card>> = words.map(|word| self.find(word).ok()).collect();
        let other = named.into_iter().flatten().find(|named| named.id() != card.id());
        // A note's own first line is no mistake on a command line.
        let Some(other) = other.filter(|_| request.fields.note.is_none()) else { return Ok(()) };
        let message =
            format!("`{}` takes one card and a text, and {} is a card", request.verb.command(), other.id());
        let hint = "nothing was written: run it once for each card, and write the text as a sentence";
        Err(Refusal::new("text-is-card", message, hint))
    }

    fn entry_for(&self, action: &Action, outside: &Outside) -> Result<Entry, Refusal> {
        let draft = action.draft(false);
        // The numbers order the actions, but a trail reads best when the stamps agree with them.
        let earlier = self.get(&action.card).into_iter().flat_map(Card::actions).map(|earlier| earlier.ts);
        let after = earlier.filter(|ts| *ts <= posting::horizon(outside.now)).max();
        let entry = draft.stamp(after.map_or(outside.now, |after| outside.now.max(after.plus(1))));
        let entry = outside.known.stamp(&entry);
        let entry = entry.with_free_id(|entry| Ok::<_, Refusal>(self.entry_ids.contains(&entry.id)))?;
        // A secret may lie across a broken line, so the whole lines are checked too.
        let whole = action.whole_lines().join("\n");
        let problems = [
            outside.leaks.problems(&whole),
            outside.leaks.denied(&whole),
            draft.problems(entry.ts, &outside.leaks),
        ];
        problems
            .iter()
            .flatten()
            .find(|problem| problem.code != Code::ReservedLine)
            .map_or(Ok(entry), |problem| Err(unfit(problem)))
    }

    /// The earlier action that a request repeats. Saying the same again later is a new action, unless
    /// it could not be one and the card is still where the first left it.
    fn repeated(&self, card: &Card, request: &Request, outside: &Outside, is_legal: bool) -> Option<Acted> {
        let agent = names::handle(&request.agent).ok()?;
        let own = match request.if_version {
            Some(version) => card.actions().find(|action| action.number > version)?,
            None => card.actions().rfind(|action| action.agent == agent)?,
        };
        let is_last = card.actions().rfind(|action| action.verb != Verb::Sweep) == Some(own);
        let is_settled = match request.if_version {
            // Confirming a claim that has since been taken away would set two agents to work.
            Some(_) => own.verb != Verb::Claim || card.implementer.as_ref() == Some(&agent),
            None if is_legal => is_last && own.ts.age_at(outside.now).0 <= RETRY_WINDOW,
            None => card.stay().iter().any(|step| step.action == *own),
        };
        let mut again = self.complete(Some(&card.at(own.number - 1).ok()?), request, outside).ok()?;
        // A due date such as `4h` is another one each time.
        again.fields.due = own.fields.due;
        // An answer sends a card to the Backlog unasked, where its implementer has stopped.
        if own.fields.to == Some(List::Backlog) && again.fields.to.is_none_or(|list| list == List::InProgress)
        {
            again.fields.to = own.fields.to;
        }
        let said =
            |action: &Action| (action.agent.clone(), action.whole_lines(), action.branch.clone(), action.pr);
        (is_settled && said(&again) == said(own)).then(|| card.acted(own.number))?
    }
}

pub(crate) type Written = (Entry, Action, std::sync::Arc<Contract>);

fn default_text(card: &Card, action: &Action) -> Option<String> {
    let (fields, title) = (&action.fields, &card.contract.title);
    Some(match action.verb {
        Verb::Claim => format!("Claimed: {title}"),
        Verb::Dispatch => {
            format!("Dispatched to {}: {title}", fields.implementer.as_deref().unwrap_or_default())
        }
        Verb::ReportQa if fields.criteria.is_empty() => format!("Ready for review: {title}"),
        Verb::ReportQa => {
            let passed = fields.criteria.iter().filter(|line| line.pass).count();
            format!("Ready for review: {passed} of {} criteria pass", fields.criteria.len())
        }
        Verb::ReviewApprove => format!("Approved: {title}"),
        Verb::ReviewChanges if card.has_criteria() || !fields.reasons.is_empty() => {
            let in_brief = |reason: &Reason| reason.tag.map_or(reason.text.clone(), |tag| tag.to_string());
            format!("Changes needed: {}", joined(fields.reasons.iter().map(in_brief), ", "))
        }
        Verb::Park => format!("Parked: {title}"),
        Verb::Unpark => format!("Unparked: {title}"),
        Verb::Reopen => format!("Reopened: {title}"),
        Verb::Propose => format!("Checked and pushed: {title}"),
        Verb::Merge => format!("Merged: {title}"),
        Verb::Done => format!("Done: {title}"),
        Verb::Plan => format!(
            "Plan: {}",
            joined(fields.steps.iter().map(|step| format!("{} {}", step.id, step.status)), ", ")
        ),
        Verb::Put => format!("Put {}", fields.artifact.as_deref().unwrap_or_default()),
        Verb::Archive => format!("Archived: {title}"),
        _ => return None,
    })
}

fn unfit(problem: &Problem) -> Refusal {
    let hint = match problem.code {
        Code::FileSize | Code::BodyLines => {
            "say less here: store the details with `card put`, and cite them as artifact:NAME"
        }
        Code::Forbidden => "leave it out; nothing was written",
        _ => problem.fix,
    };
    Refusal::new(problem.code.as_str(), format!("the action cannot be an entry: {}", problem.message), hint)
}
