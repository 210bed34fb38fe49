//! Taking an action on a card, as one transaction.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_core::cards::{
    Acted, Answer, Attachments, Contract, List, Performed, Refusal, Request, Verb,
};
use agent_board_core::items::{Actor, Merged, Overrides, Written};
use agent_board_core::text;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_index::{Blobs, Reader};
use agent_board_sync::remote::Fetched;
use agent_board_sync::{Changes, Destination, Outcome, Transaction, Workspace};
use serde::Serialize;

use super::branch::WorkBranches;
use super::merged;
use super::merged::DefaultBranch;
use crate::origin::origin_link;

/// What a task's `done` records where the default branch has no commit.
const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

/// An action that someone wants to take, with what it brings along.
pub struct CardRequest {
    pub request: Request,
    pub attachments: Attachments,
    /// What messages call each of the attached contracts.
    pub contract_names: Vec<String>,
    /// For `done`: the commit, in any spelling that git knows.
    pub revision: Option<String>,
    /// For `claim`: the most urgent ready card, instead of the one that the request names.
    pub takes_next: bool,
    pub overrides: Overrides,
}

impl From<Request> for CardRequest {
    fn from(request: Request) -> CardRequest {
        CardRequest {
            request,
            attachments: Attachments::default(),
            contract_names: Vec::new(),
            revision: None,
            takes_next: false,
            overrides: Overrides::default(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Into the checkout, as there is no remote.
    Written,
    Landed,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Taken {
    /// One for each card. One that had been taken before has no entry.
    pub actions: Vec<Acted>,
    pub status: Status,
    #[serde(skip)]
    pub claimed: Option<Claimed>,
}

/// What a claim has taken on.
pub struct Claimed {
    pub contract: Contract,
    pub branch: Option<String>,
    pub needs_review: bool,
    /// The answers that an earlier implementer had asked for.
    pub answers: Vec<Answer>,
}

/// Takes the action once, however often this is called.
pub async fn act(workspace: &Workspace<'_>, asked: &CardRequest, timeout_seconds: u32) -> Result<Taken> {
    let commit = match &asked.revision {
        Some(revision) => Some(merged::resolve(workspace, revision.trim()).await?),
        None => None,
    };
    let is_claim = asked.request.verb == Verb::Claim;
    let origin = if is_claim { origin_link(workspace, asked.request.session.as_deref()).await } else { None };
    let attempts = Attempts {
        asked,
        commit,
        origin,
        branches: WorkBranches::new(workspace),
        losses: RefCell::default(),
    };
    let judge = async |transaction: &Transaction| attempts.judge(transaction).await;
    let landed = workspace.transact(Destination::Board { timeout_seconds }, judge).await;
    if is_claim {
        workspace.give_notice().await;
    }
    // A loss is often the reason for a refusal, so it is told either way.
    workspace.warn_all(&attempts.losses.borrow());
    let ((mut taken, warnings), outcome) = landed?;
    workspace.warn_all(&warnings);
    taken.status = if outcome == Outcome::Landed { Status::Landed } else { Status::Written };
    Ok(taken)
}

struct Attempts<'a> {
    asked: &'a CardRequest,
    commit: Option<Oid>,
    /// For a claim with no session: the link that names this clone.
    origin: Option<String>,
    branches: WorkBranches<'a>,
    /// The holds that the actor has lost, as the last attempt found them.
    losses: RefCell<Vec<String>>,
}

impl Attempts<'_> {
    async fn judge(&self, transaction: &Transaction<'_>) -> Result<(Changes, (Taken, Vec<String>))> {
        let workspace = transaction.workspace;
        let asked = self.asked;
        let reader = transaction.reader().await?;
        let items = reader.items().await?;
        let cards = reader.cards().await?;
        let mut request = asked.request.clone();
        request.links.extend(self.origin.clone());
        if asked.takes_next {
            request = items.next_claim(&request)?;
        }
        let actor = Actor::new(&request.agent, request.session.as_deref());
        let card = cards.get(&request.card);
        let (claimed, acted_on) = if request.verb == Verb::Claim { (card, None) } else { (None, card) };
        let named = Vec::from_iter(acted_on.map(|card| card.id().to_owned()));
        self.losses.replace(items.losses(&actor, &named, &[])?);
        let merge = self.merge(transaction, &mut request).await?;

        let blobs = reader.blobs(&cards.blobs_needed(&request), &Blobs::new()).await?.blobs;
        let in_files = |refusal| in_files(&asked.contract_names, refusal);
        let Written { result: Performed { actions, files, .. }, entries, mut warnings, .. } =
            items.perform(&request, &asked.attachments, |hash| blobs.get(hash), asked.overrides, in_files)?;
        let claimed = claimed.map(|card| {
            let branch = actions.first().and_then(|acted| acted.entry.as_ref()?.branch.clone());
            Claimed {
                contract: Contract::clone(&card.contract),
                branch: branch.or_else(|| card.branch.clone()),
                needs_review: card.needs_review(),
                answers: card.earlier_answers().to_vec(),
            }
        });
        self.losses.replace(items.losses(&actor, &named, &entries)?);
        let about = match actions.as_slice() {
            [only] => only.card.clone(),
            _ => format!("{} cards", entries.len()),
        };
        let taken = Taken { actions, status: Status::Written, claimed };
        if entries.is_empty() {
            return Ok((Changes::default(), (taken, warnings)));
        }
        refuse_own_secrets(workspace, &request, &files)?;
        if let Some((commit, default)) = merge {
            if self.commit.is_some() {
                default.check_has(workspace, commit).await?;
            }
            if let Some(card) = card {
                warnings.extend(self.branches.check(cards, card, commit, &default.name).await?);
            }
        }
        let subject = Some(format!("card {} · {} · {about}", request.verb.command(), actor.agent));
        let files = files.into_iter().map(|(path, content)| (path, Some(content))).collect();
        Ok((
            Changes {
                entries,
                files,
                subject,
                renders: false,
                contested: (request.verb == Verb::Claim).then_some(asked.overrides),
            },
            (taken, warnings),
        ))
    }

    /// For `done`: fills in the commit and the default branch. A task that names no commit is done as of that
    /// branch's tip.
    async fn merge<'r>(
        &self,
        transaction: &Transaction<'r>,
        request: &mut Request,
    ) -> Result<Option<(Oid, DefaultBranch<'r>)>> {
        if request.verb != Verb::Done {
            return Ok(None);
        }
        let card = transaction.reader().await?.cards().await?.find(&request.card)?;
        // A finished task has the report and the approval that `done` wrote for it.
        let is_reviewed = card.contract.review || (card.list != List::Done && card.needs_review());
        if self.commit.is_none() && card.is_approved() && is_reviewed {
            let hint =
                format!("run `{}`", card.next_command().unwrap_or("agent-board card done --help".to_owned()));
            return Err(Error::usage(format!("{} was reviewed, so `done` needs --commit", card.id()), hint));
        }
        let default = match &transaction.tip {
            Some(tip) => DefaultBranch::at_tip(transaction.workspace, tip).await,
            None => DefaultBranch::of_clone(transaction.workspace).await,
        };
        let commit = self.commit.or(default.commit());
        request.set("commit", &commit.map_or(NO_COMMIT.to_owned(), |commit| commit.to_string()))?;
        request.set("merged", &default.name)?;
        Ok(commit.map(|commit| (commit, default)))
    }
}

/// For a plain `done` on a task: refuses unless the default branch has the task's work, as far as this clone knows.
/// It gives that branch's tip, and what could not be compared.
pub(crate) async fn merged_now(
    workspace: &Workspace<'_>,
    reader: &Reader<'_>,
    id: &str,
) -> Result<(Merged, Vec<String>)> {
    let default = match Fetched::lately(workspace).await {
        Some(tip) => DefaultBranch::at_tip(workspace, &tip).await,
        None => DefaultBranch::of_clone(workspace).await,
    };
    let Some(commit) = default.commit() else {
        return Ok((Merged { commit: NO_COMMIT.to_owned(), branch: default.name }, Vec::new()));
    };
    let cards = reader.cards().await?;
    let checked = WorkBranches::new(workspace).check(cards, cards.find(id)?, commit, &default.name).await;
    let then_run = |error: Error| Error {
        hint: format!("{}; then run `agent-board card done {id}`", error.hint),
        ..error
    };
    Ok((Merged { commit: commit.to_string(), branch: default.name.clone() }, checked.map_err(then_run)?))
}

/// The request is searched rather than its entry, where a long line is broken.
fn refuse_own_secrets(workspace: &Workspace, request: &Request, files: &BTreeMap<String, Vec<u8>>) -> Result {
    let mut texts: Vec<String> = request.fields.lines().into_iter().map(|(_, value)| value).collect();
    texts.extend(
        [&request.text]
            .into_iter()
            .chain(&request.session)
            .chain(&request.branch)
            .chain(&request.links)
            .cloned(),
    );
    texts.extend(files.values().map(|file| text::decode_lossy(file)));
    let is_told = |(_, value): &(String, String)| texts.iter().any(|text| text.contains(value.trim()));
    let Some((name, _)) = workspace.host.secret_variables().into_iter().find(is_told) else {
        return Ok(());
    };
    let message = format!("the action holds the value of the environment variable {name}");
    Err(Error::refused(ErrorKind::Rule("forbidden-pattern"), message, "leave it out; nothing was written"))
}

/// A plan's refusal, with each problem at its place.
fn in_files(names: &[String], mut refusal: Refusal) -> Error {
    if !refusal.problems.is_empty() {
        refusal.message = "no card was changed".to_owned();
    }
    for (place, problem) in &refusal.problems {
        let name = &names[*place];
        let class = problem.class.as_str();
        let code = problem.code.as_str();
        refusal.message +=
            &format!("\n{name}:{}:{}: {class}[{code}]: {}", problem.line, problem.column, problem.message);
    }
    refusal.into()
}
