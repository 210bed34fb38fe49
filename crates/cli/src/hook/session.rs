//! Who a payload is about, and the little that is remembered of it between hooks.

use agent_board_core::limits::DAY;
use agent_board_core::{Timestamp, fields, id};
use agent_board_host::{paths, short_hash};

use super::payload::Payload;
use crate::context::Context;
use crate::harness::Harness;
use crate::options;

const HASH_DIGITS: usize = 8;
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
    pub fn new(
        context: &'a Context<'a>,
        payload: &Payload,
        harness: Option<Harness>,
        given: Option<String>,
    ) -> Self {
        // Hashed, since the ids of some harnesses start with the time.
        let key = short_hash(&payload.session_id);
        let main = given.unwrap_or_else(|| {
            format!("{}-{}", harness.map_or("agent", Harness::as_str), &key[..HASH_DIGITS])
        });
        let main = id::slug(&main).into_owned();
        let of_subagent = |own: &String| {
            format!(
                "{}-{}",
                main[..main.len().min(55)].trim_end_matches('-'),
                &short_hash(own)[..HASH_DIGITS]
            )
        };
        let agent = payload.agent_id.as_ref().map_or(main.clone(), of_subagent);
        let id =
            fields::session(&context.host.variable(options::SESSION).unwrap_or(payload.session_id.clone()))
                .ok();
        Session { context, main, agent, id, key }
    }

    pub fn is_subagent(&self) -> bool {
        self.agent != self.main
    }

    /// Whether `run` posts this agent's first and last notes.
    pub fn is_supervised(&self, agent: &str) -> bool {
        self.context.host.variable(options::SUPERVISED).as_deref() == Some(agent)
    }

    fn folder(&self) -> String {
        self.context.state().cache("sessions")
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
