//! What the preview needs of a host: the page, and an HTTP server on loopback.

use std::io;

use async_trait::async_trait;

#[derive(Debug, Clone, serde::Deserialize)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// The `Host` header, or nothing.
    pub host: String,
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
