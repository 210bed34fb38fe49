use std::io;

use agent_board_cli::host::web::{Request, Response, Web};
use async_trait::async_trait;
use wasm_bindgen::prelude::*;

use crate::Node;
use crate::values::{Thrown, io_error, json};

#[wasm_bindgen(raw_module = "../../program/web.ts")]
extern "C" {
    #[wasm_bindgen(catch, js_name = readPage)]
    fn read_page() -> Thrown<String>;
    #[wasm_bindgen(catch)]
    async fn listen(port: u16) -> Thrown<JsValue>;
    #[wasm_bindgen(catch, js_name = nextRequest)]
    async fn next_request() -> Thrown<JsValue>;
    fn respond(status: u16, headers: &str, body: &str);
}

#[async_trait(?Send)]
impl Web for Node {
    fn page(&self) -> io::Result<String> {
        read_page().map_err(io_error)
    }

    async fn listen(&self, port: u16) -> io::Result<u16> {
        Ok(listen(port).await.map_err(io_error)?.as_f64().unwrap_or_default() as u16)
    }

    async fn next(&self) -> io::Result<Request> {
        let request = next_request().await.map_err(io_error)?.as_string().unwrap_or_default();
        Ok(serde_json::from_str(&request)?)
    }

    fn respond(&self, response: &Response) {
        respond(response.status, &json(&response.headers), &response.body);
    }
}
