//! Every action's command: from what was typed to a request, and what came of it.

use agent_board_core::cards::{Acted, CONTRACTS, Request, Verb, due};
use agent_board_core::{fields, layout, text};
use agent_board_host::{Error, Exit, FileKind, Result, hex, paths};
use agent_board_store::cards::{self, CardRequest, Status, Taken};
use agent_board_store::landing::DEFAULT_TIMEOUT_SECONDS;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::syntax::Args;
use super::usage;
use crate::context::Context;
use crate::options::{self, checked};

/// What every action but `add` and `amend` prints.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    #[serde(flatten)]
    acted: &'a Acted,
    status: Status,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let mut asked = CardRequest::from(request(context, &args).await?);
    asked.revision = args.one("commit").map(str::to_owned);
    for given in args.all("FILE") {
        if args.verb != Verb::Put {
            for name in contracts_in(context, given)? {
                asked.attachments.contracts.push(read(context, &name).await?);
                asked.contract_names.push(name);
            }
        } else if args.one("url").is_none() {
            asked.attachments.blob = Some(read(context, given).await?);
        } else {
            let (hash, bytes) = measure(context, given)?;
            asked.request.set("sha256", &hash)?;
            asked.request.fields.bytes = bytes.try_into().ok();
        }
    }
    let taken =
        cards::act(context, &asked, args.number("timeout").unwrap_or(DEFAULT_TIMEOUT_SECONDS)).await?;
    report(context, &asked, &taken);
    Ok(Exit::Done)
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

    let session =
        args.one("session").map(str::to_owned).or_else(|| context.host.variable("AGENT_BOARD_SESSION"));
    let optional = |option, value: Option<&str>, rule: fn(&str) -> _| {
        value.map(|value| checked(option, value, rule)).transpose()
    };
    request.session = optional("--session", session.as_deref(), fields::session)?;
    request.branch = optional("--branch", args.one("branch"), fields::branch)?;
    request.pr = args.one("pr").map(|number| checked("--pr", number, fields::pr)).transpose()?;
    request.links =
        args.all("link").map(|link| checked("--link", link, fields::link)).collect::<Result<_>>()?;
    request.if_version = args.number("if-version");
    if request.branch.is_none() && (args.verb == Verb::Claim || args.verb.is_report()) {
        request.branch = context.work_branch().await;
    }
    Ok(request)
}

/// The file itself, or the `.md` files of a folder.
fn contracts_in(context: &Context, given: &str) -> Result<Vec<String>> {
    let path = paths::resolve(&context.folder, given);
    if given == "-" || context.host.kind_of(&path) != Some(FileKind::Folder) {
        return Ok(vec![given.to_owned()]);
    }
    let is_contract =
        |name: &&String| !layout::is_ignored(name) && name.to_ascii_lowercase().ends_with(".md");
    let names: Vec<String> = context
        .host
        .names_in(&path)
        .iter()
        .filter(is_contract)
        .map(|name| paths::join(given, name))
        .collect();
    let none = || {
        Error::usage(
            format!("{given} holds no .md file"),
            "`agent-board card new ID` prints a contract to fill in",
        )
    };
    Some(names).filter(|names| !names.is_empty()).ok_or_else(none)
}

async fn read(context: &Context<'_>, given: &str) -> Result<Vec<u8>> {
    if given == "-" {
        return context.console.read_input().await;
    }
    context
        .host
        .read_input_file(&paths::resolve(&context.folder, given))
        .map_err(|error| Error::io("read", given, &error))
}

/// The hash and the size of a file, however large.
fn measure(context: &Context, given: &str) -> Result<(String, u64)> {
    let files = context.host.files;
    let measure = || {
        let path = files.real_path(&paths::resolve(&context.folder, given))?;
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

fn report(context: &Context, asked: &CardRequest, taken: &Taken) {
    let line = |acted: &Acted| format!("{} v{} {}  [{}]", acted.card, acted.version, acted.list, acted.id);
    let lines: Vec<String> = taken.actions.iter().map(line).collect();
    match taken.actions.first().filter(|_| asked.contract_names.is_empty()) {
        Some(acted) => context.console.answer(&Output { acted, status: taken.status }, &lines),
        None => context.console.answer(taken, &lines),
    }
    if taken.actions.iter().all(|acted| acted.entry.is_none()) {
        return context.console.say("this had been done before; nothing was written");
    }
    let is_in_the_way = |name: &String| {
        paths::inside(&context.path(CONTRACTS), &paths::resolve(&context.folder, name)).is_some()
    };
    if taken.status == Status::Landed && asked.contract_names.iter().any(is_in_the_way) {
        context.console.say(&format!(
            "`git pull` will bring these into {CONTRACTS}/: first delete or restore your own copies there"
        ));
    }
}
