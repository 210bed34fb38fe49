//! JSON Schemas of the types that serialize themselves by hand.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::cards::{Amount, Glob};
use crate::{Code, Entry, Kind, Timestamp};

macro_rules! schema {
    ($name:ident, $make:expr) => {
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                $make(generator)
            }
        }
    };
}

schema!(Timestamp, |_| json_schema!({ "type": "string", "pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$" }));
schema!(Kind, |_| json_schema!({ "type": "string", "enum": Kind::ALL }));
schema!(Code, |_| json_schema!({ "type": "string", "enum": Code::ALL }));
schema!(Amount, |_| json_schema!({ "type": "number", "minimum": 0 }));
schema!(Glob, String::json_schema);
schema!(Entry, Serialized::json_schema);

/// One note on the board.
#[derive(JsonSchema)]
#[allow(dead_code, reason = "only the schema is made from the fields")]
struct Serialized {
    /// The file name without `.md`. Entries are ordered by it.
    id: String,
    /// When it was written.
    ts: Timestamp,
    /// Who wrote it.
    agent: String,
    /// The agent's session.
    session: Option<String>,
    /// The work items that it is about.
    packages: Vec<String>,
    /// What it reports.
    kind: Kind,
    /// The branch that the work is on.
    branch: Option<String>,
    /// The pull request that the work is in.
    pr: Option<u64>,
    /// URLs and repo-relative paths.
    links: Vec<String>,
    /// The ids of the entries that it closes.
    resolves: Vec<String>,
    /// The first line of the text, cut to 100 characters.
    summary: String,
    /// The text.
    body: String,
}
