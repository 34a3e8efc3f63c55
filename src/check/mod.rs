//! Checks a trace file, from loading the specs to the exit status.

mod checksum;
mod crew;
mod division;
mod listing;
mod progress;
mod rapid;
mod recording;
mod supply;

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use agent::Exit;
use monitor_core::shard::{self, Placed, Shard};
use monitor_core::{Answer, BlindSpot, Monitor, Violation};

use crate::cli::Check;
use crate::failure::Failure;
use crate::memory::{self, MonitorKeeper};
use crate::reactions::{Reactor, Source};
use crate::recording::is_recording;
use crate::report::{EventLines, TraceReport};
use crate::trace::{BadRecord, Batch, Census};
use crate::{estimate, inputs};
use checksum::{Checksum, Summed};
use crew::Crew;
pub use division::Division;
use progress::Progress;
use supply::Supply;

const STREAM: &str = "standard output";
/// As a filter that `SIGPIPE` ends. The rest of the trace is unread, so this must not look like a pass.
const CUT_SHORT: Exit = Exit::Killed(13);

pub fn run(check: &Check) -> Result<Exit, Failure> {
    let Check { specs, reporting, prefix, events, sampled, save_graph, division, debugging, trace } = check;
    reporting.allow_events(*events)?;
    let spec = specs.load()?;
    let mut monitor = Monitor::leaving_races(&spec).map_err(|refusal| Failure::refused(&spec, &refusal))?;
    estimate::prepare((&spec, &mut monitor), reporting.model.as_deref(), *sampled, [&reporting.output, save_graph])?;
    reporting.memory.impose(false)?;
    let (name, path) = (inputs::name(trace), inputs::path(trace));
    let unreadable = |cause| Failure::NoTrace { path: trace.clone(), cause };
    let file = inputs::open(trace).map_err(unreadable)?;
    reporting.spare(spec.files.iter().chain(&debugging.paths).map(PathBuf::as_path).chain([path]))?;
    reporting.triaging.spare([save_graph])?;
    let mut printer = reporting.printer(STREAM, io::stdout())?;
    printer.introduce(|| name.clone(), &spec);

    let mut progress = Progress::new(&file, &printer);
    let (jobs, checksum) = (division.jobs(&file), division.shard.map(|_| Checksum::default()));
    let is_file = file.metadata().is_ok_and(|it| it.is_file());
    let mut source = BufReader::new(Summed(progress.watch(file), checksum.clone()));
    let is_recording = is_recording(source.fill_buf().map_err(unreadable)?);
    if sampled.is_some() && (is_recording || spec.properties.is_empty()) {
        let message = "only properties are checked on a sample, and only on CSV or JSON Lines".into();
        return Err(Failure::Refused { message, help: "leave out --sampled".into() });
    } else if division.shard.is_some() && (is_recording || spec.properties.is_empty()) {
        let message = "only properties are checked in shards, and only on CSV or JSON Lines".into();
        return Err(Failure::Refused { message, help: "leave out --shard".into() });
    } else if is_recording {
        return recording::run(check, (spec, monitor), (&name, source), printer);
    } else if !debugging.paths.is_empty() {
        let message = format!("`{name}` is no recording, so it has no addresses for --debug to name");
        return Err(Failure::Refused {
            message,
            help: "leave out --debug; a JSON report goes to `rvtrace report`".into(),
        });
    } else if save_graph.is_some() {
        let message = format!("there is no graph to save, since `{name}` is no recording");
        return Err(Failure::Refused { message, help: "check a file that --record wrote".into() });
    } else if spec.properties.is_empty() && !spec.locks.is_empty() {
        return rapid::run(check, &spec.hierarchy, (&name, source), printer, progress);
    } else if spec.properties.is_empty() && !events {
        return Err(Failure::NoProperties);
    }
    let is_timed_log =
        spec.is_qtl() && trace.file_name().is_some_and(|name| name.to_string_lossy().contains(".timed."));
    if let Some(origin) = spec.qtl_time_unit.as_ref().filter(|_| is_timed_log) {
        let message = format!("{origin}: this bound has a unit, but the times of a `.timed.` log have none");
        return Err(Failure::Refused { message, help: "write it as a whole number, in the unit of the log".into() });
    }
    let spec = if is_timed_log { spec.in_ticks() } else { spec };
    if is_timed_log {
        monitor = Monitor::new(&spec).map_err(|refusal| Failure::refused(&spec, &refusal))?;
    }
    // This does not depend on the number of threads, since it decides the order of findings.
    let is_divided = monitor.gains_from_threads() && !events && reporting.model.is_none() && !memory::is_limited();
    let shards = Vec::from_iter(division.shard.unwrap_or(Shard::WHOLE).divided(if is_divided { jobs } else { 1 }));
    monitor.confine_to(shards[0]);
    let supply = match is_file && shards.len() > 1 {
        true => Supply::shared(&spec, source),
        false => Supply::parsed_apart(&spec, source).map_err(unreadable)?,
    };
    let mut crew = Crew::start(&spec, &shards[1..], supply, *prefix).map_err(|cause| Failure::Refused {
        message: format!("cannot start the threads that judge: {cause}"),
        help: "try --jobs 1".into(),
    })?;
    let mut lines = events.then(|| EventLines::new(Arc::new(spec.clone()), printer.format()));
    let mut report = TraceReport::new(&spec, &name, printer);
    let mut census = Census::default();
    if *events {
        monitor.keep_derived();
    }
    Source::Trace.remark(&spec).iter().for_each(|remark| report.remark(remark));
    let (teller, deeds) = mpsc::channel();
    let mut reactor = Reactor::new(Arc::new(spec.clone()), Source::Trace, Arc::new(move |deed| _ = teller.send(deed)));
    let mut keeper = MonitorKeeper::new(&mut monitor);
    while !report.has_failed()
        && let Some((batch, of_crew)) = crew.next()
    {
        let refused = feed(&batch, &mut monitor).err();
        if let Some(lines) = &mut lines {
            listing::write(&batch, refused.as_ref().map(|record| record.line), monitor.derived(), lines);
            progress.aside(|| report.lines(&lines.take()));
        }
        let violations = react(&mut monitor, is_divided.then_some(of_crew), &mut reactor);
        let records = batch.census.records - census.records;
        census = batch.census;
        if *events || report.has_news(&violations, &census) {
            progress.aside(|| report.update(violations, &census));
        }
        if let Some(keeper) = &mut keeper {
            let answers = monitor.answers();
            (!answers.is_empty()).then(|| progress.aside(|| report.answer(&answers)));
            keeper.keep(&mut monitor, records as usize);
            memory::tell(|caveat| progress.aside(|| report.caveat(&caveat)));
        }
        deeds.try_iter().for_each(|deed| progress.aside(|| report.deed(&deed)));
        if let Some(record) = refused.or(batch.failure) {
            reactor.finish();
            deeds.try_iter().for_each(|deed| report.deed(&deed));
            report.abandon();
            return Err(Failure::BadRecord { trace: name.clone(), record });
        }
        progress.show(census.records);
    }
    drop(progress);
    if report.has_failed() {
        reactor.finish();
        return reporting.exit(STREAM, report.abandon(), CUT_SHORT);
    }

    if !prefix {
        monitor.finish();
    }
    let of_crew = crew.finish();
    report.update(react(&mut monitor, is_divided.then_some(of_crew.findings), &mut reactor), &census);
    reactor.finish();
    deeds.try_iter().for_each(|deed| report.deed(&deed));
    report.answer(&by_property(monitor.answers(), of_crew.answers));
    report.answer(&by_property(monitor.interim_answers(), of_crew.interim_answers));
    MonitorKeeper::account(&mut monitor);
    memory::last_look(|caveat| report.caveat(&caveat));
    if let Some((shard, checksum)) = division.shard.zip(checksum) {
        report.name_shard(shard, Checksum::of_spec(&spec).text(), checksum.text(), *prefix);
    }
    let verdicts = shard::joint_verdicts(monitor.shard_verdicts().into_iter().chain(of_crew.verdicts));
    let outcome = report.finish(&census, (&verdicts, &monitor.estimates()), *prefix);
    // The process is about to end, and freeing millions of slices takes time.
    std::mem::forget(monitor);
    reporting.exit(STREAM, outcome, Exit::Status(0))
}

/// The latest violations and matches, whose reactions have been started.
fn react(monitor: &mut Monitor, of_crew: Option<Vec<Placed>>, reactor: &mut Reactor) -> Vec<Violation> {
    let findings = match of_crew {
        Some(of_crew) => shard::in_order(of_crew.into_iter().chain(monitor.placed_findings()).collect()),
        None => monitor.findings(),
    };
    findings.iter().for_each(|found| reactor.prepare(found, None, None));
    reactor.dispatch(None);
    findings
}

/// One thread has all those of a query.
fn by_property(mut answers: Vec<Answer>, of_crew: Vec<Answer>) -> Vec<Answer> {
    answers.extend(of_crew);
    answers.sort_by_key(|answer| answer.property);
    answers
}

pub fn feed(batch: &Batch, monitor: &mut Monitor) -> Result<(), BadRecord> {
    let mut fed = 0;
    for (before, spot) in batch
        .blind_spots()
        .iter()
        .map(|(before, spot, missing)| (*before, Some((spot, *missing))))
        .chain([(batch.len(), None)])
    {
        for record in batch.records(fed..before) {
            monitor
                .feed(&record)
                .map_err(|error| BadRecord { line: record.origin.unwrap_or(0), fault: error.into() })?;
        }
        fed = before;
        match spot {
            Some((&BlindSpot::UnknownPast { process }, Some(events))) => monitor.allow_for_missing(process, events),
            Some((spot, _)) => monitor.allow_for(spot),
            None => {}
        }
    }
    Ok(())
}
