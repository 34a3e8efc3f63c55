//! A baseline as a file: a header, and then an entry on each line, in order.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::essence::Essence;
use super::file::{bad_line, lines};
use crate::failure::Failure;
use crate::inputs::json_fault;
use crate::report::{Severity, in_json};

const VERSION: u64 = 1;
const SAVE_AGAIN: &str = "mend or delete the line, or save the file anew with --save-baseline and no --baseline";

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Header {
    RvtraceBaseline { version: u64 },
}

/// The findings that have one essence.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub property: String,
    pub what: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub holders: BTreeSet<String>,
    pub severity: Severity,
    /// How many there are.
    pub count: u64,
    pub fingerprint: String,
}

impl Entry {
    pub fn new(essence: Essence, count: u64) -> Self {
        let fingerprint = essence.fingerprint();
        let Essence { property, what, severity, holders } = essence;
        Self { property, what, holders, severity, count, fingerprint }
    }

    fn essence(&self) -> Essence {
        let Self { property, what, holders, severity, .. } = self;
        Essence { property: property.clone(), what: what.clone(), severity: *severity, holders: holders.clone() }
    }
}

pub fn write(entries: impl Iterator<Item = Entry>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", serde_json::to_string(&Header::RvtraceBaseline { version: VERSION })?)?;
    { entries }.try_for_each(|entry| writeln!(out, "{}", in_json(serde_json::to_string(&entry)?)))
}

/// Each entry with its line. Baselines may follow each other, as `cat` joins them.
pub fn read(name: &str, text: &str) -> Result<Vec<(usize, Entry)>, Failure> {
    let no_baseline =
        |number| bad_line(name, number, "this is no baseline", "`rvtrace --save-baseline FILE -- PROGRAM` saves one");
    let (mut entries, mut has_header) = (Vec::new(), false);
    for line in lines(name, text) {
        let (number, line) = line?;
        match version(line) {
            Some(VERSION) => has_header = true,
            Some(version) => {
                let cause = format!("the baseline has format {version}, and this rvtrace reads format {VERSION}");
                return Err(bad_line(name, number, &cause, "use the rvtrace that wrote it, or a later one"));
            }
            None if !has_header => return Err(no_baseline(number)),
            None => entries.push((number, entry(line).map_err(|cause| bad_line(name, number, &cause, SAVE_AGAIN))?)),
        }
    }
    if has_header { Ok(entries) } else { Err(no_baseline(1)) }
}

/// Why a file must not be replaced by a baseline. One that is damaged past its header may be.
pub fn objection(text: &str) -> Option<String> {
    let first = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with("<<<<<<<"))?;
    match version(first) {
        Some(..=VERSION) => None,
        Some(version) => Some(format!("it has format {version}, of a later rvtrace")),
        None => Some("it is no baseline".into()),
    }
}

fn version(line: &str) -> Option<u64> {
    serde_json::from_str(line).ok().map(|Header::RvtraceBaseline { version }| version)
}

/// What a reviewer reads must be what is excused.
fn entry(line: &str) -> Result<Entry, String> {
    let entry: Entry =
        serde_json::from_str(line).map_err(|error| format!("the entry is damaged: {}", json_fault(&error)))?;
    match entry.essence().fingerprint() {
        own if own == entry.fingerprint => Ok(entry),
        own => Err(format!("the entry has been changed: the fingerprint of what it says is {own}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIXTURE: &str = include_str!("../../tests/baselines/version_1.baseline");

    #[test]
    fn the_first_format_is_read_and_written_as_it_was() {
        let (entries, mut written) = (read("fixture", FIXTURE).unwrap(), Vec::new());
        write(entries.into_iter().map(|(_, entry)| entry), &mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), FIXTURE);
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_refused_or_has_fewer_entries() {
        let all = read("fixture", FIXTURE).unwrap().len();
        for end in 0..FIXTURE.len() - 1 {
            assert!(read("fixture", &FIXTURE[..end]).ok().is_none_or(|entries| entries.len() < all));
        }
    }
}
