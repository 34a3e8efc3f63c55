//! Records as the collector takes them.

use abi::record::{Head, PREFIX_WORDS};

/// A record, copied out of the program's reach.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub ring: usize,
    /// The serial number of the process.
    pub process: u32,
    pub head: Head,
    /// Without the prefix.
    pub words: &'a [u64],
}

/// Records of one ring that may follow each other in the stream.
#[derive(Clone)]
pub struct Run<'a> {
    pub ring: usize,
    pub process: u32,
    /// Those of the records that are left, and perhaps of later ones.
    pub words: &'a [u64],
    /// No record has a higher sequence number.
    pub bound: u64,
}

impl<'a> Run<'a> {
    /// Takes the next record, if its first word is accepted.
    #[inline(always)]
    pub fn next_if(&mut self, accept: impl FnOnce(u64) -> Option<Head>) -> Option<Record<'a>> {
        let &[head, sequence] = self.words.first_chunk()?;
        let head = accept(head).filter(|_| sequence <= self.bound)?;
        let (record, rest) = self.words.split_at_checked(head.words)?;
        let words = record.get(PREFIX_WORDS..)?;
        self.words = rest;
        Some(Record { ring: self.ring, process: self.process, head, words })
    }
}
