//! The preview's two addresses: the page, and what has changed since a version.

use super::{Request, Response, Tracker, Web, fill};
use crate::view::Freshness;
use crate::{Context, Error, Result};

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

pub struct Server<'a> {
    pub page: String,
    pub tracker: Tracker<'a>,
    /// How often to fetch while a page is open. `None` is never.
    pub fetch_every_ms: Option<i64>,
}

impl Server<'_> {
    /// Runs until the process is stopped.
    pub async fn run(mut self, context: &Context<'_>, web: &dyn Web) -> Result {
        let mut fetched_ms = context.now_ms();
        loop {
            let request = web.next().await.map_err(|error| Error::io("serve", "the preview", &error))?;
            web.respond(&self.answer(&request).await);
            // Only after a request, so that a preview which nobody watches leaves the remote alone.
            if self.fetch_every_ms.is_some_and(|every| context.now_ms() - fetched_ms >= every) {
                self.tracker.fetch(Freshness::Fetch).await?;
                fetched_ms = context.now_ms();
            }
        }
    }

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
        let failure = self.tracker.update().await.err();
        let mut snapshot = self.tracker.since(query.strip_prefix("after=").filter(|_| path != "/"));
        snapshot.warning = failure.map(|error| self.tracker.explain(&error)).or(snapshot.warning);
        match path {
            "/" => respond(200, HTML, fill(&self.page, &snapshot)),
            _ => respond(200, JSON, serde_json::to_string(&snapshot).unwrap_or_default()),
        }
    }
}

/// Any port will do, since a tunnel may change it.
fn is_local(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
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
