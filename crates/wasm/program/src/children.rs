use std::io;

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
        let ended = wait_for_child(ms).await;
        let signal = |number: f64| Ended::Signal {
            number: number as i32,
            name: field(&ended, "name").as_string().unwrap_or_default(),
        };
        ended
            .as_f64()
            .map(|status| Ended::Status(status as i32))
            .or_else(|| field(&ended, "number").as_f64().map(signal))
    }

    fn release_signals(&self) {
        release_signals();
    }

    fn detach(&self, arguments: &[String]) -> io::Result<()> {
        detach(arguments.to_vec()).map_err(io_error)
    }

    fn own_files(&self) -> io::Result<Vec<String>> {
        Ok(own_files())
    }
}
