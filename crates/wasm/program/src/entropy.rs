use std::io;

use agent_board_cli::host::Entropy;
use wasm_bindgen::prelude::*;

use crate::values::{Thrown, io_error};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = crypto, js_name = getRandomValues)]
    fn get_random_values(bytes: &mut [u8]) -> Thrown<()>;
}

impl Entropy for crate::Node {
    fn fill(&self, bytes: &mut [u8]) -> io::Result<()> {
        get_random_values(bytes).map_err(io_error)
    }
}
