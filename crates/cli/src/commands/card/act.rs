//! Every action's command: from what was typed to a request, and what came of it.

use agent_board_core::cards::{Acted, Answer, CONTRACTS, Request, Task, Verb, due, sha256};
use agent_board_core::items::{Actor, Listener};
use agent_board_core::{fields, layout, text};
use agent_board_host::{Error, Exit, FileKind, Result, hex, paths};
use agent_board_ops::cards::{CardRequest, Status, Taken};
use agent_board_ops::overlap::Overlap;
use agent_board_ops::{cards, items};
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;
use agent_board_sync::{Freshness, remote};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::syntax::Args;
use super::usage;
use crate::context::Context;
use crate::news::{self, News};
use crate::options::{self, checked};
use crate::{confinement, frame};

/// What messages call the contract that the options of a task stand for.
const TASK_NAME: &str = "(options)";

/// What every action but `add` and `amend` prints.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    #[serde(flatten)]
    acted: &'a Acted,
    status: Status,
    /// For a claim: the card's title.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    /// For a claim: its goal.
    #[serde(skip_serializing_if = "Option::is_none")]
    goal: Option<&'a str>,
    /// For a claim: its criteria.
    #[serde(skip_serializing_if = "Option::is_none")]
    acceptance: Option<&'a [String]>,
    /// For a claim: the branch for the work, which is a proposal where none was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<&'a str>,
    /// For a claim: the other work in the paths that the card names.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    overlaps: &'a [Overlap],
    #[serde(skip_serializing_if = "Option::is_none")]
    news: Option<&'a News>,
}

/// What `add` and `amend` print.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Planned<'a> {
    #[serde(flatten)]
    taken: &'a Taken,
    #[serde(skip_serializing_if = "Option::is_none")]
    news: Option<&'a News>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let mut asked = CardRequest::from(request(context, &args).await?);
    asked.revision = args.one("commit").map(str::to_owned);
    asked.takes_next = args.verb == Verb::Claim && args.is_set("next");
    asked.overrides.take_over = args.is_set("take-over");
    if let Some(id) = args.one("id") {
        asked.attachments.contracts.push(task(id, &args, &asked.request.agent).contract().into_bytes());
        asked.contract_names.push(TASK_NAME.to_owned());
    }
    for given in args.all("FILE") {
        if args.verb != Verb::Put {
            for name in contracts_in(context, given)? {
                asked.attachments.contracts.push(read(context, &name).await?);
                asked.contract_names.push(name);
            }
        } else if args.one("url").is_none() {
            asked.attachments.blob = Some(read(context, given).await?);
        } else {
            let (hash, bytes) = measure(context, given).await?;
            asked.request.set("sha256", &hash)?;
            asked.request.fields.bytes = bytes.try_into().ok();
        }
    }
    let timeout_seconds = args.number("timeout").unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    let actor = Actor::new(&asked.request.agent, asked.request.session.as_deref());
    if args.verb == Verb::Done {
        let listener = Listener::new(actor.clone(), std::slice::from_ref(&asked.request.card));
        news::check_done(context, &listener, &[], Freshness::Fetch).await?;
    }
    let taken = if asked.takes_next {
        items::claim_next(context, &asked, timeout_seconds).await
    } else {
        cards::act(context, &asked, timeout_seconds).await
    };
    let taken = if args.one("id").is_some() { taken.map_err(in_options) } else { taken }?;
    let posted = taken.actions.iter().map(|acted| acted.id.clone()).collect();
    let claimed = Vec::from_iter(taken.claimed.as_ref().map(|claimed| claimed.contract.card.clone()));
    let (news, overlaps) = news::after_writing(context, actor, posted, &claimed).await;
    report(context, &asked, &taken, &overlaps, news.as_ref()).await;
    if let Some(branch) = taken.claimed.as_ref().and_then(|claimed| claimed.branch.as_ref())
        && asked.request.branch.as_ref() != Some(branch)
    {
        propose_branch(context, branch).await;
    }
    news::say_who_else(context, &overlaps);
    news.inspect(|news| news.say(context));
    Ok(Exit::Done)
}

fn task(id: &str, args: &Args, owner: &str) -> Task {
    let all = |name| args.all(name).map(String::from).collect();
    let mut task = Task::default();
    task.card = id.to_owned();
    task.title = args.one("title").unwrap_or_default().to_owned();
    task.owner = owner.to_owned();
    task.parent = args.one("parent").map(String::from);
    task.priority = args.one("priority").map(String::from);
    task.depends_on = all("after");
    task.owns = all("owns");
    task.shares = all("shares");
    task.review = args.is_set("review");
    task
}

/// A task's contract is a file that the user never saw, so its problems are told by option, not by line.
fn in_options(mut error: Error) -> Error {
    let by_option = |text: &str| {
        let renamed = [("card", "id"), ("depends_on", "after")]
            .into_iter()
            .chain(usage::TASK.map(|(name, ..)| (name, name)));
        renamed.fold(text.to_owned(), |text, (key, option)| {
            text.replace(&format!("`{key}`"), &format!("--{option}"))
        })
    };
    let problems = error.message.lines().filter_map(|line| line.strip_prefix(TASK_NAME)?.split_once("]: "));
    let mut problems: Vec<String> = problems.map(|(_, problem)| by_option(problem)).collect();
    problems.dedup();
    if !problems.is_empty() {
        error.message = format!("no card was added: {}", problems.join("; "));
        error.hint = "correct the options; `agent-board card add --help` lists them".to_owned();
    }
    error
}

async fn propose_branch(context: &Context<'_>, branch: &str) {
    let mut exists = false;
    for folder in ["refs/heads", &format!("refs/remotes/{}", context.home_name())] {
        exists |= context.git.reference(&format!("{folder}/{branch}")).is_some();
    }
    if context.git.branch().as_deref() != Some(branch) {
        let name = text::shell_word(branch);
        let command = if exists { format!("git switch {name}") } else { new_branch(context, &name).await };
        context.console.say(&format!("work on its branch: {command}"));
    }
}

/// The command that makes a branch. One that started on an earlier item's branch would carry that item's work.
async fn new_branch(context: &Context<'_>, name: &str) -> String {
    let default = remote::tracked_default_branch(context).await.unwrap_or_default();
    let is_on_work = context.work_branch().await.is_some();
    match (default.strip_prefix("refs/remotes/"), default.strip_prefix("refs/heads/")) {
        (Some(tracking), _) if is_on_work => {
            format!("git fetch && git switch -c {name} --no-track {tracking}")
        }
        (_, Some(local)) if is_on_work => format!("git switch -c {name} {local}"),
        _ => format!("git switch -c {name}"),
    }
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

/// The file itself, or the `.md` files of a folder.
fn contracts_in(context: &Context, given: &str) -> Result<Vec<String>> {
    let path = confinement::input(context, given)?;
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
        .read_input_file(&confinement::input(context, given)?)
        .map_err(|error| Error::io("read", given, &error))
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

async fn report(
    context: &Context<'_>,
    asked: &CardRequest,
    taken: &Taken,
    overlaps: &[Overlap],
    news: Option<&News>,
) {
    let line = |acted: &Acted| format!("{} v{} {}  [{}]", acted.card, acted.version, acted.list, acted.id);
    let mut lines: Vec<String> = taken.actions.iter().map(line).collect();
    let (contract, branch) =
        taken.claimed.as_ref().map(|claimed| (&claimed.contract, claimed.branch.as_deref())).unzip();
    if let Some(contract) = contract.filter(|_| asked.takes_next) {
        let title = Some(format!("title: {}", contract.title)).filter(|_| contract.title != contract.goal);
        let answers = taken.claimed.iter().flat_map(|claimed| &claimed.answers).map(Answer::with_question);
        lines.push(
            frame::frame(
                &title.into_iter().chain(contract.brief()).chain(answers).collect::<Vec<_>>().join("\n"),
            )
            .trim_end()
            .to_owned(),
        );
        let id = &contract.card;
        lines.push(if taken.claimed.as_ref().is_some_and(|claimed| claimed.needs_review) {
            format!("Finish it with `agent-board card report qa {id}`.")
        } else if context.config().await.settings.merge.check.is_some() {
            format!("Commit the work, and finish it with `agent-board merge --package {id}`.")
        } else {
            format!("Finish it with `agent-board card done {id}`.")
        });
    }
    match taken.actions.first().filter(|_| asked.contract_names.is_empty()) {
        Some(acted) => {
            let output = Output {
                acted,
                status: taken.status,
                title: contract.map(|contract| contract.title.as_str()),
                goal: contract.map(|contract| contract.goal.as_str()),
                acceptance: contract.map(|contract| contract.acceptance.as_slice()),
                branch: branch.flatten(),
                overlaps,
                news,
            };
            context.console.answer(&output, &lines);
        }
        None => context.console.answer(&Planned { taken, news }, &lines),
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
