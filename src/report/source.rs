//! The lines of source that a report shows, and the calls in them.

use std::ops::Range;

use symbols::Location;

use super::escape;
use super::sources::Sources;

/// Escaped lines of one file.
pub struct Excerpt {
    pub first_line: usize,
    pub text: String,
    /// For each location, the call that it points at within `text`.
    pub calls: Vec<Range<usize>>,
}

impl Excerpt {
    /// The lines from the first of `locations` to the last, which are all in one file.
    pub fn read(locations: &[&Location], sources: &mut Sources) -> Option<Self> {
        let source = sources.at(locations.first()?)?;
        let numbers = locations.iter().map(|location| location.line);
        let (first, last) = (numbers.clone().min()?, numbers.max()?);
        let mut excerpt = Self { first_line: first as usize, text: String::new(), calls: vec![0..0; locations.len()] };
        for number in first..=last {
            let line = source.line(number)?;
            let position = |offset| excerpt.text.len() + escape::for_terminal(&line[..offset]).len();
            for (location, call) in locations.iter().zip(&mut excerpt.calls) {
                if location.line == number {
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
    use std::fs::File;

    use super::*;
    use crate::report::sources::LARGEST_FILE;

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
            Excerpt::read(&[&location], &mut Sources::default()).map(|excerpt| excerpt.text)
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
