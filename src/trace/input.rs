//! Turns the bytes of a trace into chunks of whole lines.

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

pub type Chunks = Box<dyn Iterator<Item = Result<String, Fault>> + Send>;
type Source = Box<dyn BufRead + Send>;

/// Each line has its line break. Nothing follows a fault. It waits for the first bytes.
pub fn chunks(source: impl Read + Send + 'static) -> Chunks {
    opened(source).unwrap_or_else(|cause| Box::new(std::iter::once(Err(cause.into()))))
}

/// Only decompression is worth a thread.
fn opened(source: impl Read + Send + 'static) -> io::Result<Chunks> {
    let (magic, bytes) = peek(buffered(source))?;
    let text = match magic[..] {
        [0x1f, 0x8b, ..] => buffered(MultiGzDecoder::new(bytes)),
        // pzstd starts with a frame of the kind that decoders skip.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => buffered(zstd::Decoder::with_buffer(bytes)?),
        _ => return Ok(Box::new(Chunker::of(bytes)?)),
    };
    let mut chunker = Chunker::of(text)?;
    Ok(Box::new(Ahead::start("input", move |send| _ = chunker.all(send))?))
}

fn buffered(source: impl Read + Send + 'static) -> Source {
    Box::new(BufReader::with_capacity(memory::share(CHUNK_PART, CHUNK_BYTES), source))
}

/// The first four bytes, or fewer if a line ends sooner: a live trace may have no more for a long time.
fn peek(mut source: Source) -> io::Result<(Vec<u8>, Source)> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_until(b'\n', &mut start)?;
    Ok((start.clone(), Box::new(io::Cursor::new(start).chain(source))))
}

struct Chunker {
    source: Source,
    /// Whether the last chunk was given an LF that the source may yet bring.
    has_added_lf: bool,
    state: State,
}

enum State {
    Reading,
    /// The lines before it have been given out.
    Failing(Fault),
    Ended,
}

impl Iterator for Chunker {
    type Item = Result<String, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        match std::mem::replace(&mut self.state, State::Ended) {
            State::Reading => {
                self.state = State::Reading;
                self.chunk().inspect_err(|_| self.state = State::Ended).transpose()
            }
            State::Failing(fault) => Some(Err(fault)),
            State::Ended => None,
        }
    }
}

impl Chunker {
    fn of(bytes: Source) -> io::Result<Self> {
        let (mark, bytes) = peek(bytes)?;
        let is_utf16 = matches!(mark[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let source = if is_utf16 { buffered(DecodeReaderBytes::new(bytes)) } else { bytes };
        Ok(Self { source, has_added_lf: false, state: State::Reading })
    }

    fn chunk(&mut self) -> Result<Option<String>, Fault> {
        let mut chunk = self.whole_lines()?;
        if chunk.is_empty() {
            return Ok(None);
        } else if self.has_added_lf && chunk.starts_with(b"\n") {
            chunk.remove(0);
        }
        // A CR is not kept waiting for its LF, but is given one.
        self.has_added_lf = chunk.ends_with(b"\r");
        chunk.extend(self.has_added_lf.then_some(b'\n'));
        let (lines, is_valid) = valid_lines(chunk);
        if !is_valid {
            self.state = State::Failing(Fault::NotText);
        }
        Ok(Some(lines))
    }

    /// Those that have arrived, which are at least one unless the source has ended.
    fn whole_lines(&mut self) -> Result<Vec<u8>, Fault> {
        let mut chunk = Vec::new();
        loop {
            let arrived = self.source.fill_buf()?;
            if arrived.is_empty() {
                self.state = State::Ended;
                chunk.extend((!chunk.is_empty()).then_some(b'\n'));
                return Ok(chunk);
            }
            let end = memchr::memrchr2(b'\n', b'\r', arrived).map(|offset| offset + 1);
            let taken = end.unwrap_or(arrived.len());
            if chunk.len() + memchr::memchr2(b'\n', b'\r', arrived).unwrap_or(taken) > LONGEST_RECORD {
                return Err(Fault::LongLine);
            }
            chunk.extend_from_slice(&arrived[..taken]);
            self.source.consume(taken);
            if end.is_some() {
                return Ok(chunk);
            }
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
