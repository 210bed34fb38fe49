use std::io;

use agent_board_cli::host::{Clock, Environment};
use async_trait::async_trait;
use wasm_bindgen::prelude::*;

use crate::Node;
use crate::values::{Thrown, io_error};

#[wasm_bindgen(raw_module = "../../program/environment.ts")]
extern "C" {
    fn variable(name: &str) -> Option<String>;
    fn variables() -> String;
    #[wasm_bindgen(catch, js_name = currentFolder)]
    fn current_folder() -> Thrown<String>;
    #[wasm_bindgen(catch, js_name = homeFolder)]
    fn home_folder() -> Thrown<String>;
    #[wasm_bindgen(js_name = tempFolder)]
    fn temp_folder() -> String;
    fn system() -> String;
    fn now() -> f64;
    async fn sleep(ms: f64);
}

impl Environment for Node {
    fn variable(&self, name: &str) -> Option<String> {
        variable(name)
    }

    fn variables(&self) -> Vec<(String, String)> {
        let all = variables();
        all.split('\0')
            .filter_map(|pair| pair.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    fn current_folder(&self) -> io::Result<String> {
        current_folder().map_err(io_error)
    }

    fn home_folder(&self) -> Option<String> {
        home_folder().ok()
    }

    fn temp_folder(&self) -> String {
        temp_folder()
    }

    fn system(&self) -> String {
        system()
    }
}

#[async_trait(?Send)]
impl Clock for Node {
    fn now_ms(&self) -> i64 {
        now() as i64
    }

    async fn sleep(&self, ms: i64) {
        sleep(ms as f64).await;
    }

    fn random(&self) -> u32 {
        (js_sys::Math::random() * f64::from(u32::MAX)) as u32
    }
}
