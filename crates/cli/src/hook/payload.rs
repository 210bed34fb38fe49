//! What a harness sends to a hook. The harnesses differ only in a few names.

use agent_board_host::{Error, Host, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::console::Console;
use crate::harness::{COPILOT, CURSOR, Harness, Profile};

/// A tool's whole output can be in a payload.
const MOST_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Event {
    SessionStart,
    SubagentStart,
    PreToolUse,
    PostToolUse,
    UserPromptSubmit,
    SubagentStop,
    SessionEnd,
    #[default]
    Other,
}

impl Event {
    /// Cursor starts the same names with a small letter.
    fn named(name: &str) -> Event {
        match name.to_ascii_lowercase().as_str() {
            "sessionstart" => Event::SessionStart,
            "subagentstart" => Event::SubagentStart,
            "pretooluse" | "beforetool" => Event::PreToolUse,
            "posttooluse" | "posttoolusefailure" | "aftertool" => Event::PostToolUse,
            "userpromptsubmit" => Event::UserPromptSubmit,
            "subagentstop" => Event::SubagentStop,
            "sessionend" => Event::SessionEnd,
            _ => Event::Other,
        }
    }
}

#[derive(Deserialize)]
pub struct Payload {
    /// Copilot CLI gives none when a subagent starts.
    #[serde(default, rename = "hook_event_name")]
    pub event_name: String,
    #[serde(skip)]
    pub event: Event,
    #[serde(default, alias = "sessionId")]
    pub session_id: String,
    pub cwd: Option<String>,
    /// Why a session starts: `startup`, `new`, `resume`, `clear`, `compact` or `fork`.
    pub source: Option<String>,
    /// Only within a subagent.
    pub agent_id: Option<String>,
    /// Why a session ends.
    reason: Option<String>,
    pub tool_name: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
    /// Cursor sends these three, and does not always send `session_id` and `cwd`.
    cursor_version: Option<String>,
    conversation_id: Option<String>,
    #[serde(default)]
    workspace_roots: Vec<String>,
    /// Copilot CLI sends it, and Claude Code does not.
    timestamp: Option<Value>,
}

impl Payload {
    pub async fn read(console: &Console<'_>) -> Result<Payload> {
        let mut input = Vec::new();
        while input.len() < MOST_BYTES {
            match console.read_input().await? {
                more if more.is_empty() => break,
                more => input.extend(more),
            }
        }
        let wrong = |detail: String| {
            let message = format!("standard input is not a hook's payload ({detail})");
            Error::usage(message, "a harness runs this command; `agent-board init --auto` sets that up")
        };
        let json = input.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&input);
        let mut payload: Payload = serde_json::from_slice(json)
            .map_err(|error| wrong(format!("line {}, column {}", error.line(), error.column())))?;
        payload.event = Event::named(&payload.event_name);
        payload.session_id = payload.conversation_id.take().unwrap_or(payload.session_id);
        payload.cwd = payload.cwd.filter(|cwd| !cwd.is_empty()).or(payload.workspace_roots.first().cloned());
        if payload.session_id.is_empty() {
            return Err(wrong("it names no session".to_owned()));
        }
        Ok(payload)
    }

    /// The harness that sent it, which may not be the one whose settings hold the hook.
    pub fn sender(&self, host: Host, configured: Harness) -> &'static Profile {
        let profile = configured.profile();
        let own_session = profile.session.and_then(|name| host.variable(name));
        if configured != Harness::Claude || own_session.as_ref() == Some(&self.session_id) {
            profile
        } else if self.cursor_version.is_some() {
            &CURSOR
        } else if self.timestamp.is_some() {
            &COPILOT
        } else {
            profile
        }
    }

    pub fn calls_own_tool(&self) -> bool {
        self.tool_name.as_ref().is_some_and(|name| name.starts_with("mcp__agent-board__"))
    }

    /// Whether a person has just opened the session, and so has chosen its folder.
    pub fn is_opening(&self) -> bool {
        matches!(self.source.as_deref(), Some("startup" | "new" | "resume"))
    }

    /// Whether the session ends only to go on under another id.
    pub fn goes_on(&self) -> bool {
        matches!(self.reason.as_deref(), Some("clear" | "resume"))
    }
}
