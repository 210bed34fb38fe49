use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::cards::{Attachments, Performed, Refusal, Request, Verb, due};
use agent_board_core::items::{Fold, Header, Overrides};
use agent_board_core::{Entry, Query, Timestamp, layout};
use js_sys::{Array, Uint8Array};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::{Answer, Folded, bytes, json, options, timestamp, type_error};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RequestOptions {
    action: String,
    agent: String,
    card: Option<String>,
    text: Option<String>,
    #[serde(default)]
    fields: BTreeMap<String, Values>,
    if_version: Option<u32>,
    session: Option<String>,
    branch: Option<String>,
    pr: Option<u64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a field is a string, or an array of strings")]
enum Values {
    One(String),
    Several(Vec<String>),
}

impl RequestOptions {
    fn into_request(self, now: Timestamp) -> Result<Request, Refusal> {
        let mut request = Request::new(self.action.parse()?, self.card.unwrap_or_default(), self.agent);
        for (key, values) in self.fields {
            match values {
                Values::One(value) if key == "due" => request.set(&key, &due(&value, now)?.to_string())?,
                Values::One(value) => request.set(&key, &value)?,
                Values::Several(values) => values.iter().try_for_each(|value| request.set(&key, value))?,
            }
        }
        request.session = self.session.as_deref().map(agent_board_core::fields::session).transpose()?;
        request.branch = self.branch.as_deref().map(agent_board_core::fields::branch).transpose()?;
        (request.text, request.if_version, request.pr) =
            (self.text.unwrap_or_default(), self.if_version, self.pr);
        Ok(request)
    }
}

#[wasm_bindgen]
impl Folded {
    /// `contents` are the contracts of an `add` or `amend`, or the blob of a `put`. Gives the actions as
    /// JSON, then the path and the bytes of each file to write.
    pub fn act(&mut self, request: &str, contents: Vec<JsValue>, unix_now: f64) -> Answer<Array> {
        let now = timestamp(unix_now);
        let request = options::<RequestOptions>(request)?.into_request(now)?;
        let mut attachments = Attachments::default();
        match (request.verb, contents.as_slice()) {
            (Verb::Add | Verb::Amend, _) | (_, []) => {
                attachments.contracts = contents.iter().map(bytes).collect()
            }
            (Verb::Put, [blob]) => attachments.blob = Some(bytes(blob)),
            _ => return Err(type_error("only add and amend take contracts, and only put takes content")),
        }
        let blob = |hash: &str| self.blobs.get(hash);
        let written =
            self.items(unix_now)
                .perform(&request, &attachments, blob, Overrides::default(), |refusal| refusal)?;
        let Performed { actions: acted, mut files, .. } = written.result;
        self.blobs.extend(
            files.iter().map(|(path, content)| (layout::file_name(path).to_owned(), content.clone())),
        );
        self.take_in(&written.entries, now)?;
        let entries = written.entries.iter();
        files.extend(entries.map(|entry| (layout::entry_path(&entry.id), entry.render().into_bytes())));
        let answer = Array::of1(&json(&acted).into());
        for (path, content) in files {
            answer.push(&Array::of2(&path.into(), &Uint8Array::from(content.as_slice())));
        }
        Ok(answer)
    }
}

impl Folded {
    /// Adds the entries of an action, and folds their cards again.
    fn take_in(&mut self, entries: &[Entry], now: Timestamp) -> Result<(), Refusal> {
        if entries.is_empty() {
            return Ok(());
        }
        entries.iter().for_each(|entry| self.board.insert(entry.clone()));
        let ids: BTreeSet<String> =
            entries.iter().flat_map(|entry| &entry.packages).map(|id| id.to_ascii_lowercase()).collect();
        let mut query = Query::default();
        query.packages = ids.iter().cloned().collect();
        let on_cards: Vec<Entry> = self.board.search(&query).into_iter().cloned().collect();
        // No card that depends on these has been started yet, so none needs folding again.
        self.cards.refold(&ids, (&on_cards, &[]), |hash| self.blobs.get(hash), &self.config.leaks);
        let changed: Vec<Header> = entries.iter().map(Header::of).collect();
        let fold = Fold { log: &self.board, cards: &self.cards, humans: &self.config.identity.humans, now };
        self.records.update(&fold, &changed, &ids)
    }
}
