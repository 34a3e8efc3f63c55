//! What the monitor says of a trace.

use language::property::Severity;
use language::spec::Spec;
use language::value::Literal;
use rvtrace_monitor_core::{BlindSpot, Monitor, Record, Refusal, Time, Value, Verdict, Violation};

use crate::trace::Entry;

/// The record that stands for any number of missing ones of its process.
pub const UNKNOWN_PAST: &str = "missing";

pub struct Observation {
    pub violations: Vec<Violation>,
    /// For each violation, how many records had been fed when it came out; `None` if it took the end.
    pub delivered: Vec<Option<u64>>,
    /// As cases write them: `3:name(a,1)`.
    pub derived: Vec<String>,
    /// Those of all properties before any record, after each record, and after the end.
    pub verdicts: Vec<Vec<Verdict>>,
}

impl Observation {
    /// Asks after every record.
    pub fn of(spec: &Spec, trace: &[Entry]) -> Result<Self, Refusal> {
        let mut monitor = Monitor::new(spec)?;
        monitor.keep_derived();
        let mut verdicts = vec![monitor.verdicts()];
        let mut found = Vec::new();
        for (entry, index) in trace.iter().zip(1..) {
            feed(&mut monitor, entry, index);
            verdicts.push(monitor.verdicts());
            found.extend(monitor.violations().into_iter().map(|violation| (violation, Some(index))));
        }
        monitor.finish();
        verdicts.push(monitor.verdicts());
        found.extend(monitor.violations().into_iter().map(|violation| (violation, None)));
        let (violations, delivered) = found.into_iter().unzip();
        let derived = monitor.derived().into_iter().map(|derived| {
            let arguments = Vec::from_iter(derived.arguments.iter().map(|value| value.shown(None)));
            format!("{}:{}({})", derived.index, spec.events[derived.event.0].name, arguments.join(","))
        });
        Ok(Self { violations, delivered, derived: derived.collect(), verdicts })
    }

    pub fn violations_of(&self, property: usize) -> impl Iterator<Item = &Violation> {
        self.violations.iter().filter(move |violation| violation.property == property)
    }
}

/// Asks only at the end, so that the monitor can judge records in batches.
pub fn violations_at_once(spec: &Spec, trace: &[Entry]) -> Vec<Violation> {
    let mut monitor = Monitor::new(spec).expect("the spec was accepted before");
    trace.iter().zip(1..).for_each(|(entry, index)| feed(&mut monitor, entry, index));
    monitor.finish();
    monitor.violations()
}

pub fn feed(monitor: &mut Monitor, entry: &Entry, index: u64) {
    if entry.name == UNKNOWN_PAST {
        monitor.allow_for(&BlindSpot::UnknownPast { process: entry.process });
    }
    let fed = with_record(monitor, entry, index, Monitor::feed);
    fed.unwrap_or_else(|error| panic!("record {index}, {entry}, is refused: {error}"));
}

pub fn with_record<T>(monitor: &mut Monitor, entry: &Entry, index: u64, work: fn(&mut Monitor, &Record) -> T) -> T {
    let arguments: Vec<_> = entry.arguments.iter().map(|argument| value(argument, index.is_multiple_of(2))).collect();
    let record = Record {
        event: monitor.spec().event_id(&entry.name),
        arguments: &arguments,
        time: entry.time.map(Time),
        thread: entry.thread,
        process: entry.process,
        origin: None,
    };
    work(monitor, &record)
}

fn value(literal: &Literal, prefers_signed: bool) -> Value<'_> {
    match *literal {
        Literal::Null => Value::Null,
        Literal::Bool(truth) => Value::Bool(truth),
        Literal::Integer(number) => match (i64::try_from(number), u64::try_from(number)) {
            (Ok(signed), unsigned) if prefers_signed || unsigned.is_err() => Value::Signed(signed),
            (_, unsigned) => Value::Unsigned(unsigned.expect("the number has 64 bits")),
        },
        Literal::Float(number) => Value::Float(number),
        Literal::Text(ref text) => Value::Text(text),
    }
}

/// As cases write it: `3`, `end{x=a,y=1}`, `warning:2/7`.
pub fn summary(violation: &Violation) -> String {
    let severity = match violation.severity {
        Severity::Error => "",
        Severity::Warning => "warning:",
        Severity::Note => "note:",
    };
    let index = violation.event_index.map_or("end".to_owned(), |index| index.to_string());
    let bindings: Vec<_> =
        violation.bindings.iter().map(|binding| format!("{}={}", binding.name, binding.value.shown(None))).collect();
    let bindings = if bindings.is_empty() { String::new() } else { format!("{{{}}}", bindings.join(",")) };
    let process = violation.process.map_or(String::new(), |process| format!("/{process}"));
    format!("{severity}{index}{bindings}{process}")
}
