//! The preview's two addresses: the page, and what has changed since a version.

use std::cell::{Cell, RefCell};

use agent_board_host::{Error, Result};
use agent_board_store::Freshness;
use futures_lite::future;

use super::{Request, Response, Tracker, Web, fill};
use crate::context::Context;

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

/// How soon a fetch that is due follows a page's request.
const LOOK_MS: i64 = 250;

/// Runs until the process is stopped. `fetch_every_ms` is `None` for never.
pub async fn serve<'a>(
    context: &'a Context<'a>,
    web: &dyn Web,
    page: String,
    tracker: Tracker<'a>,
    fetch_every_ms: Option<i64>,
) -> Result {
    let fetcher = Fetcher::default();
    let mut server = Server { context, page, tracker, fetcher: &fetcher };
    let answering = async {
        loop {
            let request = web.next().await.map_err(|error| Error::io("serve", "the preview", &error))?;
            web.respond(&server.answer(&request).await);
        }
    };
    match fetch_every_ms {
        // Side by side, so that a slow remote never holds up the page.
        Some(every_ms) => future::or(answering, fetcher.run(context, every_ms)).await,
        None => answering.await,
    }
}

#[derive(Default)]
struct Fetcher {
    /// A preview that nobody watches leaves the remote alone.
    is_watched: Cell<bool>,
    /// Why the last fetch failed.
    warning: RefCell<Option<String>>,
}

impl Fetcher {
    async fn run(&self, context: &Context<'_>, every_ms: i64) -> Result {
        loop {
            while !self.is_watched.take() {
                context.host.clock.sleep(LOOK_MS).await;
            }
            let fetched = context.freshen(Freshness::Fetch).await;
            self.warning.replace(fetched.unwrap_or_else(|error| Some(explain(&error))));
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
    fetcher: &'f Fetcher,
}

impl Server<'_, '_> {
    async fn answer(&mut self, request: &Request) -> Response {
        // Another site can point its own name at this address, but then the browser sends that name.
        if !is_local(&request.host) {
            return respond(403, TEXT, "The preview answers only to localhost and 127.0.0.1.\n".into());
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
    ];
    Response { status, headers, body }
}
