//! What happens at each event of a harness. No hook waits for a push: its notes are queued, and
//! another process lands them.

mod gate;
mod payload;
mod reply;
mod session;
mod step;

use agent_board_core::items::{Actor, Cause, Listener, Purpose, WorkItems, is_by_sweep, is_stop, stop};
use agent_board_core::limits::MINUTE;
use agent_board_core::{Draft, Entry, Kind, layout};
use agent_board_host::state::Cache;
use agent_board_host::{Error, Result, short_hash};
use agent_board_index::Reader;
use agent_board_ops::overlap::Question;
use agent_board_ops::posting::Delivery;
use agent_board_ops::{items, overlap, posting};
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::{Freshness, landing};

use self::payload::Event;
use self::session::Session;
use crate::brief::{self, Brief};
use crate::caller::{CALLER_ARGUMENT, CallerIds};
use crate::context::Context;
use crate::harness::Profile;
use crate::init::spelling;
use crate::options::{self, Subject};
use crate::{frame, news};

pub use self::payload::Payload;
pub use self::reply::Reply;

const QUIET_SECONDS: i64 = 30 * MINUTE;
/// How long a comparison in the background may take.
const COMPARING_MS: i64 = MINUTE * 1000;
const ENDED: &str = "The session ended without a closing note.";
const STOPPED: &str = "The subagent stopped without a closing note.";

pub struct Options {
    pub harness: Option<&'static Profile>,
    pub subject: Subject,
    pub gates: bool,
    pub no_push: bool,
}

struct Hook<'a> {
    context: &'a Context<'a>,
    session: Session<'a>,
    /// The work items that the session was given.
    packages: Vec<String>,
    no_push: bool,
    /// Whether the agent's commands can tell who calls them.
    knows_caller: bool,
}

pub async fn answer(context: &Context<'_>, payload: &Payload, options: &Options) -> Result<Reply> {
    let packages = options.subject.packages(context)?;
    // A hook in the user's own settings also runs in repositories that have no board.
    if packages.is_empty()
        && !context.is_private()
        && context.other_folders().await.is_empty()
        && !context.host.exists(&context.path(layout::BOARD))
        && context.config().await.source_branch.is_none()
        && context.git.left_out(&[layout::CONFIG]).await?.is_empty()
    {
        return Ok(Reply::Nothing);
    }
    let given = options.subject.agent.clone().or_else(|| context.host.variable(options::AGENT));
    let given = given.map(|name| options::agent(context, Some(&name))).transpose()?;
    let session = Session::new(context, payload, options.harness, given, &packages);
    let tells =
        |harness: &Profile| if session.is_subagent() { harness.subagent } else { harness.session }.is_some();
    let knows_caller = options.harness.is_some_and(tells);
    // Such a subagent keeps its work until the session ends.
    let may_go_on = options.harness.is_some_and(|harness| harness.subagents_go_on);
    let hook = Hook { context, session, packages, knows_caller, no_push: options.no_push };
    let text = match payload.event {
        Event::SessionStart | Event::SubagentStart => {
            options.harness.inspect(|harness| context.host.cache_json(&fired_file(context, harness), &true));
            Some(hook.greet(payload.source.as_deref()).await?)
        }
        Event::PostToolUse | Event::UserPromptSubmit => hook.update().await?,
        Event::PreToolUse if payload.calls_own_tool() => return Ok(with_caller(payload, options.harness)),
        Event::PreToolUse if options.gates => return hook.gate(payload).await,
        Event::SubagentStop if hook.session.is_subagent() && !may_go_on => {
            hook.close(vec![hook.session.agent.clone()]).await.map(|()| None)?
        }
        Event::SessionEnd if payload.goes_on() => hook.land_in_background().await.map(|()| None)?,
        Event::SessionEnd => hook
            .close([vec![hook.session.main.clone()], hook.session.subagents()].concat())
            .await
            .map(|()| None)?,
        _ => None,
    };
    Ok(text.map_or(Reply::Nothing, Reply::Tell))
}

/// Adds to a tool's arguments who calls it.
fn with_caller(payload: &Payload, harness: Option<&Profile>) -> Reply {
    let Some((harness, arguments)) = harness.zip(payload.tool_input.as_object()) else {
        return Reply::Nothing;
    };
    let caller = CallerIds {
        harness: harness.name.to_owned(),
        session_id: payload.session_id.clone(),
        agent_id: payload.agent_id.clone(),
    };
    let mut arguments = arguments.clone();
    arguments.insert(CALLER_ARGUMENT.to_owned(), serde_json::json!(caller));
    Reply::Input(arguments.into())
}

/// Says once, as a session starts, why the hooks do nothing.
pub fn refusal(payload: &Payload, why: &Error) -> Reply {
    if payload.event != Event::SessionStart {
        return Reply::Nothing;
    }
    Reply::Tell(format!("Agent board: {}. Tell the user to {}.", why.message, why.hint))
}

/// It is there once a hook of this harness has run for this board.
pub fn fired_file(context: &Context, harness: &Profile) -> String {
    context.state().cache(Cache::HookRan(harness.name))
}

/// What a hook leaves to another process.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Errand {
    /// Fetch where that is due, and compare this checkout's work.
    Refresh,
    Land,
}

pub async fn run_errand(context: &Context<'_>, errand: Errand, agent: Option<&str>) -> Result {
    match errand {
        Errand::Land => {
            landing::drain(context, context.deadline(DEFAULT_TIMEOUT_SECONDS), &|| false).await;
        }
        Errand::Refresh => {
            context.freshen(context.usual_freshness()?).await?;
            overlap::find(context, &Question::of(agent), context.usual_freshness()?, COMPARING_MS).await?;
        }
    }
    Ok(())
}

impl Hook<'_> {
    async fn ask<T>(&self, question: impl Fn(&WorkItems<Reader>) -> Result<T>) -> Result<T> {
        self.context.read(Freshness::Silent, async |reader| question(&reader.items().await?)).await
    }

    async fn latest(&self) -> Result<Option<Entry>> {
        self.ask(|work| work.last_word(&self.session.agent)).await
    }

    fn actor(&self, agent: &str) -> Actor {
        Actor::new(agent, self.session.id.as_deref())
    }

    /// The work items that the session was given, and those that this agent or its parent holds. With `is_to_merge`,
    /// also what they have handed in, and what the agent has left or lost with its latest note, as when a session is resumed.
    async fn work_items(&self, is_to_merge: bool) -> Result<Vec<String>> {
        let agents = [self.session.agent.clone(), self.session.main.clone()];
        let actor = self.actor(&self.session.agent);
        let in_hand = |work: &WorkItems<Reader>| {
            if !is_to_merge {
                return Ok(work.held_by(&agents)?.into_iter().map(|item| item.package).collect());
            }
            let latest = work.last_word(&actor.agent)?;
            let has_left = latest.as_ref().is_some_and(|note| note.kind == Kind::Handoff);
            let mut items = work.get(&latest.map(|note| note.packages).unwrap_or_default())?;
            items.retain(|item| item.loss_of(&actor).is_some() || (has_left && item.finished_by().is_none()));
            items.extend(
                work.unfinished()?.into_iter().filter(|item| agents.iter().any(|agent| item.is_with(agent))),
            );
            Ok(items.into_iter().map(|item| item.package).collect::<Vec<_>>())
        };
        let mut items = self.packages.clone();
        for package in self.ask(in_hand).await? {
            let is_new = !items.iter().any(|known| known.eq_ignore_ascii_case(&package));
            items.extend(is_new.then_some(package));
        }
        Ok(items)
    }

    async fn greet(&self, source: Option<&str>) -> Result<String> {
        let (context, agent) = (self.context, &self.session.agent);
        if source != Some("compact") || self.session.last_heard().is_none() {
            self.session.hear(context.now());
        }
        let is_stale = context.freshen(context.usual_freshness()?).await?.is_some();
        self.begin_comparing();
        let mut intro = format!(
            "Agent board: use its MCP tools if you have them, or else run `{}`.\n",
            spelling::in_use(context)
        );
        if !self.knows_caller {
            intro += &format!("Give `--agent {agent}` to `post`, `check` and `card`.\n");
        }
        if is_stale {
            intro += "The board could not be fetched, so this brief may be old.\n";
        }
        match self.start(source).await {
            Ok(said) => intro += &frame::clip(&said, 400),
            Err(error) => context.console.say(&format!("warning: no start was posted: {}", error.message)),
        }
        let packages = self.work_items(false).await?;
        let request = brief::Request {
            actor: Some(&self.actor(agent)),
            packages: &packages,
            freshness: Freshness::Silent,
        };
        let brief = Brief::read(context, &request).await?;
        Ok(brief.deliver(context, &request, &|brief| intro.clone() + &brief.text()).await)
    }

    /// Posts a `start` where one is due, and gives what the agent must know of that.
    async fn start(&self, source: Option<&str>) -> Result<String> {
        let (context, agent) = (self.context, &self.session.agent);
        let latest = self.latest().await?;
        let handed_off = latest.as_ref().filter(|latest| is_stop(latest));
        // One more turn must not cost a start, and then a handoff.
        let is_resumed = source == Some("resume")
            && latest.as_ref().is_some_and(|latest| latest.session == self.session.id || is_by_sweep(latest));
        if self.packages.is_empty() || self.session.is_subagent() || (is_resumed && handed_off.is_some()) {
            let main = &self.session.main;
            return Ok(match handed_off {
                Some(_) => "Your work was handed off when you stopped: to go on with it, post a `start` with --exclusive.\n"
                    .to_owned(),
                None if self.session.is_subagent() => {
                    format!("You work for {main}: on a work item that it holds, post no `start` or `done`.\n")
                }
                None => String::new(),
            });
        }
        let actor = self.actor(agent);
        let ask = async |reader: &Reader| {
            items::check(context, reader, &actor, &self.packages, Purpose::Work).await
        };
        let reasons = context.read(Freshness::Silent, ask).await?.reasons;
        if let Some(reason) =
            reasons.iter().find(|reason| matches!(reason.cause, Cause::Held | Cause::Finished))
        {
            return Ok(format!("Do not work on this item: {}.\n", reason.message));
        }
        let is_due = !self.session.is_supervised(agent)
            && source != Some("compact")
            && !is_resumed
            && (source != Some("clear") || latest.is_none());
        let has_started = |work: &WorkItems<Reader>| {
            Ok(work.get(&self.packages)?.iter().all(|item| item.is_started_by(agent)))
        };
        if is_due && !self.ask(has_started).await? {
            let mut draft = Draft::new(agent, Kind::Start, "A session began.");
            draft.packages = self.packages.clone();
            self.post(draft).await?;
            self.land_in_background().await?;
        }
        Ok(String::new())
    }

    /// The news, or else a nudge. Neither waits for the network: other processes fetch and land.
    async fn update(&self) -> Result<Option<String>> {
        let context = self.context;
        let listener = Listener::new(self.actor(&self.session.agent), &self.packages);
        let text = match news::take(context, &listener, &[], news::BYTES).await? {
            Some(news) => Some(news.text()),
            None => self.nudge().await?,
        };
        let is_fetch_due = context.is_fetch_due().await && context.begin_chore("fetch", "");
        if self.begin_comparing() || is_fetch_due {
            self.detach("refresh")?;
        }
        let queued: String = context.queue().waiting().await.into_iter().map(|note| note.id).collect();
        if !queued.is_empty() && context.begin_chore("land", &queued) {
            self.detach("land")?;
        }
        Ok(text)
    }

    /// Each checkout compares its own work once a minute. This records that it does so now, if that is due.
    fn begin_comparing(&self) -> bool {
        self.context.repo().is_some() && self.context.begin_chore(&short_hash(self.context.root()), "")
    }

    fn detach(&self, errand: &str) -> Result {
        let project = serde_json::json!(self.context.host.project).to_string();
        let agent = self.actor(&self.session.agent).agent;
        let line =
            ["-C", self.context.root(), "hook", "--errand", errand, "--project", &project, "--agent", &agent];
        let line = line.map(String::from);
        self.context
            .host
            .children()?
            .detach(&line)
            .map_err(|error| Error::io("start", "a process in the background", &error))
    }

    async fn nudge(&self) -> Result<Option<String>> {
        let (agent, now, heard) = (&self.session.agent, self.context.now(), self.session.last_heard());
        let is_recent = |at: &agent_board_core::Timestamp| at.age_at(now).0 < QUIET_SECONDS;
        if heard.as_ref().is_some_and(is_recent) {
            return Ok(None);
        }
        let latest = self.latest().await?;
        let since = latest.as_ref().map(|latest| latest.ts).max(heard).unwrap_or(now);
        self.session.hear(if is_recent(&since) { since.min(now) } else { now });
        if is_recent(&since) {
            return Ok(None);
        }
        let actor = self.actor(agent);
        if let Some(loss) = self.ask(|work| work.losses(&actor, &[], &[])).await?.first() {
            return Ok(Some(format!("Agent board: {loss}.")));
        }
        let (kind, packages) = match self.ask(|work| work.left_open(&actor)).await? {
            None if latest.is_some() => return Ok(None),
            Some(packages) if !packages.is_empty() => ("progress", packages.join(",")),
            _ => ("start", "ID".to_owned()),
        };
        let command = format!(
            "{} post --agent {agent} --package {} --kind {kind} 'TEXT'",
            spelling::in_use(self.context),
            frame::clip(&packages, 200)
        );
        Ok(Some(format!(
            "Agent board: you have posted no note for 30 minutes. If you are on a work item, say where it stands: `{command}`"
        )))
    }

    async fn close(&self, agents: Vec<String>) -> Result {
        let mut outcome = Ok(());
        for agent in &agents {
            let open = self.ask(|work| work.left_open(&self.actor(agent))).await?;
            if let Some(packages) =
                open.filter(|packages| !packages.is_empty() && !self.session.is_supervised(agent))
            {
                let text = if *agent == self.session.main { ENDED } else { STOPPED };
                outcome = outcome.and(self.post(stop(agent, packages, text.to_owned())).await);
            }
            self.session.forget(agent);
        }
        outcome.and(self.land_in_background().await)
    }

    async fn post(&self, mut draft: Draft) -> Result {
        draft.session = self.session.id.clone();
        draft.branch = self.context.work_branch().await;
        let delivery = Delivery {
            lands: self.context.lands_unattended(self.no_push.then_some(false)).await?,
            timeout_seconds: 0,
        };
        posting::post(self.context, &draft, delivery).await.map(drop)
    }

    /// Hooks run outside the sandbox, so this also lands what the agent could only queue.
    async fn land_in_background(&self) -> Result {
        if !self.context.queue().waiting().await.is_empty() {
            self.detach("land")?;
        }
        Ok(())
    }
}
