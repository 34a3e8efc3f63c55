//! Reads trace files: bytes in, records for a monitor out.
//!
//! `input` turns the bytes into chunks of whole lines, on a thread of its own. `opening` finds where the records start
//! and in which format, and `csv` or `json` reads them. The values of a record borrow from its chunk.

mod csv;
mod error;
mod input;
mod json;
mod lines;
mod names;
mod number;
mod opening;
#[cfg(test)]
mod tests;
mod value;

use language::spec::Spec;
use monitor_core::{Record, RecordError};

pub use error::{BadRecord, Fault};
pub use input::Input;
use lines::Cursor;
pub use names::Census;
use names::Names;
pub use number::Seconds;
pub use value::slices_by_thread;

/// The most bytes that a record may have.
const LONGEST_RECORD: usize = 4 << 20;

/// Takes each record.
pub trait Sink: FnMut(&Record<'_>) -> Result<(), RecordError> {}

impl<F: FnMut(&Record<'_>) -> Result<(), RecordError>> Sink for F {}

/// Reads one trace, as the events of one spec.
pub struct Reader<'s> {
    input: Input,
    names: Names<'s>,
    format: Option<Format>,
    /// Lines that mean nothing yet without those that follow.
    unread: String,
    /// The number of the first of them.
    line: u64,
}

enum Format {
    Csv(csv::Table),
    JsonLines,
}

impl<'s> Reader<'s> {
    pub fn new(spec: &'s Spec, input: Input) -> Self {
        Self { input, names: Names::new(spec), format: None, unread: String::new(), line: 1 }
    }

    /// Waits for more of the trace, and passes on the records that have arrived. Returns whether more may follow.
    pub fn read(&mut self, sink: &mut impl Sink) -> Result<bool, BadRecord> {
        let (chunk, failure) = self.input.next().map_or_else(|fault| (None, Some(fault)), |chunk| (chunk, None));
        let is_last = chunk.is_none();
        let text = match (std::mem::take(&mut self.unread), chunk.unwrap_or_default()) {
            (unread, chunk) if unread.is_empty() => chunk,
            (unread, chunk) => unread + &chunk,
        };
        let mut cursor = Cursor { text: &text, offset: 0, line: self.line };
        self.records(&mut cursor, is_last, sink).map_err(|fault| BadRecord { line: cursor.line, fault })?;
        (self.line, self.unread) = (cursor.line, cursor.rest().into());
        match failure {
            Some(fault) => Err(BadRecord { line: self.line + lines::count(&self.unread), fault }),
            None if self.unread.len() > LONGEST_RECORD || is_last && !self.unread.is_empty() => {
                Err(BadRecord { line: self.line, fault: Fault::UnclosedQuote })
            }
            None => Ok(!is_last),
        }
    }

    /// What has been read so far.
    pub fn census(&self) -> &Census {
        &self.names.census
    }

    /// Leaves the cursor at a bad record, or at the first that is incomplete.
    fn records(&mut self, cursor: &mut Cursor, is_last: bool, sink: &mut impl Sink) -> Result<(), Fault> {
        if self.format.is_none() {
            let may_wait = !is_last && cursor.text.len() <= LONGEST_RECORD;
            self.format = opening::find_format(cursor, &self.names, may_wait)?;
        }
        match &mut self.format {
            Some(Format::Csv(table)) => table.read(cursor, &mut self.names, sink),
            Some(Format::JsonLines) => json::read(cursor, &mut self.names, sink),
            None => Ok(()),
        }
    }
}
