use agent_board_core::{Entry, Query, fields};
use agent_board_git::Backend;
use agent_board_host::{Error, ErrorKind, Exit, Host, Oid, Result, counted};
use agent_board_identity::Judgement;
use agent_board_index::{Reader, Shown, Tree, shown_path};
use agent_board_sync::BoardConfig;
use serde::Serialize;

use crate::audit::{self, Event};
use crate::context::Context;
use crate::listing::more;
use crate::options::{self, Limit, all_checked};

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
    /// The ids of the entries that a rewrite took off the board.
    lost: Vec<String>,
    /// The commit that was audited, to give to `--after` next time.
    commit: Option<String>,
    /// How many commits were walked.
    commits: usize,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let needs_git = || {
        Error::failed(
            ErrorKind::NoGit,
            "audit reads history with the git program",
            "install git, and unset AGENT_BOARD_GIT",
        )
    };
    if context.repo().is_none() {
        return Err(Error::usage("audit needs a git repository", "run it in a clone"));
    }
    if context.git.settings().await?.is_none()
        || Backend::demanded(context.host)? == Some(Backend::Isomorphic)
    {
        return Err(needs_git());
    }
    // The embedded git keeps no history.
    let start_in = Some(context.folder.as_str())
        .filter(|_| !context.repo().is_some_and(|repo| repo.is_from_environment));
    let context =
        &Context::open(Host { embedded_git: None, ..context.host }, context.console, start_in).await?;
    let freshness = options::fresh_unless(context, args.offline).await?;

    let mut query = Query::default();
    query.packages = all_checked("--card", &args.card, fields::package)?;
    context.messages.progress("Checking the signatures");
    let read = async |reader: &Reader| Ok((judged(&reader.shared()?, &query)?, context.lost(reader)?));
    let (mut entries, lost) = context.read(freshness, read).await?;
    let config = context.config().await;
    context.messages.progress("Walking the history");
    let (mut history, commit, commits) = walk(context, &config, args.after.as_deref()).await?;
    if !query.packages.is_empty() {
        let is_named = |own: &String| query.packages.iter().any(|card| card.eq_ignore_ascii_case(own));
        let on_card =
            history.iter().filter(|event| event.packages.iter().any(is_named)).map(|event| event.id.clone());
        let ids: Vec<String> = on_card.chain(entries.iter().map(|shown| shown.entry.id.clone())).collect();
        history.retain(|event| ids.contains(&event.id));
        if ids.is_empty() {
            return Err(Error::refused(
                ErrorKind::NotFound,
                "no entry names that card",
                "`agent-board card list` shows the cards",
            ));
        }
    }
    history.iter_mut().for_each(|event| event.id = shown_path(&event.id, &config.settings.leaks));

    let (total, failing): (_, Vec<Shown>) =
        (entries.len(), entries.iter().filter(|shown| shown.is_alarming).cloned().collect());
    entries.truncate(args.limit.get());
    let sound =
        failing.is_empty() && lost.is_empty() && !history.iter().any(|event| event.what.is_tampering());
    let audit = Audit {
        sound,
        entries,
        total,
        failing,
        history,
        lost,
        commit: commit.map(|commit| commit.to_string()),
        commits,
    };
    context.console.answer(&audit, &audit.lines());
    Ok(Exit::done_if(sound))
}

fn judged(reader: &Reader, query: &Query) -> Result<Vec<Shown>> {
    let stored = reader.load_all(&reader.search(query, usize::MAX)?.0)?;
    let judgements = reader.fresh_judgements(&stored)?;
    Ok(Shown::all(reader, stored, judgements))
}

/// The remote's history, or where there is no remote the checkout's.
async fn walk(
    context: &Context<'_>,
    config: &BoardConfig,
    after: Option<&str>,
) -> Result<(Vec<Event>, Option<Oid>, usize)> {
    let git = context.git.git().offline();
    let commit_of = async |revision: &str| git.commit_of(revision).await.ok()?;
    let found = match config.is_local_only() {
        true if context.is_private() => None,
        true => commit_of("HEAD").await.map(|head| (context.git.objects(), head)),
        false => match context.last_fetched().await {
            Tree::Commit(store, commit) => Some((store, commit)),
            _ => None,
        },
    };
    let mut since = None;
    if let Some(revision) = after {
        let hint = "if the commit is right, the branch was rewritten: compare it with an older clone";
        let lost = || {
            Error::refused(
                ErrorKind::Rewritten,
                format!("the board's history does not hold {revision}"),
                hint,
            )
        };
        let (commit, (_, tip)) = commit_of(revision).await.zip(found.as_ref()).ok_or_else(lost)?;
        git.check_ancestor(commit, *tip).await.map_err(|_| lost())?;
        since = Some(commit);
    }
    let Some((store, tip)) = found else { return Ok(Default::default()) };
    let (events, commits) = audit::walk(context, &store, (since, tip), &config.settings.leaks).await?;
    Ok((events, Some(tip), commits))
}

impl Audit {
    fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> =
            self.entries.iter().map(|shown| line(&shown.entry, shown.signature.as_ref())).collect();
        lines.extend(more(self.total - self.entries.len()));
        for Event { what, id, commit, ts, .. } in &self.history {
            lines.push(format!("{what}: {id} in commit {} of {ts}", &commit[..12]));
        }
        lines.extend(
            (!self.lost.is_empty())
                .then(|| format!("gone in a rewrite: {}", counted(self.lost.len(), "entry", "entries"))),
        );
        for Shown { entry, signature, .. } in &self.failing {
            lines.extend(
                signature
                    .iter()
                    .map(|failed| format!("{}: {} {}", failed.verdict, entry.id, failed.verdict.meaning())),
            );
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
            format!("({verdict}, key of {signer}) ")
        }
        Some(Judgement { verdict, .. }) => format!("({verdict}) "),
        None => "(identity is off) ".to_owned(),
    })
}
