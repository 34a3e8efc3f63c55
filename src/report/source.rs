//! Reads the lines of source that a report shows. The paths come from the traced program.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use symbols::Location;

use super::escape;
use super::sources::Sources;

/// Twice the size of SQLite's amalgamation.
const LARGEST_FILE: u64 = 20 << 20;
/// Longer lines are not written by people.
pub const LONGEST_LINE: usize = 4096;

/// Escaped lines of one file.
pub struct Excerpt {
    pub first_line: usize,
    pub text: String,
    /// For each location, the call that it points at within `text`.
    pub calls: Vec<Range<usize>>,
}

impl Excerpt {
    /// The lines from the first of `locations` to the last, which are all in one file.
    pub fn read(locations: &[&Location]) -> Option<Self> {
        let source = read_file(&locations.first()?.file)?;
        let numbers = locations.iter().map(|location| location.line as usize);
        let (first_line, last_line) = (numbers.clone().min()?, numbers.max()?);
        let mut excerpt = Self { first_line, text: String::new(), calls: vec![0..0; locations.len()] };
        let mut lines = source.trim_start_matches('\u{feff}').lines().skip(first_line.checked_sub(1)?);
        for number in first_line..=last_line {
            let line = lines.next().filter(|line| line.len() <= LONGEST_LINE)?;
            let position = |offset| excerpt.text.len() + escape::for_terminal(&line[..offset]).len();
            for (location, call) in locations.iter().zip(&mut excerpt.calls) {
                if location.line as usize == number {
                    let span = call_around(line, location.column);
                    *call = position(span.start)..position(span.end);
                }
            }
            excerpt.text += &escape::for_terminal(line);
            excerpt.text.push('\n');
        }
        Some(excerpt)
    }
}

/// Finds columns as editors count them, and reads each file once.
#[derive(Default)]
pub struct Columns(Sources);

impl Columns {
    /// Those of the call at a location, in UTF-16 code units from 1. A compiler counts bytes, so it takes the source.
    pub fn of_call(&mut self, location: &Location) -> Option<Range<usize>> {
        let line = self.0.at(location)?.line(location.line)?;
        let (call, units) = (call_around(line, location.column), |end| line[..end].encode_utf16().count() + 1);
        (!call.is_empty()).then(|| units(call.start)..units(call.end))
    }
}

pub fn read_file(path: &Path) -> Option<String> {
    // Merely opening a pipe or a device may block or act. Files in /proc that block claim to be empty.
    let size = path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?.len();
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(size).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The call that a column points into, or else the whole line.
pub fn call_around(line: &str, column: Option<u32>) -> Range<usize> {
    let call = column.and_then(|column| call_at(line, (column as usize).checked_sub(1)?));
    call.unwrap_or_else(|| line.trim_end().len() - line.trim().len()..line.trim_end().len())
}

/// Compilers point at the callee's name, or at either bracket.
fn call_at(line: &str, at: usize) -> Option<Range<usize>> {
    let is_callee = |character: char| character.is_alphanumeric() || "_.:->".contains(character);
    let open = match line.get(at..)?.as_bytes().first()? {
        b')' => at - closing(line[..=at].bytes().rev(), b')', b'(')?,
        _ => line.len() - line[at..].trim_start_matches(is_callee).trim_start().len(),
    };
    let start = line[..open.min(at)].trim_end_matches(is_callee).len();
    let length = line[open..].starts_with('(').then(|| closing(line[open..].bytes(), b'(', b')'))?;
    Some(start..length.map_or(line.trim_end().len(), |length| open + length + 1))
}

/// The index of the bracket that matches the first.
fn closing(mut bytes: impl Iterator<Item = u8>, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0;
    bytes.position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn underlines_the_call() {
        for (line, column, call) in [
            ("  lock(&a); lock(&(b));", Some(13), "lock(&(b))"),
            ("  this->mutex.lock();", Some(19), "this->mutex.lock()"),
            ("  guard<mutex> mine(a), theirs(b);", Some(33), "theirs(b)"),
            ("  lock (first,", Some(3), "lock (first,"),
            ("  }  ", Some(3), "}"),
            ("  lock(&a);", None, "lock(&a);"),
            ("  lock(&a);", Some(99), "lock(&a);"),
            ("é(a)", Some(2), "é(a)"),
            ("   ", Some(1), ""),
        ] {
            assert_eq!(&line[call_around(line, column)], call);
        }
    }

    #[test]
    fn reads_only_lines_that_regular_files_of_sane_size_have() {
        let folder = tempfile::tempdir().unwrap();
        let read = |name: &str, line| {
            let location = Location { file: folder.path().join(name), line, column: None };
            Excerpt::read(&[&location]).map(|excerpt| excerpt.text)
        };
        std::fs::write(folder.path().join("dos.c"), "\u{feff}one\r\ntwo\x1b\r\n").unwrap();
        std::fs::write(folder.path().join("huge.c"), "one\n").unwrap();
        File::options().write(true).open(folder.path().join("huge.c")).unwrap().set_len(LARGEST_FILE + 1).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(folder.path().join("pipe.c")).status().unwrap().success());
        assert_eq!(read("dos.c", 1).unwrap(), "one\n");
        assert_eq!(read("dos.c", 2).unwrap(), "two\\u{1b}\n");
        assert_eq!([read("dos.c", 3), read("huge.c", 1), read("pipe.c", 1), read("gone.c", 1)], [const { None }; 4]);
    }
}
