use agent_board_core::{Entry, Query, fields};
use agent_board_identity::Judgement;
use serde::Serialize;

use crate::checks::shown_path;
use crate::console::counted;
use crate::git::{Git, Oid, Store};
use crate::host::Host;
use crate::identity::history::{self, Event};
use crate::listing::{Limit, Reading, Shown, all_checked};
use crate::remote::{self, Setup};
use crate::view::{self, Freshness, View};
use crate::{Context, Error, Exit, Result};

const EXAMPLES: &str = "Examples:\n  agent-board audit\n  agent-board audit --card API-7 -n 100";

/// List who did what, and prove from git's history that nothing was altered
///
/// It fetches, checks every signature, and walks every commit. The exit code is 1 when a landed entry
/// was ever altered or removed, or a signature fails. It needs git, and a clone that is not shallow.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only the entries on this card or work item
    #[arg(long, value_name = "ID")]
    card: Vec<String>,
    /// Walk only the history after this commit, and fail if the board no longer descends from it
    #[arg(long, value_name = "REV")]
    after: Option<String>,
    /// Audit what was last fetched
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    limit: Limit,
}

/// What `audit` found.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Audit {
    /// Whether nothing was tampered with, and no signature fails.
    sound: bool,
    /// The newest entries.
    entries: Vec<Shown>,
    /// How many entries were checked.
    total: usize,
    /// Every entry whose signature fails.
    failing: Vec<Shown>,
    /// Every change to what had landed, oldest first.
    history: Vec<Event>,
    /// The commit that was audited, to give to `--after` next time.
    commit: Option<String>,
    /// How many commits were walked.
    commits: usize,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let needs_git = || {
        Error::failed(
            "no-git",
            "audit reads history with the git program",
            "install git, and unset AGENT_BOARD_GIT",
        )
    };
    if context.repo.is_none() {
        return Err(Error::usage("audit needs a git repository", "run it in a clone"));
    }
    if crate::git::settings(context).await?.is_none()
        || crate::git::Backend::demanded(context)? == Some(crate::git::Backend::Isomorphic)
    {
        return Err(needs_git());
    }
    // The embedded git keeps no history.
    let start_in = Some(context.folder.as_str())
        .filter(|_| !context.repo.as_ref().is_some_and(|repo| repo.is_from_environment));
    let context = &Context::new(Host { embedded_git: None, ..context.host }, context.console, start_in)?;
    let is_local = Setup::find(context).await.is_local_only();
    let freshness = match (Reading { fetch: false, offline: args.offline }).freshness(context)? {
        Freshness::Recent if !is_local => Freshness::Required,
        _ => Freshness::Offline,
    };

    let mut query = Query::default();
    query.packages = all_checked("--card", &args.card, fields::package)?;
    context.console.progress("Checking the signatures");
    let (mut entries, setup) = view::read(context, freshness, |view, setup| {
        Ok((judged(&if is_local { view.clone() } else { view.landed()? }, &query)?, setup.clone()))
    })
    .await?;
    context.console.progress("Walking the history");
    let (mut history, commit, commits) = walk(context, &setup, args.after.as_deref()).await?;
    if !query.packages.is_empty() {
        let is_named = |own: &String| query.packages.iter().any(|card| card.eq_ignore_ascii_case(own));
        let on_card =
            history.iter().filter(|event| event.packages.iter().any(is_named)).map(|event| event.id.clone());
        let ids: Vec<String> = on_card.chain(entries.iter().map(|shown| shown.entry.id.clone())).collect();
        history.retain(|event| ids.contains(&event.id));
        if ids.is_empty() {
            return Err(Error::refused(
                "not-found",
                "no entry names that card",
                "`agent-board card list` shows the cards",
            ));
        }
    }
    history.iter_mut().for_each(|event| event.id = shown_path(&event.id, &setup.config.leaks));

    let (total, failing): (_, Vec<Shown>) =
        (entries.len(), entries.iter().filter(|shown| shown.is_alarming).cloned().collect());
    entries.truncate(args.limit.get());
    let sound = failing.is_empty() && !history.iter().any(|event| event.what.is_tampering());
    let audit = Audit {
        sound,
        entries,
        total,
        failing,
        history,
        commit: commit.map(|commit| commit.to_string()),
        commits,
    };
    context.console.answer(&audit, &audit.lines());
    Ok(Exit::done_if(sound))
}

fn judged(view: &View, query: &Query) -> Result<Vec<Shown>> {
    let stored = view.load_all(&view.search(query, usize::MAX)?.0)?;
    let judgements = view.fresh_judgements(&stored)?;
    Ok(Shown::all(view, stored, judgements))
}

/// The remote's history, or where there is no remote the checkout's.
async fn walk(
    context: &Context<'_>,
    setup: &Setup,
    after: Option<&str>,
) -> Result<(Vec<Event>, Option<Oid>, usize)> {
    let git = Git::in_clone(context).offline();
    let commit_of = async |revision: &str| {
        let arguments =
            ["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")];
        Oid::parse(&git.read_line(&arguments).await.ok()?)
    };
    let found = match setup.is_local_only() {
        true => commit_of("HEAD").await.map(|head| (Store::of_clone(context), head)),
        false => remote::last_fetched(context, setup).await,
    };
    let mut since = None;
    if let Some(revision) = after {
        let hint = "if the commit is right, the branch was rewritten: compare it with an older clone";
        let lost =
            || Error::refused("rewritten", format!("the board's history does not hold {revision}"), hint);
        let (commit, (_, tip)) = commit_of(revision).await.zip(found.as_ref()).ok_or_else(lost)?;
        git.read_line(&["merge-base", "--is-ancestor", &commit.to_string(), &tip.to_string()])
            .await
            .map_err(|_| lost())?;
        since = Some(commit);
    }
    let Some((store, tip)) = found else { return Ok(Default::default()) };
    let (events, commits) = history::walk(context, &store, (since, tip), &setup.config.leaks).await?;
    Ok((events, Some(tip), commits))
}

impl Audit {
    fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> =
            self.entries.iter().map(|shown| line(&shown.entry, shown.signature.as_ref())).collect();
        lines.extend(crate::listing::more(self.total - self.entries.len()));
        for Event { what, id, commit, ts, .. } in &self.history {
            lines.push(format!("{}: {id} in commit {} of {ts}", what.as_str(), &commit[..12]));
        }
        for Shown { entry, signature, .. } in &self.failing {
            lines.extend(signature.iter().map(|failed| {
                format!("{}: {} {}", failed.verdict.as_str(), entry.id, failed.verdict.meaning())
            }));
        }
        let checked = [counted(self.total, "entry", "entries"), counted(self.commits, "commit", "commits")]
            .join(" and ");
        let up_to = self.commit.as_ref().map(|commit| format!(" up to {commit}")).unwrap_or_default();
        lines.push(format!("{}: checked {checked}{up_to}", if self.sound { "sound" } else { "NOT SOUND" }));
        lines
    }
}

fn line(entry: &Entry, judgement: Option<&Judgement>) -> String {
    entry.line_with(&match judgement {
        Some(Judgement { verdict, signer: Some(signer), .. }) => {
            format!("({}, key of {signer}) ", verdict.as_str())
        }
        Some(Judgement { verdict, .. }) => format!("({}) ", verdict.as_str()),
        None => "(identity is off) ".to_owned(),
    })
}
