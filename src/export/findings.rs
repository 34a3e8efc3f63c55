//! Checks a recording, and marks what that finds.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::tracks::{Place, Tracks};
use crate::cli::{Check, Reporting, Specs};
use crate::failure::Failure;
use crate::report::Form;

/// A JSON report, in a file that has no name.
pub struct Findings(File);

impl Findings {
    pub fn of(specs: Specs, recording: &Path) -> Result<Self, Failure> {
        let unwritable = |cause| Failure::unwritable(Some(&std::env::temp_dir()), "", cause);
        let folder = tempfile::tempdir().map_err(unwritable)?;
        let report = folder.path().join("report.json");
        let reporting = Reporting { format: Form::Json, output: Some(report.clone()), ..Reporting::default() };
        crate::check::run(&Check { specs, reporting, trace: recording.into(), ..Check::default() })?;
        File::open(report).map(Self).map_err(unwritable)
    }

    /// One that no event with a time completed goes at the `end`.
    pub fn mark(self, end: u64, tracks: &mut Tracks, out: &mut dyn Write) -> io::Result<()> {
        for line in BufReader::new(self.0).lines() {
            let record: Value = serde_json::from_str(&line?)?;
            let Some(category @ ("violation" | "match")) = record["type"].as_str() else { continue };
            let witness = record["witness"].as_array().map_or(&[][..], Vec::as_slice);
            let last = witness.last().filter(|_| !record["event_index"].is_null()).unwrap_or(&Value::Null);
            let time = last["time"].as_f64().map_or(end, |seconds| (seconds * 1e9).round() as u64);
            let number = |id: &Value| id.as_i64().and_then(|id| i32::try_from(id).ok());
            let place = match (number(&record["pid"]), number(&last["tid"]).filter(|_| last["time"].is_number())) {
                (Some(pid), Some(tid)) => Place::Thread(pid, tid),
                (Some(pid), None) => Place::Process(pid),
                (None, _) => Place::Run,
            };
            let text = |field: &str| record[field].as_str().unwrap_or_default();
            let level = if category == "match" { category } else { text("severity") };
            let args = json!({
                "bindings": record["bindings"],
                "witness": Vec::from_iter(witness.iter().map(|step| &step["label"])),
                "notes": record["notes"],
                "help": record["help"],
            });
            tracks.mark(place, time, (category, &format!("{level}[{}]: {}", text("property"), text("message"))), &args);
            tracks.write_out(out)?;
        }
        Ok(())
    }
}
