//! The checks of `doctor`. None of them posts, or changes the checkout.

mod set_up;

use agent_board_core::config::NEWEST_VERSION;
use agent_board_core::limits::MINUTE;
use agent_board_core::{Query, Timestamp, layout};
use agent_board_git::{Backend, Case, Cause};
use agent_board_host::{Error, Lock, Result, counted};
use agent_board_index::{Reader, Trust};
use agent_board_ops::overlap;
use agent_board_ops::work::list_paths;
use agent_board_sync::landing::HostLimits;
use agent_board_sync::remote;
use agent_board_sync::remote::{Budget, Fetched};
use serde::Serialize;

use crate::context::Context;
use crate::init::{DEFAULT_BRANCH_COST, spelling};

const TIMEOUT_SECONDS: u32 = 30;
const SKEW_SECONDS: i64 = 5 * MINUTE;
/// What GitHub recommends for one folder.
const FOLDER_FILES: usize = 3000;
/// So many of the files that keep conflicting are named.
const MOST_FILES: usize = 3;

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    pub message: String,
    /// How to mend it.
    pub fix: Option<String>,
}

struct Doctor<'a> {
    context: &'a Context<'a>,
    /// How the repository runs this program.
    program: String,
    checks: Vec<Check>,
}

pub async fn examine(context: &Context<'_>) -> Vec<Check> {
    let mut doctor = Doctor { context, program: spelling::in_use(context), checks: Vec::new() };
    if let Err(error) = doctor.set_up().await {
        doctor.failed("set-up", &error);
    }
    if let Err(error) = doctor.board().await {
        doctor.failed("remote", &error);
    }
    doctor.version().await;
    context.config().await.notice.iter().for_each(|notice| doctor.pass("remote", notice));
    doctor.queue().await;
    doctor.conflicts().await;
    doctor.checks
}

impl Doctor<'_> {
    fn pass(&mut self, name: &'static str, message: impl Into<String>) {
        self.checks.push(Check { name, ok: true, message: message.into(), fix: None });
    }

    fn fail(&mut self, name: &'static str, message: impl Into<String>, fix: &str) {
        let fix = Some(fix.replace("`agent-board ", &format!("`{} ", self.program)));
        self.checks.push(Check { name, ok: false, message: message.into(), fix });
    }

    /// For what may be meant, such as a harness that only others use.
    fn advise(&mut self, name: &'static str, message: String, fix: &str) {
        self.fail(name, message, fix);
        self.checks.last_mut().into_iter().for_each(|check| check.ok = true);
    }

    fn failed(&mut self, name: &'static str, error: &Error) {
        let masked = self.context.host.masked(error);
        self.fail(name, masked.message, &masked.hint);
    }

    async fn board(&mut self) -> Result {
        let context = self.context;
        if context.config().await.is_local_only() {
            let place = match context.is_private() {
                true => "the board is private: this clone's worktrees share it, and nothing is pushed",
                false => "there is none, so notes stay in this clone, and its worktrees share them",
            };
            self.pass("remote", place);
            let reader = context.reader_of_checkout().await?;
            let digest = (reader.digest()?, newest(&reader)?);
            let is_stale = context.checkout().find(layout::DIGEST).is_some()
                && !context.tree().has_digest(&digest.0).await?;
            self.digest(is_stale, "run `agent-board render`");
            self.clock(digest.1);
            self.size(context.checkout().list(layout::ENTRIES)?.len(), "");
            return Ok(());
        }
        context.config().await.check_is_clear()?;
        let deadline_ms = context.deadline(TIMEOUT_SECONDS);
        let (_lock, budget) = (
            Lock::take(context.host, &remote::fetch_lock(context), deadline_ms).await,
            Budget::new(10_000, deadline_ms),
        );
        let tip = remote::fetch(context, budget).await?;
        let (remote, branch) =
            (tip.branch.remote.name.as_deref().unwrap_or("the configured remote"), &tip.branch.name);
        self.pass(
            "remote",
            format!(
                "notes land on {branch} of {remote}{}",
                if tip.commit.is_none() { ", which the first note creates" } else { "" }
            ),
        );
        if tip.config.settings.branch.is_none() && tip.config.settings.remote.is_none() {
            self.pass(
                "branch",
                format!(
                    "{DEFAULT_BRANCH_COST} `{} sync --move` gives notes a branch of their own",
                    self.program
                ),
            );
        }
        self.pass(
            "back-end",
            if tip.store.backend() == Some(Backend::Isomorphic) { "isomorphic-git" } else { "system git" },
        );
        self.config(&tip).await;
        self.push(&tip, budget).await;

        let reader = context.reader_at(&tip, Trust::Full).await?;
        for alarm in context.alarms(&reader)? {
            let (message, fix) = alarm.split_once("; ").or(alarm.split_once(". ")).unwrap_or((&alarm, ""));
            self.fail("board", message, fix);
        }
        let (tree, newest) = (tip.tree(), newest(&reader)?);
        self.digest(
            newest.is_some() && !tree.has_digest(&reader.digest()?).await?,
            "run `agent-board sync --render`",
        );
        self.clock(newest);
        self.size(tree.list(layout::ENTRIES).await?.len(), " --push");
        Ok(())
    }

    /// Below the newest version, a program that would misread today's entries can still land. A missing
    /// configuration is a fault of the set-up already, and a private board needs none.
    async fn version(&mut self) {
        let config = self.context.config().await;
        let has_file =
            config.source_branch.is_some() || self.context.host.exists(&self.context.path(layout::CONFIG));
        let version = config.settings.version;
        if has_file && !self.context.is_private() && version.get() < NEWEST_VERSION {
            let message =
                format!("the board's `version` is {version}, and this program writes {NEWEST_VERSION}");
            self.fail(
                "config",
                message,
                "run `agent-board init`, and bring what it changes to the default branch",
            );
        }
    }

    async fn config(&mut self, tip: &Fetched<'_>) {
        let (own, in_force) = (self.context.checkout_settings().await, &tip.config.settings);
        if let Err(error) = tip.check_for_landing() {
            self.failed("config", &error);
        } else if let Some(problem) = in_force.problems.first() {
            self.fail(
                "config",
                format!("{}:{}: {}", layout::CONFIG, problem.line, problem.message),
                problem.fix,
            );
        } else if self.context.host.exists(&self.context.path(layout::CONFIG))
            && tip.config.source_branch.is_none()
        {
            let message = format!(
                "{} is not on {}'s default branch, so other clones lack its settings",
                layout::CONFIG,
                self.context.home_name()
            );
            self.fail("config", message, "commit it and push it there");
        } else if let Some(branch) = tip
            .config
            .source_branch
            .as_ref()
            .filter(|_| (&own.branch, &own.remote) != (&in_force.branch, &in_force.remote))
        {
            self.pass(
                "config",
                format!(
                    "the one on {}/{branch} is in force; this checkout's names another place for the board",
                    self.context.home_name()
                ),
            );
        }
    }

    /// A push that changes nothing takes the login, and the right to write, that a note would.
    async fn push(&mut self, tip: &Fetched<'_>, budget: Budget) {
        let patience = budget.patience(self.context);
        if tip.commit.is_none()
            && let Err(fault) = tip.store.check_name(&tip.branch.name, patience).await
        {
            return self.failed("push", &fault.into());
        }
        if HostLimits::most_refs(self.context) == 0 {
            self.pass(
                "push",
                "the remote has refused or hidden a waiting ref, so in a crowd this machine only tries again",
            );
        }
        if tip.store.pushes_home.is_none() {
            self.pass(
                "push",
                "the push URL is not the fetch URL, so a note counts as landed only once it is seen at both",
            );
        }
        match tip.store.push_nothing(patience).await {
            Ok(()) => self.pass(
                "push",
                "the remote takes this login for pushes; a branch's protection shows only on a real one",
            ),
            // A server's rules may be against the trial alone, which deletes a ref that is not there.
            Err(fault) if matches!(fault.cause, Cause::LostRace | Cause::Refused) && ![Case::READ_ONLY, Case::PUSHES_ELSEWHERE].contains(&fault.case) => {
                self.pass("push", "the remote takes this login but no trial push, so only a real one shows whether it may write")
            }
            Err(fault) => self.failed("push", &fault.into()),
        }
    }

    fn digest(&mut self, is_stale: bool, fix: &str) {
        if is_stale {
            self.fail("digest", format!("{} is stale", layout::DIGEST), fix)
        } else {
            self.pass("digest", "current")
        }
    }

    /// Only the board's own stamps tell of other clocks.
    fn clock(&mut self, newest: Option<(String, Timestamp)>) {
        let now = self.context.now().unix();
        match newest.map(|(id, ts)| (id, ts.unix() - now)).filter(|(_, ahead)| *ahead > SKEW_SECONDS) {
            None => self.pass("clock", "no note is stamped ahead of it"),
            Some((id, ahead)) => {
                let fix =
                    "set the clock of this machine, or of the one that posted it, and unset AGENT_BOARD_NOW";
                self.fail(
                    "clock",
                    format!("{id} is stamped {} minutes ahead of this clock", ahead / MINUTE),
                    fix,
                );
            }
        }
    }

    fn size(&mut self, files: usize, option: &str) {
        let message = format!("{}/ holds {}", layout::ENTRIES, counted(files, "file", "files"));
        if files > FOLDER_FILES {
            self.fail(
                "archive",
                format!("{message}, and GitHub recommends at most {FOLDER_FILES}"),
                &format!("run `agent-board archive --before 30d{option}`"),
            );
        } else {
            self.pass("archive", message);
        }
    }

    async fn conflicts(&mut self) {
        for (path, pieces) in overlap::repeated_conflicts(self.context).await.into_iter().take(MOST_FILES) {
            let path = list_paths(&[path]);
            let pattern = if path.contains(' ') { format!("\"/{path}\"") } else { format!("/{path}") };
            let fix = format!(
                "if it is a list in which both sides' lines should stay, as a changelog is, add `{pattern} merge=union` \
                to .gitattributes on the default branch; that is not safe for code or a lock file"
            );
            self.advise(
                "conflicts",
                format!("{path} keeps conflicting: {pieces} pieces of work have met there"),
                &fix,
            );
        }
    }

    async fn queue(&mut self) {
        let (queue, count) = (self.context.queue(), self.checks.len());
        let elsewhere = format!("queued while {} had another URL", self.context.home_name());
        let faults = [
            (queue.waiting().await.len(), "waiting to land", "run `agent-board sync`"),
            (queue.for_other_remotes().await.len(), &*elsewhere, "run `agent-board sync --adopt`"),
            (
                queue.unreadable().await.len(),
                "queued in a form that this program cannot read",
                "upgrade; `agent-board sync --dry-run` names the files",
            ),
        ];
        for (notes, state, fix) in faults.into_iter().filter(|(notes, ..)| *notes > 0) {
            self.fail("queue", format!("{} {state}", counted(notes, "note", "notes")), fix);
        }
        if self.checks.len() == count {
            self.pass("queue", "no note waits");
        }
    }
}

fn newest(reader: &Reader) -> Result<Option<(String, Timestamp)>> {
    Ok(reader.search(&Query::default(), 1)?.0.pop().map(|newest| (newest.id().to_owned(), newest.ts)))
}
