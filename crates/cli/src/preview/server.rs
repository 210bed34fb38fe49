//! The preview's three addresses: the page, what has changed since a version, and an action.

use std::cell::{Cell, RefCell};

use std::pin::pin;

use agent_board_host::{Error, Result};
use agent_board_sync::Freshness;
use futures_util::future;

use super::day::Conflicts;
use super::{Person, Request, Response, Tracker, Web, fill};
use crate::context::Context;

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

/// How soon a fetch that is due follows a page's request.
const LOOK_MS: i64 = 250;

/// Runs until the process is stopped. With `Freshness::Offline` it never fetches.
pub async fn serve<'a>(
    context: &'a Context<'a>,
    web: &dyn Web,
    page: String,
    tracker: Tracker<'a>,
    person: Option<Person>,
    (freshness, every_ms): (Freshness, i64),
) -> Result {
    let fetcher = Fetcher::default();
    let mut server = Server { context, page, tracker, person, fetcher: &fetcher };
    let answering = async {
        loop {
            let request = web.next().await.map_err(|error| Error::io("serve", "the preview", &error))?;
            web.respond(&server.answer(web, &request).await);
        }
    };
    // Side by side, so that a slow remote never holds up the page.
    let fetching = fetcher.run(context, freshness == Freshness::Offline, every_ms);
    future::select(pin!(answering), pin!(fetching)).await.factor_first().0
}

#[derive(Default)]
struct Fetcher {
    /// A preview that nobody watches leaves the remote alone.
    is_watched: Cell<bool>,
    /// Why the last fetch failed.
    warning: RefCell<Option<String>>,
    /// Until the server takes them.
    conflicts: Cell<Option<Conflicts>>,
}

impl Fetcher {
    async fn run(&self, context: &Context<'_>, is_offline: bool, every_ms: i64) -> Result {
        let freshness = if is_offline { Freshness::Offline } else { Freshness::Fetch };
        loop {
            while !self.is_watched.take() {
                context.host.clock.sleep(LOOK_MS).await;
            }
            let fetched = context.freshen(freshness).await;
            self.warning.replace(fetched.unwrap_or_else(|error| Some(explain(&error))));
            self.conflicts.set(Some(Conflicts::find(context, freshness.at_most_recent()).await));
            context.host.clock.sleep(every_ms).await;
        }
    }
}

fn explain(error: &Error) -> String {
    format!("error: {}; {}", error.message, error.hint)
}

struct Server<'a, 'f> {
    context: &'a Context<'a>,
    page: String,
    tracker: Tracker<'a>,
    person: Option<Person>,
    fetcher: &'f Fetcher,
}

impl Server<'_, '_> {
    async fn answer(&mut self, web: &dyn Web, request: &Request) -> Response {
        // Another site can point its own name at this address, but then the browser sends that name.
        if !is_local(&request.host) {
            return respond(403, TEXT, "The preview answers only to localhost and 127.0.0.1.\n".into());
        }
        if let Some(person) =
            self.person.as_ref().filter(|_| request.method == "POST" && request.target == "/act")
        {
            let posted = web.posted();
            if !person.has_sent(&posted, &request.host) {
                return respond(
                    403,
                    TEXT,
                    "To act, open the whole address that `preview` has printed.\n".into(),
                );
            }
            return match person.act(self.context, &posted.body).await {
                Some(ran) => respond(200, JSON, serde_json::to_string(&ran).unwrap_or_default()),
                None => respond(400, TEXT, "The preview takes no such action.\n".into()),
            };
        }
        if !matches!(request.method.as_str(), "GET" | "HEAD") {
            let mut refusal = respond(405, TEXT, "The preview is read-only.\n".into());
            refusal.headers.push(("Allow", "GET, HEAD"));
            return refusal;
        }
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        if !matches!(path, "/" | "/changes") {
            return respond(404, TEXT, "The preview is at /.\n".into());
        }
        // A board that cannot be read just now stays on the page, under a warning.
        let failure = self.tracker.update(Freshness::Silent).await.err();
        let warning = failure.as_ref().map(explain).or(self.fetcher.warning.borrow().clone());
        self.fetcher.is_watched.set(true);
        if let Some(conflicts) = self.fetcher.conflicts.take() {
            self.tracker.conflicts = conflicts;
        }
        let mut snapshot = self.tracker.since(query.strip_prefix("after=").filter(|_| path != "/"));
        snapshot.warning = warning.map(|warning| self.context.host.mask(&warning));
        match path {
            "/" => respond(200, HTML, fill(&self.page, &snapshot)),
            _ => respond(200, JSON, serde_json::to_string(&snapshot).unwrap_or_default()),
        }
    }
}

/// Any port will do, since a tunnel may change it.
fn is_local(host: &str) -> bool {
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["localhost", "127.0.0.1", "[::1]"].iter().any(|local| local.eq_ignore_ascii_case(name))
}

fn respond(status: u16, content_type: &'static str, body: String) -> Response {
    let headers = vec![
        ("Content-Type", content_type),
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
        ("Cross-Origin-Resource-Policy", "same-origin"),
        ("Content-Security-Policy", "frame-ancestors 'none'"),
        ("X-Frame-Options", "DENY"),
    ];
    Response { status, headers, body }
}
