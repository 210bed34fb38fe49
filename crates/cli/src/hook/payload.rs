//! What a harness sends to a hook, and what it takes back. The harnesses differ only in a few names.

use agent_board_host::{Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::context::Context;

/// A tool's whole output can be in a payload.
const MOST_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
pub enum Event {
    SessionStart,
    SubagentStart,
    #[serde(alias = "BeforeTool")]
    PreToolUse,
    #[serde(alias = "AfterTool", alias = "PostToolUseFailure")]
    PostToolUse,
    UserPromptSubmit,
    SubagentStop,
    SessionEnd,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Payload {
    #[serde(rename = "hook_event_name")]
    event_name: String,
    #[serde(skip)]
    pub event: Event,
    pub session_id: String,
    pub cwd: Option<String>,
    /// Why a session starts: `startup`, `resume`, `clear`, `compact` or `fork`.
    pub source: Option<String>,
    /// Only within a subagent.
    pub agent_id: Option<String>,
    /// Why a session ends.
    reason: Option<String>,
    pub tool_name: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
}

impl Payload {
    pub async fn read(context: &Context<'_>) -> Result<Payload> {
        let mut input = Vec::new();
        while input.len() < MOST_BYTES {
            match context.console.read_input().await? {
                more if more.is_empty() => break,
                more => input.extend(more),
            }
        }
        let mut payload: Payload = serde_json::from_slice(
            input.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&input),
        )
        .map_err(|error| {
            let message = format!(
                "standard input is not a hook's payload (line {}, column {})",
                error.line(),
                error.column()
            );
            Error::usage(message, "a harness runs this command; `agent-board init --auto` sets that up")
        })?;
        payload.event = serde_json::from_value(json!(payload.event_name)).unwrap_or_default();
        Ok(payload)
    }

    /// Whether the session ends only to go on under another id.
    pub fn goes_on(&self) -> bool {
        matches!(self.reason.as_deref(), Some("clear" | "resume"))
    }
}

pub enum Reply {
    /// Text for the model.
    Tell(String),
    /// Stops the tool call, for this reason.
    Deny(String),
}

impl Reply {
    pub fn to(&self, payload: &Payload) -> Value {
        let event = &payload.event_name;
        match self {
            Reply::Tell(text) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
            }
            Reply::Deny(reason) if event == "BeforeTool" => json!({ "decision": "deny", "reason": reason }),
            Reply::Deny(reason) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason } })
            }
        }
    }
}
