//! Locks between processes. They guard the queue and the private clones. With no remote, one also decides
//! who wins a claim.

use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use crate::Host;
use crate::disk::{Keep, checked_json};

/// A holder in another container or on another machine cannot be seen to die, so it gets this long.
const UNSEEN_HOLDER_MS: i64 = 20_000;
/// A holder that is alive but stopped gets this long.
const LIVE_HOLDER_MS: i64 = 10 * 60_000;
const POLL_MS: i64 = 10;

#[derive(Clone, Serialize, Deserialize, PartialEq)]
struct Holder {
    process: u32,
    /// When the process started, where the system tells. It exposes a reused process id.
    birth: Option<String>,
    machine: String,
    taken_ms: i64,
    nonce: u32,
}

/// Released when dropped.
pub struct Lock<'a> {
    host: Host<'a>,
    path: String,
    holder: Holder,
}

impl<'a> Lock<'a> {
    /// `None` while another process holds it. Where the file cannot be written, the work goes ahead.
    pub fn try_take(host: Host<'a>, path: &str) -> Option<Self> {
        if host.exists(path) && !Self::free_if_abandoned(host, path) {
            return None;
        }
        let process = host.processes.own_id();
        let holder = Holder {
            process,
            birth: birth(host, process),
            machine: host.processes.machine(),
            taken_ms: host.clock.now_ms(),
            nonce: host.clock.random(),
        };
        match host.create(path, checked_json(&holder).as_bytes(), Keep::Disposable) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && host.exists(path) => None,
            _ => Some(Lock { host, path: path.to_owned(), holder }),
        }
    }

    /// `None` when the time is up.
    pub async fn take(host: Host<'a>, path: &str, deadline_ms: i64) -> Option<Self> {
        Self::take_unless(host, path, deadline_ms, &|| false).await
    }

    /// Also `None` once the lock is no longer needed.
    pub async fn take_unless(
        host: Host<'a>,
        path: &str,
        deadline_ms: i64,
        is_needless: &dyn Fn() -> bool,
    ) -> Option<Self> {
        while !is_needless() {
            let lock = Self::try_take(host, path);
            if lock.is_some() || host.clock.now_ms() >= deadline_ms {
                return lock;
            }
            host.clock.sleep(POLL_MS + i64::from(host.clock.random()) % (3 * POLL_MS)).await;
        }
        None
    }

    /// Shows that the holder is still at work. Whoever keeps a lock for long calls this every few seconds.
    pub fn renew(&mut self) {
        let renewed = Holder { taken_ms: self.host.clock.now_ms(), ..self.holder.clone() };
        if self.is_held()
            && self.host.replace(&self.path, checked_json(&renewed).as_bytes(), Keep::Disposable).is_ok()
        {
            self.holder = renewed;
        }
    }

    fn is_held(&self) -> bool {
        self.host.read_json::<Holder>(&self.path).as_ref() == Some(&self.holder)
    }

    fn free_if_abandoned(host: Host<'a>, path: &str) -> bool {
        if !is_abandoned(host, path) {
            return false;
        }
        // Two waiters may both see the holder dead, and the slower must not remove the faster's lock.
        let Some(_freeing) = Self::try_take(host, &format!("{path}.freeing")) else { return false };
        is_abandoned(host, path) && host.files.remove_file(path).is_ok()
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        if self.is_held() {
            let _ = self.host.files.remove_file(&self.path);
        }
    }
}

fn is_abandoned(host: Host, path: &str) -> bool {
    let age = |since: i64| (host.clock.now_ms() - since).abs();
    match host.read_json::<Holder>(path) {
        Some(holder) if holder.machine == host.processes.machine() => {
            !host.processes.is_alive(holder.process)
                || birth(host, holder.process) != holder.birth
                || age(holder.taken_ms) > LIVE_HOLDER_MS
        }
        Some(holder) => age(holder.taken_ms) > UNSEEN_HOLDER_MS,
        None => host.files.stat(path).is_ok_and(|stat| age(stat.changed_ms) > 1000),
    }
}

/// Linux only. A process that has died, and whose parent has not noticed yet, has none.
fn birth(host: Host, process: u32) -> Option<String> {
    let status = host.read_text(&format!("/proc/{process}/stat"))?;
    let mut fields = status.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    fields.nth(18).map(str::to_owned)
}
