use std::collections::BTreeMap;

use agent_board_core::cards::{Attachments, Outside, Performed, Refusal, Request, Verb, due};
use agent_board_core::{Timestamp, layout};
use js_sys::{Array, Uint8Array};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::{Answer, Folded, bytes, json, options, type_error};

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
        let mut outside = Outside::at(Timestamp::from_unix(unix_now as i64));
        let request = options::<RequestOptions>(request)?.into_request(outside.now)?;
        outside.humans.clone_from(&self.config.identity.humans);
        outside.leaks = self.config.leaks.clone();
        let mut attachments = Attachments::default();
        match (request.verb, contents.as_slice()) {
            (Verb::Add | Verb::Amend, _) | (_, []) => {
                attachments.contracts = contents.iter().map(bytes).collect()
            }
            (Verb::Put, [blob]) => attachments.blob = Some(bytes(blob)),
            _ => return Err(type_error("only add and amend take contracts, and only put takes content")),
        }
        let Performed { actions: acted, mut files, .. } =
            self.cards.perform(&request, &attachments, |hash| self.blobs.get(hash), &outside)?;
        self.blobs.extend(
            files.iter().map(|(path, content)| (layout::file_name(path).to_owned(), content.clone())),
        );
        let entries = acted.iter().filter_map(|acted| acted.entry.as_ref());
        files.extend(entries.map(|entry| (layout::entry_path(&entry.id), entry.render().into_bytes())));
        let answer = Array::of1(&json(&acted).into());
        for (path, content) in files {
            answer.push(&Array::of2(&path.into(), &Uint8Array::from(content.as_slice())));
        }
        Ok(answer)
    }
}
