//! Which agent a command comes from, in a harness's session. Hooks keep a record of each session, and the harness's
//! variables lead a shell command or an MCP call to that record.

use agent_board_core::limits::DAY;
use agent_board_core::{fields, id};
use agent_board_host::state::state_folder;
use agent_board_host::{Host, Project, paths, short_hash};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::harness::Profile;

const HASH_DIGITS: usize = 8;
const FORGOTTEN_AFTER_MS: i64 = 30 * DAY * 1000;

/// The argument in which a hook, or our OpenCode plugin, tells the MCP server who calls a tool.
pub const CALLER_ARGUMENT: &str = "_caller";
/// Stands for the variable that names a subagent, in a harness whose shells have none.
const SUBAGENT_OF_CALL: &str = "AGENT_BOARD_SUBAGENT";

#[derive(Serialize, Deserialize)]
pub struct CallerIds {
    pub harness: String,
    pub session_id: String,
    pub agent_id: Option<String>,
}

impl CallerIds {
    /// The variables that a shell of this caller would have.
    pub fn variables(self) -> Vec<(&'static str, String)> {
        let Some(harness) = Profile::ALL.iter().find(|harness| harness.name == self.harness) else {
            return Vec::new();
        };
        let session = harness.session.map(|name| (name, self.session_id));
        let subagent = self.agent_id.map(|id| (harness.subagent.unwrap_or(SUBAGENT_OF_CALL), id));
        session.into_iter().chain(subagent).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub agent: String,
    /// For the `session` of its notes. It outlasts the harness's own id, which `/clear` changes.
    pub session: Option<String>,
    /// The work items that it was given.
    pub packages: Vec<String>,
    /// The checkout that it began in.
    pub project: Option<Project>,
    pub started_ms: i64,
}

impl Record {
    /// The record that a session has before any hook has changed it.
    pub fn new(context: &Context, harness: Option<&Profile>, session_id: &str) -> Record {
        // Hashed, since the ids of some harnesses start with the time.
        let agent = format!(
            "{}-{}",
            harness.map_or("agent", |harness| harness.name),
            &short_hash(session_id)[..HASH_DIGITS]
        );
        Record {
            agent,
            session: fields::session(session_id).ok(),
            packages: Vec::new(),
            project: context.host.project.cloned(),
            started_ms: 0,
        }
    }

    pub fn load(host: Host, session_id: &str) -> Option<Record> {
        host.read_json(&paths::join(&folder(host), &short_hash(session_id)))
    }

    pub fn save(&self, context: &Context, session_id: &str) {
        context.host.prune(&folder(context.host), FORGOTTEN_AFTER_MS);
        context.host.cache_json(&paths::join(&folder(context.host), &short_hash(session_id)), self);
    }
}

/// Not among one board's caches: a session can wander into another clone, and a sandbox has caches of its own.
fn folder(host: Host) -> String {
    paths::join(state_folder(host).as_deref().unwrap_or("/nonexistent"), "sessions")
}

pub fn subagent_name(main: &str, subagent_id: &str) -> String {
    let main = id::slug(main);
    format!(
        "{}-{}",
        main[..main.len().min(55)].trim_end_matches('-'),
        &short_hash(subagent_id)[..HASH_DIGITS]
    )
}

/// The sessions of one harness that are open in this checkout.
pub struct Open<'a> {
    context: &'a Context<'a>,
    folder: String,
}

impl<'a> Open<'a> {
    pub fn of(context: &'a Context<'a>, harness: Option<&Profile>) -> Self {
        let name = harness.map_or("agent", |harness| harness.name);
        Open {
            context,
            folder: format!("{}/open/{name}-{}", folder(context.host), short_hash(context.root())),
        }
    }

    /// `is_changing` is whether it has ended only to go on under another id.
    pub fn add(&self, session_id: &str, is_changing: bool) {
        self.context.host.prune(&self.folder, DAY * 1000);
        let changed_ms = is_changing.then(|| self.context.now_ms());
        self.context
            .host
            .cache_json(&paths::join(&self.folder, &short_hash(session_id)), &(changed_ms, session_id));
    }

    pub fn remove(&self, session_id: &str) {
        let _ = self.context.host.files.remove_file(&paths::join(&self.folder, &short_hash(session_id)));
    }

    fn all(&self) -> Vec<(Option<i64>, String)> {
        let host = self.context.host;
        host.names_in(&self.folder)
            .iter()
            .filter_map(|name| host.read_json(&paths::join(&self.folder, name)))
            .collect()
    }

    pub fn ids(&self) -> Vec<String> {
        self.all().into_iter().map(|(_, id)| id).collect()
    }

    /// The session's id, where there can be no doubt which is meant.
    pub fn only(&self) -> Option<String> {
        <[_; 1]>::try_from(self.all()).ok().map(|[(_, id)]| id)
    }

    /// The one that ended a moment ago, to go on under another id.
    pub fn changing(&self) -> Option<String> {
        let (changed_ms, id) = self.all().into_iter().max()?;
        (self.context.now_ms() - changed_ms? < 60_000).then_some(id)
    }
}

pub struct Caller {
    pub record: Record,
    /// Whether a hook has seen the session.
    pub is_hooked: bool,
    /// The harness's id for the subagent that calls, where it tells.
    pub subagent: Option<String>,
}

impl Caller {
    /// Where one harness has started another, the later session is the caller.
    pub fn find(context: &Context) -> Option<Caller> {
        let host = context.host;
        let of = |harness: &Profile| {
            let id = match harness.session {
                Some(name) => host.variable(name)?,
                None => Open::of(context, Some(harness)).only()?,
            };
            let saved = Record::load(host, &id);
            let subagent =
                host.variable(harness.subagent.unwrap_or(SUBAGENT_OF_CALL)).filter(|own| *own != id);
            Some(Caller {
                is_hooked: saved.is_some(),
                record: saved.unwrap_or_else(|| Record::new(context, Some(harness), &id)),
                subagent,
            })
        };
        Profile::around(host).into_iter().filter_map(of).max_by_key(|caller| caller.record.started_ms)
    }
}
