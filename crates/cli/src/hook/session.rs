//! Who a payload is about, and the little that is remembered of it between hooks.

use agent_board_core::limits::DAY;
use agent_board_core::{Timestamp, fields, id};
use agent_board_host::state::Cache;
use agent_board_host::{paths, short_hash};

use super::payload::{Event, Payload};
use crate::caller::{Open, Record, subagent_name};
use crate::context::Context;
use crate::harness::Profile;
use crate::options;

const FORGOTTEN_AFTER_MS: i64 = 7 * DAY * 1000;

pub struct Session<'a> {
    context: &'a Context<'a>,
    /// The session's own agent.
    pub main: String,
    /// That, or the subagent in which the event happened.
    pub agent: String,
    /// For the `session` of its notes.
    pub id: Option<String>,
    /// Starts the name of each of its files.
    key: String,
}

impl<'a> Session<'a> {
    /// Also keeps the record by which the session's commands know their agent.
    pub fn new(
        context: &'a Context<'a>,
        payload: &Payload,
        harness: Option<&Profile>,
        given: Option<String>,
        packages: &[String],
    ) -> Self {
        let (id, open) = (&payload.session_id, Open::of(context, harness));
        let saved = Record::load(context.host, id);
        let is_new = saved.is_none();
        let earlier = || {
            let earlier = match payload.source.as_deref()? {
                "clear" => open.changing().or_else(|| open.only())?,
                "resume" => open.changing()?,
                _ => return None,
            };
            open.remove(&earlier);
            Record::load(context.host, &earlier)
        };
        let mut record = saved.or_else(earlier).unwrap_or_else(|| Record::new(context, harness, id));
        record.agent = id::slug(given.as_ref().unwrap_or(&record.agent)).into_owned();
        record.session =
            context.host.variable(options::SESSION).map_or(record.session, |own| fields::session(&own).ok());
        if is_new || payload.event == Event::SessionStart {
            record.packages = packages.to_vec();
            record.project = context.host.project.cloned();
            record.started_ms = context.now_ms();
            record.save(context, id);
            open.add(id, false);
        }
        match payload.event {
            Event::SessionEnd if payload.goes_on() => open.add(id, true),
            Event::SessionEnd => open.remove(id),
            _ => {}
        }
        let main = record.agent;
        let agent = payload.agent_id.as_ref().map_or(main.clone(), |own| subagent_name(&main, own));
        Session {
            context,
            agent,
            key: short_hash(record.session.as_ref().unwrap_or(id)),
            id: record.session,
            main,
        }
    }

    pub fn is_subagent(&self) -> bool {
        self.agent != self.main
    }

    /// Whether `run` posts this agent's first and last notes.
    pub fn is_supervised(&self, agent: &str) -> bool {
        self.context.host.variable(options::SUPERVISED).as_deref() == Some(agent)
    }

    fn folder(&self) -> String {
        self.context.state().cache(Cache::Sessions)
    }

    fn file(&self, agent: &str) -> String {
        paths::join(&self.folder(), &format!("{}{agent}", self.key))
    }

    /// When the agent began, last posted or was last nudged, as far as a hook has seen.
    pub fn last_heard(&self) -> Option<Timestamp> {
        self.context.host.read_json(&self.file(&self.agent)).map(Timestamp::from_unix)
    }

    pub fn hear(&self, at: Timestamp) {
        self.context.host.cache_json(&self.file(&self.agent), &at.unix());
    }

    /// Its subagents that have not been seen to stop. A killed one fires no hook.
    pub fn subagents(&self) -> Vec<String> {
        let names = self.context.host.names_in(&self.folder());
        names
            .iter()
            .filter_map(|name| name.strip_prefix(&self.key))
            .filter(|agent| *agent != self.main)
            .map(String::from)
            .collect()
    }

    pub fn forget(&self, agent: &str) {
        let _ = self.context.host.files.remove_file(&self.file(agent));
        self.context.host.prune(&self.folder(), FORGOTTEN_AFTER_MS);
    }
}
