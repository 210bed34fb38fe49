use std::{env, io};

use agent_board_cli::host::Environment;

use crate::Native;
use crate::system::path_text;

impl Environment for Native {
    fn variable(&self, name: &str) -> Option<String> {
        env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn variables(&self) -> Vec<(String, String)> {
        env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect()
    }

    fn current_folder(&self) -> io::Result<String> {
        env::current_dir().map(path_text)
    }

    fn home_folder(&self) -> Option<String> {
        env::home_dir().map(path_text)
    }

    fn temp_folder(&self) -> String {
        path_text(env::temp_dir())
    }

    fn system(&self) -> String {
        env::consts::OS.to_owned()
    }
}
