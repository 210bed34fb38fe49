//! The part of the board that a page holds. All of it is safe to show, since a saved page is passed around.

use std::collections::BTreeMap;

use agent_board_core::cards::{ContractFile, blob_path, contract_hashes};
use agent_board_core::{Query, layout, state};
use agent_board_identity::Verdict;
use serde::Serialize;

use crate::cards::{Counted, Shelf};
use crate::queue::Queue;
use crate::remote::Setup;
use crate::view::{self, Freshness, Source, View};
use crate::{Context, Result};

/// An entry, or a version of a contract.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct File {
    text: String,
    /// Where it is, on a board with a remote that it has not reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    unlanded: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
    /// Older than the notes that the page lists, and there only for its card.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_unlisted: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    moves_cards: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Signature {
    verdict: Verdict,
    is_sound: bool,
}

/// What the page needs beside the files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct About {
    pub listed: usize,
    pub older: usize,
    /// Files that do not parse, and contracts that are not safe to show.
    pub skipped: usize,
    pub allow: Vec<String>,
    pub humans: Vec<String>,
}

#[derive(Default)]
pub struct Reading {
    /// By path from the repository's root.
    pub files: BTreeMap<String, File>,
    pub about: About,
    /// Stays the same until the board changes. `None` where a part of the board could not be had.
    mark: Option<String>,
}

impl Reading {
    /// The board as it is now, unless that is still `self`.
    pub async fn again(
        &self,
        context: &Context<'_>,
        freshness: Freshness,
        limit: usize,
    ) -> Result<Option<Reading>> {
        // Before the view, so that a note which moves meanwhile is noticed the next time.
        let queued: Vec<String> = Queue::open(context).waiting().into_iter().map(|note| note.text).collect();
        let ask = |view: &View, setup: &Setup| {
            let mark = Some(format!("{} {:?} {queued:?}", view.version(), setup.config.humans));
            if mark == self.mark {
                return Ok(None);
            }
            Ok(Some((Reading { mark, ..notes(context, view, setup, limit)? }, Counted::of(view, setup)?)))
        };
        let Some((mut reading, counted)) = view::read(context, freshness, ask).await? else {
            return Ok(None);
        };
        reading.add_cards(context, freshness, counted).await?;
        Ok(Some(reading))
    }

    async fn add_cards(&mut self, context: &Context<'_>, freshness: Freshness, counted: Counted) -> Result {
        for action in &counted.actions {
            let unlisted = || File { text: action.render(), is_unlisted: true, ..File::default() };
            self.files.entry(layout::entry_path(&action.id)).or_insert_with(unlisted).moves_cards = true;
        }
        let hashes = contract_hashes(&counted.actions);
        let gathered = Shelf::gather(context, (&counted.setup, freshness), &hashes, &BTreeMap::new()).await?;
        self.mark.take_if(|_| !gathered.is_whole);
        for (hash, content) in gathered.blobs {
            // A masked contract would not match its hash, so one with a problem is left out whole.
            let is_safe = ContractFile::parse(&content, &counted.setup.config.leaks).problems.is_empty();
            match String::from_utf8(content).ok().filter(|_| is_safe) {
                Some(text) => drop(self.files.insert(blob_path(&hash), File { text, ..File::default() })),
                None => self.about.skipped += 1,
            }
        }
        Ok(())
    }
}

/// The newest `limit` notes, and whatever else the overview needs: each open blocker and active agent.
fn notes(context: &Context, view: &View, setup: &Setup, limit: usize) -> Result<Reading> {
    let mut today = Query::default();
    today.since = Some(state::active_since(context.now()));
    let (newest, total) = view.search(&Query::default(), limit.max(view.search(&today, 0)?.1))?;
    let mut files = BTreeMap::new();
    let stored = view.load_all(newest.iter().chain(&view.open_blockers()?))?;
    for (judgement, stored) in view.judgements(&stored)?.into_iter().zip(stored) {
        let signature =
            judgement.map(|judgement| Signature { verdict: judgement.verdict, is_sound: judgement.trusted });
        let unlanded = match stored.source {
            Source::Checkout if !setup.is_local_only() => Some("local"),
            Source::Queue => Some("queued"),
            _ => None,
        };
        files.insert(
            layout::entry_path(&stored.entry.id),
            File { text: stored.entry.render(), unlanded, signature, ..File::default() },
        );
    }
    let about = About {
        listed: files.len(),
        older: total - files.len(),
        skipped: view.skipped()?,
        allow: view.leaks().exceptions().map(str::to_owned).collect(),
        humans: setup.config.humans.clone(),
    };
    Ok(Reading { files, about, mark: None })
}
