use std::io;

use agent_board_cli::host::Spawn;
use agent_board_cli::host::children::{Children, Ended, Launch};
use async_trait::async_trait;
use wasm_bindgen::prelude::*;

use crate::Node;
use crate::values::{Thrown, field, io_error, json};

#[wasm_bindgen(raw_module = "../../program/children.ts")]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn launch(launch: &str) -> Thrown<JsValue>;
    #[wasm_bindgen(js_name = waitForChild)]
    async fn wait_for_child(ms: i32) -> JsValue;
    #[wasm_bindgen(js_name = releaseSignals)]
    fn release_signals();
    #[wasm_bindgen(catch, js_name = startJob)]
    async fn start_job(spawn: &str, input: Option<&str>, log: &str) -> Thrown<JsValue>;
    #[wasm_bindgen(js_name = waitForJob)]
    async fn wait_for_job(id: u32, ms: i32) -> JsValue;
    #[wasm_bindgen(js_name = endInputOfJob)]
    fn end_input_of_job(id: u32);
    #[wasm_bindgen(js_name = stopJob)]
    fn stop_job(id: u32);
    #[wasm_bindgen(catch)]
    fn detach(arguments: Vec<String>) -> Thrown<()>;
    #[wasm_bindgen(js_name = ownFiles)]
    fn own_files() -> Vec<String>;
}

#[async_trait(?Send)]
impl Children for Node {
    async fn launch(&self, wanted: &Launch) -> io::Result<()> {
        launch(&json(wanted)).await.map(drop).map_err(io_error)
    }

    async fn wait(&self, ms: i32) -> Option<Ended> {
        ending(&wait_for_child(ms).await)
    }

    fn release_signals(&self) {
        release_signals();
    }

    async fn start_job(&self, spawn: &Spawn, input: Option<&str>, log: &str) -> io::Result<u32> {
        let id = start_job(&json(spawn), input, log).await.map_err(io_error)?;
        Ok(id.as_f64().unwrap_or_default() as u32)
    }

    async fn wait_for_job(&self, id: u32, ms: i32) -> Option<Ended> {
        ending(&wait_for_job(id, ms).await)
    }

    fn end_input_of_job(&self, id: u32) {
        end_input_of_job(id);
    }

    fn stop_job(&self, id: u32) {
        stop_job(id);
    }

    fn detach(&self, arguments: &[String]) -> io::Result<()> {
        detach(arguments.to_vec()).map_err(io_error)
    }

    fn own_files(&self) -> io::Result<Vec<String>> {
        Ok(own_files())
    }
}

fn ending(ended: &JsValue) -> Option<Ended> {
    if let Some(status) = ended.as_f64() {
        return Some(Ended::Status(status as i32));
    }
    let number = field(ended, "number").as_f64()? as i32;
    Some(Ended::Signal { number, name: field(ended, "name").as_string().unwrap_or_default() })
}
