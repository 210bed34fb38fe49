use agent_board_core::cards::{Detail, List, View};
use agent_board_core::text;
use agent_board_host::{Exit, Result};
use agent_board_index::Reader;
use agent_board_ops::cards;
use agent_board_sync::Freshness;
use serde::Serialize;

use crate::context::Context;
use crate::options::Reading;

/// Print a card with its trail, or one role's view of it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card show API-7 --as implementer --at 2 --json")]
pub struct Args {
    /// The card
    id: String,
    /// Only what this role needs: owner, implementer, reviewer, human, or one from the contract
    #[arg(long = "as", value_name = "ROLE")]
    role: Option<String>,
    /// As it was at this version
    #[arg(long, value_name = "VERSION")]
    at: Option<u32>,
    /// Only the file of its contract, as `card amend` takes it
    #[arg(long, conflicts_with = "role")]
    contract: bool,
    #[command(flatten)]
    reading: Reading,
}

/// What `--contract` prints.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ContractText<'a> {
    card: &'a str,
    version: u32,
    /// The text of the contract's file.
    contract: &'a str,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let freshness = args.reading.freshness(context)?;
    let ask = async |reader: &Reader| {
        let work = reader.items().await?;
        let present = work.cards().find(&args.id)?;
        let item = work.one(present.id())?;
        let card = present.at(args.at.unwrap_or(present.version))?;
        if args.contract {
            let stored = cards::stored_contracts(reader, &[&card]).await?.concat();
            let contract = &reader.leaks().mask(&text::decode(&stored)?);
            let output = ContractText { card: card.id(), version: card.version, contract };
            return Ok(if context.console.is_json {
                context.console.prepare(&output, &[])
            } else {
                contract.clone()
            });
        }
        if present.list == List::Qa && args.at.is_none() {
            context.warn_all(
                cards::strays_warning(context, present, freshness != Freshness::Offline).await.as_slice(),
            );
        }
        if let Some(role) = &args.role {
            let view = card.view(role)?;
            return Ok(context.console.prepare(&view, &view_lines(&view)));
        }
        let detail =
            item.detail().filter(|_| args.at.is_none()).unwrap_or_else(|| work.cards().detail_then(&card));
        let mut lines = detail_lines(&detail);
        lines.extend(item.allowed_now().filter(|_| args.at.is_none()));
        Ok(context.console.prepare(&detail, &lines))
    };
    let answer = context.read(freshness, ask).await?;
    context.console.print(&answer);
    Ok(Exit::Done)
}

/// Lines in which what is empty is left out, and whatever continues a line is indented.
#[derive(Default)]
struct Page(Vec<String>);

impl Page {
    fn fact(&mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) {
        let value = values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(", ");
        if !value.trim().is_empty() {
            self.0.push(format!("{name}: {}", value.trim().replace('\n', "\n  ")));
        }
    }

    fn section(&mut self, name: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> =
            items.into_iter().map(|item| format!("  {}", item.replace('\n', "\n    "))).collect();
        if !items.is_empty() {
            self.0.push(format!("{name}:"));
            self.0.extend(items);
        }
    }

    fn head(&mut self, view: &View) {
        let dropped = if view.dropped { " (dropped)" } else { "" };
        self.0.push(format!("{} v{} {}{dropped}: {}", view.card, view.version, view.list, view.title));
        self.fact("parked", view.parked);
        self.fact("role", &view.role);
        self.fact("owner", [view.owner]);
        self.fact("implementer", view.implementer);
        self.fact("branch", view.branch);
        self.fact("attempt", Some(view.attempt).filter(|attempt| *attempt > 0));
        self.fact("due", view.due);
        self.fact("spend", [view.spend.against(view.budget)]);
        self.fact("owns", view.owns.iter().map(|glob| glob.as_str()));
        self.fact("shares", view.shares.iter().map(|glob| glob.as_str()));
        self.fact("review", (!view.review).then_some("none; its implementer finishes it with `card done`"));
    }

    fn work(&mut self, view: &View) {
        self.fact("goal", [view.goal]);
        self.section(
            "acceptance",
            view.acceptance.iter().zip(1..).map(|(text, number)| format!("{number}. {text}")),
        );
        self.fact("details", [view.details]);
        self.fact("source", view.source);
        self.section("plan", view.plan.iter().map(ToString::to_string));
        let artifacts = view.artifacts.iter().map(|artifact| {
            let size = artifact.bytes.map(|bytes| format!("{bytes} bytes"));
            let readers =
                (!artifact.readers.is_empty()).then(|| format!("for {}", artifact.readers.join(" and ")));
            let facts =
                [Some(format!("sha256 {:.12}", artifact.sha256)), size, artifact.url.clone(), readers];
            format!("{} ({})", artifact.name, facts.into_iter().flatten().collect::<Vec<_>>().join(", "))
        });
        self.section("artifacts", artifacts);
        self.section("evidence", view.evidence.iter().map(ToString::to_string));
        self.fact("decision", view.decision);
        self.section("reasons", view.reasons.iter().map(ToString::to_string));
        self.section(
            "answers",
            view.answers.iter().map(|said| format!("{} → {} ({})", said.question, said.text, said.by)),
        );
        let questions = view.open_questions.iter().map(|question| {
            let mut page = Page(vec![format!("{} ({})", question.text, question.by)]);
            page.fact("for", &question.human);
            question.options.iter().for_each(|option| page.fact("option", [option]));
            page.fact("recommendation", &question.recommendation);
            page.fact("blast radius", &question.blast_radius);
            page.0.join("\n")
        });
        self.section("open questions", questions);
        self.fact("human note", view.human_note);
    }
}

fn view_lines(view: &View) -> Vec<String> {
    let mut page = Page::default();
    page.head(view);
    page.work(view);
    page.0
}

fn detail_lines(detail: &Detail) -> Vec<String> {
    let mut page = Page::default();
    page.head(&detail.view);
    page.fact("held by", detail.holder.as_deref().filter(|holder| Some(*holder) != detail.view.implementer));
    page.fact("waits for", &detail.waits_for);
    page.fact("risk", detail.risk);
    page.fact("tier", detail.tier);
    page.fact("priority", detail.priority);
    page.fact("parent", detail.parent);
    page.fact("depends on", detail.depends_on);
    page.fact("roles", detail.roles.iter().map(|(role, members)| format!("{role} ({})", members.join(", "))));
    page.fact("runner", detail.runner);
    page.fact("pr", detail.pr);
    page.fact("commit", detail.commit);
    page.fact("check", detail.check);
    page.work(&detail.view);
    page.section(
        "human notes",
        detail.human_notes.iter().map(|(role, note)| format!("for {role}: {} ({})", note.text, note.by)),
    );
    let trail = detail.trail.iter().map(|step| {
        format!(
            "v{:<3} {}  {:12} {:15} {}",
            step.version,
            step.ts,
            step.agent,
            step.action.command(),
            step.text
        )
    });
    page.section("trail", trail);
    page.0
}
