use agent_board_core::cards::{Card, Filter, Refusal};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::{Answer, Folded, json, options, timestamp};

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Wanted {
    parent: Option<String>,
    list: Option<String>,
    ready: bool,
    archived: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Standpoint {
    #[serde(rename = "as")]
    role: Option<String>,
    at: Option<u32>,
}

#[wasm_bindgen]
impl Folded {
    pub fn list(&self, wanted: &str, unix_now: f64) -> Answer {
        let wanted: Wanted = options(wanted)?;
        let mut filter = Filter::default();
        filter.parent = wanted.parent;
        filter.lists.extend(wanted.list.map(|list| list.parse()).transpose().map_err(Refusal::from)?.iter());
        (filter.ready, filter.archived) = (wanted.ready, wanted.archived);
        let items = self.items(unix_now);
        Ok(json(&items.rows_of(&items.listed(&filter)?)?))
    }

    pub fn show(&self, id: &str, standpoint: &str, unix_now: f64) -> Answer {
        let (card, role) = self.seen_from(id, standpoint)?;
        if let Some(role) = role {
            return Ok(json(&card.view(&role)?));
        }
        let is_present = options::<Standpoint>(standpoint)?.at.is_none();
        let present = self.items(unix_now).one(card.id())?.detail().filter(|_| is_present);
        Ok(json(&present.unwrap_or_else(|| self.cards.detail_then(&card))))
    }

    pub fn get(&self, id: &str, name: &str, standpoint: &str) -> Answer<Vec<u8>> {
        let (card, role) = self.seen_from(id, standpoint)?;
        let artifact = card.artifact(name, role.as_ref().map(std::slice::from_ref))?;
        Ok(artifact.verify(self.blobs.get(&artifact.sha256))?.clone())
    }

    pub fn inbox(&self, agent: &str, unix_now: f64) -> Answer {
        Ok(json(&self.items(unix_now).inbox(agent)?))
    }

    pub fn retro(&self, id: &str, is_markdown: bool, unix_now: f64) -> Answer {
        let retro = self.cards.retro(self.cards.find(id)?, timestamp(unix_now));
        Ok(if is_markdown { json(&retro.markdown()) } else { json(&retro) })
    }

    pub fn ignored(&self) -> String {
        json(&self.cards.ignored())
    }
}

impl Folded {
    fn seen_from(&self, id: &str, standpoint: &str) -> Answer<(Card, Option<String>)> {
        let Standpoint { role, at } = options(standpoint)?;
        let card = self.cards.find(id)?;
        let card = card.at(at.unwrap_or(card.version))?;
        let role = role.map(|role| card.role(&role)).transpose()?;
        Ok((card, role))
    }
}
