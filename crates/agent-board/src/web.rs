//! The preview's page and HTTP server. Requests wait in line for the program, which answers them one at a time.

use std::cell::Cell;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::thread;

use agent_board_cli::host::web::{MOST_BODY_BYTES, Request, Response, Web};
use async_trait::async_trait;
use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures_util::StreamExt;
use futures_util::lock::Mutex;

#[cfg(feature = "preview")]
const PAGE: Option<&str> = Some(include_str!("../../../npm/dist/program/preview.html"));
#[cfg(not(feature = "preview"))]
const PAGE: Option<&str> = None;

/// A whole request, and the connection to answer it on.
type Arrival = (Request, tiny_http::Request);

pub struct Server {
    page: &'static str,
    sender: UnboundedSender<Arrival>,
    line: Mutex<UnboundedReceiver<Arrival>>,
    unanswered: Cell<Option<tiny_http::Request>>,
}

impl Server {
    /// `None` in a build that has no page.
    pub fn with_page() -> Option<Server> {
        let (sender, line) = mpsc::unbounded();
        Some(Server { page: PAGE?, sender, line: Mutex::new(line), unanswered: Cell::new(None) })
    }
}

#[async_trait(?Send)]
impl Web for Server {
    fn page(&self) -> io::Result<String> {
        Ok(self.page.to_owned())
    }

    async fn listen(&self, port: u16) -> io::Result<u16> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let port = listener.local_addr()?.port();
        let server = tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?;
        let sender = self.sender.clone();
        thread::spawn(move || {
            for mut connection in server.incoming_requests() {
                let sender = sender.clone();
                // A request joins the line once it is whole, so that a slow one holds up no other.
                thread::spawn(move || {
                    if let Ok(request) = read(&mut connection) {
                        let _ = sender.unbounded_send((request, connection));
                    }
                });
            }
            sender.close_channel();
        });
        Ok(port)
    }

    async fn next(&self) -> io::Result<Request> {
        let arrival = self.line.lock().await.next().await;
        let (request, connection) =
            arrival.ok_or_else(|| io::Error::other("it takes no more connections"))?;
        self.unanswered.set(Some(connection));
        Ok(request)
    }

    fn respond(&self, response: &Response) {
        let Some(connection) = self.unanswered.take() else { return };
        let mut reply =
            tiny_http::Response::from_data(response.body.clone()).with_status_code(response.status);
        let headers =
            response.headers.iter().map(|(name, value)| tiny_http::Header::from_bytes(*name, *value));
        headers.flatten().for_each(|header| reply.add_header(header));
        // A slow reader holds up no other either.
        thread::spawn(move || connection.respond(reply));
    }
}

fn read(connection: &mut tiny_http::Request) -> io::Result<Request> {
    let mut body = Vec::new();
    connection.as_reader().take(MOST_BODY_BYTES).read_to_end(&mut body)?;
    let header = |name| {
        let found = connection.headers().iter().find(|header| header.field.equiv(name));
        found.map(|header| header.value.to_string()).unwrap_or_default()
    };
    Ok(Request {
        method: connection.method().to_string(),
        target: connection.url().to_owned(),
        host: header("Host"),
        origin: header("Origin"),
        authorization: header("Authorization"),
        body: String::from_utf8_lossy(&body).into_owned(),
    })
}
