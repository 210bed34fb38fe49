//! Taking an action on a card, as one transaction.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_core::cards::{Acted, Answer, Attachments, Contract, Performed, Request, Verb};
use agent_board_core::items::{Actor, Overrides, Predecessor, Written, commit_link};
use agent_board_core::text;
use agent_board_host::{Error, ErrorKind, Oid, Result};
use agent_board_index::{Blobs, Reader};
use agent_board_sync::{Changes, Destination, Freshness, Outcome, Transaction, Workspace};
use serde::Serialize;

use super::contracts::Contracts;
use super::done::Finishing;
use super::review::{describe_strays, handed_in_commit, reviewed_commit};
use crate::origin::{clone_token, origin_link};
use crate::work::{Comparer, DefaultBranch, resolve};

/// An action that someone wants to take, with what it brings along.
pub struct CardRequest {
    pub request: Request,
    pub contracts: Contracts,
    /// For `put`: the artifact.
    pub blob: Option<Vec<u8>>,
    /// For `done` and an approval: the commit, in any spelling that git knows.
    pub revision: Option<String>,
    /// For a claim of the best ready card, instead of the one that the request names: the files that other work changes.
    pub next_beside: Option<Vec<String>>,
    pub overrides: Overrides,
}

impl From<Request> for CardRequest {
    fn from(request: Request) -> CardRequest {
        CardRequest {
            request,
            contracts: Contracts::None,
            blob: None,
            revision: None,
            next_beside: None,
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
    /// The command that hands it in, where it needs a review.
    pub hand_in: Option<String>,
    /// Who had it before.
    pub predecessor: Option<Predecessor>,
    /// The answers that an earlier implementer had asked for.
    pub answers: Vec<Answer>,
}

/// Takes the action once, however often this is called.
pub async fn act(workspace: &Workspace<'_>, asked: &CardRequest, timeout_seconds: u32) -> Result<Taken> {
    let Request { verb, card, agent, session, branch, .. } = &asked.request;
    let taken = land(workspace, asked, timeout_seconds).await;
    let is_unmerged = |error: &Error| matches!(error.kind, ErrorKind::NotMerged | ErrorKind::Uncommitted);
    if *verb == Verb::Done && branch.is_none() && taken.as_ref().is_err_and(is_unmerged) {
        record_branch(workspace, &Actor::new(agent, session.as_deref()), card, timeout_seconds).await;
    }
    taken
}

/// Where a task's work has turned out to be on this checkout's branch, makes that the task's branch. Every view then
/// shows it, and no `done` from elsewhere can overlook it.
pub(crate) async fn record_branch(workspace: &Workspace<'_>, actor: &Actor, id: &str, timeout_seconds: u32) {
    let Some(branch) = workspace.work_branch().await else { return };
    let comparer = Comparer::open(workspace, true).await;
    let report = async |reader: &Reader| {
        let items = reader.items().await?;
        let item = items.one(id)?;
        let Some(request) = item.move_to_branch(actor, &branch) else { return Ok(None) };
        let Some(here) = comparer.here().await? else { return Ok(None) };
        let has_work = comparer.has_work(&here, &DefaultBranch::known(workspace).await).await?;
        Ok((has_work && !comparer.is_on_another_item(&items, &item)?).then_some(request))
    };
    let Ok(Some(request)) = workspace.read(Freshness::Silent, report).await else { return };
    match land(workspace, &request.into(), timeout_seconds).await {
        Ok(_) => workspace.messages.say(&format!("the branch of {id} is now {branch}")),
        Err(error) => {
            workspace.messages.warn(&format!("the branch {branch} was not recorded: {}", error.message))
        }
    }
}

async fn land(workspace: &Workspace<'_>, asked: &CardRequest, timeout_seconds: u32) -> Result<Taken> {
    let commit = match &asked.revision {
        Some(revision) => Some(resolve(workspace, revision.trim()).await?),
        None => None,
    };
    let is_claim = asked.request.verb == Verb::Claim;
    let origin = if is_claim { origin_link(workspace, asked.request.session.as_deref()).await } else { None };
    let looks_at_work = matches!(asked.request.verb, Verb::ReportQa | Verb::ReviewApprove | Verb::Done);
    let needs_id = matches!(&asked.contracts, Contracts::Task(terms) if terms.card.is_none());
    let attempts = Attempts {
        clone: if needs_id { clone_token(workspace).await } else { String::new() },
        asked,
        commit,
        origin,
        comparer: if looks_at_work { Some(Comparer::open(workspace, true).await) } else { None },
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
    /// For a task whose id is to be chosen: what tells this clone from others.
    clone: String,
    /// For the actions that depend on the card's work.
    comparer: Option<Comparer<'a>>,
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
        if let Some(changed) = &asked.next_beside {
            request = items.next_claim(&request, changed)?;
        }
        let actor = Actor::new(&request.agent, request.session.as_deref());
        let card = cards.get(&request.card);
        let (claimed, acted_on) = if request.verb == Verb::Claim { (card, None) } else { (None, card) };
        let named = Vec::from_iter(acted_on.map(|card| card.id().to_owned()));
        self.losses.replace(items.losses(&actor, &named, &[])?);
        let mut finishing = None;
        match (request.verb, card, &self.comparer) {
            (Verb::Done, Some(card), _) => {
                let default = DefaultBranch::known(workspace).await;
                let branch = asked.request.branch.as_deref();
                let done = Finishing {
                    workspace,
                    items: &items,
                    card,
                    actor: &actor,
                    default,
                    commit: self.commit,
                    branch,
                };
                let merged = done.merged()?;
                request.set("commit", &merged.commit)?;
                request.set("merged", &merged.branch)?;
                finishing = Some(done);
            }
            (Verb::ReviewApprove, Some(card), Some(comparer)) => {
                request.fields.commit = Some(match self.commit {
                    Some(named) => named.to_string(),
                    None => reviewed_commit(comparer, &items.one(card.id())?).await?,
                });
            }
            (Verb::ReportQa, Some(card), Some(comparer)) => {
                let branch = request.branch.as_ref().or(card.branch.as_ref());
                let commit = handed_in_commit(comparer, branch, &DefaultBranch::known(workspace).await).await;
                request.links.extend(commit.map(|commit| commit_link(&commit.to_string())));
            }
            _ => {}
        }

        let blobs = reader.blobs(&cards.blobs_needed(&request), &Blobs::new()).await?.blobs;
        let drafts = asked.contracts.drafts(reader, &self.clone).await?;
        let mut attachments = Attachments::default();
        attachments.contracts = drafts.iter().map(|draft| draft.content.clone()).collect();
        attachments.blob.clone_from(&asked.blob);
        let in_files = |refusal| asked.contracts.explain(&drafts, refusal);
        let Written { result: Performed { actions, files, .. }, entries, mut warnings, .. } =
            items.perform(&request, &attachments, |hash| blobs.get(hash), asked.overrides, in_files)?;
        let predecessor = match claimed {
            Some(card) => items.predecessor(&items.one(card.id())?)?,
            None => None,
        };
        let claimed = claimed.map(|card| {
            let branch = actions.first().and_then(|acted| acted.entry.as_ref()?.branch.clone());
            Claimed {
                contract: Contract::clone(&card.contract),
                branch: branch.or_else(|| card.branch.clone()),
                hand_in: card.needs_review().then(|| card.command(Verb::ReportQa)),
                predecessor,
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
        refuse_own_secrets(workspace, &texts_of(&request, &files))?;
        if let Some((finishing, comparer)) = finishing.zip(self.comparer.as_ref()) {
            warnings.extend(finishing.check(comparer).await?);
        }
        if let (Verb::ReviewApprove, Some(card), Some(comparer)) = (request.verb, card, &self.comparer) {
            warnings.extend(describe_strays(comparer, card).await);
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
}

/// The request is searched rather than its entry, where a long line is broken.
fn texts_of(request: &Request, files: &BTreeMap<String, Vec<u8>>) -> Vec<String> {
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
    texts
}

pub(crate) fn refuse_own_secrets(workspace: &Workspace, texts: &[String]) -> Result {
    let is_told = |(_, value): &(String, String)| texts.iter().any(|text| text.contains(value.trim()));
    let Some((name, _)) = workspace.host.secret_variables().into_iter().find(is_told) else {
        return Ok(());
    };
    let message = format!("the action holds the value of the environment variable {name}");
    Err(Error::refused(ErrorKind::Rule("forbidden-pattern"), message, "leave it out; nothing was written"))
}
