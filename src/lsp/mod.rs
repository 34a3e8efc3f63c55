//! A language server for specs, on the standard streams.
//!
//! This thread answers requests from tokens alone. Checking a spec may take seconds, so another does that.

mod checker;
mod diagnostics;
mod document;
mod requests;
mod transport;

use std::collections::HashMap;
use std::io;

use agent::Exit;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notes, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{InitializeResult, ServerInfo};
use serde_json::Value;

use crate::failure::Failure;
use checker::{Change, Checker};
use document::{Document, Documents};

/// The arguments of `rvtrace lsp`.
#[derive(Debug, clap::Args)]
pub struct Lsp {
    /// Use standard input and output, as it always does; some editors pass this
    #[arg(long)]
    stdio: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Uninitialised,
    Serving { takes_snippets: bool },
    ShutDown,
}

struct Server {
    stage: Stage,
    documents: Documents,
    checker: Checker,
}

/// The status is 1 if the editor leaves without `shutdown`, as the protocol asks.
pub fn run() -> Result<Exit, Failure> {
    let failure = |cause| Failure::Refused {
        message: format!("cannot serve the editor: {cause}"),
        help: "have an editor start `rvtrace lsp`, with pipes for its input and output".into(),
    };
    let checker = Checker::start().map_err(failure)?;
    let mut server = Server { stage: Stage::Uninitialised, documents: Documents(HashMap::new()), checker };
    let mut input = io::stdin().lock();
    while let Some(body) = transport::receive(&mut input).map_err(failure)? {
        match serde_json::from_slice(&body) {
            Ok(Message::Request(request)) => transport::send(server.answer(request)),
            Ok(Message::Notification(note)) if note.method == notes::Exit::METHOD => break,
            Ok(Message::Notification(note)) => server.hear(note).unwrap_or_else(|error| transport::complain(&error)),
            Ok(Message::Response(_)) => {}
            Err(error) => transport::complain(&error),
        }
    }
    Ok(Exit::Status((server.stage != Stage::ShutDown).into()))
}

impl Server {
    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let refuse = |code: ErrorCode, message: &str| Response::new_err(id.clone(), code as i32, message.into());
        let documents = &self.documents;
        let result = match (self.stage, method.as_str()) {
            (Stage::Uninitialised, request::Initialize::METHOD) => {
                let snippets = params.pointer("/capabilities/textDocument/completion/completionItem/snippetSupport");
                self.stage = Stage::Serving { takes_snippets: snippets == Some(&Value::Bool(true)) };
                let info = ServerInfo { name: "rvtrace".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
                serde_json::to_value(InitializeResult {
                    capabilities: requests::capabilities(),
                    server_info: Some(info),
                })
            }
            (Stage::Uninitialised, _) => return refuse(ErrorCode::ServerNotInitialized, "`initialize` comes first"),
            (Stage::ShutDown, _) => return refuse(ErrorCode::InvalidRequest, "only `exit` follows `shutdown`"),
            (_, request::Initialize::METHOD) => return refuse(ErrorCode::InvalidRequest, "`initialize` comes once"),
            (_, request::Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (Stage::Serving { takes_snippets }, request::Completion::METHOD) => {
                requests::at(params, documents, |cursor| cursor.completion(takes_snippets))
            }
            (_, request::HoverRequest::METHOD) => requests::at(params, documents, |cursor| cursor.hover()),
            (_, request::GotoDefinition::METHOD) => requests::at(params, documents, |cursor| cursor.definition()),
            _ => return refuse(ErrorCode::MethodNotFound, &format!("there is no method `{method}`")),
        };
        result.map_or_else(
            |error| refuse(ErrorCode::InvalidParams, &error.to_string()),
            |it| Response::new_ok(id.clone(), it),
        )
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        let documents = &mut self.documents.0;
        let change = match method.as_str() {
            _ if !matches!(self.stage, Stage::Serving { .. }) => return Ok(()),
            notes::DidOpenTextDocument::METHOD => {
                let opened = serde_json::from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                documents.insert(opened.uri.to_string(), Document::open(&opened));
                Change::Edited(opened.uri.to_string())
            }
            notes::DidChangeTextDocument::METHOD => {
                let lsp_types::DidChangeTextDocumentParams { text_document, content_changes } =
                    serde_json::from_value(params)?;
                let Some(document) = documents.get_mut(text_document.uri.as_str()) else { return Ok(()) };
                content_changes.iter().for_each(|change| document.edit(change, text_document.version));
                Change::Edited(text_document.uri.to_string())
            }
            notes::DidCloseTextDocument::METHOD => {
                let uri = serde_json::from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                documents.remove(uri.as_str());
                Change::Closed(uri)
            }
            notes::DidSaveTextDocument::METHOD | notes::DidChangeWatchedFiles::METHOD => Change::OnDisk,
            _ => return Ok(()),
        };
        self.checker.tell(change, self.documents.clone());
        Ok(())
    }
}
