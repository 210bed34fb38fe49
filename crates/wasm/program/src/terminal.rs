use std::io;

use agent_board_cli::host::{Stream, Terminal};
use async_trait::async_trait;
use wasm_bindgen::prelude::*;

use crate::Node;
use crate::values::{Thrown, bytes, io_error};

#[wasm_bindgen(raw_module = "../../program/terminal.ts")]
extern "C" {
    #[wasm_bindgen(catch, js_name = readInput)]
    async fn read_input() -> Thrown<JsValue>;
    #[wasm_bindgen(js_name = readInputIfReady)]
    fn read_input_if_ready() -> Option<Vec<u8>>;
    #[wasm_bindgen(js_name = endInputOnTermination)]
    fn end_input_on_termination(grace_ms: i32);
    #[wasm_bindgen(catch)]
    fn write(descriptor: u8, text: &[u8]) -> Thrown<()>;
    #[wasm_bindgen(js_name = isInteractive)]
    fn is_interactive(descriptor: u8) -> bool;
    #[wasm_bindgen(js_name = writeLater)]
    fn write_later(delay_ms: f64, text: &str);
    pub fn fail(message: &str, status: u8);
}

fn descriptor(stream: Stream) -> u8 {
    match stream {
        Stream::Input => 0,
        Stream::Output => 1,
        Stream::Errors => 2,
    }
}

#[async_trait(?Send)]
impl Terminal for Node {
    async fn read(&self) -> io::Result<Vec<u8>> {
        Ok(bytes(read_input().await.map_err(io_error)?).unwrap_or_default())
    }

    fn read_if_ready(&self) -> Option<Vec<u8>> {
        read_input_if_ready()
    }

    fn end_input_on_termination(&self, grace_ms: i32) {
        end_input_on_termination(grace_ms);
    }

    fn write(&self, stream: Stream, text: &str) -> io::Result<()> {
        write(descriptor(stream), text.as_bytes()).map_err(io_error)
    }

    fn is_interactive(&self, stream: Stream) -> bool {
        is_interactive(descriptor(stream))
    }

    fn write_later(&self, delay_ms: i64, text: &str) {
        write_later(delay_ms as f64, text);
    }
}
