//! Turns the bytes of a trace into chunks of whole lines, on a thread of its own.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::MultiGzDecoder;

use super::ahead::Ahead;
use super::{Fault, LONGEST_RECORD};
use crate::memory;

/// Enough to pay for waking a thread, and little enough to stay in the cache.
const CHUNK_BYTES: usize = 96 << 10;
/// Under a limit on memory it is one part in so many, since the monitor can shed only between chunks.
const CHUNK_PART: usize = 4096;

/// Each line has its line break. Nothing follows a fault.
pub fn chunks(source: impl Read + Send + 'static) -> io::Result<Ahead<Result<String, Fault>>> {
    Ahead::start("input", move |send| {
        let sent = decoded(source).map_err(Fault::from).and_then(|text| send_lines(text, |lines| send(Ok(lines))));
        if let Err(fault) = sent {
            send(Err(fault));
        }
    })
}

fn decoded(source: impl Read + 'static) -> io::Result<Box<dyn BufRead>> {
    fn buffered(source: impl Read + 'static) -> Box<dyn BufRead> {
        Box::new(BufReader::with_capacity(memory::share(CHUNK_PART, CHUNK_BYTES), source))
    }
    let (magic, bytes) = peek(buffered(source))?;
    let (mark, text) = peek(match magic[..] {
        [0x1f, 0x8b, ..] => buffered(MultiGzDecoder::new(bytes)),
        // pzstd starts with a frame of the kind that decoders skip.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => buffered(zstd::Decoder::with_buffer(bytes)?),
        _ => bytes,
    })?;
    Ok(if matches!(mark[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        buffered(DecodeReaderBytes::new(text))
    } else {
        text
    })
}

/// The first four bytes, or fewer if a line ends sooner: a live trace may have no more for a long time.
fn peek(mut source: Box<dyn BufRead>) -> io::Result<(Vec<u8>, Box<dyn BufRead>)> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_until(b'\n', &mut start)?;
    Ok((start.clone(), Box::new(io::Cursor::new(start).chain(source))))
}

fn send_lines(mut source: Box<dyn BufRead>, send: impl Fn(String) -> bool) -> Result<(), Fault> {
    let mut chunk = Vec::new();
    // What is dropped if the next chunk starts with it.
    let mut redundant = "\u{feff}";
    loop {
        let arrived = source.fill_buf()?;
        let is_last = arrived.is_empty();
        let end = memchr::memrchr2(b'\n', b'\r', arrived).map(|offset| offset + 1);
        let taken = end.unwrap_or(arrived.len());
        if chunk.len() + memchr::memchr2(b'\n', b'\r', arrived).unwrap_or(taken) > LONGEST_RECORD {
            return Err(Fault::LongLine);
        }
        chunk.extend_from_slice(&arrived[..taken]);
        source.consume(taken);
        if is_last && !chunk.is_empty() {
            chunk.push(b'\n');
        } else if is_last {
            return Ok(());
        } else if end.is_none() {
            continue;
        }

        if chunk.starts_with(redundant.as_bytes()) {
            chunk.drain(..redundant.len());
        }
        // A CR is not kept waiting for its LF, but is given one.
        redundant = if chunk.ends_with(b"\r") { "\n" } else { "" };
        chunk.extend(redundant.bytes());
        let (lines, is_valid) = valid_lines(std::mem::take(&mut chunk));
        let is_wanted = send(lines);
        if !is_valid {
            return Err(Fault::NotText);
        } else if is_last || !is_wanted {
            return Ok(());
        }
    }
}

/// The lines before the first that is not UTF-8, and whether that is all of them.
fn valid_lines(chunk: Vec<u8>) -> (String, bool) {
    match String::from_utf8(chunk) {
        Ok(lines) => (lines, true),
        Err(error) => {
            let valid = error.as_bytes().utf8_chunks().next().map_or("", |start| start.valid());
            (valid.trim_end_matches(|character| !matches!(character, '\n' | '\r')).into(), false)
        }
    }
}
