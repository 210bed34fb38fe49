//! The part of the board that a page holds. All of it is safe to show, since a saved page is passed around.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{ContractFile, blob_path, contract_hashes};
use agent_board_core::{Query, layout, state};
use agent_board_host::Result;
use agent_board_identity::Verdict;
use agent_board_index::{Reader, Source};
use agent_board_sync::Freshness;
use serde::Serialize;

use crate::context::Context;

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
    /// The work items that the listed notes name, in lower case.
    pub packages: BTreeSet<String>,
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
        context.forget_config();
        let ask = async |reader: &Reader| {
            let mark = Some(reader.state()?);
            if mark == self.mark {
                return Ok(None);
            }
            let mut reading = Reading { mark, ..notes(context, reader, limit)? };
            reading.add_cards(reader).await.map(|()| Some(reading))
        };
        context.read(freshness, ask).await
    }

    async fn add_cards(&mut self, reader: &Reader<'_>) -> Result {
        let actions = reader.card_actions()?;
        for action in &actions {
            let unlisted = || File { text: action.render(), is_unlisted: true, ..File::default() };
            self.files.entry(layout::entry_path(&action.id)).or_insert_with(unlisted).moves_cards = true;
        }
        let hashes = contract_hashes(&actions);
        let gathered = reader.blobs(&hashes, &BTreeMap::new()).await?;
        self.mark.take_if(|_| !gathered.is_whole);
        for (hash, content) in gathered.blobs {
            // A masked contract would not match its hash, so one with a problem is left out whole.
            let is_safe = ContractFile::parse(&content, reader.leaks()).problems.is_empty();
            match String::from_utf8(content).ok().filter(|_| is_safe) {
                Some(text) => drop(self.files.insert(blob_path(&hash), File { text, ..File::default() })),
                None => self.about.skipped += 1,
            }
        }
        Ok(())
    }
}

/// The newest `limit` notes, and whatever else the overview needs: each open blocker and active agent.
fn notes(context: &Context, reader: &Reader, limit: usize) -> Result<Reading> {
    let mut today = Query::default();
    today.since = Some(state::active_since(context.now()));
    let (newest, total) = reader.search(&Query::default(), limit.max(reader.search(&today, 0)?.1))?;
    let mut files = BTreeMap::new();
    let mut packages = BTreeSet::new();
    let stored =
        reader.load_all(newest.iter().chain(&reader.open_blockers(&Query::default(), usize::MAX)?.0))?;
    for (judgement, stored) in reader.judgements(&stored)?.into_iter().zip(stored) {
        packages.extend(stored.entry.packages.iter().map(|package| package.to_ascii_lowercase()));
        let signature =
            judgement.map(|judgement| Signature { verdict: judgement.verdict, is_sound: judgement.trusted });
        let unlanded = match stored.source {
            Source::Checkout if !reader.is_local_only() => Some("local"),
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
        skipped: reader.skipped()?,
        allow: reader.leaks().exceptions().map(str::to_owned).collect(),
        humans: reader.settings().identity.humans.clone(),
    };
    Ok(Reading { files, packages, about, mark: None })
}
