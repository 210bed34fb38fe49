//! Programs that share our terminal, run beside us or outlive us, as against the helpers of `Processes`.

use std::io;

use async_trait::async_trait;

use crate::Spawn;

/// A program to run with our standard streams and process group.
#[derive(Debug, Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub folder: String,
    /// Added to the inherited variables.
    pub variables: Vec<(String, String)>,
    /// Signals, such as `SIGTERM`, that no longer end us and are sent on to it.
    pub forwarded: Vec<&'static str>,
    /// Signals that no longer end us, and that it gets without our help.
    pub ignored: Vec<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ended {
    Status(i32),
    Signal { number: i32, name: String },
}

#[async_trait(?Send)]
pub trait Children {
    /// At most once.
    async fn launch(&self, launch: &Launch) -> io::Result<()>;
    /// How the program ended, or `None` where it still runs after this long.
    async fn wait(&self, ms: i32) -> Option<Ended>;
    /// Lets signals end us again.
    fn release_signals(&self);
    /// Starts a job, and gives its id. A job runs beside us, with none of the limits in `spawn`. Both of its outputs are
    /// added to the file `log`. It reads the file `input`. With none, its input stays open and empty until it is ended,
    /// or this program ends.
    async fn start_job(&self, spawn: &Spawn, input: Option<&str>, log: &str) -> io::Result<u32>;
    /// How a job ended, or `None` where it still runs after this long.
    async fn wait_for_job(&self, id: u32, ms: i32) -> Option<Ended>;
    fn end_input_of_job(&self, id: u32);
    /// Stops a job, and all that it started.
    fn stop_job(&self, id: u32);
    /// Starts this program again, in a session of its own and with no streams, and does not wait.
    fn detach(&self, arguments: &[String]) -> io::Result<()>;
    /// The files that a copy of this program needs, side by side in one folder. The first starts it, under any name.
    fn own_files(&self) -> io::Result<Vec<String>>;
}
