//! The checks of what `init` has written, and of the program that those files run.

use agent_board_core::layout;
use agent_board_host::{Result, paths};
use agent_board_sync::check_unsteered;
use bstr::ByteSlice;

use super::Doctor;
use crate::hook;
use crate::init::{self, Checkout, Plan, Wanted, copy, marked, spelling};

impl Doctor<'_> {
    /// The set-up is whole where `init` would change nothing that matters.
    pub(super) async fn set_up(&mut self) -> Result {
        let checkout = init::checkout(self.context).await?;
        let wanted = Wanted::usual(&checkout).await;
        let (plan, _) = Plan::to_add(&checkout, &wanted)?;
        let count = self.checks.len();
        self.files(&checkout, &plan, &wanted).await;
        self.command(&checkout).await;
        if self.checks.len() == count {
            self.pass("set-up", format!("the protocol is current, and agents run `{}`", self.program));
        }
        self.harnesses(&plan);
        Ok(())
    }

    async fn files(&mut self, checkout: &Checkout<'_>, plan: &Plan<'_>, wanted: &Wanted) {
        let fix = if self.context.is_private() {
            "run `agent-board init --local`"
        } else {
            "run `agent-board init`, and commit what it changes"
        };
        for file in plan.changes() {
            // The configuration has checks of its own.
            if file.path == layout::CONFIG && (file.before.is_some() || wanted.config_in_force.is_some()) {
                continue;
            }
            let harm = plan.harms.iter().find(|(path, _)| *path == file.path);
            let state = match (harm, &file.before) {
                (Some((_, harm)), _) => harm,
                (None, None) => "is missing",
                (None, Some(text)) if text.contains_str("agent-board") => "is out of date",
                (None, Some(_)) => "has no agent-board block",
            };
            self.fail("set-up", format!("{} {state}", file.name(self.context)), fix);
        }
        if let Ok(Some(file)) = checkout.open("AGENTS.md")
            && let Ok(Some(block)) = file.block(marked::MARKDOWN)
            && block.bytes.end > marked::READ_BYTES
        {
            let message = "the block in AGENTS.md ends past 32 KiB, where Codex stops reading";
            self.fail("set-up", message, "move it up, with its markers");
        }
        for line in plan.ignored().await {
            let (message, fix) = line.split_once("; ").unwrap_or((&line, ""));
            self.fail("set-up", message, fix);
        }
    }

    async fn command(&mut self, checkout: &Checkout<'_>) {
        let program = self.program.split(' ').next().unwrap_or_default().to_owned();
        if program == spelling::COPIED {
            let state = match copy::age(self.context.host).await {
                None => "is not installed",
                Some(age) if age.is_lt() => "is older than this program",
                Some(_) => return,
            };
            // The copy cannot be the one to mend itself.
            self.program = spelling::from_npm(checkout).to_owned();
            self.fail(
                "command",
                format!("agents are told to run `{program}`, which {state}"),
                "run `agent-board init`",
            );
        } else if !program.contains(['/', '=']) && spelling::on_path(self.context, &program).is_empty() {
            let fix = "install it, or name another command with `init --command COMMAND`";
            self.fail(
                "command",
                format!("agents are told to run `{program}`, which is not on the PATH"),
                fix,
            );
        }
    }

    fn harnesses(&mut self, plan: &Plan) {
        let context = self.context;
        let hooked = plan.hooked();
        for (harness, has_rules) in &hooked {
            let row = harness.row();
            if !context.host.exists(&hook::fired_file(context, row.profile)) {
                self.advise(
                    "hooks",
                    format!("no hook of {} has fired on this machine", row.title),
                    row.last_step,
                );
            }
            if !has_rules {
                let message =
                    format!("{} has no rule for the board, so an agent cannot claim unasked", row.title);
                self.advise("permissions", message, "run `agent-board init --auto`");
            }
        }
        if hooked.is_empty() {
            return;
        }
        if let Err(error) = check_unsteered(context.host, context.root()) {
            self.failed("sandbox", &error);
        }
        // npx adds the folders that end in `.bin` for this one command.
        let path = context.host.variable("PATH").unwrap_or_default();
        let is_in_checkout =
            |folder: &&str| paths::inside(context.root(), folder).is_some() && !folder.ends_with(".bin");
        if let Some(folder) = path.split(':').find(is_in_checkout) {
            let message = format!(
                "the PATH has {folder}, so an agent can replace the programs that its harness and our hooks run"
            );
            self.advise(
                "sandbox",
                message,
                "where you rely on a sandbox, start the harness without that folder on the PATH",
            );
        }
    }
}
