//! What an editor sends while a spec is being edited.

use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use super::json::damage;

const STEPS: usize = 40;
/// Each step reads the whole text, so a long one gets fewer, lest they be taken for a hang.
const BYTES_IN_ALL: usize = 2 << 20;

pub fn around(spec: &[u8], file: &Path, rng: &mut Rng) -> Vec<u8> {
    let (text, uri) = (String::from_utf8_lossy(spec), format!("file://{}", file.display()));
    let lines: Vec<_> = text.split('\n').collect();
    let position = |rng: &mut Rng| {
        let line = rng.usize(..lines.len());
        json!({"line": line, "character": rng.usize(..=lines[line].len())})
    };
    let document = json!({"uri": uri, "languageId": "rv", "version": 1, "text": text});
    let mut messages = vec![
        json!({"id": 0, "method": "initialize", "params": {"capabilities": {}}}),
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
    ];
    for id in 2..STEPS.min(BYTES_IN_ALL / (1 + text.len())) {
        let (document, start) = (json!({"uri": uri, "version": id}), position(rng));
        let mut message = match ["completion", "hover", "definition"].get(rng.usize(..4)) {
            Some(request) => {
                let params = json!({"textDocument": document, "position": start});
                json!({"id": id, "method": format!("textDocument/{request}"), "params": params})
            }
            None => {
                let end = if rng.u8(..4) == 0 { position(rng) } else { start.clone() };
                let change = json!({"range": {"start": start, "end": end}, "text": rng.choice(["", "é", "(", "\""])});
                let params = json!({"textDocument": document, "contentChanges": [change]});
                json!({"method": "textDocument/didChange", "params": params})
            }
        };
        if rng.u8(..8) == 0 {
            damage(&mut message["params"], rng);
        }
        messages.push(message);
    }
    let frame = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
    };
    messages.into_iter().flat_map(frame).collect()
}
