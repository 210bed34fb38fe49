use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};
use std::{env, io};

use agent_board_cli::host::{Clock, Environment};
use async_trait::async_trait;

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

pub fn unix_ms(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

pub fn duration(ms: i64) -> Duration {
    Duration::from_millis(ms.try_into().unwrap_or_default())
}

#[async_trait(?Send)]
impl Clock for Native {
    fn now_ms(&self) -> i64 {
        unix_ms(SystemTime::now())
    }

    async fn sleep(&self, ms: i64) {
        std::thread::sleep(duration(ms));
    }

    fn random(&self) -> u32 {
        RandomState::new().hash_one(()) as u32
    }
}
