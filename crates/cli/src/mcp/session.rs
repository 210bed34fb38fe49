//! The session that a tool call comes from, as the variables that a shell of that session would have.

use std::io;

use agent_board_host::{Environment, Host};
use serde_json::Value;

use crate::harness::Harness;

/// The argument by which our OpenCode plugin tells the session.
pub const ARGUMENT: &str = "_session";

pub struct CallEnvironment<'a> {
    server: &'a dyn Environment,
    added: Vec<(&'static str, String)>,
}

impl<'a> CallEnvironment<'a> {
    pub fn new(host: Host<'a>, params: &Value) -> Self {
        let (codex, turn) = (Harness::Codex.row(), &params["_meta"]["x-codex-turn-metadata"]);
        let told = [
            (codex.session, &turn["session_id"]),
            (codex.subagent, &turn["thread_id"]),
            (Harness::Opencode.row().session, &params["arguments"][ARGUMENT]),
        ];
        let added =
            told.into_iter().filter_map(|(name, value)| Some((name?, value.as_str()?.to_owned()))).collect();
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
