//! Reads trace files: bytes in, records for a monitor out.
//!
//! `input` turns the bytes into chunks of whole lines. `opening` finds where the records start and in which format, and
//! `csv` or `json` turns each chunk into a batch, whose values borrow from it. The caller's thread only gets batches.

mod ahead;
mod batch;
mod csv;
mod error;
mod input;
mod json;
mod lines;
mod names;
mod number;
mod opening;
mod rapid;
mod recent;
#[cfg(test)]
mod tests;
mod value;

use std::io::{self, Read};

use bumpalo::Bump;
use language::spec::Spec;

pub use ahead::{Ahead, Pastime};
pub use batch::Batch;
use batch::{Chunk, Parsed, Records};
pub use error::{BadRecord, Fault};
use lines::Cursor;
pub use names::Census;
use names::Names;
pub use number::{Seconds, time};
pub use rapid::{Act, LockTrace, Operation};
pub use value::{is_number_or_boolean, slices_by_thread};

/// The most bytes that a record may have.
const LONGEST_RECORD: usize = 4 << 20;
/// The capacity of a list that is rewritten for each record. A small one may be given a block that the monitor's thread
/// allocated, in a cache line with its data, which makes parsing three times as slow.
const ROOM: usize = 256;

/// Gives each line of a text that may be compressed to `take`, with its number, for as long as that returns `true`.
pub fn each_line(source: impl Read + Send + 'static, mut take: impl FnMut(u64, &str) -> bool) -> Result<(), BadRecord> {
    let mut line = 1;
    for chunk in input::chunks(source) {
        let mut cursor = Cursor { text: &chunk.map_err(|fault| BadRecord { line, fault })?, offset: 0, line };
        while let Some((text, next)) = cursor.whole_line() {
            if !take(cursor.line, text) {
                return Ok(());
            }
            cursor = next;
        }
        line = cursor.line;
    }
    Ok(())
}

/// Reads a trace as the events of a spec. Each batch comes as soon as its lines have, and there is at least one.
pub fn batches(spec: &Spec, source: impl Read + Send + 'static) -> impl Iterator<Item = Batch> + Send {
    crate::allocator::expect_batches();
    let mut reader = Reader { names: Names::new(spec), format: None, unread: String::new(), line: 1, room: [0; 3] };
    let (mut chunks, mut has_ended) = (input::chunks(source), false);
    std::iter::from_fn(move || {
        let batch = (!has_ended).then(|| reader.batch(chunks.next()))?;
        has_ended = batch.is_last || batch.failure.is_some();
        Some(batch)
    })
}

/// As [`batches`], on a thread of its own.
pub fn read(spec: &Spec, source: impl Read + Send + 'static) -> io::Result<Ahead<Batch>> {
    let spec = spec.clone();
    // This thread's own copy shares no cache line with what the monitor writes.
    Ahead::start("parse", move |send| _ = batches(&spec.clone(), source).all(send))
}

struct Reader<'s> {
    names: Names<'s>,
    format: Option<Format>,
    /// Lines that mean nothing yet without those that follow.
    unread: String,
    /// The number of the first of them.
    line: u64,
    /// What the last batch needed.
    room: [usize; 3],
}

enum Format {
    Csv(csv::Table),
    JsonLines,
}

impl Reader<'_> {
    /// `None` is the end of the trace.
    fn batch(&mut self, chunk: Option<Result<String, Fault>>) -> Batch {
        let is_last = !matches!(chunk, Some(Ok(_)));
        let (lines, unreadable) = match chunk {
            Some(Ok(lines)) => (lines, None),
            other => (String::new(), other.and_then(Result::err)),
        };
        let text = if self.unread.is_empty() { lines } else { std::mem::take(&mut self.unread) + &lines };
        let mut outcome = Ok(());
        let parsed = Parsed::new(Chunk { text, arena: Bump::new() }, |Chunk { text, arena }| {
            let (mut cursor, mut records) =
                (Cursor { text, offset: 0, line: self.line }, Records::with_room(self.room));
            outcome = self.parse(&mut cursor, is_last, arena, &mut records);
            (self.line, self.unread, self.room) = (cursor.line, cursor.rest().into(), records.lengths());
            records.add_to(&mut self.names.census);
            records
        });
        let is_stuck = self.unread.len() > LONGEST_RECORD || is_last && !self.unread.is_empty();
        let failure = match (outcome, unreadable) {
            (Err(fault), _) => Some(BadRecord { line: self.line, fault }),
            (_, Some(fault)) => Some(BadRecord { line: self.line + lines::count(&self.unread), fault }),
            _ => is_stuck.then_some(BadRecord { line: self.line, fault: Fault::UnclosedQuote }),
        };
        Batch { parsed, census: self.names.census.clone(), failure, is_last }
    }

    /// Leaves the cursor at a bad record, or at the first that is incomplete.
    fn parse<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        is_last: bool,
        arena: &'t Bump,
        records: &mut Records<'t>,
    ) -> Result<(), Fault> {
        if self.format.is_none() {
            let may_wait = !is_last && cursor.text.len() <= LONGEST_RECORD;
            self.format = opening::find_format(cursor, &mut self.names, may_wait)?;
        }
        match &mut self.format {
            Some(Format::Csv(table)) => table.read(cursor, &mut self.names, arena, records),
            Some(Format::JsonLines) => json::read(cursor, &mut self.names, arena, records),
            None => Ok(()),
        }
    }
}
