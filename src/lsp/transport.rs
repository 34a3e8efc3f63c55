//! Frames messages. The library's reader would trust any length, and would stay out of step after a bad header.

use std::fmt::Display;
use std::io::{self, BufRead, Read};

use lsp_server::{Message, Notification};
use lsp_types::notification::{self, LogMessage};
use lsp_types::{LogMessageParams, MessageType};

/// Far more than the largest spec takes, with every character escaped.
const MOST_BYTES: u64 = 64 << 20;
const LENGTH: &str = "content-length:";

/// The body of the next message, or `None` at the end. All before a usable length is passed over.
pub fn receive(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut bytes = Vec::new();
        if input.take(MOST_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        // A body of unknown length has no line break at its end.
        if let Some((_, number)) = line.rsplit_once(LENGTH) {
            length = number.trim().parse().ok().filter(|&length| length <= MOST_BYTES);
            length.is_none().then(|| complain(&format!("its length must be a number up to {MOST_BYTES}")));
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            bytes.clear();
            return Ok((input.take(length).read_to_end(&mut bytes)? as u64 == length).then_some(bytes));
        }
    }
}

/// If the editor has gone, the end of the input tells.
pub fn send(message: impl Into<Message>) {
    _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify<N: notification::Notification>(params: N::Params) {
    send(Notification::new(N::METHOD.into(), params));
}

/// Of a message that is passed over.
pub fn complain(cause: &impl Display) {
    notify::<LogMessage>(LogMessageParams {
        typ: MessageType::ERROR,
        message: format!("cannot read a message: {cause}"),
    });
}
