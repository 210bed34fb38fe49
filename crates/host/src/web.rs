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

/// The rest of a `POST`. A header that is absent is empty.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[non_exhaustive]
pub struct Posted {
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
    /// What that request brought along.
    fn posted(&self) -> Posted {
        Posted::default()
    }
    /// Responds to that request.
    fn respond(&self, response: &Response);
}
