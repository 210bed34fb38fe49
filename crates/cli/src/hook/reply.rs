//! What a hook answers, in each harness's form.

use serde_json::{Value, json};

use crate::harness::Replies;

pub enum Reply {
    /// Text for the model.
    Tell(String),
    /// Stops the tool call, for this reason.
    Deny(String),
    /// The tool call goes on, with these arguments.
    Input(Value),
    Nothing,
}

impl Reply {
    /// What to print for this event, if anything.
    pub fn to_json(&self, form: Replies, event: &str) -> Option<Value> {
        Some(match (self, form) {
            // Where there is no reply, Gemini CLI shows the user whatever its shell wrote to standard error.
            (Reply::Nothing, Replies::Gemini) => json!({}),
            (Reply::Input(input), Replies::Claude) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "updatedInput": input } })
            }
            (Reply::Nothing | Reply::Input(_), _) => return None,
            (Reply::Tell(text), Replies::Claude | Replies::Gemini) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
            }
            (Reply::Tell(text), Replies::Copilot) => json!({ "additionalContext": text }),
            (Reply::Tell(text), Replies::Cursor) => json!({ "additional_context": text }),
            (Reply::Deny(reason), Replies::Claude) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason } })
            }
            (Reply::Deny(reason), Replies::Copilot) => {
                json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
            }
            (Reply::Deny(reason), Replies::Cursor) => {
                json!({ "permission": "deny", "agent_message": reason, "user_message": reason })
            }
            (Reply::Deny(reason), Replies::Gemini) => json!({ "decision": "deny", "reason": reason }),
        })
    }
}
