//! Taking an action on a card, as one transaction.

use std::collections::BTreeMap;

use agent_board_core::cards::{Acted, Attachments, Performed, Refusal, Request};
use agent_board_core::{Draft, text};
use agent_board_host::{Error, ErrorKind, Oid, Result};
use serde::Serialize;

use super::merged::{self, DefaultBranch};
use crate::reader::Blobs;
use crate::{Changes, Destination, Outcome, Reader, Transaction, Workspace};

/// An action that someone wants to take, with what it brings along.
pub struct CardRequest {
    pub request: Request,
    pub attachments: Attachments,
    /// What messages call each of the attached contracts.
    pub contract_names: Vec<String>,
    /// For `done`: the commit, in any spelling that git knows.
    pub revision: Option<String>,
}

impl From<Request> for CardRequest {
    fn from(request: Request) -> CardRequest {
        CardRequest {
            request,
            attachments: Attachments::default(),
            contract_names: Vec::new(),
            revision: None,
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
}

/// Takes the action once, however often this is called.
pub async fn act(workspace: &Workspace<'_>, asked: &CardRequest, timeout_seconds: u32) -> Result<Taken> {
    let commit = match &asked.revision {
        Some(revision) => Some(merged::resolve(workspace, revision.trim()).await?),
        None => None,
    };
    let judge = async |transaction: &Transaction| judge(transaction.reader().await?, asked, commit).await;
    let (actions, outcome) = workspace.transact(Destination::Board { timeout_seconds }, judge).await?;
    Ok(Taken { actions, status: if outcome == Outcome::Landed { Status::Landed } else { Status::Written } })
}

async fn judge(
    reader: &Reader<'_>,
    asked: &CardRequest,
    commit: Option<Oid>,
) -> Result<(Changes, Vec<Acted>)> {
    let (workspace, mut request) = (reader.workspace, asked.request.clone());
    let merge = match (commit, reader.tip()) {
        (Some(commit), Some(tip)) => Some((commit, DefaultBranch::at_tip(workspace, tip).await)),
        (Some(commit), None) => Some((commit, DefaultBranch::of_clone(workspace).await)),
        (None, _) => None,
    };
    if let Some((commit, branch)) = &merge {
        request.set("commit", &commit.to_string())?;
        request.set("merged", &branch.name)?;
    }
    let mut outside = reader.outside(workspace.now());
    let mut like_it = Draft::new(request.agent.trim_start_matches('@'), request.verb.transition().kind, "");
    like_it.packages.push(request.card.clone());
    outside.known = reader.known(&like_it.stamp(outside.now))?;

    let mut cards = reader.cards().await?.clone();
    let blobs = reader.blobs(&cards.blobs_needed(&request), &Blobs::new()).await?.blobs;
    let performed = cards.perform(&request, &asked.attachments, |hash| blobs.get(hash), &outside);
    let Performed { actions, files, .. } =
        performed.map_err(|refusal| in_files(&asked.contract_names, refusal))?;
    let entries: Vec<_> = actions.iter().filter_map(|acted| acted.entry.clone()).collect();
    if entries.is_empty() {
        return Ok((Changes::default(), actions));
    }
    refuse_own_secrets(workspace, &request, &files)?;
    if let Some((commit, branch)) = &merge {
        branch.check_has(workspace, *commit).await?;
    }
    let about = match actions.as_slice() {
        [only] => only.card.clone(),
        _ => format!("{} cards", entries.len()),
    };
    let subject = Some(format!("card {} · {} · {about}", request.verb.command(), entries[0].agent));
    let files = files.into_iter().map(|(path, content)| (path, Some(content))).collect();
    Ok((Changes { entries, files, subject, renders: false }, actions))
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
    let decode =
        |file: &Vec<u8>| text::decode_input(file).unwrap_or_else(|_| String::from_utf8_lossy(file).into());
    texts.extend(files.values().map(decode));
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
        let (name, class, code) = (&names[*place], problem.class.as_str(), problem.code.as_str());
        refusal.message +=
            &format!("\n{name}:{}:{}: {class}[{code}]: {}", problem.line, problem.column, problem.message);
    }
    refusal.into()
}
