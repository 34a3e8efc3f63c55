//! Reads the text of a baseline or of suppressions.

use std::io::{self, Read};
use std::path::Path;

use crate::failure::Failure;
use crate::inputs::open_text;

const MOST_BYTES: u64 = 64 << 20;

/// A comment may be in any encoding.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if open_text(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it has over {} MiB", MOST_BYTES >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines that are not blank, with their numbers. It refuses what a merge has left unresolved.
pub fn lines<'a>(name: &'a str, text: &'a str) -> impl Iterator<Item = Result<(usize, &'a str), Failure>> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).map(move |(number, line)| {
        match ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
            true => Err(bad_line(name, number, "this is the marker of a merge conflict", MERGE)),
            false => Ok((number, line)),
        }
    })
}

const MERGE: &str = "resolve the conflict; to keep the lines of both sides, delete only the markers";

pub fn bad_line(name: &str, number: usize, cause: &str, help: &str) -> Failure {
    Failure::Refused { message: format!("{name}:{number}: {cause}"), help: help.into() }
}
