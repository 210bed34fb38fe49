//! Every action's command: from what was typed to a request.

use agent_board_core::cards::{Request, Verb, due, sha256};
use agent_board_core::items::{Actor, Listener};
use agent_board_core::{fields, text};
use agent_board_host::{Error, Exit, Result, hex};
use agent_board_ops::cards::{self, CardRequest, Contracts, Taken};
use agent_board_sync::Freshness;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use sha2::{Digest, Sha256};

use super::contracts::{self, read};
use super::syntax::Args;
use super::{editor, report, usage};
use crate::confinement;
use crate::context::Context;
use crate::news;
use crate::options::{self, checked};

pub async fn run(context: &Context<'_>, args: &Args) -> Result<Exit> {
    let asked = with_attachments(context, args, request(context, args).await?).await?;
    let actor = Actor::new(&asked.request.agent, asked.request.session.as_deref());
    if args.verb == Verb::Done {
        let listener = Listener::new(actor.clone(), std::slice::from_ref(&asked.request.card));
        news::check_done(context, &listener, &[], Freshness::Fetch).await?;
    }
    let drafts = if let Contracts::Files(drafts) = &asked.contracts { drafts.as_slice() } else { &[] };
    let taken = take(context, args, &asked).await.map_err(|error| editor::with_copies(error, drafts))?;
    editor::discard(context, drafts);

    let posted = taken.actions.iter().map(|acted| acted.id.clone()).collect();
    let claimed = Vec::from_iter(taken.claimed.as_ref().map(|claimed| claimed.contract.card.clone()));
    let (news, overlaps) = news::after_writing(context, actor, posted, &claimed).await;
    report::print(context, (args, &asked), &taken, &overlaps, news.as_ref()).await;
    news::say_who_else(context, &overlaps);
    news.inspect(|news| news.say(context));
    Ok(Exit::Done)
}

async fn take(context: &Context<'_>, args: &Args, asked: &CardRequest) -> Result<Taken> {
    let timeout = args.number("timeout");
    if args.is_set("wait") {
        let deadline_ms = timeout.map(|seconds| context.deadline(seconds));
        cards::wait_for_next(context, &asked.request, deadline_ms, DEFAULT_TIMEOUT_SECONDS).await
    } else if args.verb == Verb::Claim && args.is_set("next") {
        cards::claim_next(context, &asked.request, timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)).await
    } else {
        cards::act(context, asked, timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)).await
    }
}

async fn with_attachments(context: &Context<'_>, args: &Args, request: Request) -> Result<CardRequest> {
    let mut asked = CardRequest::from(request);
    asked.revision = args.one("commit").map(str::to_owned);
    asked.overrides.take_over = args.is_set("take-over");
    match (args.verb, args.one("FILE")) {
        (Verb::Add | Verb::Amend, _) => {
            asked.contracts = contracts::of(context, args, &asked.request.agent).await?
        }
        (_, Some(given)) if args.one("url").is_some() => {
            let (hash, bytes) = measure(context, given).await?;
            asked.request.set("sha256", &hash)?;
            asked.request.fields.bytes = bytes.try_into().ok();
        }
        (_, Some(given)) => asked.blob = Some(read(context, given).await?),
        (_, None) => {}
    }
    Ok(asked)
}

async fn request(context: &Context<'_>, args: &Args) -> Result<Request> {
    let mut request = Request::new(
        args.verb,
        args.one("ID").unwrap_or_default(),
        options::agent(context, args.one("agent"))?,
    );
    request.text = match args.one("TEXT") {
        Some("-") => text::decode_input(&context.console.read_input().await?)?,
        text => text.unwrap_or_default().to_owned(),
    };
    for &(key, ..) in usage::of(args.verb).map_or(&[][..], |usage| usage.fields) {
        for value in args.all(key) {
            match key {
                "commit" => {}
                "due" => request
                    .set(key, &checked("--due", value, |text| due(text, context.now()))?.to_string())?,
                _ => request.set(key, value)?,
            }
        }
    }
    args.all("NAME").try_for_each(|name| request.set("artifact", name))?;

    request.session = options::session(context, args.one("session"))?;
    request.branch = args.one("branch").map(|name| checked("--branch", name, fields::branch)).transpose()?;
    request.pr = args.one("pr").map(|number| checked("--pr", number, fields::pr)).transpose()?;
    request.links =
        args.all("link").map(|link| checked("--link", link, fields::link)).collect::<Result<_>>()?;
    request.if_version = args.number("if-version");
    if request.branch.is_none() && (args.verb == Verb::Claim || args.verb.is_report()) {
        request.branch = context.work_branch().await;
    }
    Ok(request)
}

/// The hash and the size of a file, however large.
async fn measure(context: &Context<'_>, given: &str) -> Result<(String, u64)> {
    if given == "-" {
        return read(context, given).await.map(|bytes| (sha256(&bytes), bytes.len() as u64));
    }
    let (files, path) = (context.host.files, confinement::input(context, given)?);
    let measure = || {
        let path = files.real_path(&path)?;
        let (size, file) = (files.stat(&path)?.size, files.open(&path)?);
        let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 20]);
        for offset in (0..size).step_by(buffer.len()) {
            let part = &mut buffer[..(size - offset).min(1 << 20) as usize];
            file.read_at(offset, part)?;
            hash.update(part);
        }
        Ok((hex(&hash.finalize()), size))
    };
    measure().map_err(|error| Error::io("read", given, &error))
}
