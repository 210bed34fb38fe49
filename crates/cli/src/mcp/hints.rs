//! A command's messages, reworded for a model that has a tool's arguments and no flags.

use super::tools::{NOTES, Shape, Tool};

/// Our own lines get the names of arguments in place of flags. Other agents' lines, which start with `|`, stay.
pub fn in_terms_of(tool: &Tool, messages: &str) -> String {
    let reworded = |line: &str| if line.starts_with('|') { line.to_owned() } else { reword_line(tool, line) };
    messages.split_inclusive('\n').map(reworded).collect()
}

fn reword_line(tool: &Tool, line: &str) -> String {
    let mut parts: Vec<String> = Vec::new();
    for (place, part) in line.split('`').enumerate() {
        let is_code = place % 2 == 1;
        // Code that does not start with a flag is a whole command, for a shell.
        parts.push(if is_code && !part.starts_with("--") {
            part.to_owned()
        } else {
            reword(tool, part, is_code)
        });
    }
    parts.join("`")
}

fn reword(tool: &Tool, text: &str, is_code: bool) -> String {
    let word = |word: &str| {
        let Some(rest) = word.strip_prefix("--").filter(|rest| !rest.starts_with('-')) else {
            return word.to_owned();
        };
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(rest.len());
        let (flag, after) = rest.split_at(end);
        match argument_for(tool, flag) {
            Some(argument) if is_code => format!("{argument}{after}"),
            Some(argument) => format!("`{argument}`{after}"),
            None if flag.is_empty() || is_code => word.to_owned(),
            None => format!("--{flag} (in a shell){after}"),
        }
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn argument_for(tool: &Tool, flag: &str) -> Option<String> {
    let name = flag.replace('-', "_");
    let has = |tool: &Tool| tool.arguments.iter().any(|argument| argument.name == name);
    if flag.is_empty() {
        None
    } else if has(tool) {
        Some(name)
    } else if tool.arguments.iter().any(|argument| matches!(argument.shape, Shape::Fields)) {
        Some(format!("fields.{name}"))
    } else if flag == "no-push" {
        Some("push: false".to_owned())
    } else {
        // A reader's advice is about the note to post next.
        NOTES.iter().any(|other| !other.reads && has(other)).then_some(name)
    }
}
