//! Making the commands in a hint work as they stand for whoever reads it.

use agent_board_core::cards::Verb;
use strum::VariantArray;

use crate::context::Context;
use crate::options;

/// One who had to type `--agent` must do so again. `typed` is the value of that option.
pub fn for_agent(context: &Context, typed: Option<&str>, hint: &str) -> String {
    let is_needed = |agent: &&str| {
        options::agent(context, Some(agent)).is_ok_and(|name| Some(name) != options::own_name(context))
    };
    let Some(agent) = typed.filter(is_needed) else { return hint.to_owned() };
    let mut parts = Vec::new();
    let mut before = "";
    for part in hint.split('`') {
        // A hint names any other actor whose turn it is, and then has a colon before that one's command.
        let is_for_reader = takes_agent(part) && !before.ends_with(": ");
        parts.push(if is_for_reader { format!("{part} --agent {agent}") } else { part.to_owned() });
        before = part;
    }
    parts.join("`")
}

fn takes_agent(command: &str) -> bool {
    let is_action = |verb: &Verb| command.starts_with(&format!("agent-board card {} ", verb.command()));
    let is_whole = !command.ends_with("--help") && !command.contains("--agent");
    is_whole && (command.starts_with("agent-board merge ") || Verb::VARIANTS.iter().any(is_action))
}
