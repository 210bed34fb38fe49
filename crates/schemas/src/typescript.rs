//! The TypeScript for the core's types that the npm libraries give out, made from their JSON Schemas.

use std::path::{Path, PathBuf};
use std::{fs, io};

use agent_board_core::cards::{Acted, Contract, Detail, InboxItem, Retro, Row, View};
use agent_board_core::{Entry, Problem};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::Value;

const COMMAND: &str = "cargo run -p agent-board-schemas";

/// Each file's path and text.
fn files() -> [(PathBuf, String); 2] {
    let generator = || SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut library = generator();
    library.subschema_for::<(Entry, Problem)>();
    let mut cards = generator();
    cards.subschema_for::<(Acted, Contract, Detail, InboxItem, Problem, Retro, Row, View)>();
    let path = |name| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../npm/{name}/rust-types.ts"));
    [(path("library"), module(&library)), (path("cards"), module(&cards))]
}

pub fn write() -> io::Result<()> {
    files().iter().try_for_each(|(path, text)| fs::write(path, text))
}

fn module(generator: &SchemaGenerator) -> String {
    let declarations = generator.definitions().iter().map(|(name, schema)| declaration(name, schema));
    format!(
        "// Generated from the Rust types by `{COMMAND}`. Do not edit it.\n{}",
        declarations.collect::<String>()
    )
}

fn declaration(name: &str, schema: &Value) -> String {
    let comment = comment(schema, "");
    let Some(properties) = schema["properties"].as_object() else {
        return format!("\n{comment}export type {name} = {};\n", type_of(schema));
    };
    let field = |(key, value): (&String, &Value)| {
        let is_required = schema["required"].as_array().is_some_and(|keys| keys.iter().any(|one| one == key));
        let mark = if is_required { "" } else { "?" };
        format!("{}  {key}{mark}: {};\n", self::comment(value, "  "), type_of(value))
    };
    format!("\n{comment}export interface {name} {{\n{}}}\n", properties.iter().map(field).collect::<String>())
}

fn comment(schema: &Value, indent: &str) -> String {
    let line = |text: &str| format!("{indent}/** {} */\n", text.replace('\n', " ").replace("*/", "*\\/"));
    schema["description"].as_str().map(line).unwrap_or_default()
}

fn type_of(schema: &Value) -> String {
    let union = |parts: &Vec<Value>, each: &dyn Fn(&Value) -> String| {
        parts.iter().map(each).collect::<Vec<_>>().join(" | ")
    };
    if let Some(reference) = schema["$ref"].as_str() {
        reference.trim_start_matches("#/$defs/").to_owned()
    } else if let Some(constant) = schema.get("const") {
        constant.to_string()
    } else if let Some(constants) = schema["enum"].as_array() {
        union(constants, &Value::to_string)
    } else if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        union(choices, &type_of)
    } else if let Some(names) = schema["type"].as_array() {
        union(names, &|name| named_type(name, schema))
    } else {
        named_type(&schema["type"], schema)
    }
}

fn named_type(name: &Value, schema: &Value) -> String {
    match name.as_str() {
        Some(name @ ("string" | "boolean" | "null" | "number")) => name.to_owned(),
        Some("integer") => "number".to_owned(),
        Some("array") => match type_of(&schema["items"]) {
            union if union.contains('|') => format!("({union})[]"),
            item => format!("{item}[]"),
        },
        Some("object") => format!("Record<string, {}>", type_of(&schema["additionalProperties"])),
        _ => panic!("teach typescript.rs the schema {schema}"),
    }
}

#[test]
fn the_typescript_is_current() -> io::Result<()> {
    for (path, text) in files() {
        assert!(fs::read_to_string(&path)? == text, "run `{COMMAND}` to bring {} up to date", path.display());
    }
    Ok(())
}
