//! What the preview needs of a host: the page, and an HTTP server on loopback.

use std::io;

use async_trait::async_trait;

/// A host cuts a request's body here. No action comes near this size.
pub const MOST_BODY_BYTES: u64 = 65_536;

/// A header that is absent is empty.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    pub host: String,
    pub origin: String,
    pub authorization: String,
    pub body: String,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: String,
}

#[async_trait(?Send)]
pub trait Web {
    /// The page with its script, style and wasm inside, and no board yet.
    fn page(&self) -> io::Result<String>;
    /// Listens on 127.0.0.1, and gives the port. Port 0 is any free one.
    async fn listen(&self, port: u16) -> io::Result<u16>;
    /// The oldest request that has no response yet.
    async fn next(&self) -> io::Result<Request>;
    /// Responds to that request.
    fn respond(&self, response: &Response);
}
