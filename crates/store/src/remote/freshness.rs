//! When readers fetch, and what they say when they could not.

use agent_board_core::Age;
use agent_board_core::limits::{HOUR, MINUTE};
use agent_board_git::{Backend, Cause, Fault};
use agent_board_host::{Error, ErrorKind, Lock, Result, paths, short_hash};
use serde::{Deserialize, Serialize};

use super::seen::Seen;
use super::{Budget, fetch, fetch_lock};
use crate::recency::Moment;
use crate::{BoardConfig, Workspace};

pub(super) const READER_IDLE_MS: i64 = 5000;
const READER_TOTAL_MS: i64 = 120_000;

/// When to fetch before answering.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Never, and nothing is said about the board's age or its bad files. For a command's inner steps.
    Silent,
    /// Never.
    Offline,
    /// When the last try is over a minute old.
    Recent,
    /// Always, and answer from what there is where that fails.
    Fetch,
    /// Always, and fail where that fails.
    Required,
}

impl Freshness {
    /// For a step that follows one which has just fetched.
    pub fn at_most_recent(self) -> Freshness {
        if matches!(self, Freshness::Fetch | Freshness::Required) { Freshness::Recent } else { self }
    }
}

/// The last try at fetching. A failed one counts, or a dead remote would slow every command.
#[derive(Serialize, Deserialize)]
struct Tried {
    #[serde(flatten)]
    at: Moment,
    failure: Option<String>,
}

fn file(workspace: &Workspace, config: &BoardConfig) -> String {
    let place =
        format!("{:?} {:?}", config.remote.as_ref().map(|remote| &remote.key).ok(), config.settings.branch);
    workspace.state().cache(&format!("tried/{}", short_hash(&place)))
}

pub(super) fn record_try(workspace: &Workspace, config: &BoardConfig, failure: Option<&Error>) {
    let failure = failure.map(|error| error.message.clone());
    workspace.host.cache_json(&file(workspace, config), &Tried { at: Moment::now(workspace), failure });
}

/// A try that failed still counts.
pub(super) fn make_due(workspace: &Workspace) {
    let folder = workspace.state().cache("tried");
    for path in workspace.host.names_in(&folder).iter().map(|name| paths::join(&folder, name)) {
        if workspace.host.read_json::<Tried>(&path).is_none_or(|tried| tried.failure.is_none()) {
            let _ = workspace.host.files.remove_file(&path);
        }
    }
}

fn recent_try(workspace: &Workspace, config: &BoardConfig) -> Option<Tried> {
    workspace.host.read_json(&file(workspace, config)).filter(|tried: &Tried| tried.at.is_recent(workspace))
}

/// Whether the board was fetched within the last minute.
pub(super) fn is_fresh(workspace: &Workspace, config: &BoardConfig) -> bool {
    recent_try(workspace, config).is_some_and(|tried| tried.failure.is_none())
}

impl Workspace<'_> {
    /// When a reader with no flags fetches.
    pub fn usual_freshness(&self) -> Result<Freshness> {
        let is_offline = self.host.switch("AGENT_BOARD_OFFLINE")? == Some(true);
        Ok(if is_offline { Freshness::Offline } else { Freshness::Recent })
    }

    /// Whether a reader with no flags would fetch now.
    pub async fn is_fetch_due(&self) -> bool {
        let config = self.config().await;
        !config.is_local_only() && recent_try(self, &config).is_none()
    }

    /// Fetches where that is due. Gives a line for the user where the board may be out of date.
    pub async fn freshen(&self, freshness: Freshness) -> Result<Option<String>> {
        if freshness == Freshness::Silent {
            return Ok(None);
        }
        Backend::demanded(self.host)?;
        let config = self.config().await;
        if config.is_local_only() {
            return Ok(None);
        }
        if freshness != Freshness::Offline {
            config.check_is_clear()?;
        }
        let last = recent_try(self, &config);
        let why = match (freshness, last) {
            (Freshness::Offline, Some(Tried { failure: None, .. })) => None,
            (Freshness::Offline, _) => Some("offline".to_owned()),
            (Freshness::Recent, Some(tried)) => tried.failure,
            _ => match fetch_now(self, &config, freshness).await {
                Err(error) if freshness == Freshness::Required => return Err(error),
                fetched => fetched.err().map(|error| error.message),
            },
        };
        // A remote that is named wrongly has a warning of its own.
        let config = self.config().await;
        let Some(why) = why.filter(|_| config.remote.is_ok()) else { return Ok(None) };
        let seen = match config.board() {
            Some(branch) => Seen::current(self, &branch).await,
            None => None,
        };
        Ok(Some(match seen.filter(|seen| seen.at_ms > 0) {
            Some(seen) => format!(
                "warning: {why}; this board was fetched {} ago",
                age((self.now_ms() - seen.at_ms) / 1000)
            ),
            None => format!("warning: {why}; this board has not been fetched lately, and may be old"),
        }))
    }
}

async fn fetch_now(workspace: &Workspace<'_>, config: &BoardConfig, freshness: Freshness) -> Result {
    let started_ms = workspace.now_ms();
    // Whoever holds the lock is fetching too, and its answer serves us if it began late enough.
    let served = || recent_try(workspace, config).filter(|_| freshness == Freshness::Recent);
    let wait_ms = if freshness == Freshness::Recent { READER_IDLE_MS } else { 4 * READER_IDLE_MS };
    workspace.messages.progress("Fetching the board");
    let lock = Lock::take_unless(workspace.host, &fetch_lock(workspace), started_ms + wait_ms, &|| {
        served().is_some()
    })
    .await;
    workspace.forget_config();
    match (served(), lock) {
        (Some(tried), _) => {
            tried.failure.map_or(Ok(()), |message| Err(Error::failed(ErrorKind::Git, message, "")))
        }
        (None, None) => {
            let error = Fault::new(Cause::Silent, "another command is still waiting for it").into();
            record_try(workspace, config, Some(&error));
            Err(error)
        }
        (None, Some(_lock)) => fetch(
            workspace,
            Budget {
                idle_ms: READER_IDLE_MS,
                deadline_ms: started_ms + READER_TOTAL_MS,
                with_waiting: false,
            },
        )
        .await
        .map(drop),
    }
}

fn age(seconds: i64) -> String {
    match seconds {
        ..MINUTE => "under a minute".to_owned(),
        MINUTE..HOUR => format!("{}m", seconds / MINUTE),
        _ => Age(seconds).to_string(),
    }
}
