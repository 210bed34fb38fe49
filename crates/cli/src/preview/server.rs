//! The preview's three addresses: the page, what has changed since a version, and an action.

use std::cell::{Cell, RefCell};

use agent_board_host::{Error, Result};
use agent_board_sync::Freshness;
use futures_util::future;
use sha2::{Digest, Sha256};

use super::conflicts::Conflicts;
use super::{Person, Request, Response, Tracker, Web};
use crate::context::Context;

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

/// How soon a fetch that is due follows a page's request.
const LOOK_MS: i64 = 250;

/// Who may use the server.
pub struct Access {
    /// Any process on this machine can reach the server, and only the printed address has this.
    pub secret: String,
    /// Who acts on the page, if anyone does.
    pub person: Option<Person>,
}

impl Access {
    fn admits(&self, request: &Request) -> bool {
        // Hashes are compared, so that the time which that takes tells nothing of the secret.
        Sha256::digest(&request.authorization) == Sha256::digest(format!("Bearer {}", self.secret))
    }
}

/// Runs until the process is stopped. With `Freshness::Offline` it never fetches.
pub async fn serve<'a>(
    context: &'a Context<'a>,
    web: &dyn Web,
    page: String,
    tracker: Tracker<'a>,
    access: Access,
    (freshness, every_ms): (Freshness, i64),
) -> Result {
    let fetcher = Fetcher::default();
    let mut server = Server { context, page, tracker, access: &access, fetcher: &fetcher };
    let answering = async {
        loop {
            let request = web.next().await.map_err(|error| Error::io("serve", "the preview", &error))?;
            web.respond(&server.answer(&request).await);
        }
    };
    // Side by side, so that a slow remote never holds up the page.
    let fetching = fetcher.run(context, freshness == Freshness::Offline, every_ms);
    let landing = async {
        loop {
            context.host.clock.sleep(every_ms).await;
            if let Some(person) = &access.person {
                person.land_queued(context).await;
            }
        }
    };
    future::try_join3(answering, fetching, landing).await.map(|((), (), ())| ())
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
    access: &'f Access,
    fetcher: &'f Fetcher,
}

impl Server<'_, '_> {
    async fn answer(&mut self, request: &Request) -> Response {
        // Another site can point its own name at this address, but then the browser sends that name.
        if !is_local(&request.host) {
            return respond(403, TEXT, "The preview answers only to localhost and 127.0.0.1.\n".into());
        }
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        match (request.method.as_str(), path, &self.access.person) {
            // A browser keeps the secret from this request, so the page comes with no board, and then asks for it.
            ("GET" | "HEAD", "/", _) => respond(200, HTML, self.page.clone()),
            _ if !self.access.admits(request) => forbid(),
            ("GET" | "HEAD", "/changes", _) => self.changes(query.strip_prefix("after=")).await,
            ("GET" | "HEAD", ..) => respond(404, TEXT, "The preview is at /.\n".into()),
            ("POST", "/act", Some(person)) => self.act(person, request).await,
            _ => {
                let mut refusal = respond(405, TEXT, "The preview is read-only.\n".into());
                refusal.headers.push(("Allow", "GET, HEAD"));
                refusal
            }
        }
    }

    async fn act(&self, person: &Person, request: &Request) -> Response {
        if !request.origin.eq_ignore_ascii_case(&format!("http://{}", request.host)) {
            return forbid();
        }
        match person.act(self.context, &request.body).await {
            Some(outcome) => respond(200, JSON, serde_json::to_string(&outcome).unwrap_or_default()),
            None => respond(400, TEXT, "The preview takes no such action.\n".into()),
        }
    }

    async fn changes(&mut self, after: Option<&str>) -> Response {
        // A board that cannot be read just now stays on the page, under a warning.
        let failure = self.tracker.update(Freshness::Silent).await.err();
        let warning = failure.as_ref().map(explain).or(self.fetcher.warning.borrow().clone());
        self.fetcher.is_watched.set(true);
        if let Some(conflicts) = self.fetcher.conflicts.take() {
            self.tracker.conflicts = conflicts;
        }
        let mut snapshot = self.tracker.since(after);
        snapshot.warning = warning.map(|warning| self.context.host.mask(&warning));
        respond(200, JSON, serde_json::to_string(&snapshot).unwrap_or_default())
    }
}

fn forbid() -> Response {
    respond(403, TEXT, "Open the whole address that `preview` has printed.\n".into())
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
