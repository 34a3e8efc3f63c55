//! The traces that something is learned from. Each can be read many times, in any format that `check` reads.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};

use language::spec::Spec;
use monitor_core::Monitor;

use crate::check;
use crate::failure::Failure;
use crate::inputs;
use crate::observer::{RunObserver, Setup};
use crate::printout::warn;
use crate::properties::Options;
use crate::recording::{Replay, is_recording};
use crate::report::{Caveat, Format, Output, Printer, Reporter, doubts, misspelling};
use crate::trace::{self, Census};

pub struct Trace {
    path: PathBuf,
    pub name: String,
    /// What came out of a pipe.
    copy: Option<File>,
}

/// What came of reading a trace.
pub struct Played {
    /// Whether it has its end.
    pub is_complete: bool,
    /// The names of the properties that it violates.
    pub violated: BTreeSet<String>,
    /// What a check of a recording would warn of.
    caveats: Vec<Caveat>,
    /// `None` for a recording.
    census: Option<Census>,
}

impl Trace {
    /// A pipe is read at once, and kept in a temporary file.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let copy =
            crate::inputs::open(path).and_then(|mut file| match path != Path::new("-") && file.metadata()?.is_file() {
                true => Ok(None),
                false => tempfile::tempfile().and_then(|mut copy| io::copy(&mut file, &mut copy).map(|_| Some(copy))),
            });
        let copy = copy.map_err(|cause| Failure::NoTrace { path: path.into(), cause })?;
        Ok(Self { path: path.into(), name: inputs::name(path), copy })
    }

    fn unreadable(&self, cause: io::Error) -> Failure {
        Failure::NoTrace { path: self.path.clone(), cause }
    }

    /// From its start, with whether it is a recording.
    fn source(&self) -> Result<(BufReader<File>, bool), Failure> {
        let read = |mut file: File| {
            file.rewind()?;
            let mut source = BufReader::new(file);
            let is_recording = is_recording(source.fill_buf()?);
            Ok((source, is_recording))
        };
        let file = self.copy.as_ref().map_or_else(|| File::open(&self.path), File::try_clone);
        file.and_then(read).map_err(|cause| self.unreadable(cause))
    }

    /// `None` if it is no recording.
    pub fn replay(&self) -> Result<Option<Replay<BufReader<File>>>, Failure> {
        let (source, is_recording) = self.source()?;
        let replay = is_recording.then(|| Replay::open(source)).transpose();
        replay.map_err(|cause| Failure::BadRecording { name: self.name.clone(), cause })
    }

    /// Checks it in silence, with a monitor that `prepare` has had first.
    pub fn play(&self, spec: &Spec, prepare: &dyn Fn(&mut Monitor)) -> Result<Played, Failure> {
        let mut spec = Spec { locks: Vec::new(), ..spec.clone() };
        let mut monitor = Monitor::new(&spec).map_err(|refusal| Failure::refused(&spec, &refusal))?;
        prepare(&mut monitor);
        let Some(replay) = self.replay()? else { return self.play_lines(&spec, monitor) };
        // A property is not refused for an event that this recording lacks. It is blind to it.
        let properties = std::mem::take(&mut spec.properties);
        let fit = replay.fit(&mut spec, &BTreeSet::new())?;
        let nowhere =
            Output::open(Some(Path::new("/dev/null")), io::stdout()).map_err(|cause| self.unreadable(cause))?;
        let setup = Setup { judging: Options { has_times: true, ..Options::default() }, ..Setup::default() };
        let observer = RunObserver::new(
            &Spec { properties, ..spec },
            setup,
            monitor,
            Reporter::new(Printer::new(Format::Json, nowhere)),
        );
        let is_complete = replay.play(&fit, &observer).inspect_err(|_| observer.abandon());
        let is_complete = is_complete.map_err(|cause| Failure::BadRecording { name: self.name.clone(), cause })?;
        let cut = Caveat {
            message: "the recording was cut short, so what is live at its end counts for nothing".into(),
            help: None,
        };
        let outcome = if is_complete { observer.finish() } else { observer.finish_prefix(cut) };
        Ok(Played { is_complete, violated: outcome.violated, caveats: outcome.first_caveats, census: None })
    }

    fn play_lines(&self, spec: &Spec, mut monitor: Monitor) -> Result<Played, Failure> {
        let (mut violated, mut has_blind_spots, mut census) = (BTreeSet::new(), false, Census::default());
        for batch in trace::read(spec, self.source()?.0).map_err(|cause| self.unreadable(cause))? {
            has_blind_spots |= !batch.blind_spots().is_empty();
            if let Some(record) = check::feed(&batch, &mut monitor).err().or(batch.failure) {
                return Err(Failure::BadRecord { trace: self.name.clone(), record });
            }
            violated.extend(monitor.violations().iter().map(|violation| violation.property));
            census = batch.census;
        }
        let refused = |message, help: &str| Err(Failure::Refused { message, help: help.into() });
        if census.lost > 0 && !has_blind_spots {
            return refused(format!("`{}` lost events, and does not say where", self.name), "use what --record saves");
        } else if census.records == census.undeclared {
            let message = format!("no record of `{}` is of an event that the spec declares", self.name);
            let help = doubts(spec, &self.name, &census).into_iter().find_map(|doubt| doubt.help);
            return refused(message, &help.unwrap_or_default());
        }
        monitor.finish();
        violated.extend(monitor.violations().iter().map(|violation| violation.property));
        let violated = violated.into_iter().map(|index| spec.properties[index].name.clone()).collect();
        Ok(Played { is_complete: true, violated, caveats: Vec::new(), census: Some(census) })
    }

    /// Gives the warnings that a check of it against `spec` would.
    pub fn warn(&self, spec: &Spec, Played { caveats, census, .. }: &Played) {
        let named =
            |caveat: &Caveat| Caveat { message: format!("{}: {}", self.name, caveat.message), ..caveat.clone() };
        caveats.iter().for_each(|caveat| warn(&named(caveat)));
        if let Some(census) = census {
            census.near_misses.iter().for_each(|near_miss| warn(&misspelling(spec, &self.name, near_miss)));
            doubts(spec, &self.name, census).iter().for_each(|doubt| warn(&named(doubt)));
        }
    }
}

pub fn open(paths: &[PathBuf]) -> Result<Vec<Trace>, Failure> {
    paths.iter().map(|path| Trace::open(path)).collect()
}

/// Only the events of a spec, for a monitor that is only listened to.
pub fn events_of(spec: &Spec) -> Spec {
    Spec { events: spec.events.clone(), sources: spec.sources.clone(), ..Spec::default() }
}
