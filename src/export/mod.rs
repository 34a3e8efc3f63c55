//! `rvtrace export`: a recording as the JSON trace events that Perfetto opens.
//!
//! It is read twice. A check finds its violations, and then each item becomes events as it is read.

mod events;
mod findings;
mod locks;
mod spans;
mod tracks;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;

use agent::Exit;
use clap::Args;
use language::spec::Spec;
use serde_json::json;

use crate::cli::Specs;
use crate::destination::Destination;
use crate::failure::Failure;
use crate::inputs;
use crate::printout::warn;
use crate::recording::items::Item;
use crate::recording::{Damage, Unreadable, Visit, Walk, is_recording};
use crate::report::{Caveat, Resolver, with_deep_stack};
use events::Events;
use findings::Findings;
use locks::Locks;
use tracks::{Place, Tracks};

/// The arguments of `rvtrace export`.
#[derive(Debug, Args)]
pub struct Export {
    /// A spec whose violations are marked, and whose pointcuts give spans; may be repeated [default: locks]
    #[arg(long = "spec", value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// The file to write, for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// A file that --record wrote
    recording: PathBuf,
}

struct Exporter {
    tracks: Tracks,
    resolver: Resolver,
    events: Events,
    locks: Locks,
}

impl Export {
    pub fn run(&self) -> Result<Exit, Failure> {
        with_deep_stack(|| self.export()).map_err(|cause| self.unwritable(cause))?
    }

    fn export(&self) -> Result<Exit, Failure> {
        let mut walk = self.open()?;
        let is_default = self.specs.is_empty() && !walk.header.locks.is_empty();
        let specs = Specs { roots: if is_default { vec!["locks".into()] } else { self.specs.clone() } };
        let spec = (!specs.roots.is_empty()).then(|| specs.load()).transpose()?;
        let inputs = spec.iter().flat_map(|spec| &spec.files).chain([&self.recording]);
        inputs::spare(Some(&self.output), inputs.map(PathBuf::as_path))?;
        let destination = Destination::open(&self.output).map_err(|cause| self.unwritable(cause))?;
        let is_judged = |spec: &Spec| {
            !spec.properties.is_empty() || spec.locks.iter().any(|lock| walk.header.locks.contains(&lock.name))
        };
        let findings =
            spec.as_ref().is_some_and(is_judged).then(|| Findings::of(specs, &self.recording)).transpose()?;

        let (tracks, resolver, locks) = Default::default();
        let mut exporter = Exporter { tracks, resolver, locks, events: Events::new(&walk.header, spec.as_ref()) };
        let mut damage = None;
        let written = destination.write_whole(|out| {
            out.write_all(tracks::OPENING.as_bytes())?;
            while walk.frame(|visit| exporter.add(visit)).map_err(|cause| stop(&mut damage, cause))? {
                exporter.tracks.write_out(out)?;
            }
            exporter.finish(walk.is_complete, findings, out)
        });
        damage.map_or(Ok(()), |cause| Err(self.unreadable(cause)))?;
        written.map_err(|cause| self.unwritable(cause))?;
        if !walk.is_complete {
            let message = format!("the recording `{}` was cut short, and so is its export", self.recording.display());
            warn(&Caveat { message, help: None });
        }
        Ok(Exit::Status(0))
    }

    fn open(&self) -> Result<Walk<BufReader<File>>, Failure> {
        let refuse = |cause: &str, help: &str| Failure::Refused {
            message: format!("cannot export `{}`, since {cause}", self.recording.display()),
            help: help.into(),
        };
        let unreadable = |cause: io::Error| self.unreadable(cause.into());
        if self.recording.as_os_str() == "-" || !self.recording.metadata().map_err(unreadable)?.is_file() {
            return Err(refuse("it is no regular file", "a recording is read twice, so save it to a file first"));
        }
        let mut file = BufReader::new(File::open(&self.recording).map_err(unreadable)?);
        if !is_recording(file.fill_buf().map_err(unreadable)?) {
            return Err(refuse("it is no recording", "`rvtrace --record FILE -- PROGRAM` makes one"));
        }
        Walk::open(file).map_err(|cause| self.unreadable(cause))
    }

    fn unreadable(&self, cause: Unreadable) -> Failure {
        Failure::BadRecording { name: self.recording.to_string_lossy().into(), cause }
    }

    fn unwritable(&self, cause: io::Error) -> Failure {
        Failure::unwritable(Some(&self.output), "", cause)
    }
}

/// Keeps why a recording cannot be read, and gives what ends the writing.
fn stop(kept: &mut Option<Unreadable>, cause: Unreadable) -> io::Error {
    *kept = Some(cause);
    io::ErrorKind::InvalidData.into()
}

impl Exporter {
    fn add(&mut self, visit: Visit<'_>) -> Result<(), Damage> {
        let Self { tracks, resolver, events, locks } = self;
        let mut say = |category, message: &str, help| {
            tracks.mark(Place::Run, visit.time, (category, message), &json!({ "help": help }));
        };
        match &visit.item {
            Item::Entry(_, entry) => return events.add(entry, &visit, tracks, resolver),
            Item::Process(..) => return locks.add(visit, tracks, resolver),
            Item::LockCaveat(message, help) | Item::Caveat(message, help) => say("caveat", message, help.as_ref()),
            Item::Remark(message, help) => say("remark", message, help.as_ref()),
            Item::Unprobed { function, reason, cure, .. } => {
                say("caveat", &format!("`{function}` was not probed: {reason}"), Some(cure));
            }
            Item::Shed { .. } => say("caveat", "some probes were shed, so their events stop", None),
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self, is_complete: bool, findings: Option<Findings>, out: &mut dyn Write) -> io::Result<()> {
        let end = self.tracks.end();
        findings.map_or(Ok(()), |findings| findings.mark(end, &mut self.tracks, out))?;
        if !is_complete {
            self.tracks.mark(Place::Run, end, ("caveat", "the recording was cut short here"), &json!({}));
        }
        self.tracks.write_out(out)?;
        out.write_all(tracks::CLOSING.as_bytes())
    }
}
