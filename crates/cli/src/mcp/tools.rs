//! The tools. Each is a command line of this program, so a tool has no rules of its own. Every byte
//! here is in a model's context all the time.

use agent_board_core::cards::{List, Verb};
use agent_board_core::{DECISION, Kind};
use serde_json::{Map, Value, json};
use strum::VariantArray;

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Texts,
    Number,
    Switch,
    /// Options by name, whichever the command has.
    Fields,
    OneOf(fn() -> Vec<String>),
}

/// Where an argument goes on the command line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// As `--name=value`.
    Option,
    /// As `-n`.
    Limit,
    /// As a switch, or as its opposite where it is false.
    EitherWay,
    Subcommand,
    Operand,
    /// On standard input.
    Input,
}

pub struct Argument {
    pub name: &'static str,
    pub shape: Shape,
    pub place: Place,
    pub is_required: bool,
    about: &'static str,
}

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    /// Whether its job is to read the board.
    pub reads: bool,
    /// Whether it never changes the board.
    is_read_only: bool,
    /// Whether it prints notes with no frame of its own.
    pub needs_frame: bool,
    pub arguments: &'static [Argument],
}

const fn option(name: &'static str, shape: Shape, about: &'static str) -> Argument {
    Argument { name, shape, place: Place::Option, is_required: false, about }
}

impl Argument {
    const fn at(self, place: Place) -> Self {
        Argument { place, ..self }
    }

    const fn required(self) -> Self {
        Argument { is_required: true, ..self }
    }
}

const fn reader(name: &'static str, about: &'static str, arguments: &'static [Argument]) -> Tool {
    Tool { name, about, reads: true, is_read_only: true, needs_frame: true, arguments }
}

const fn writer(name: &'static str, about: &'static str, arguments: &'static [Argument]) -> Tool {
    Tool { reads: false, is_read_only: false, needs_frame: false, ..reader(name, about, arguments) }
}

const KINDS: Shape = Shape::OneOf(|| Kind::ALL.map(|kind| kind.to_string()).into());
const POSTED_KINDS: Shape =
    Shape::OneOf(|| Kind::ALL.map(Kind::as_str).into_iter().chain([DECISION]).map(String::from).collect());
const LISTS: Shape = Shape::OneOf(|| {
    List::VARIANTS.iter().map(|list| list.to_string().to_lowercase().replace(' ', "-")).collect()
});
const ACTIONS: Shape = Shape::OneOf(|| {
    Verb::VARIANTS.iter().filter(|verb| verb.has_command()).map(|verb| verb.command()).collect()
});
const STEPS: Shape = Shape::OneOf(|| ["work", "merge"].map(String::from).into());
const SESSION: Argument = option("session", Shape::Text, "");
const AGENT: Argument = option("agent", Shape::Text, "Your name, if asked for");
const PACKAGE: Argument = option("package", Shape::Text, "Work item");
const LIMIT: Argument = option("limit", Shape::Number, "").at(Place::Limit);
const CARD: Argument = option("id", Shape::Text, "").at(Place::Operand).required();
const ARTIFACT: Argument = option("name", Shape::Text, "").at(Place::Operand).required();
const VERSION: Argument = option("at", Shape::Number, "Earlier version");

pub const NOTES: &[Tool] = &[
    Tool {
        needs_frame: false,
        ..reader("brief", "Call first: holders, blockers, thread, decisions.", &[PACKAGE, AGENT])
    },
    reader(
        "search",
        "Find notes, newest first.",
        &[
            option("words", Shape::Text, "").at(Place::Operand),
            PACKAGE,
            option("agent", Shape::Text, "Author"),
            option("kind", KINDS, ""),
            option("since", Shape::Text, "30m, 12h, 3d or a date"),
            option("open", Shape::Switch, "Still standing"),
            option("full", Shape::Switch, "With text"),
            LIMIT,
        ],
    ),
    reader("show", "Read whole notes.", &[option("ids", Shape::Texts, "").at(Place::Operand).required()]),
    reader("status", "Work items, most urgent first.", &[option("since", Shape::Text, ""), PACKAGE, LIMIT]),
    // It finishes the items whose pull requests are merged.
    Tool {
        is_read_only: false,
        ..reader(
            "wait",
            "Wait until work items are done.",
            &[
                option("ids", Shape::Texts, "").at(Place::Operand).required(),
                option("timeout", Shape::Number, "Seconds").required(),
            ],
        )
    },
    reader(
        "overlap",
        "Whose work collides with yours, or with these paths.",
        &[option("paths", Shape::Texts, "").at(Place::Operand), option("diff", Shape::Switch, "Their hunks")],
    ),
    reader("active", "Active agents.", &[LIMIT]),
    reader("blockers", "The open blockers.", &[PACKAGE, LIMIT]),
    Tool {
        needs_frame: false,
        ..reader(
            "check",
            "Before a merge or launch: an error means no.",
            &[AGENT, PACKAGE, option("for", STEPS, ""), SESSION],
        )
    },
    writer(
        "post",
        "Add a permanent note: start, progress every 30 min, then done or handoff. No secrets, people's names or absolute paths.",
        &[
            option("text", Shape::Text, "Up to 15 lines; line 1 is the summary").at(Place::Input).required(),
            option("kind", POSTED_KINDS, "").required(),
            AGENT,
            PACKAGE,
            option("exclusive", Shape::Switch, "With start: claim it"),
            option("take_over", Shape::Switch, "Overrule a dead agent"),
            option("reopen", Shape::Switch, ""),
            SESSION,
            option("resolves", Shape::Texts, "Blockers or decisions that it closes"),
            option("pr", Shape::Number, ""),
            option("link", Shape::Texts, ""),
            option("push", Shape::Switch, "").at(Place::EitherWay),
        ],
    ),
];

pub const CARDS: &[Tool] = &[
    reader(
        "card_list",
        "List cards: work items with a contract.",
        &[
            option("ready", Shape::Switch, "Only those free to claim"),
            option("list", LISTS, ""),
            option("parent", Shape::Text, ""),
            LIMIT,
        ],
    ),
    reader("card_inbox", "The cards that wait for you, with the action wanted.", &[AGENT]),
    reader(
        "card_show",
        "A card's contract, state and allowed actions.",
        &[CARD, option("as", Shape::Text, "Only this role's view"), VERSION],
    ),
    reader("card_get", "Read a card's artifact.", &[CARD, ARTIFACT, option("as", Shape::Text, "Your role")]),
    writer(
        "card_act",
        r#"Act on a card. File a task: add with fields {"title","goal","after","priority"}; amend takes them too. Take one: claim with fields {"next":true}. Finish it: done."#,
        &[
            option("action", ACTIONS, "").at(Place::Subcommand).required(),
            option("id", Shape::Text, "").at(Place::Operand),
            option("name", Shape::Text, "For put: the artifact").at(Place::Operand),
            option("text", Shape::Text, "Your words; for add, amend: the contract; for put: the content")
                .at(Place::Input),
            AGENT,
            option(
                "fields",
                Shape::Fields,
                r#"The action's options, as in {"criterion":["1 pass CI run 8"],"spend":"usd=2"}; {"help":true} lists them"#,
            ),
        ],
    ),
];

/// All that a server with `--role` has.
pub const OF_ROLE: &[Tool] = &[
    reader("card_show", "Your role's view of a card: all that your next step needs.", &[CARD, VERSION]),
    reader("card_get", "Read an artifact that is in your role's view.", &[CARD, ARTIFACT, VERSION]),
];

impl Tool {
    /// Its entry in `tools/list`.
    pub fn describe(&self) -> Value {
        let properties: Map<String, Value> =
            self.arguments.iter().map(|argument| (argument.name.to_owned(), argument.schema())).collect();
        let mut schema = json!({ "type": "object", "properties": properties });
        let required: Vec<&str> = self
            .arguments
            .iter()
            .filter(|argument| argument.is_required)
            .map(|argument| argument.name)
            .collect();
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        // The log is append-only, so no write destroys anything.
        let hints = if self.is_read_only {
            json!({ "readOnlyHint": true })
        } else {
            json!({ "readOnlyHint": false, "destructiveHint": false })
        };
        json!({ "name": self.name, "description": self.about, "inputSchema": schema, "annotations": hints })
    }
}

impl Argument {
    fn schema(&self) -> Value {
        let mut schema = match self.shape {
            Shape::Text => json!({ "type": "string" }),
            Shape::Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Shape::Number => json!({ "type": "integer" }),
            Shape::Switch => json!({ "type": "boolean" }),
            Shape::Fields => json!({ "type": "object" }),
            Shape::OneOf(values) => json!({ "type": "string", "enum": values() }),
        };
        if !self.about.is_empty() {
            schema["description"] = json!(self.about);
        }
        schema
    }
}
