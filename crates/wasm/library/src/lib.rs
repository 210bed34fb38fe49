//! The core for JavaScript. `npm/library` checks the types of the arguments, and this checks their values.

mod board;
mod filters;

use agent_board_core::{Leaks, Problem, parse_entry_with, rewrap_with};
use js_sys::Function;
use serde::Serialize;
use wasm_bindgen::prelude::*;

pub use board::Listing;
pub use filters::Filters;

/// A plain object, with `null` for what is absent, as in the program's JSON.
pub fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

fn type_error(name: &str, rule: &str) -> JsValue {
    js_sys::TypeError::new(&[name, ": ", rule].concat()).into()
}

/// The leak check with the caller's exceptions. JavaScript matches them, since a regex engine of our
/// own would make the module a fifth larger.
fn leaks(is_allowed: Option<Function>) -> Leaks {
    let mut leaks = Leaks::default();
    if let Some(test) = is_allowed {
        let ask = move |matched: &str| test.call1(&JsValue::NULL, &matched.into());
        leaks.allow_where(move |matched| ask(matched).is_ok_and(|answer| answer.is_truthy()));
    }
    leaks
}

/// A file's content, given as a string or a `Uint8Array`.
fn bytes(content: &JsValue) -> Vec<u8> {
    match content.as_string() {
        Some(text) => text.into_bytes(),
        None => content.unchecked_ref::<js_sys::Uint8Array>().to_vec(),
    }
}

#[wasm_bindgen]
pub fn parse(file_name: &str, content: &JsValue, is_allowed: Option<Function>) -> Result<JsValue, JsValue> {
    to_js(&parse_entry_with(file_name, bytes(content), &leaks(is_allowed)))
}

#[derive(Serialize)]
struct Rewrapped<'a> {
    text: &'a str,
    changed: bool,
    problems: Vec<Problem>,
}

#[wasm_bindgen]
pub fn rewrap(file_name: &str, text: &str, is_allowed: Option<Function>) -> Result<JsValue, JsValue> {
    match rewrap_with(file_name, text.as_bytes(), &leaks(is_allowed)) {
        Ok(healed) => to_js(&Rewrapped { text: &healed, changed: healed != text, problems: Vec::new() }),
        Err(problems) => to_js(&Rewrapped { text, changed: false, problems }),
    }
}
