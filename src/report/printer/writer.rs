//! Takes records to an output: as they come, or at the end as a document.

use std::io;

use crate::report::documents::{Background, Document};
use crate::report::output::Output;
use crate::report::saved::{Rigour, Saved};

/// Records are written without a [`Writer::flush`] once they have this many bytes.
const MOST_UNWRITTEN: usize = 64 << 10;

pub struct Writer {
    pub output: Output,
    /// What the JSON records become at the end. Until then they stay unwritten.
    pub document: Option<Document>,
    pub rigour: Rigour,
    /// Nothing is written after one, so a report with a gap never has a summary.
    pub failure: Option<io::Error>,
    unwritten: String,
}

impl Writer {
    pub fn new(output: Output, document: Option<Document>) -> Self {
        Self { output, document, rigour: Rigour::default(), failure: None, unwritten: String::new() }
    }

    pub fn write(&mut self, record: &str) {
        self.unwritten += record;
        if self.unwritten.len() >= MOST_UNWRITTEN {
            self.write_out();
        }
    }

    pub fn flush(&mut self) {
        if !self.unwritten.is_empty() {
            self.write_out();
        }
    }

    /// Writes the rest, or the document, and closes the output.
    pub fn end(&mut self, background: &Background, is_complete: bool) {
        if let Some(document) = self.document.take() {
            let mut report = Saved::new(self.rigour);
            match self.unwritten.lines().try_for_each(|record| report.add(record)) {
                Ok(()) => self.unwritten = document.write(&report, background),
                Err(error) => self.fail(error.into()),
            }
        }
        self.write_out();
        self.close(is_complete);
    }

    pub fn close(&mut self, is_complete: bool) {
        if let Err(error) = self.output.close(is_complete && self.failure.is_none()) {
            self.fail(error);
        }
    }

    pub fn fail(&mut self, error: io::Error) {
        self.failure.get_or_insert(error);
    }

    fn write_out(&mut self) {
        if self.document.is_some() {
            return;
        }
        if self.failure.is_none() {
            self.failure = self.output.write(self.unwritten.as_bytes()).err();
        }
        self.unwritten.clear();
    }
}
