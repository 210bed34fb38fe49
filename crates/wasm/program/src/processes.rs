use std::io;

use agent_board_cli::host::{Finished, Processes, Spawn};
use async_trait::async_trait;
use wasm_bindgen::prelude::*;

use crate::Node;
use crate::values::{Thrown, bytes, field, io_error, json};

#[wasm_bindgen(raw_module = "../../program/processes.ts")]
extern "C" {
    #[wasm_bindgen(catch, js_name = runProgram)]
    async fn run_program(spawn: &str, input: js_sys::Uint8Array) -> Thrown<JsValue>;
    #[wasm_bindgen(js_name = ownId)]
    fn own_id() -> u32;
    #[wasm_bindgen(js_name = isAlive)]
    fn is_alive(id: u32) -> bool;
    fn machine() -> String;
}

#[wasm_bindgen(raw_module = "../../program/signals.ts")]
extern "C" {
    #[wasm_bindgen(js_name = deferSignals)]
    fn defer_signals();
    #[wasm_bindgen(js_name = isInterrupted)]
    fn is_interrupted() -> bool;
    #[wasm_bindgen(js_name = resumeSignals)]
    fn resume_signals();
}

#[async_trait(?Send)]
impl Processes for Node {
    async fn run(&self, spawn: &Spawn, input: &[u8]) -> io::Result<Finished> {
        let finished = run_program(&json(spawn), input.into()).await.map_err(io_error)?;
        Ok(Finished {
            status: field(&finished, "status").as_f64().map(|status| status as i32),
            stdout: bytes(field(&finished, "stdout")).unwrap_or_default(),
            stderr: field(&finished, "stderr").as_string().unwrap_or_default(),
            was_stopped: field(&finished, "wasStopped").is_truthy(),
        })
    }

    fn own_id(&self) -> u32 {
        own_id()
    }

    fn is_alive(&self, id: u32) -> bool {
        is_alive(id)
    }

    fn machine(&self) -> String {
        machine()
    }

    fn defer_signals(&self) {
        defer_signals();
    }

    fn is_interrupted(&self) -> bool {
        is_interrupted()
    }

    fn resume_signals(&self) {
        resume_signals();
    }
}
