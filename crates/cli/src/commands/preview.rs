use std::io;

use agent_board_core::items::Actor;
use agent_board_host::web::Web;
use agent_board_host::{Error, ErrorKind, Exit, Result, explain, hex};
use serde::Serialize;

use crate::context::Context;
use crate::options::{self, Reading};
use crate::preview::{self, Access, Person, Tracker};

const USUAL_PORT: u16 = 4870;

/// Show the board in a browser, or save it as one page
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agent-board preview\n  agent-board preview --agent pm\n  agent-board preview --out board.html"
)]
pub struct Args {
    /// Answer, decide, review, post and keep the backlog on the page, under this name
    #[arg(long, value_name = "HANDLE", conflicts_with = "out")]
    agent: Option<String>,
    /// Write one self-contained page instead of serving
    #[arg(long, value_name = "FILE", conflicts_with_all = ["port", "every"])]
    out: Option<String>,
    /// The port on 127.0.0.1; 0 is any free one [default: 4870, or any free one]
    #[arg(long)]
    port: Option<u16>,
    /// How often to fetch while a page is open
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..=86_400))]
    every: u32,
    /// The most notes to hold, beyond the last day's and the open blockers
    #[arg(short = 'n', value_name = "N", default_value_t = 10_000)]
    limit: usize,
    #[command(flatten)]
    reading: Reading,
}

/// Where the board can be seen.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Previewed {
    /// The server's address, or the path of the page that was written.
    location: String,
    /// How many notes it holds.
    notes: usize,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let Some(web) = context.host.web else {
        let message = "this program was built by cargo alone, which cannot build the preview's page";
        let hint = "install a release, or run `cargo xtask install` in a checkout; `render --format html` writes a static digest";
        return Err(Error::failed(ErrorKind::Unsupported, message, hint));
    };
    let (page, freshness) = (preview::page(web)?, args.reading.freshness(context)?);
    let agent = args.agent.map(|given| options::agent(context, Some(&given))).transpose()?;
    let agent = agent.map(|agent| Actor::new(&agent, None).agent);
    let mut tracker = Tracker::new(context, args.limit, agent.clone());
    tracker.update(freshness).await?;
    let as_fetched = freshness.at_most_recent();
    tracker.find_conflicts(as_fetched).await;
    let mut snapshot = tracker.since(None);
    let announce = |location: String, notes| {
        let lines = [location.clone()];
        context.console.answer(&Previewed { location, notes }, &lines);
    };
    if let Some(out) = args.out {
        snapshot.version = None;
        snapshot.warning = context.freshen(as_fetched).await?.map(|warning| context.host.mask(&warning));
        crate::confinement::save_output(context, &out, preview::fill(&page, &snapshot).as_bytes())?;
        announce(out, snapshot.about.listed);
        return Ok(Exit::Done);
    }
    if let Some(agent) = agent.as_ref().filter(|agent| !snapshot.about.humans.contains(agent)) {
        context.console.say(&format!(
            "warning: {agent} is not under `[identity] humans` in board/config.toml, and so cannot decide"
        ));
    }
    let secret = hex(&context.host.secure_random()?);
    let port = listen(web, args.port).await?;
    announce(format!("http://127.0.0.1:{port}/#key={secret}"), snapshot.about.listed);
    let power = if agent.is_some() { "act as you" } else { "read the board" };
    context.console.say(&format!(
        "Open that address in a browser. Keep it to yourself: whoever has it can {power}. Ctrl-C stops the preview."
    ));
    let access = Access { secret, person: agent.map(|agent| Person::new(agent, super::dispatch::RUNNER)) };
    let fetching = (freshness, i64::from(args.every) * 1000);
    preview::serve(context, web, page, tracker, access, fetching).await.map(|()| Exit::Done)
}

async fn listen(web: &dyn Web, wanted: Option<u16>) -> Result<u16> {
    let port = wanted.unwrap_or(USUAL_PORT);
    let listening = match web.listen(port).await {
        Err(_) if wanted.is_none() => web.listen(0).await,
        listening => listening,
    };
    listening.map_err(|error: io::Error| {
        let cause =
            if error.kind() == io::ErrorKind::AddrInUse { "it is in use".into() } else { explain(&error).0 };
        Error::failed(
            ErrorKind::Io,
            format!("cannot listen on port {port}: {cause}"),
            "choose another --port, or leave it out",
        )
    })
}
