//! Gathers the findings of a run, and writes them to the file that `--save-baseline` names.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::baseline::Tally;
use super::essence::{Essence, Place};
use super::file::read;
use super::format::{self, Entry};
use crate::destination::Destination;
use crate::failure::Failure;
use crate::report::{Caveat, count};

pub struct Saving {
    path: PathBuf,
    destination: Destination,
    found: BTreeMap<Essence, Tally>,
}

impl Saving {
    /// Refuses a path that cannot be written, or that leads to another kind of file.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        require_replaceable(path)?;
        let destination = Destination::open(path).map_err(|cause| unwritable(path, &cause))?;
        Ok(Self { path: path.into(), destination, found: BTreeMap::new() })
    }

    pub fn add(&mut self, essence: Essence, place: Place) {
        self.found.entry(essence).or_default().add(place);
    }

    pub fn remarks(&self) -> Vec<Caveat> {
        let total = count(self.found.values().map(|tally| tally.count).sum(), "finding");
        let mut remarks = vec![Caveat { message: format!("saving {total} to `{}`", self.path.display()), help: None }];
        if self.found.keys().any(Essence::has_offsets) {
            let message = "some are in code without symbols, so they are known only for as long as it stays put".into();
            remarks.push(Caveat { message, help: Some("keep the symbols, or install the debug files".into()) });
        }
        remarks
    }

    pub fn refuse(self) -> Failure {
        unsaved(&self.path, "nothing was watched", "the warnings above say why")
    }

    pub fn write(self, is_report_whole: bool) -> Result<(), Failure> {
        let Self { path, destination, found } = self;
        if !is_report_whole {
            return Err(unsaved(&path, "the report was cut short", "let the report be written to its end"));
        }
        // The program may have made a file of that name.
        require_replaceable(&path)?;
        let entries = found.into_iter().map(|(essence, tally)| Entry::new(essence, tally.count));
        destination.write_whole(|out| format::write(entries, out)).map_err(|cause| unwritable(&path, &cause))
    }
}

fn require_replaceable(path: &Path) -> Result<(), Failure> {
    let objection = match path.is_file().then(|| read(path)) {
        Some(Ok(text)) => format::objection(&text),
        Some(Err(cause)) => Some(cause.to_string()),
        None => None,
    };
    let refusal = |why| unsaved(path, &format!("the file is there, and {why}"), "delete it, or name another file");
    objection.map(refusal).map_or(Ok(()), Err)
}

fn unwritable(path: &Path, cause: &io::Error) -> Failure {
    let help = match cause.kind() {
        io::ErrorKind::StorageFull => "free some space, or name another file with --save-baseline",
        io::ErrorKind::AlreadyExists => "name another file with --save-baseline",
        _ => "name a file in a folder that you can write with --save-baseline",
    };
    unsaved(path, &cause.to_string(), help)
}

fn unsaved(path: &Path, cause: &str, help: &str) -> Failure {
    Failure::Refused { message: format!("cannot save the baseline `{}`: {cause}", path.display()), help: help.into() }
}
