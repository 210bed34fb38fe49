//! The schema of `board/config.toml`.

use agent_board_core::config::Config;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;

pub fn schema() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let settings = settings.with_transform(RecursiveTransform(without_null));
    settings.into_generator().into_root_schema_for::<Config>()
}

/// TOML has no null: a key is optional by being left out.
fn without_null(schema: &mut Schema) {
    if let Some(only) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".to_owned(), only);
    }
    if schema.get("default").is_some_and(serde_json::Value::is_null) {
        schema.remove("default");
    }
}
