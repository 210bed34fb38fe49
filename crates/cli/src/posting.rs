//! From a draft to a note in the checkout, in the queue, or on the remote.

use agent_board_core::limits::RETRY_WINDOW;
use agent_board_core::posting::{self, Known, Plan};
use agent_board_core::{Code, Draft, Entry, Kind, Leaks, Problem, Query, id, layout};
use serde::Serialize;

use crate::console::secret_variables;
use crate::landing::{self, DEFAULT_TIMEOUT_SECONDS};
use crate::queue::{FALLBACK, Queue, Queued};
use crate::remote::Setup;
use crate::view::{self, Freshness, View};
use crate::{Context, Error, Exit, Result, checkout};

/// Where a note goes.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Delivery {
    /// Land it on the remote, and leave the checkout alone
    #[arg(long, overrides_with = "no_push")]
    pub push: bool,
    /// Write it into the checkout, whatever AGENT_BOARD_PUSH and the configuration say
    #[arg(long)]
    pub no_push: bool,
    /// How long landing may take; with 0 it is only queued
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    pub timeout: u32,
}

impl Delivery {
    /// A flag wins over the environment, which wins over the configuration.
    pub fn lands(&self, context: &Context, setup: &Setup) -> Result<bool> {
        let flag = (self.push || self.no_push).then_some(self.push);
        let asked = flag.map_or_else(|| context.host.switch("AGENT_BOARD_PUSH"), |flag| Ok(Some(flag)))?;
        // The file may ask for `push`, and a note that quietly stayed here would pass for shared.
        if asked.is_none() {
            setup.check_config()?;
        }
        let lands = asked.unwrap_or(setup.config.push && !setup.is_local_only());
        if lands {
            crate::git::Backend::demanded(context)?;
        }
        match &setup.remote {
            Err(error) if lands && setup.is_local_only() => Err(error.clone()),
            _ => Ok(lands),
        }
    }
}

pub enum Status {
    Written,
    Landed,
    /// With the reason.
    Queued(Error),
}

pub struct Posted {
    pub entry: Entry,
    pub status: Status,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Written,
    Landed,
    Queued,
    DryRun,
}

/// What a command prints for the note that it wrote.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Receipt {
    pub id: String,
    pub status: Outcome,
    /// Why it is queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Receipt {
    pub fn print(&self, context: &Context) {
        context.console.answer(self, std::slice::from_ref(&self.id));
    }
}

impl Posted {
    /// Prints the id, and says what the user must know.
    pub fn report(&self, context: &Context) -> Exit {
        let (status, error, exit) = match &self.status {
            Status::Written => {
                context.console.say("written into the checkout; others cannot see it yet (--push lands it)");
                (Outcome::Written, None, Exit::Done)
            }
            Status::Landed => (Outcome::Landed, None, Exit::Done),
            Status::Queued(why) => (Outcome::Queued, Some(context.console.explain_queued(why)), Exit::Queued),
        };
        Receipt { id: self.entry.id.clone(), status, error }.print(context);
        exit
    }
}

/// Refuses a draft that is not fit to be a note, with every reason.
pub fn check(context: &Context, draft: &Draft, leaks: &Leaks) -> Result {
    let (mut problems, rendered) =
        (draft.problems(context.now(), leaks), draft.stamp(context.now()).render());
    for (name, value) in secret_variables(context.host) {
        let message = format!("this is the value of the environment variable {name}");
        problems.extend(
            rendered.find(value.trim()).map(|at| Problem::at(&rendered, at..at, Code::Forbidden, message)),
        );
    }
    let Some(first) = problems.first() else { return Ok(()) };
    let front_matter_lines = rendered.lines().skip(1).take_while(|line| *line != "---").count() + 2;
    let describe = |problem: &Problem| {
        let place = match problem.line.checked_sub(front_matter_lines + 1) {
            Some(line) => format!("line {}, column {}", line + 1, problem.column),
            None => rendered
                .lines()
                .nth(problem.line - 1)
                .and_then(|line| line.split_once(':'))
                .map_or("entry", |(key, _)| key)
                .to_owned(),
        };
        format!("\n  {place}: {}[{}]: {}", problem.class.as_str(), problem.code.as_str(), problem.message)
    };
    let hint = match first.code {
        Code::LongLine | Code::BlankLines => "post it with --wrap",
        Code::Forbidden => "leave it out, and post again",
        _ => first.fix,
    };
    Err(Error::refused(
        first.code.as_str(),
        format!("the note is refused{}", problems.iter().map(describe).collect::<String>()),
        hint,
    ))
}

/// The entries of a view that bear on a new note. The caller adds the queue.
pub fn known(view: &View, note: &Entry) -> Result<Known> {
    let mut own = Query::default();
    (own.agents, own.until) = (vec![note.agent.clone()], Some(posting::horizon(note.ts)));
    let mut known = Known { latest_own: view.entries(&view.search(&own, 1)?.0)?.pop(), ..Known::default() };
    for id in &note.resolves {
        known.resolved.extend(view.get(id)?.map(|stored| stored.entry));
    }
    if posting::needs_done(note) {
        let mut done = Query::default();
        (done.packages, done.kinds, done.until) = (note.packages.clone(), vec![Kind::Done], own.until);
        known.latest_done = view.entries(&view.search(&done, 1)?.0)?.pop();
    }
    if posting::needs_blockers(note) {
        use agent_board_core::state::Logged;
        let matters = |blocker: &&crate::index::Facts| {
            blocker.packages().any(|package| note.has_package(package))
                || (note.kind == Kind::Blocker && blocker.agent_slug() == id::slug(&note.agent))
        };
        known.open_blockers = view.entries(view.open_blockers()?.iter().filter(matters))?;
    }
    Ok(known)
}

/// What would become of a draft now: a new entry, or the one that it repeats. Also the id of the
/// agent's latest note.
pub async fn plan(context: &Context<'_>, draft: &Draft, lands: bool) -> Result<(Plan, Option<String>)> {
    let note = draft.stamp(context.now());
    let queue = Queue::open(context).waiting();
    view::read(context, Freshness::Silent, |view, _| {
        let mut known = known(view, &note)?;
        for queued in &queue {
            known
                .queued
                .extend(view.get(&queued.id)?.map(|stored| stored.entry).filter(|entry| entry.is_redacted()));
            known.queued.extend(queued.entry(view.leaks()));
        }
        // Landing judges `resolves` itself, once it has fetched.
        if let Some(id) =
            note.resolves.iter().find(|id| !lands && known.resolved.iter().all(|entry| entry.id != **id))
        {
            let message = format!("`resolves` names {id}, which is not on the board");
            return Err(Error::refused(
                "unknown-resolves",
                message,
                "find the id with `agent-board blockers`",
            ));
        }
        Ok((posting::plan(&note, &known), known.latest_own.map(|latest| latest.id)))
    })
    .await
}

/// Posts a draft, once however often this is called.
pub async fn post(context: &Context<'_>, draft: &Draft, delivery: Delivery) -> Result<Posted> {
    let deadline_ms = landing::deadline(context, delivery.timeout);
    let (setup, queue) = (Setup::find(context).await, Queue::open(context));
    let (leaks, lands) = (&setup.config.leaks, delivery.lands(context, &setup)?);
    check(context, draft, leaks)?;

    crate::identity::check(context, &setup, &draft.stamp(context.now()))?;
    let lock = queue.lock_agent(&draft.stamp(context.now()).id).await;
    let waiting = queue.waiting();
    let (entry, is_retry, follows) = match plan(context, draft, lands).await? {
        (Plan::New(entry), latest) => (entry, false, latest),
        (Plan::Retry(entry), _) => (entry, true, None),
    };
    let queued = waiting.into_iter().find(|note| is_retry && note.id == entry.id);
    if lands {
        let mut new = queue.draft(&entry, is_retry);
        new.follows = follows;
        let note = queued.map_or_else(|| queue.add(new), Ok)?;
        drop(lock);
        return deliver(context, &note, &entry, (delivery.timeout > 0).then_some(deadline_ms)).await;
    }
    if let Some(note) = queued {
        drop(lock);
        let why = Error::failed(
            "queued",
            "the same note already waits in the queue",
            "`agent-board sync --into-checkout` moves it here",
        );
        return still_queued(context, &note, &entry, why).await;
    }
    if is_retry && !context.host.exists(&context.path(&layout::entry_path(&entry.id))) {
        return Ok(Posted { entry, status: Status::Landed });
    }
    Ok(Posted { entry: checkout::add(context, &entry, leaks).await?, status: Status::Written })
}

/// Lands a queued note, or waits while another process does. With no deadline it stays queued.
pub async fn deliver(
    context: &Context<'_>,
    note: &Queued,
    entry: &Entry,
    deadline_ms: Option<i64>,
) -> Result<Posted> {
    let Some(deadline_ms) = deadline_ms else {
        return still_queued(
            context,
            note,
            entry,
            Error::failed("timeout", "--timeout is 0", "run `agent-board sync`"),
        )
        .await;
    };
    let landed = landing::land(context, None, deadline_ms, &|| !context.host.exists(&note.file)).await;
    if let Some((_, entry)) = landed.notes.into_iter().find(|(landed, _)| landed.file == note.file) {
        return Ok(Posted { entry, status: Status::Landed });
    }
    if let Some((stuck, refusal)) = landed.stuck.into_iter().find(|(stuck, _)| stuck.file == note.file) {
        Queue::open(context).remove(&stuck)?;
        return Err(refusal);
    }
    let why = landed
        .failure
        .unwrap_or_else(|| Error::failed("io", "the queue could not be read", "run `agent-board sync`"));
    still_queued(context, note, entry, why).await
}

async fn still_queued(context: &Context<'_>, note: &Queued, entry: &Entry, mut why: Error) -> Result<Posted> {
    let Some(note) = Queue::open(context).announce(note).await else {
        return confirm(context, entry).await;
    };
    if note.is_in_checkout() {
        why.hint += &format!(
            ". It waits in {FALLBACK}/ in this checkout, as the state folder cannot be written: removing this worktree would delete it"
        );
    }
    let mut entry = entry.clone();
    entry.id = note.id;
    Ok(Posted { entry, status: Status::Queued(why) })
}

/// Another process took the note out of the queue. Only the remote's board shows that it landed.
async fn confirm(context: &Context<'_>, entry: &Entry) -> Result<Posted> {
    let mut own = Query::default();
    (own.agents, own.since) = (vec![entry.agent.clone()], Some(entry.ts.plus(-RETRY_WINDOW)));
    for freshness in [Freshness::Silent, Freshness::Fetch] {
        let find = |view: &View, _: &Setup| {
            let view = view.landed()?;
            let mut candidates = view.entries(&view.search(&own, usize::MAX)?.0)?;
            candidates.retain(|landed| landed.is_copy_of(entry) || posting::repeats(entry, landed));
            let exact = candidates.iter().position(|landed| landed.ts == entry.ts);
            Ok(candidates.into_iter().nth(exact.unwrap_or(0)).map(|landed| (landed, view.leaks().clone())))
        };
        if let Some((landed, leaks)) = view::read(context, freshness, find).await? {
            checkout::remove_untracked_copy(context, &entry.id, &landed, &leaks).await;
            return Ok(Posted { entry: landed, status: Status::Landed });
        }
    }
    let message = "another command took the note out of the queue, and it is not seen on the remote";
    Err(Error::failed("dequeued", message, "post it again: a note that did land is not doubled"))
}
