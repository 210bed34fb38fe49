//! When readers fetch, and what they say when they could not.

use agent_board_core::Age;
use agent_board_core::limits::{HOUR, MINUTE};
use agent_board_git::{Backend, Cause, Fault};
use agent_board_host::{Error, ErrorKind, Lock, Result};

use super::budget::Budget;
use super::fetch::fetch;
use super::last_fetch;
use super::last_fetch::{LastFetch, READER_IDLE_MS, fetch_lock};
use super::seen::Seen;
use crate::config::BoardConfig;
use crate::workspace::Workspace;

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

impl Workspace<'_> {
    /// When a reader with no flags fetches.
    pub fn usual_freshness(&self) -> Result<Freshness> {
        let is_offline = self.host.switch("AGENT_BOARD_OFFLINE")? == Some(true);
        Ok(if is_offline { Freshness::Offline } else { Freshness::Recent })
    }

    /// When to fetch before a write is judged: always, unless the user is offline or has given it no time.
    pub fn freshness_before_judging(&self, has_no_time: bool) -> Result<Freshness> {
        let stays_offline = self.usual_freshness()? == Freshness::Offline || has_no_time;
        Ok(if stays_offline { Freshness::Offline } else { Freshness::Fetch })
    }

    /// Whether a reader with no flags would fetch now.
    pub async fn is_fetch_due(&self) -> bool {
        let config = self.config().await;
        !config.is_local_only() && last_fetch::recent(self, &config).is_none()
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
        let last = last_fetch::recent(self, &config);
        let why = match (freshness, last) {
            (Freshness::Offline, Some(LastFetch { failure: None, .. })) => None,
            (Freshness::Offline, _) => Some("offline".to_owned()),
            (Freshness::Recent, Some(tried)) => tried.failure,
            _ => match fetch_now(self, &config, freshness).await {
                Err(error) if freshness == Freshness::Required => return Err(error),
                fetched => fetched.err().map(|error| error.message),
            },
        };
        // A remote that is named wrongly has a warning of its own.
        let config = self.config().await;
        let (Some(why), Ok(_)) = (why, &config.remote) else { return Ok(None) };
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
    let served = || if freshness == Freshness::Recent { last_fetch::recent(workspace, config) } else { None };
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
            last_fetch::record(workspace, config, Some(&error));
            Err(error)
        }
        (None, Some(_lock)) => {
            fetch(workspace, Budget::new(READER_IDLE_MS, started_ms + READER_TOTAL_MS)).await.map(drop)
        }
    }
}

fn age(seconds: i64) -> String {
    match seconds {
        ..MINUTE => "under a minute".to_owned(),
        MINUTE..HOUR => format!("{}m", seconds / MINUTE),
        _ => Age(seconds).to_string(),
    }
}
