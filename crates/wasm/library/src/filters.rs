use agent_board_core::{Invalid, Query, Timestamp, fields};
use wasm_bindgen::prelude::*;

use crate::type_error;

/// A search, built from the names of `search`'s options and their values as a person types them.
#[wasm_bindgen]
pub struct Filters {
    query: Query,
    now: Timestamp,
}

#[wasm_bindgen]
impl Filters {
    /// Times such as `3d` count back from `unix_now`.
    #[wasm_bindgen(constructor)]
    pub fn new(unix_now: f64) -> Self {
        Filters { query: Query::default(), now: Timestamp::from_unix(unix_now as i64) }
    }

    pub fn add(&mut self, name: &str, value: &str) -> Result<(), JsValue> {
        self.try_add(name, value).map_err(|rule| type_error(name, rule.0))
    }
}

impl Filters {
    pub fn query(&self) -> &Query {
        &self.query
    }

    fn try_add(&mut self, name: &str, value: &str) -> Result<(), Invalid> {
        let query = &mut self.query;
        match name {
            "words" => query.words.push(value.to_owned()),
            "agent" => query.agents.push(value.to_owned()),
            "package" => {
                for package in value.split(',') {
                    query.packages.push(fields::package(package)?);
                }
            }
            "kind" => query.kinds.push(value.parse()?),
            "branch" => query.branches.push(value.to_owned()),
            "pr" => query.prs.push(fields::pr(value)?),
            "since" => query.since = Some(Timestamp::since(value, self.now)?),
            "until" => query.until = Some(Timestamp::until(value, self.now)?),
            _ => return Err(Invalid("there is no such filter")),
        }
        Ok(())
    }
}
