//! The source files of a report, each read once. The paths come from the traced program.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use symbols::Location;

use crate::memory;

/// Twice the size of SQLite's amalgamation.
pub const LARGEST_FILE: u64 = 20 << 20;
/// Longer lines are not written by people.
const LONGEST_LINE: usize = 4096;
/// All are forgotten past this, or under a limit on memory past one part in so many.
const MOST_BYTES: usize = 32 << 20;
const PART: usize = 64;

#[derive(Default)]
pub struct Sources {
    files: HashMap<PathBuf, Option<Source>>,
    bytes: usize,
}

pub struct Source {
    text: String,
    lines: Vec<Range<usize>>,
}

impl Sources {
    /// `None` if the file cannot be read, or lacks that line.
    pub fn at(&mut self, location: &Location) -> Option<&Source> {
        if self.bytes > memory::share(PART, MOST_BYTES) && !self.files.contains_key(&location.file) {
            *self = Self::default();
        }
        let source = self.files.entry(location.file.clone()).or_insert_with_key(|path| {
            let source = read_file(path).map(Source::new);
            self.bytes += path.capacity() + source.as_ref().map_or(0, |it| it.text.len() + size_of_val(&it.lines[..]));
            source
        });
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

fn read_file(path: &Path) -> Option<String> {
    // Merely opening a pipe or a device may block or act. Files in /proc that block claim to be empty.
    let size = path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?.len();
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(size).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
