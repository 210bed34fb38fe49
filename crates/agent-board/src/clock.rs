use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use agent_board_cli::host::Clock;
use async_trait::async_trait;
use futures_timer::Delay;

use crate::Native;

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
        Delay::new(duration(ms)).await;
    }

    fn random(&self) -> u32 {
        RandomState::new().hash_one(()) as u32
    }
}
