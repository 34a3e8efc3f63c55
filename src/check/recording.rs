//! Checks a recording, with the observer that checks a running program.

use std::io::Read;

use agent::Exit;
use language::spec::Spec;
use monitor_core::Monitor;

use super::STREAM;
use crate::cli::Check;
use crate::failure::Failure;
use crate::graph::Saving;
use crate::observer::{RunObserver, Setup};
use crate::properties::Options;
use crate::reactions::Source;
use crate::recording::Replay;
use crate::report::{Caveat, Printer, Reporter};

pub fn run(
    Check { specs, reporting, events, save_graph, debugging, trace, .. }: &Check,
    (mut spec, monitor): (Spec, Monitor),
    (name, source): (&str, impl Read),
    printer: Printer,
) -> Result<Exit, Failure> {
    if spec.properties.is_empty() && spec.locks.is_empty() && !events {
        return Err(Failure::NoProperties);
    }
    let unreadable = |cause| Failure::BadRecording { name: name.into(), cause };
    let (replay, optional_specs) = (Replay::open(source).map_err(unreadable)?, specs.optional_files());
    let replay = replay.with_debug_files(debugging.open()?);
    let fit = replay.fit(&mut spec, &optional_specs)?;
    let setup = Setup {
        judging: Options { has_times: true, prints_events: *events, source: Source::Recording },
        optional_specs,
        ..Setup::default()
    };
    let reporter = Reporter::new(printer);
    let used = reporting.output.as_deref().into_iter().chain([&**trace]);
    let saving = save_graph.as_deref().map(|path| Saving::of_run(path, (&spec, &reporter), used)).transpose()?;
    Source::Recording.remark(&spec).into_iter().for_each(|remark| reporter.remark(remark));
    let observer = RunObserver::new(&spec, setup, monitor, reporter);

    let is_complete = replay.play(&fit, &observer).inspect_err(|_| observer.abandon()).map_err(unreadable)?;

    let outcome = if is_complete {
        observer.finish()
    } else {
        observer.finish_prefix(Caveat {
            message: format!("the recording `{name}` was cut short, so what is pending at its end does not fail"),
            help: Some("rvtrace was killed or ran out of space, or is still writing it".into()),
        })
    };
    // The process is about to end, and freeing millions of slices takes time.
    std::mem::forget(observer);
    saving.map(Saving::finish).transpose()?;
    reporting.exit(STREAM, outcome, Exit::Status(0))
}
