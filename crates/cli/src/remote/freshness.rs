//! When readers fetch, and what they say when they could not.

use agent_board_core::limits::{HOUR, MINUTE};
use agent_board_core::{Age, Timestamp};
use serde::{Deserialize, Serialize};

use super::seen::Seen;
use super::{Budget, Setup, fetch, fetch_lock};
use crate::git::{Backend, Cause, Fault};
use crate::lock::Lock;
use crate::state::short_hash;
use crate::view::Freshness;
use crate::{Context, Error, Result};

pub(super) const READER_IDLE_MS: i64 = 5000;
const READER_TOTAL_MS: i64 = 120_000;
const FRESH_SECONDS: i64 = MINUTE;

/// The last try at fetching. A failed one counts, or a dead remote would slow every command.
#[derive(Serialize, Deserialize)]
struct Tried {
    at_ms: i64,
    /// The board's clock at that time, which may be pinned.
    clock: i64,
    failure: Option<String>,
}

fn file(context: &Context, setup: &Setup) -> String {
    let place =
        format!("{:?} {:?}", setup.remote.as_ref().map(|remote| &remote.key).ok(), setup.config.branch);
    context.state().cache(&format!("tried/{}", short_hash(&place)))
}

pub(super) fn record_try(context: &Context, setup: &Setup, failure: Option<&Error>) {
    let failure = failure.map(|error| error.message.clone());
    context.host.cache_json(
        &file(context, setup),
        &Tried { at_ms: context.now_ms(), clock: context.now().unix(), failure },
    );
}

/// A try that failed still counts.
pub(super) fn make_due(context: &Context) {
    let folder = context.state().cache("tried");
    for path in context.host.names_in(&folder).iter().map(|name| crate::paths::join(&folder, name)) {
        if context.host.read_json::<Tried>(&path).is_none_or(|tried| tried.failure.is_none()) {
            let _ = context.host.files.remove_file(&path);
        }
    }
}

fn recent_try(context: &Context, setup: &Setup) -> Option<Tried> {
    let is_recent = |tried: &Tried| {
        (0..=FRESH_SECONDS * 1000).contains(&(context.now_ms() - tried.at_ms))
            && Timestamp::from_unix(tried.clock).age_at(context.now()).0 <= FRESH_SECONDS
    };
    context.host.read_json(&file(context, setup)).filter(is_recent)
}

/// Fetches where that is due. Gives a line for the user where the board may be out of date.
pub async fn freshen(context: &Context<'_>, freshness: Freshness) -> Result<Option<String>> {
    if freshness == Freshness::Silent {
        return Ok(None);
    }
    Backend::demanded(context)?;
    let setup = Setup::find(context).await;
    if setup.is_local_only() {
        return Ok(None);
    }
    let last = recent_try(context, &setup);
    let why = match (freshness, last) {
        (Freshness::Offline, Some(Tried { failure: None, .. })) => None,
        (Freshness::Offline, _) => Some("offline".to_owned()),
        (Freshness::Recent, Some(tried)) => tried.failure,
        _ => match fetch_now(context, &setup, freshness).await {
            Err(error) if freshness == Freshness::Required => return Err(error),
            fetched => fetched.err().map(|error| error.message),
        },
    };
    // A remote that is named wrongly has a warning of its own.
    let setup = if why.is_some() { Setup::find(context).await } else { setup };
    let Some(why) = why.filter(|_| setup.remote.is_ok()) else { return Ok(None) };
    let seen = match setup.board() {
        Some(branch) => Seen::current(context, &branch).await,
        None => None,
    };
    Ok(Some(match seen.filter(|seen| seen.at_ms > 0) {
        Some(seen) => format!(
            "warning: {why}; this board was fetched {} ago",
            age((context.now_ms() - seen.at_ms) / 1000)
        ),
        None => format!("warning: {why}; this board has not been fetched lately, and may be old"),
    }))
}

async fn fetch_now(context: &Context<'_>, setup: &Setup, freshness: Freshness) -> Result {
    let started_ms = context.now_ms();
    // Whoever holds the lock is fetching too, and its answer serves us if it began late enough.
    let served = || recent_try(context, setup).filter(|_| freshness == Freshness::Recent);
    let wait_ms = if freshness == Freshness::Recent { READER_IDLE_MS } else { 4 * READER_IDLE_MS };
    context.console.progress("Fetching the board");
    let lock =
        Lock::take_unless(context.host, &fetch_lock(context), started_ms + wait_ms, &|| served().is_some())
            .await;
    match (served(), lock) {
        (Some(tried), _) => tried.failure.map_or(Ok(()), |message| Err(Error::failed("git", message, ""))),
        (None, None) => {
            let error = Fault::new(Cause::Silent, "another command is still waiting for it").into();
            record_try(context, setup, Some(&error));
            Err(error)
        }
        (None, Some(_lock)) => {
            fetch(context, Budget { idle_ms: READER_IDLE_MS, deadline_ms: started_ms + READER_TOTAL_MS })
                .await
                .map(drop)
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
