use agent_board_core::cards::{Card, Filter, Refusal};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::{Answer, Folded, json, options};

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
    pub fn list(&self, wanted: &str) -> Answer {
        let wanted: Wanted = options(wanted)?;
        let mut filter = Filter::default();
        filter.parent =
            wanted.parent.map(|id| self.cards.find(&id).map(|card| card.id().to_owned())).transpose()?;
        filter.lists.extend(wanted.list.map(|list| list.parse()).transpose().map_err(Refusal::from)?.iter());
        (filter.ready, filter.archived) = (wanted.ready, wanted.archived);
        Ok(json(&filter.apply(&self.cards.rows())))
    }

    pub fn show(&self, id: &str, standpoint: &str) -> Answer {
        Ok(match self.seen_from(id, standpoint)? {
            (card, Some(role)) => json(&card.view(&role)?),
            (card, None) => json(&card.detail()),
        })
    }

    pub fn get(&self, id: &str, name: &str, standpoint: &str) -> Answer<Vec<u8>> {
        let (card, role) = self.seen_from(id, standpoint)?;
        let artifact = card.artifact(name, role.as_ref().map(std::slice::from_ref))?;
        Ok(artifact.verify(self.blobs.get(&artifact.sha256))?.clone())
    }

    pub fn inbox(&self, agent: &str) -> String {
        json(&self.cards.inbox(agent, &self.config.identity.humans))
    }

    pub fn retro(&self, id: &str, is_markdown: bool) -> Answer {
        let retro = self.cards.retro(self.cards.find(id)?);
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
