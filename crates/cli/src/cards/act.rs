//! Taking an action: judged against the very commit that it lands on, or against the locked checkout.

use std::collections::BTreeMap;

use agent_board_core::cards::{Acted, Cards, ContractFile, Outside, Refusal, Request, Verb};
use agent_board_core::{Draft, text};
use async_trait::async_trait;
use serde::Serialize;

use super::fold::{self, Counted};
use super::local::Checkout;
use super::merged::{self, DefaultBranch};
use super::shelf::{Blobs, Shelf};
use crate::console::secret_variables;
use crate::git::Oid;
use crate::landing::{self, Changes, Verdicts};
use crate::remote::{Fetched, Setup};
use crate::view::{self, Freshness, View};
use crate::{Context, Error, Result, posting};

/// An action that someone wants to take, with what it brings along.
pub struct Deed {
    pub request: Request,
    /// For `add` and `amend`: each contract, after the name that messages give it.
    pub contracts: Vec<(String, Vec<u8>)>,
    /// For `put`.
    pub blob: Option<Vec<u8>>,
    /// For `done`: the commit, in any spelling that git knows.
    pub revision: Option<String>,
}

impl From<Request> for Deed {
    fn from(request: Request) -> Deed {
        Deed { request, contracts: Vec::new(), blob: None, revision: None }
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
pub async fn act(context: &Context<'_>, deed: &Deed, timeout_seconds: u32) -> Result<Taken> {
    let deadline_ms = landing::deadline(context, timeout_seconds);
    let commit = match &deed.revision {
        Some(revision) => Some(merged::resolve(context, revision.trim()).await?),
        None => None,
    };
    let attempts = Attempts { context, deed, commit, verdicts: Verdicts::default() };
    if Setup::find(context).await.is_local_only() {
        return Ok(Taken { actions: attempts.in_checkout(deadline_ms).await?, status: Status::Written });
    }
    let landed = landing::land_action(context, &attempts, deadline_ms).await?;
    Ok(Taken { actions: attempts.verdicts.of(&landed)?, status: Status::Landed })
}

struct Attempts<'a> {
    context: &'a Context<'a>,
    deed: &'a Deed,
    commit: Option<Oid>,
    verdicts: Verdicts<Vec<Acted>>,
}

/// The board that one attempt is judged against.
struct Scene<'a> {
    cards: Cards,
    outside: Outside,
    shelf: Shelf<'a>,
    /// Only where a commit must be on it.
    default_branch: Option<DefaultBranch<'a>>,
}

#[async_trait(?Send)]
impl landing::Action for Attempts<'_> {
    async fn changes(&self, tip: &Fetched<'_>, view: &View<'_>) -> Result<Changes> {
        let default_branch = match self.commit {
            Some(_) => Some(DefaultBranch::at_tip(self.context, tip).await),
            None => None,
        };
        let (cards, outside) =
            (fold::at_tip(self.context, tip, view).await?, self.outside(view, &tip.setup)?);
        let (actions, changes) =
            self.judge(Scene { cards, outside, shelf: Shelf::at_tip(tip), default_branch }).await?;
        self.verdicts.record(&changes, actions);
        Ok(changes)
    }
}

impl Attempts<'_> {
    async fn in_checkout(&self, deadline_ms: i64) -> Result<Vec<Acted>> {
        let context = self.context;
        let checkout = Checkout::lock(context, deadline_ms).await?;
        let read = |view: &View, setup: &Setup| Ok((Counted::of(view, setup)?, self.outside(view, setup)?));
        let (counted, outside) = view::read(context, Freshness::Offline, read).await?;
        counted.setup.check_for_landing(0)?;
        let default_branch = match self.commit {
            Some(_) => Some(DefaultBranch::of_clone(context).await),
            None => None,
        };
        let cards = counted.fold(context, Freshness::Offline).await?;
        let (actions, changes) =
            self.judge(Scene { cards, outside, shelf: Shelf::Checkout, default_branch }).await?;
        checkout.write(&changes).await.map(|()| actions)
    }

    fn outside(&self, view: &View, setup: &Setup) -> Result<Outside> {
        let request = &self.deed.request;
        let mut outside = Outside::at(self.context.now());
        let mut like_it =
            Draft::new(request.agent.trim_start_matches('@'), request.verb.transition().kind, "");
        like_it.packages.push(request.card.clone());
        outside.known = posting::known(view, &like_it.stamp(outside.now))?;
        (outside.humans, outside.leaks) = (setup.config.humans.clone(), setup.config.leaks.clone());
        Ok(outside)
    }

    async fn judge(&self, scene: Scene<'_>) -> Result<(Vec<Acted>, Changes)> {
        let Scene { mut cards, outside, shelf, default_branch } = scene;
        let (mut request, mut files) = (self.deed.request.clone(), BTreeMap::new());
        let merge = self.commit.zip(default_branch);
        if let Some((commit, branch)) = &merge {
            request.set("commit", &commit.to_string())?;
            request.set("merged", &branch.name)?;
        }
        if let Some(blob) = &self.deed.blob {
            files.extend(request.attach(blob.clone(), &outside.leaks)?);
        }
        let actions = if matches!(request.verb, Verb::Add | Verb::Amend) {
            let parse = |(_, content): &(_, Vec<u8>)| ContractFile::parse(content, &outside.leaks);
            let plan: Vec<ContractFile> = self.deed.contracts.iter().map(parse).collect();
            let actions =
                cards.land_plan(&plan, &request, &outside).map_err(|refusal| self.in_files(refusal))?;
            let changed = plan.iter().zip(&actions).filter(|(_, acted)| acted.entry.is_some());
            files.extend(changed.flat_map(|(file, _)| file.files()));
            actions
        } else {
            vec![cards.act(&request, &outside)?]
        };

        let entries: Vec<_> = actions.iter().filter_map(|acted| acted.entry.clone()).collect();
        if entries.is_empty() {
            return Ok((actions, Changes::default()));
        }
        self.refuse_own_secrets(&request, &files)?;
        if let Some((commit, branch)) = &merge {
            branch.check_has(self.context, *commit).await?;
        }
        if request.verb == Verb::ReviewApprove {
            let cited = cards.find(&request.card)?.cited_blobs();
            let hashes = cited.iter().map(|artifact| artifact.sha256.clone()).collect();
            let blobs = shelf.read(self.context, &hashes, &Blobs::new()).await?;
            cited.iter().try_for_each(|artifact| artifact.verify(blobs.get(&artifact.sha256)).map(drop))?;
        }
        let about = match actions.as_slice() {
            [only] => only.card.clone(),
            _ => format!("{} cards", entries.len()),
        };
        let subject = Some(format!("card {} · {} · {about}", request.verb.command(), entries[0].agent));
        let files = files.into_iter().map(|(path, content)| (path, Some(content))).collect();
        Ok((actions, Changes { entries, files, subject, ..Changes::default() }))
    }

    /// The request is searched rather than its entry, where a long line is broken.
    fn refuse_own_secrets(&self, request: &Request, files: &BTreeMap<String, Vec<u8>>) -> Result {
        let mut texts: Vec<String> = request.fields.lines().into_iter().map(|(_, value)| value).collect();
        texts.extend(
            [&request.text]
                .into_iter()
                .chain(&request.session)
                .chain(&request.branch)
                .chain(&request.links)
                .cloned(),
        );
        let decode = |file: &Vec<u8>| {
            text::decode_input(file).unwrap_or_else(|_| String::from_utf8_lossy(file).into())
        };
        texts.extend(files.values().map(decode));
        let is_told = |(_, value): &(String, String)| texts.iter().any(|text| text.contains(value.trim()));
        let Some((name, _)) = secret_variables(self.context.host).into_iter().find(is_told) else {
            return Ok(());
        };
        let message = format!("the action holds the value of the environment variable {name}");
        Err(Error::refused("forbidden-pattern", message, "leave it out; nothing was written"))
    }

    /// A plan's refusal, with each problem at its place.
    fn in_files(&self, mut refusal: Refusal) -> Error {
        if !refusal.problems.is_empty() {
            refusal.message = "no card was changed".to_owned();
        }
        for (place, problem) in &refusal.problems {
            let (name, class, code) =
                (&self.deed.contracts[*place].0, problem.class.as_str(), problem.code.as_str());
            refusal.message += &format!(
                "\n{name}:{}:{}: {class}[{code}]: {}",
                problem.line, problem.column, problem.message
            );
        }
        refusal.into()
    }
}
