//! Writes a graph to the file that `--save-graph` names.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use language::spec::Spec;

use super::{Merged, format};
use crate::destination::Destination;
use crate::failure::Failure;
use crate::inputs::is_in_use;
use crate::locks::classes::Task;
use crate::mutex::lock;
use crate::report::{Caveat, Reporter};

/// Most of a graph is known soon after the start, so the rests between saves begin short and grow.
const FIRST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(60);

/// A graph has the program's names and paths, so it is as private as a recording.
pub struct Saving {
    path: PathBuf,
    destination: Destination,
    graph: Arc<Mutex<Merged>>,
}

impl Saving {
    /// Refuses a path that cannot be written, or that leads to one of the files that are `used`.
    pub fn open<'a>(path: &Path, used: impl Iterator<Item = &'a Path>) -> Result<Self, Failure> {
        if is_in_use(path, used) {
            let message = format!("the graph would overwrite `{}`, which this run uses", path.display());
            return Err(Failure::Refused { message, help: "name another file with --save-graph".into() });
        }
        let destination = Destination::open(path).map_err(|cause| unwritable(path, &cause))?;
        Ok(Self { path: path.into(), destination, graph: Arc::default() })
    }

    /// As [`Self::open`], for the graph of a run under `spec`.
    pub fn of_run<'a>(
        path: &Path,
        (spec, reporter): (&'a Spec, &Reporter),
        used: impl Iterator<Item = &'a Path>,
    ) -> Result<Self, Failure> {
        if spec.locks.is_empty() {
            let message = "there is no graph to save, since no locks are watched".into();
            return Err(Failure::Refused { message, help: "add `--spec locks`".into() });
        }
        let saving = Self::open(path, used.chain(spec.files.iter().map(PathBuf::as_path)))?;
        let mut settings = reporter.class_settings();
        settings.saves_graph = true;
        Ok(Self { graph: Arc::clone(settings.graph.get_or_insert_default()), ..saving })
    }

    /// Keeps a file up to date during a run that may never end well, as that of a service.
    pub fn while_running<T>(&self, reporter: &Reporter, run: impl FnOnce() -> T) -> T {
        let (running, ended) = mpsc::channel::<()>();
        let keep_saving = move || {
            let (mut rest, mut unsaved) = (FIRST_REST, None);
            while ended.recv_timeout(rest) == Err(RecvTimeoutError::Timeout) {
                rest = LONGEST_REST.min(2 * rest);
                let (sender, changed) = mpsc::sync_channel(1);
                reporter.classes(Task::Snapshot(sender));
                let Some(graph) = changed.recv().ok().or(unsaved.take()) else { continue };
                unsaved = self.write(&graph).err().map(|failure| {
                    reporter.caveat(Caveat { message: failure.to_string(), help: None });
                    graph
                });
            }
        };
        thread::scope(|scope| {
            let _running = running;
            let _ = self.destination.is_file().then(|| thread::Builder::new().spawn_scoped(scope, keep_saving));
            run()
        })
    }

    /// Writes the graph of the run, once its report has ended.
    pub fn finish(self) -> Result<(), Failure> {
        let graph = std::mem::take(&mut *lock(&self.graph));
        self.write(&graph)
    }

    pub fn write(&self, graph: &Merged) -> Result<(), Failure> {
        self.destination.write_whole(|out| format::write(graph, out)).map_err(|cause| unwritable(&self.path, &cause))
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> Failure {
    let help = match cause.kind() {
        io::ErrorKind::StorageFull => "free some space, or name another file with --save-graph",
        _ => "name a file in a folder that you can write with --save-graph",
    };
    Failure::Refused { message: format!("cannot write the graph `{}`: {cause}", path.display()), help: help.into() }
}
