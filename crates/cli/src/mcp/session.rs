//! The session that a tool call comes from, as the variables that a shell of that session would have.

use std::io;

use agent_board_host::{Environment, Host};
use serde_json::Value;

use crate::caller::{CALLER_ARGUMENT, CallerIds};
use crate::harness::Harness;

pub struct CallEnvironment<'a> {
    server: &'a dyn Environment,
    added: Vec<(&'static str, String)>,
}

impl<'a> CallEnvironment<'a> {
    pub fn new(host: Host<'a>, params: &Value) -> Self {
        let codex = Harness::Codex.profile();
        let turn = &params["_meta"]["x-codex-turn-metadata"];
        let from_codex = turn["session_id"].as_str().map(|session| CallerIds {
            harness: codex.name.to_owned(),
            session_id: session.to_owned(),
            agent_id: turn["thread_id"].as_str().map(String::from),
        });
        let caller =
            from_codex.or_else(|| serde_json::from_value(params["arguments"][CALLER_ARGUMENT].clone()).ok());
        let added = caller.map(CallerIds::variables).unwrap_or_default();
        CallEnvironment { server: host.environment, added }
    }
}

impl Environment for CallEnvironment<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        self.added
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value.clone())
            .or_else(|| self.server.variable(name))
    }

    fn variables(&self) -> Vec<(String, String)> {
        self.server.variables()
    }

    fn current_folder(&self) -> io::Result<String> {
        self.server.current_folder()
    }

    fn home_folder(&self) -> Option<String> {
        self.server.home_folder()
    }

    fn temp_folder(&self) -> String {
        self.server.temp_folder()
    }

    fn system(&self) -> String {
        self.server.system()
    }
}
