//! The lines that a client sends. They are read on while `wait` waits, so that the client can cancel it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::task::Poll;

use agent_board_host::{Clock, Error, Host, Result};
use async_trait::async_trait;
use futures_util::future;
use serde_json::Value;

const MOST_LINE_BYTES: usize = 4 << 20;

pub struct Input<'a> {
    host: Host<'a>,
    /// The lines that have arrived, and have not been answered.
    lines: RefCell<VecDeque<Vec<u8>>>,
    unfinished: RefCell<Vec<u8>>,
    has_ended: Cell<bool>,
}

impl<'a> Input<'a> {
    pub fn new(host: Host<'a>) -> Self {
        Input { host, lines: RefCell::default(), unfinished: RefCell::default(), has_ended: Cell::new(false) }
    }

    /// `None` once the input has ended.
    pub async fn next_line(&self) -> Result<Option<Vec<u8>>> {
        while self.lines.borrow().is_empty() && !self.has_ended.get() {
            let chunk = self.host.terminal.read().await;
            self.add(&chunk.map_err(|error| Error::io("read", "standard input", &error))?);
        }
        Ok(self.lines.borrow_mut().pop_front())
    }

    /// An empty chunk is the end of the input.
    fn add(&self, chunk: &[u8]) {
        let mut line = self.unfinished.borrow_mut();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            if line.len() <= MOST_LINE_BYTES {
                line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                self.lines.borrow_mut().push_back(std::mem::take(&mut line));
            }
        }
        if chunk.is_empty() {
            self.lines.borrow_mut().push_back(std::mem::take(&mut line));
            self.has_ended.set(true);
        }
    }

    fn has_cancelled(&self, request: &Value) -> bool {
        while !self.has_ended.get()
            && let Some(chunk) = self.host.terminal.read_if_ready()
        {
            self.add(&chunk);
        }
        let lines = self.lines.borrow();
        let mut messages = lines.iter().filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        messages.any(|message| {
            message["method"] == "notifications/cancelled" && message["params"]["requestId"] == *request
        })
    }
}

/// The clock of one request. After each pause it looks whether the client has cancelled that request.
pub struct CancellingClock<'a> {
    input: &'a Input<'a>,
    request: &'a Value,
    is_cancelled: Cell<bool>,
}

impl<'a> CancellingClock<'a> {
    pub fn new(input: &'a Input<'a>, request: &'a Value) -> Self {
        CancellingClock { input, request, is_cancelled: Cell::new(false) }
    }

    /// Runs work that pauses by this clock. `None` where it was cancelled, and has been dropped in a pause.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        future::poll_fn(|task| match work.as_mut().poll(task) {
            Poll::Pending if self.is_cancelled.get() => Poll::Ready(None),
            polled => polled.map(Some),
        })
        .await
    }
}

#[async_trait(?Send)]
impl Clock for CancellingClock<'_> {
    fn now_ms(&self) -> i64 {
        self.input.host.clock.now_ms()
    }

    async fn sleep(&self, ms: i64) {
        self.input.host.clock.sleep(ms).await;
        if self.input.has_cancelled(self.request) {
            self.is_cancelled.set(true);
            future::pending().await
        }
    }

    fn random(&self) -> u32 {
        self.input.host.clock.random()
    }
}
