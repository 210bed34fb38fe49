//! A language server for a board's files. It reads what was last fetched, and never uses the network.

mod completion;
mod diagnostics;
mod document;
mod links;
mod position;
mod uri;
mod wire;

use std::collections::{BTreeMap, BTreeSet};

use agent_board_host::{Error, Exit, Result};
use document::Document;
use serde_json::{Value, json};
use wire::Inbox;

use crate::context::Context;

/// A code of JSON-RPC or of the protocol, and a message.
type Failure = (i32, String);

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const NOT_INITIALIZED: i32 = -32002;
const REQUEST_FAILED: i32 = -32803;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server<'a> {
    context: &'a Context<'a>,
    phase: Phase,
    /// The open files that belong to a board, by URI. Any other file is forgotten at once.
    documents: BTreeMap<String, Document>,
    unchecked: BTreeSet<String>,
}

/// Serves one editor on standard input and output, until it says `exit` or goes away.
pub async fn serve(context: &Context<'_>) -> Result<Exit> {
    let (documents, unchecked) = Default::default();
    let mut server = Server { context, phase: Phase::Starting, documents, unchecked };
    let mut inbox = Inbox::default();
    loop {
        let bytes = context.host.terminal.read().await;
        let bytes = bytes.map_err(|error| Error::io("read", "standard input", &error))?;
        inbox.receive(&bytes);
        while let Some(content) = inbox.take()? {
            match serde_json::from_slice::<Value>(&content) {
                Ok(message) if message["method"] == "exit" => return Ok(server.exit()),
                Ok(message) => server.handle(&message).await,
                Err(_) => server.reply(&Value::Null, Err((PARSE_ERROR, "this is not JSON".into()))),
            }
        }
        if bytes.is_empty() {
            return inbox.finish().map(|()| server.exit());
        }
        // Only now, so that keystrokes which arrived together are checked once.
        server.check().await;
    }
}

impl Server<'_> {
    fn exit(&self) -> Exit {
        Exit::done_if(self.phase == Phase::ShutDown)
    }

    async fn handle(&mut self, message: &Value) {
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => {
                self.check().await;
                let answer = self.answer(method, &message["params"]).await;
                self.reply(id, answer);
            }
            (Some(method), None) if self.phase == Phase::Serving => {
                self.take_note(method, &message["params"])
            }
            (Some(_), None) => {}
            (None, id) => {
                self.reply(id.unwrap_or(&Value::Null), Err((INVALID_REQUEST, "it has no method".into())))
            }
        }
    }

    async fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Failure> {
        match (self.phase, method) {
            (Phase::Starting, "initialize") => {
                self.phase = Phase::Serving;
                return Ok(abilities());
            }
            (Phase::Starting, _) => return Err((NOT_INITIALIZED, "send initialize first".into())),
            (Phase::ShutDown, _) => return Err((INVALID_REQUEST, "the server has shut down".into())),
            (Phase::Serving, "shutdown") => {
                self.phase = Phase::ShutDown;
                return Ok(Value::Null);
            }
            (Phase::Serving, _) => {}
        }
        let context = self.context;
        let document = params["textDocument"]["uri"].as_str().and_then(|uri| self.documents.get(uri));
        let cursor = document.and_then(|document| position::offset(&document.text, &params["position"]));
        let answer = match (method.strip_prefix("textDocument/").unwrap_or_default(), document, cursor) {
            ("formatting", Some(document), _) => Ok(json!(diagnostics::healing(context, document).await)),
            ("codeAction", Some(document), _) => {
                Ok(diagnostics::fixes(context, document, &params["context"]).await)
            }
            ("completion", Some(document), Some(cursor)) => {
                completion::choices(context, document, cursor).await
            }
            ("hover", Some(document), Some(cursor)) => links::hover(context, document, cursor).await,
            ("definition", Some(document), Some(cursor)) => {
                links::definition(context, document, cursor).await
            }
            ("formatting" | "codeAction" | "completion" | "hover" | "definition", ..) => Ok(Value::Null),
            _ => return Err((METHOD_NOT_FOUND, "the server has no such method".into())),
        };
        answer.map_err(|error| (REQUEST_FAILED, format!("{}; {}", error.message, error.hint)))
    }

    fn take_note(&mut self, method: &str, params: &Value) {
        let item = &params["textDocument"];
        let Some(uri) = item["uri"].as_str() else { return };
        match (method, self.documents.get_mut(uri)) {
            ("textDocument/didOpen", _) => {
                self.documents.extend(Document::open(uri, item).map(|document| (uri.to_owned(), document)));
            }
            ("textDocument/didChange", Some(document)) => document.change(self.context.host, params),
            // What one file says of another, such as a `resolves`, may have changed.
            ("textDocument/didSave", Some(_)) => self.unchecked.extend(self.documents.keys().cloned()),
            ("textDocument/didClose", Some(_)) => {
                self.documents.remove(uri);
                return self.publish(json!({ "uri": uri, "diagnostics": [] }));
            }
            _ => return,
        }
        self.unchecked.insert(uri.to_owned());
    }

    async fn check(&mut self) {
        for uri in std::mem::take(&mut self.unchecked) {
            if let Some(document) = self.documents.get(&uri) {
                let diagnostics = diagnostics::of(self.context, document).await;
                self.publish(json!({ "uri": uri, "version": document.version, "diagnostics": diagnostics }));
            }
        }
    }

    fn publish(&self, params: Value) {
        self.send(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
    }

    fn reply(&self, id: &Value, answer: Result<Value, Failure>) {
        self.send(match answer {
            Ok(result) => json!({ "id": id, "result": result }),
            Err((code, message)) => json!({ "id": id, "error": { "code": code, "message": message } }),
        });
    }

    fn send(&self, message: Value) {
        self.context.console.print(&wire::frame(message));
    }
}

fn abilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "serverInfo": { "name": "agent-board", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "documentFormattingProvider": true,
            "completionProvider": { "triggerCharacters": [" ", "["] },
            "hoverProvider": true,
            "definitionProvider": true,
        },
    })
}
