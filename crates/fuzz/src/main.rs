//! libFuzzer's entry point. `cargo xtask fuzz` names the target in `FUZZ_TARGET`.

#![no_main]

use std::sync::LazyLock;

use agent_board_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});

libfuzzer_sys::fuzz_target!(init: save_sample(), |input: &[u8]| (TARGET.run)(input));

/// The last argument is the folder of inputs that libFuzzer starts from.
fn save_sample() {
    if let Some(corpus) = std::env::args().next_back() {
        let _ = std::fs::write(format!("{corpus}/sample"), TARGET.sample);
    }
}
