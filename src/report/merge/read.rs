//! Finds the records in a file, which may be a capture of standard error with the program's own lines in it.

use std::path::Path;

use serde::de::IgnoredAny;

use crate::failure::Failure;
use crate::inputs::{json_fault, name};
use crate::report::saved::Record;
use crate::trace::{self, BadRecord, Fault};

/// How rvtrace starts each record.
const START: &str = "{\"type\":\"";
/// A line that claims one of these types is an error if it cannot be read. Passing it over could hide a finding.
const VITAL: [&str; 6] = ["violation", "match", "known", "suppressed", "caveat", "summary"];
const HELP: &str = "give it what `--format json --output FILE` wrote, with one object a line";

/// What a file has had so far.
#[derive(Default)]
pub struct Reading {
    pub records: u64,
    /// The lines that are no records.
    pub strays: u64,
    pub first_stray: u64,
    /// A record that breaks off, which is no fault if nothing follows.
    torn: Option<(u64, String)>,
}

/// What becomes of a record that is well formed.
pub type Taken = serde_json::Result<bool>;

/// `take` returns whether a record is one of rvtrace's.
pub fn file(path: &Path, mut take: impl FnMut(Record, &str) -> Taken) -> Result<Reading, Failure> {
    let refused = |message, help: &str| Failure::Refused { message, help: help.into() };
    let name = name(path);
    let file = crate::inputs::open(path).map_err(|cause| {
        refused(
            format!("cannot read the report `{name}`: {cause}"),
            "name a file that you can read, or `-` for standard input",
        )
    })?;
    let (mut reading, mut bad) = (Reading::default(), None);
    let read = trace::each_line(file, |number, line| {
        bad = reading.line(number, line.trim(), &mut take).err();
        bad.is_none()
    });
    match (read, bad) {
        (Err(BadRecord { line, fault }), _) => {
            let help = if matches!(fault, Fault::Unreadable(_)) { fault.help() } else { HELP };
            Err(refused(format!("{name}:{line}: {fault}"), help))
        }
        (_, Some((line, cause))) => Err(refused(format!("{name}:{line}: {cause}"), HELP)),
        _ if reading.records == 0 && reading.strays > 0 => {
            Err(refused(format!("{name}:{}: no line is a record of a JSON report", reading.first_stray), HELP))
        }
        _ => Ok(reading),
    }
}

/// For a file with nothing in it.
pub fn empty(path: &Path) -> Failure {
    Failure::Refused { message: format!("the report `{}` has no record", name(path)), help: HELP.into() }
}

impl Reading {
    fn line(&mut self, number: u64, line: &str, take: impl FnOnce(Record, &str) -> Taken) -> Result<(), (u64, String)> {
        if line.is_empty() {
            return Ok(());
        } else if let Some(torn) = self.torn.take() {
            return Err(torn);
        }
        // The program may have left a line of its own unfinished.
        let start = line.find(START).filter(|&start| start == 0 || serde_json::from_str::<IgnoredAny>(line).is_err());
        let record = &line[start.unwrap_or(0)..];
        match Record::parse(record).and_then(|parsed| take(parsed, record)) {
            Ok(true) => self.records += 1,
            Err(error) if is_vital(record) => {
                if !error.is_eof() {
                    return Err((number, format!("the record cannot be read: {}", json_fault(&error))));
                }
                self.torn = Some((number, "the record breaks off".into()));
            }
            _ => {
                self.first_stray = if self.strays == 0 { number } else { self.first_stray };
                self.strays += 1;
            }
        }
        Ok(())
    }
}

/// It may have been through a tool that orders or spaces the fields in its own way.
fn is_vital(record: &str) -> bool {
    let kinds =
        record.split("\"type\"").skip(1).filter_map(|rest| rest.trim_start_matches([':', ' ']).split('"').nth(1));
    let is_own = |kind| record.starts_with(START) || record.contains("\"property\"") || kind == "summary";
    record.starts_with('{') && kinds.take(1).any(|kind| VITAL.contains(&kind) && is_own(kind))
}
