//! The source files of a document, each read once.

use std::ops::Range;
use std::path::PathBuf;

use foldhash::HashMap;
use symbols::Location;

use super::source::{LONGEST_LINE, read_file};

#[derive(Default)]
pub struct Sources(HashMap<PathBuf, Option<Source>>);

pub struct Source {
    text: String,
    lines: Vec<Range<usize>>,
}

impl Sources {
    /// `None` if the file cannot be read, or lacks that line.
    pub fn at(&mut self, location: &Location) -> Option<&Source> {
        let source = self.0.entry(location.file.clone()).or_insert_with_key(|path| read_file(path).map(Source::new));
        source.as_ref().filter(|source| source.line(location.line).is_some())
    }
}

impl Source {
    fn new(text: String) -> Self {
        let start = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
        let lines = text.trim_start_matches('\u{feff}').lines().map(|line| start(line)..start(line) + line.len());
        Self { lines: lines.collect(), text }
    }

    /// From 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        let range = self.lines.get((number as usize).checked_sub(1)?).filter(|range| range.len() <= LONGEST_LINE)?;
        Some(&self.text[range.clone()])
    }
}
