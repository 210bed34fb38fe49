//! The options and variables that several commands share.

use agent_board_core::items::{Actor, Overrides};
use agent_board_core::limits::LISTING_LINES;
use agent_board_core::{Code, Invalid, Leaks, fields, layout};
use agent_board_host::{Error, ErrorKind, FileKind, Result, paths};
use agent_board_index::{Listed, Reader};
use agent_board_ops::posting::Delivery;
use agent_board_sync::Freshness;
use agent_board_sync::landing::DEFAULT_TIMEOUT_SECONDS;

use crate::caller::{Caller, subagent_name};
use crate::context::Context;

pub const AGENT: &str = "AGENT_BOARD_AGENT";
pub const SESSION: &str = "AGENT_BOARD_SESSION";
/// Work items, separated by commas.
pub const PACKAGE: &str = "AGENT_BOARD_PACKAGE";
/// The name of the agent whose first and last notes `run` takes care of.
pub const SUPERVISED: &str = "AGENT_BOARD_SUPERVISED";

/// The usual name of a branch that holds only the board.
pub const BOARD_BRANCH: &str = "agent-board";

/// The variables of a program that `run` starts. `lands` says whether its notes go to the remote.
pub fn for_supervised(actor: &Actor, packages: &[String], lands: bool) -> Vec<(String, String)> {
    let variables = [
        (AGENT, actor.agent.clone()),
        (SUPERVISED, actor.agent.clone()),
        (SESSION, actor.session.clone().unwrap_or_default()),
        (PACKAGE, packages.join(",")),
        ("AGENT_BOARD_PUSH", u8::from(lands).to_string()),
    ];
    variables.map(|(name, value)| (name.to_owned(), value)).into()
}

/// Who is asking, and about what.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Subject {
    /// The agent's name [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// A work item; repeat it, or separate ids with commas [default: $AGENT_BOARD_PACKAGE]
    #[arg(long, value_name = "ID")]
    pub package: Vec<String>,
}

impl Subject {
    pub fn agent(&self, context: &Context) -> Result<Option<String>> {
        let is_named = self.agent.is_some() || own_name(context).is_some();
        is_named.then(|| agent(context, self.agent.as_deref())).transpose()
    }

    pub fn packages(&self, context: &Context) -> Result<Vec<String>> {
        let given = if self.package.is_empty() {
            Vec::from_iter(context.host.variable(PACKAGE))
        } else {
            self.package.clone()
        };
        let mut packages = Vec::new();
        for id in given.iter().flat_map(|ids| ids.split(',')).filter(|id| !id.trim().is_empty()) {
            let id = checked("--package", id, fields::package)?;
            if !packages.iter().any(|known: &String| known.eq_ignore_ascii_case(&id)) {
                packages.push(id);
            }
        }
        Ok(packages)
    }

    pub async fn both(&self, context: &Context<'_>) -> Result<(String, Vec<String>)> {
        let agent = agent(context, self.agent.as_deref())?;
        let given = self.packages(context)?;
        let packages = Some(if given.is_empty() { items_in_hand(context, &agent).await } else { given })
            .filter(|packages| !packages.is_empty());
        Ok((agent, packages.ok_or_else(|| Error::usage("no work item is named", "give --package ID"))?))
    }
}

/// The flags that overrule a refusal.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct OverrideArgs {
    /// Overrule the hold of an agent or a session that has stopped; a start is then exclusive
    #[arg(long)]
    take_over: bool,
    /// Start a work item that is finished; the start is then exclusive
    #[arg(long)]
    reopen: bool,
}

impl OverrideArgs {
    pub fn get(self) -> Overrides {
        Overrides { take_over: self.take_over, reopen: self.reopen }
    }

    pub fn is_any(self) -> bool {
        self.take_over || self.reopen
    }
}

/// Where a note goes.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct DeliveryArgs {
    /// Land it on the remote, and leave the checkout alone
    #[arg(long, overrides_with = "no_push")]
    push: bool,
    /// Write it into the checkout, whatever AGENT_BOARD_PUSH and the configuration say
    #[arg(long)]
    no_push: bool,
    /// How long landing may take; with 0 it is only queued
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    pub timeout: u32,
}

impl DeliveryArgs {
    /// Whether it is to land, where a flag says.
    pub fn flag(self) -> Option<bool> {
        (self.push || self.no_push).then_some(self.push)
    }

    pub async fn resolve(self, context: &Context<'_>) -> Result<Delivery> {
        Ok(Delivery { lands: context.lands(self.flag()).await?, timeout_seconds: self.timeout })
    }
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Reading {
    /// Fetch first, even if the last try was under a minute ago
    #[arg(long, conflicts_with = "offline")]
    pub fetch: bool,
    /// Answer from what is on this machine
    #[arg(long)]
    pub offline: bool,
}

impl Reading {
    pub fn freshness(self, context: &Context) -> Result<Freshness> {
        match self {
            Reading { fetch: true, .. } => Ok(Freshness::Fetch),
            Reading { offline: true, .. } => Ok(Freshness::Offline),
            _ => context.usual_freshness(),
        }
    }
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Limit {
    /// Print at most this many
    #[arg(short = 'n', value_name = "N", default_value_t = LISTING_LINES as u32)]
    lines: u32,
}

impl Limit {
    pub fn get(self) -> usize {
        self.lines as usize
    }
}

/// An option's value by one of the core's rules. The error never repeats it, as it may be a secret.
pub fn checked<T>(option: &str, value: &str, rule: impl Fn(&str) -> Result<T, Invalid>) -> Result<T> {
    rule(value).map_err(|rule| Error::usage(format!("{option} has a value that is not allowed"), rule.0))
}

/// [`checked`] for an option that is repeated.
pub fn all_checked<T>(
    option: &str,
    values: &[String],
    rule: impl Fn(&str) -> Result<T, Invalid>,
) -> Result<Vec<T>> {
    values.iter().map(|value| checked(option, value, &rule)).collect()
}

/// The name that the environment or the harness's session gives.
pub fn own_name(context: &Context) -> Option<String> {
    let (given, caller) = (context.host.variable(AGENT), Caller::find(context));
    let Some(Caller { record, subagent, .. }) = caller else { return given };
    let main = given.unwrap_or(record.agent);
    Some(subagent.map_or(main.clone(), |id| subagent_name(&main, &id)))
}

/// Under `run` or in a hooked session: the only work item that this agent holds, or else those that it was given.
pub async fn items_in_hand(context: &Context<'_>, agent: &str) -> Vec<String> {
    let agent = Actor::new(agent, None).agent;
    let record = Caller::find(context).filter(|caller| caller.is_hooked).map(|caller| caller.record);
    let is_supervised = context.host.variable(SUPERVISED).is_some_and(|own| own == agent);
    let given = match &record {
        _ if is_supervised => Subject::default().packages(context).unwrap_or_default(),
        Some(record) if record.agent == agent => record.packages.clone(),
        Some(_) => Vec::new(),
        None => return Vec::new(),
    };
    let ask = async |reader: &Reader| {
        Ok(reader
            .items()
            .await?
            .held_by(std::slice::from_ref(&agent))?
            .into_iter()
            .map(|item| item.package)
            .collect())
    };
    let held: Vec<String> = context.read(Freshness::Silent, ask).await.unwrap_or_default();
    if held.len() == 1 { held } else { given }
}

/// The value of `--agent`, else the agent's own name.
pub fn agent(context: &Context, given: Option<&str>) -> Result<String> {
    match given.map(str::to_owned).or_else(|| own_name(context)) {
        Some(name) => field("--agent", &name, fields::typed_agent, &Leaks::default()),
        None => Err(Error::usage("no agent is named", "give --agent NAME, or set AGENT_BOARD_AGENT")),
    }
}

/// The value of `--session`, else the environment's, else that of a hooked session.
pub fn session(context: &Context, given: Option<&str>) -> Result<Option<String>> {
    let session = given.map(str::to_owned).or_else(|| context.host.variable(SESSION));
    let session = session
        .or_else(|| Caller::find(context).filter(|caller| caller.is_hooked)?.record.session)
        .filter(|session| !session.is_empty());
    session.map(|session| field("--session", &session, fields::session, &Leaks::default())).transpose()
}

/// A value that is wrong because it leaks something is refused as a leak in the text is.
pub fn field(
    option: &str,
    value: &str,
    rule: fn(&str) -> Result<String, Invalid>,
    leaks: &Leaks,
) -> Result<String> {
    checked(option, value, rule).map_err(|error| match leaks.problems(value).first() {
        Some(leak) => Error::refused(
            ErrorKind::Rule(Code::Forbidden.as_str()),
            format!("{option}: {}", leak.message),
            error.hint,
        ),
        None => error,
    })
}

/// For an answer that an old board would make wrong: the fetch must work, unless that is waived.
pub async fn fresh_unless(context: &Context<'_>, offline: bool) -> Result<Freshness> {
    let is_waived = offline || context.usual_freshness()? == Freshness::Offline;
    Ok(if is_waived || context.config().await.is_local_only() {
        Freshness::Offline
    } else {
        Freshness::Required
    })
}

/// The files that the user named, each with its path from the root where it is inside the repository.
pub async fn named_files(context: &Context<'_>, given: &[String]) -> Result<Vec<Listed>> {
    let mut files = Vec::new();
    for given in given {
        let full = paths::resolve(&context.folder, given);
        let stat = context.host.files.stat(&full).map_err(|error| Error::io("read", given, &error))?;
        match paths::inside(context.root(), &full).unwrap_or(&full) {
            layout::BOARD => files.extend(context.tree().notes().await?),
            folder @ (layout::ENTRIES | layout::ARCHIVE) => files.extend(context.checkout().list(folder)?),
            path => files.push(Listed::new(path, stat.kind == FileKind::File)),
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path == b.path);
    Ok(files)
}
