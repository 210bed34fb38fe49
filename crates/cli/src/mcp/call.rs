//! A tool call: its arguments as a command line, and what that prints as text for a model.

use agent_board_host::{Exit, Host};
use serde_json::{Map, Value};

use super::hints;
use super::tools::{Argument, Place, Shape, Tool};
use crate::caller::CALLER_ARGUMENT;
use crate::capture::{Capture, Runner};
use crate::commands::card;
use crate::harness::Profile;

use crate::frame;

/// A model that asks for a million lines must not get them.
const MOST_BYTES: usize = 60_000;

pub struct Answer {
    pub text: String,
    pub is_error: bool,
}

/// `fixed` are options that the server adds, which the model cannot change.
pub async fn call(
    host: Host<'_>,
    folder: &str,
    run: Runner,
    tool: &Tool,
    given: &Map<String, Value>,
    fixed: &[String],
) -> Answer {
    let terminal = Capture::default();
    let mut line = vec!["-C".to_owned(), folder.to_owned()];
    match command_line(tool, given, fixed, &terminal) {
        Ok(words) => line.extend(words),
        Err(mistake) => return Answer { text: format!("error: {}", harmless(&mistake)), is_error: true },
    }
    // A harness allows the whole server at once, and a decision is a person's.
    if line[2..].starts_with(&["card", "decide"].map(String::from)) && !Profile::around(host).is_empty() {
        return Answer {
            text: "error: only a person decides, with `agent-board card decide` in a shell".to_owned(),
            is_error: true,
        };
    }
    let code = run(terminal.host(host), &line).await;
    let output = terminal.output.take();
    let errors = hints::in_terms_of(tool, &harmless(&terminal.errors.take()));
    let shown = frame::clip(&output, MOST_BYTES);
    let mut text = if tool.needs_frame { frame::frame(&shown) } else { shown };
    if output.len() > MOST_BYTES {
        text += "The answer is cut here: ask for less.\n";
    }
    if code == Exit::No.code() {
        text = hints::in_terms_of(tool, &text);
    }
    text += &errors;
    let found_nothing = tool.reads && output.is_empty() && !errors.contains("error: ") && tool.name != "wait";
    if found_nothing && tool.name != "overlap" {
        text += "None.\n";
    }
    // A conflict is an answer. A queued note is safe, and a model that saw an error would post it again in other words.
    Answer {
        text,
        is_error: !found_nothing
            && (tool.name != "overlap" || code != Exit::No.code())
            && ![Exit::Done, Exit::Queued].map(Exit::code).contains(&code),
    }
}

/// A message of ours can quote a name or a title. Only the frame around the news keeps its tags.
fn harmless(message: &str) -> String {
    let line = |line: &str| match line {
        frame::OPEN | frame::CLOSE => line.to_owned(),
        _ => frame::without_tags(&agent_board_core::text::defuse(line)),
    };
    message.split_inclusive('\n').map(line).collect()
}

fn command_line(
    tool: &Tool,
    given: &Map<String, Value>,
    fixed: &[String],
    terminal: &Capture,
) -> Result<Vec<String>, String> {
    if let Some(unknown) = given
        .keys()
        .find(|name| *name != CALLER_ARGUMENT && tool.arguments.iter().all(|argument| argument.name != *name))
    {
        let known: Vec<&str> = tool.arguments.iter().map(|argument| argument.name).collect();
        return Err(format!("{} has no argument `{unknown}`; it takes {}", tool.name, known.join(", ")));
    }
    let mut words: Vec<String> = tool.name.split('_').map(String::from).collect();
    let is_amend = given
        .get("action")
        .and_then(Value::as_str)
        .is_some_and(|action| action.eq_ignore_ascii_case("amend"));
    let (mut options, mut operands) = (Vec::new(), Vec::new());
    for argument in tool.arguments {
        let Some(value) = &given.get(argument.name).and_then(|value| as_meant(argument, value)) else {
            if argument.is_required {
                return Err(format!("{} needs `{}`", tool.name, argument.name));
            }
            continue;
        };
        match (argument.place, argument.shape) {
            (_, Shape::Fields) => {
                for (name, value) in value.as_object().ok_or("`fields` is an object")? {
                    let name = name.replace('_', "-");
                    let words = field(&name, value)?;
                    if words.is_empty() && is_amend {
                        options.extend(removal(&name, value));
                    }
                    options.extend(words);
                }
            }
            (place, Shape::Switch) => {
                match value.as_bool().ok_or(format!("`{}` is true or false", argument.name))? {
                    true => options.push(format!("--{}", argument.name.replace('_', "-"))),
                    false => {
                        options.extend((place == Place::EitherWay).then(|| format!("--no-{}", argument.name)))
                    }
                }
            }
            (Place::Subcommand, _) => {
                words.pop();
                words.extend(choice(argument, value)?.split(' ').map(String::from));
            }
            (Place::Operand, _) => operands.extend(texts(argument.name, value)?),
            (Place::Input, _) => {
                terminal.input.replace(texts(argument.name, value)?.join("\n").into_bytes());
                operands.push("-".to_owned());
            }
            (Place::Limit, _) => {
                options.extend(texts(argument.name, value)?.iter().map(|number| format!("-n={number}")))
            }
            _ => options.extend(
                texts(argument.name, value)?
                    .iter()
                    .filter(|text| !text.is_empty())
                    .map(|text| format!("--{}={text}", argument.name)),
            ),
        }
    }
    let text = given.get("text").and_then(Value::as_str).unwrap_or_default();
    let has = |start: &str| options.iter().any(|option: &String| option.starts_with(start));
    // Where these take operands, they are files, and a tool reads none.
    match words.last().map(String::as_str).filter(|_| !options.iter().any(|option| option == "--help")) {
        Some("add" | "amend") if text.trim_start().starts_with("---") => operands = vec!["-".to_owned()],
        Some("add" | "amend") if !text.is_empty() => {
            return Err(
                "`text` is a whole contract; for a task, give `fields` such as `title` and `goal`".to_owned()
            );
        }
        Some("add") if has("--title=") => {
            options.extend(operands.drain(..).map(|id| format!("--id={id}")));
        }
        // With one of a contract's options, the operands of `amend` are cards.
        Some("amend") if options.iter().any(|option| card::is_term(option)) => {}
        Some("add" | "amend") => {
            return Err("give the contract as `text`, or `fields` such as `title`".to_owned());
        }
        Some("claim") if has("--wait") && !has("--timeout=") => {
            return Err("`wait` needs `timeout`, in seconds".to_owned());
        }
        Some("put") if operands.len() > 2 && operands[2..] != ["-"] => {
            return Err("`id` and `name` are one text each".to_owned());
        }
        _ => {}
    }
    Ok([&words, &options, fixed, &["--".to_owned()], &operands].concat())
}

/// Models send a switch, a list or an object as a string, and fill what they do not need with `""` or 0.
fn as_meant(argument: &Argument, given: &Value) -> Option<Value> {
    let parsed = given
        .as_str()
        .and_then(|text| serde_json::from_str::<Value>(&text.to_ascii_lowercase()).ok().zip(Some(text)));
    let value = match (argument.shape, parsed) {
        (Shape::Switch, Some((value @ Value::Bool(_), _)))
        | (Shape::Number, Some((value @ (Value::Number(_) | Value::Null), _))) => value,
        (_, Some((Value::Array(_) | Value::Object(_), text)))
            if argument.place != Place::Input && argument.name != "words" =>
        {
            serde_json::from_str(text).ok()?
        }
        _ => given.clone(),
    };
    let is_none = value == "" || value == Value::Array(Vec::new()) || value == 0;
    (!value.is_null() && (argument.is_required || !is_none)).then_some(value)
}

fn field(name: &str, value: &Value) -> Result<Vec<String>, String> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(format!("there is no field `{name}`"));
    }
    let parsed = value
        .as_str()
        .and_then(|text| serde_json::from_str::<Value>(text).ok())
        .filter(|parsed| parsed.is_boolean() || parsed.is_array());
    let value = parsed.as_ref().unwrap_or(value);
    Ok(match value {
        _ if value == "" || (name == "pr" && value == 0) => Vec::new(),
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec![format!("--{name}")],
        _ => texts(name, value)?.iter().map(|text| format!("--{name}={text}")).collect(),
    })
}

/// In an `amend`, an empty value takes a key out of the contract, and `review: false` ends its need for a review.
fn removal(name: &str, value: &Value) -> Option<String> {
    let option = if name == "review" { "--no-review".to_owned() } else { format!("--{name}=") };
    (card::is_term(&option) && !value.is_null() && name != "title").then_some(option)
}

fn choice(argument: &Argument, value: &Value) -> Result<String, String> {
    let choices = if let Shape::OneOf(choices) = argument.shape { choices() } else { Vec::new() };
    let wanted = value.as_str().unwrap_or_default().to_lowercase().replace(['-', '_'], " ");
    choices.contains(&wanted).then_some(wanted).ok_or(format!(
        "`{}` is one of: {}",
        argument.name,
        choices.join(", ")
    ))
}

/// Models give a number for a text, and one value for a list.
fn texts(name: &str, value: &Value) -> Result<Vec<String>, String> {
    let text = |item: &Value| match item {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(format!("`{name}` takes text or a number")),
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(text).collect()
}
