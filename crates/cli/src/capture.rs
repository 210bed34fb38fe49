//! A terminal in memory, for work that must not touch the real one.

use std::cell::RefCell;
use std::io;
use std::pin::Pin;

use agent_board_host::{Host, Stream, Terminal};
use async_trait::async_trait;

/// Runs a command line. It is passed in, since the commands are built on the modules that need it.
pub type Runner = for<'a> fn(Host<'a>, &'a [String]) -> Pin<Box<dyn Future<Output = u8> + 'a>>;

#[derive(Default)]
pub struct Capture {
    pub input: RefCell<Vec<u8>>,
    pub output: RefCell<String>,
    pub errors: RefCell<String>,
}

impl Capture {
    pub fn host<'a>(&'a self, host: Host<'a>) -> Host<'a> {
        Host { terminal: self, ..host }
    }
}

#[async_trait(?Send)]
impl Terminal for Capture {
    async fn read(&self) -> io::Result<Vec<u8>> {
        Ok(self.input.take())
    }

    fn write(&self, stream: Stream, text: &str) -> io::Result<()> {
        if stream == Stream::Output { &self.output } else { &self.errors }.borrow_mut().push_str(text);
        Ok(())
    }

    fn is_interactive(&self, _: Stream) -> bool {
        false
    }

    fn write_later(&self, _: i64, _: &str) {}
}
