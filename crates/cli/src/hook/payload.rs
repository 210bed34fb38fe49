//! What a harness sends to a hook, and what it takes back. Claude Code and Codex agree on all that we use.

use agent_board_host::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::context::Context;

/// A tool's whole output can be in a payload.
const MOST_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    SessionStart,
    SubagentStart,
    PreToolUse,
    PostToolUse,
    UserPromptSubmit,
    SubagentStop,
    SessionEnd,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Payload {
    #[serde(rename = "hook_event_name")]
    pub event: Event,
    pub session_id: String,
    pub cwd: Option<String>,
    /// Why a session starts: `startup`, `resume`, `clear`, `compact` or `fork`.
    pub source: Option<String>,
    /// Only within a subagent.
    pub agent_id: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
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
        serde_json::from_slice(input.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&input)).map_err(|error| {
            let message = format!(
                "standard input is not a hook's payload (line {}, column {})",
                error.line(),
                error.column()
            );
            Error::usage(
                message,
                "a harness runs this command; `agent-board init --hooks claude,codex` sets that up",
            )
        })
    }

    /// The step that the tool is about to take, if `check` must allow it first.
    pub fn gated_step(&self) -> Option<Step> {
        match self.tool_name.as_deref() {
            Some("Agent" | "Task" | "spawn_agent") => Some(Step::Launch),
            _ => self.tool_input["command"].as_str().and_then(merge),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Launch,
    GitMerge,
    PullRequestMerge,
}

/// A reminder for an agent that means well: it does not see through aliases or scripts.
fn merge(line: &str) -> Option<Step> {
    let steps = simple_commands(line).into_iter().filter_map(|words| {
        let mut words = words.iter().map(String::as_str).skip_while(|word| {
            word.contains('=') || ["env", "command", "time", "then", "do", "if", "!", "{"].contains(word)
        });
        let program = agent_board_core::layout::file_name(words.next().unwrap_or_default());
        let (mut plain, mut backs_out) = (Vec::new(), false);
        while let Some(word) = words.next() {
            backs_out |= ["--abort", "--quit", "--help"].contains(&word);
            match word {
                "-C" | "-c" | "-R" | "--repo" | "--git-dir" | "--work-tree" => drop(words.next()),
                _ => plain.extend((!word.starts_with('-')).then_some(word)),
            }
        }
        match (program, &plain[..]) {
            _ if backs_out => None,
            ("git", ["merge", ..]) => Some(Step::GitMerge),
            ("gh", ["pr", "merge", ..]) | ("glab", ["mr", "merge", ..]) => Some(Step::PullRequestMerge),
            _ => None,
        }
    });
    steps.max()
}

/// The words of each command in a shell line, without what is quoted or in a here-document.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut quote, mut document_end) = (vec![vec![String::new()]], None, None);
    for row in line.lines() {
        if document_end.is_some() {
            document_end = document_end.filter(|end| row.trim() != *end);
            continue;
        }
        for c in row.chars().chain(['\n']) {
            let Some(words) = commands.last_mut() else { break };
            match (quote, c) {
                (Some(open), _) if open == c => quote = None,
                (None, '\'' | '"') => quote = Some(c),
                (None, ';' | '&' | '|' | '(' | ')' | '\n') => commands.push(vec![String::new()]),
                (None, ' ' | '\t') => words.push(String::new()),
                _ => words.last_mut().into_iter().for_each(|word| word.push(c)),
            }
        }
        let opened = row.split_once("<<").filter(|(_, rest)| !rest.starts_with('<'));
        document_end = opened.and_then(|(_, rest)| {
            rest.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty())
        });
    }
    commands.iter_mut().for_each(|words| words.retain(|word| !word.is_empty()));
    commands
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    hook_specific_output: Output,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Output {
    hook_event_name: Event,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Answer {
    Tell { additional_context: String },
    Deny { permission_decision: &'static str, permission_decision_reason: String },
}

impl Reply {
    /// Text for the model.
    pub fn tell(hook_event_name: Event, additional_context: String) -> Reply {
        Reply {
            hook_specific_output: Output { hook_event_name, answer: Answer::Tell { additional_context } },
        }
    }

    pub fn deny(permission_decision_reason: String) -> Reply {
        let answer = Answer::Deny { permission_decision: "deny", permission_decision_reason };
        Reply { hook_specific_output: Output { hook_event_name: Event::PreToolUse, answer } }
    }
}

#[cfg(test)]
mod tests {
    use super::merge;

    #[test]
    fn a_merge_is_told_from_talk_of_one() {
        for line in [
            "git merge x",
            "cd a && git -C 'b c' merge --no-ff x",
            "X=1 /usr/bin/gh pr merge 4",
            "cat <<E\nx\nE\nglab mr merge",
        ] {
            assert!(merge(line).is_some(), "{line}");
        }
        for line in [
            "git merge-base a b",
            "git merge --abort",
            "git commit -m 'a; git merge b'",
            "echo git merge",
            "post - <<'N'\ngit merge x\nN",
        ] {
            assert!(merge(line).is_none(), "{line}");
        }
    }
}
