//! The protocol's framing: headers, a blank line, and as many bytes of JSON as `Content-Length` says.

use agent_board_host::{Error, ErrorKind, Result};
use memchr::memmem;
use serde_json::Value;

const LONGEST_HEADERS: usize = 4096;

/// Bytes as they arrive, which may split or join messages anywhere.
#[derive(Default)]
pub struct Inbox(Vec<u8>);

impl Inbox {
    pub fn receive(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// The next message's content, once all of it is here.
    pub fn take(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(end) = memmem::find(&self.0, b"\r\n\r\n") else {
            return if self.0.len() > LONGEST_HEADERS { Err(unframed()) } else { Ok(None) };
        };
        let headers = String::from_utf8_lossy(&self.0[..end]);
        let length = headers.lines().find_map(|header| {
            let (name, value) = header.split_once(':')?;
            name.eq_ignore_ascii_case("content-length").then(|| value.trim().parse::<usize>().ok())?
        });
        let (start, length) = (end + 4, length.ok_or_else(unframed)?);
        let is_whole = self.0.len() - start >= length;
        Ok(is_whole.then(|| self.0.drain(..start + length).skip(start).collect()))
    }

    /// Fails where the input ended inside a message.
    pub fn finish(&self) -> Result {
        if self.0.trim_ascii().is_empty() { Ok(()) } else { Err(unframed()) }
    }
}

fn unframed() -> Error {
    Error::failed(
        ErrorKind::Protocol,
        "standard input is not a stream of Language Server Protocol messages",
        "let an editor start this command; see docs/reference/integrations.md",
    )
}

pub fn frame(mut message: Value) -> String {
    message["jsonrpc"] = "2.0".into();
    let content = message.to_string();
    format!("Content-Length: {}\r\n\r\n{content}", content.len())
}
