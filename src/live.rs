//! Watches programs under the specs, from loading them to the exit status.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use agent::{Exit, Observer};
use language::spec::Spec;
use monitor_core::Monitor;
use probes::{Options, Plan, Reach};

use crate::cli::{Reporting, Specs, Watching};
use crate::confirm::{self, FirstRun};
use crate::destination::Destination;
use crate::estimate;
use crate::failure::Failure;
use crate::graph::Saving;
use crate::inputs::is_in_use;
use crate::observer::{RunObserver, Setup};
use crate::reactions;
use crate::recording::{Recorder, Sink};
use crate::report::Reporter;

const STREAM: &str = "standard error";

/// What is watched.
pub struct Subject {
    /// Whether it was there before the run.
    pub is_running: bool,
    pub reach: Reach,
    pub program: Option<PathBuf>,
    /// Other files that it may need.
    pub files: Vec<PathBuf>,
    /// The program and its arguments, if it is launched.
    pub command: Vec<OsString>,
}

impl Subject {
    fn name(&self) -> String {
        match (&self.command[..], &self.program) {
            ([], Some(program)) => program.canonicalize().unwrap_or_else(|_| program.clone()).display().to_string(),
            ([], None) if self.reach == Reach::Cgroup => "a control group".into(),
            ([], None) => "the whole system".into(),
            (command, _) => command.join(" ".as_ref()).display().to_string(),
        }
    }
}

/// All that can be refused is refused before `watch` is called, which returns the status of a run with no findings.
pub fn run(
    specs: &Specs,
    reporting: &Reporting,
    watching: &Watching,
    subject: Subject,
    watch: impl FnOnce(Plan, Arc<dyn Observer>) -> Result<Exit, Failure>,
) -> Result<Exit, Failure> {
    let Watching {
        backend,
        only_exe,
        events,
        record,
        save_graph,
        profile_locks,
        on_deadlock,
        confirm,
        monitoring,
        overhead,
        service,
    } = watching;
    reporting.allow_events(*events)?;
    let spec = specs.load()?;
    require_pointcuts(&spec)?;
    let mut monitor = Monitor::leaving_races(&spec).map_err(|refusal| Failure::refused(&spec, &refusal))?;
    estimate::prepare(
        (&spec, &mut monitor),
        reporting.model.as_deref(),
        None,
        [&reporting.output, record, save_graph],
    )?;
    reporting.memory.impose(spec.events.iter().any(|event| event.pointcut.is_some()))?;
    let options = Options {
        backend: (*backend).into(),
        times: *events || record.is_some(),
        stacks: record.is_some(),
        attaches: subject.is_running,
        keeps_pid: service.keep_pid,
        reach: subject.reach,
        profiled: *profile_locks,
    };
    let mut plan = Plan::new(&spec, options)?;
    reactions::hold(&mut plan, &monitor)?;
    overhead.limit(&mut plan, &spec, *on_deadlock);
    reporting.spare(spec.files.iter().chain(&subject.program).map(PathBuf::as_path))?;
    reporting.triaging.spare([record, save_graph])?;
    let telemetry = monitoring.open(&spec, subject.program.as_deref(), reporting, service.keep_pid)?;
    let mut printer = reporting.printer(STREAM, std::io::stderr())?;
    printer.introduce(|| subject.name(), &spec);
    printer.telemetry.clone_from(&telemetry);
    // A launched program waits for whoever reads about it, and a service or one that was running must not.
    let is_spared = plan.spares_processes();
    let reporter = Reporter::new(if is_spared { printer.spooled() } else { printer });
    let used = subject.files.iter().chain(&subject.program).chain(&reporting.output).map(PathBuf::as_path);
    let with_record = used.clone().chain(record.as_deref());
    let saving = save_graph.as_deref().map(|path| Saving::of_run(path, (&spec, &reporter), with_record)).transpose()?;
    let recorder = record.as_deref().map(|path| recorder(path, &spec, used, is_spared)).transpose()?;
    let setup = Setup {
        optional_specs: specs.optional_files(),
        chosen: only_exe.chosen(),
        recorder: recorder.clone(),
        on_deadlock: *on_deadlock,
        telemetry,
        ..Setup::of(&spec, &plan, *events)
    };
    let observer = Arc::new(RunObserver::new(&spec, setup, monitor, reporter));

    let start = Instant::now();
    let exit = match &saving {
        Some(saving) if service.keep_pid => saving.while_running(observer.reporter(), || watch(plan, observer.clone())),
        _ => watch(plan, observer.clone()),
    };

    let exit = exit.inspect_err(|_| {
        observer.reporter().withdraw();
        recorder.iter().for_each(|recorder| recorder.abandon());
    })?;
    if *confirm {
        let first =
            FirstRun { spec: &spec, backend: options.backend, command: &subject.command, took: start.elapsed(), exit };
        confirm::run(&first, observer.reporter());
    }
    let outcome = observer.finish();
    // The process is about to end, and freeing millions of slices takes time.
    std::mem::forget(observer);
    let saved = saving.map(Saving::finish).transpose();
    if let Some((recorder, path)) = recorder.zip(record.clone()) {
        recorder.finish().map_err(|cause| Failure::NoRecording { path, cause })?;
    }
    saved.and_then(|_| reporting.exit(STREAM, outcome, exit))
}

/// It takes the place of no standard stream, nor of a file that is `used`.
fn recorder<'a>(
    path: &Path,
    spec: &'a Spec,
    used: impl Iterator<Item = &'a Path>,
    is_spooled: bool,
) -> Result<Arc<Recorder>, Failure> {
    if is_in_use(path, used.chain(spec.files.iter().map(PathBuf::as_path))) {
        let message = format!("the recording would overwrite `{}`, which this run uses", path.display());
        return Err(Failure::Refused { message, help: "name another file with --record".into() });
    }
    let (stream, draft) =
        Destination::streaming(path).map_err(|cause| Failure::NoRecording { path: path.into(), cause })?;
    let sink = if is_spooled { Sink::spooled(stream) } else { Sink::Direct(stream) };
    Ok(Arc::new(Recorder::new(sink, draft, spec)))
}

/// A property would judge half a story if one of its events came only from trace files.
fn require_pointcuts(spec: &Spec) -> Result<(), Failure> {
    for property in spec.consumers() {
        for event in property.events().map(|event| &spec.events[event.0]).filter(|event| event.derivation.is_none()) {
            if event.is_of_watch() && event.pointcut.is_none() {
                let help = "write a spec with `import races` and a line such as `watch balance`".into();
                return Err(Failure::Refused {
                    message: format!("`{}` has no variable to watch", property.name),
                    help,
                });
            }
            if let (None, Some(origin)) = (&event.pointcut, &event.origin) {
                let message =
                    format!("`{}` needs the event `{}`, which no program can raise", property.name, event.name);
                let help = "say when it happens, as in `= call f(x)`, or check a trace file with `rvtrace check`";
                return Err(Failure::in_spec(spec, origin, &message, help));
            }
        }
    }
    Ok(())
}
