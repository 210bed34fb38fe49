//! The shape of `board/config.toml`. The core reads that file by hand, to give each problem a position,
//! so these types only describe it. A test holds them to the core's keys and to the values that it takes.
#![allow(dead_code, reason = "only the schema is made from the fields")]

use std::num::NonZeroU32;

use schemars::{JsonSchema, Schema};

/// The settings of a board, in `board/config.toml`. An unknown key is only a warning.
#[derive(JsonSchema)]
#[schemars(title = "agent-board config")]
struct File {
    /// The board's format. A program that is too old for it refuses to land.
    version: Option<NonZeroU32>,
    /// The name or URL of the remote that holds the board, unless it is `origin`.
    #[schemars(length(min = 1))]
    remote: Option<String>,
    /// The branch that holds the board, unless it is the remote's default branch.
    #[schemars(length(min = 1))]
    branch: Option<String>,
    /// Whether `post` lands without `--push`.
    push: Option<bool>,
    /// Whether board commits end in `[skip ci]`.
    skip_ci: Option<bool>,
    /// Whether a doubtful step on a work item is refused, where it would otherwise get a warning.
    strict: Option<bool>,
    leaks: Option<Leaks>,
    identity: Option<Identity>,
    sweep: Option<Sweep>,
}

/// The repository's own additions and exceptions to the leak check.
#[derive(JsonSchema)]
struct Leaks {
    /// More regular expressions to refuse, in new entries only.
    deny: Option<Vec<String>>,
    /// Matches to let through: the exact text, or a regular expression.
    allow: Option<Vec<String>>,
}

/// Who may do what.
#[derive(JsonSchema)]
struct Identity {
    /// Whether an entry counts only with a good signature.
    require: Option<bool>,
    /// The handles that may answer and decide on cards.
    humans: Option<Vec<String>>,
}

/// When a sweep finds a stall.
#[derive(JsonSchema)]
struct Sweep {
    /// How long an agent may hold a work item without a note.
    silent_agent_hours: Option<Positive>,
    /// How long a card may be In Progress without a report.
    no_report_hours: Option<Positive>,
    /// How long a card may be in QA without a review.
    no_review_hours: Option<Positive>,
    /// How long a card may be in Human Review before the one reminder.
    reminder_business_days: Option<Positive>,
}

#[derive(JsonSchema)]
struct Positive(#[schemars(extend("exclusiveMinimum" = 0))] f64);

pub fn schema() -> Schema {
    let settings =
        schemars::generate::SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let settings = settings.with_transform(schemars::transform::RecursiveTransform(without_null));
    settings.into_generator().into_root_schema_for::<File>()
}

/// TOML has no null: a key is optional by being left out.
fn without_null(schema: &mut Schema) {
    if let Some(only) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".to_owned(), only);
    }
}

#[cfg(test)]
mod tests {
    use agent_board_core::config::{Config, KEYS};
    use serde_json::Value;

    fn keys(schema: &Value, prefix: &str) -> Vec<(String, String)> {
        let with_inner = |(name, value): (&String, &Value)| {
            let own = (format!("{prefix}{name}"), value["type"].as_str().unwrap_or_default().to_owned());
            [vec![own], keys(value, &format!("{prefix}{name}."))].concat()
        };
        schema["properties"].as_object().into_iter().flatten().flat_map(with_inner).collect()
    }

    #[test]
    fn it_has_the_keys_and_the_types_that_the_core_reads() {
        let keys = keys(super::schema().as_value(), "");
        let (mut described, mut read): (Vec<&str>, _) =
            (keys.iter().map(|(name, _)| name.as_str()).collect(), KEYS.to_vec());
        described.sort_unstable();
        read.sort_unstable();
        assert_eq!(described, read);

        let samples = [
            ("integer", "1"),
            ("number", "1.5"),
            ("string", "'a'"),
            ("boolean", "true"),
            ("array", "['a']"),
            ("object", "{}"),
        ];
        for ((name, wanted), (kind, value)) in keys.iter().flat_map(|key| samples.map(|sample| (key, sample)))
        {
            let fits = wanted == kind || (wanted == "number" && kind == "integer");
            assert_eq!(
                Config::parse(format!("{name} = {value}").as_bytes()).problems.is_empty(),
                fits,
                "{name} = {value}"
            );
        }
    }
}
