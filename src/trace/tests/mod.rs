//! Whole traces, through the reader.

mod csv;
mod fuzz;
mod input;
mod json;

use std::io::{self, Read};
use std::sync::LazyLock;

use monitor_core::{Record, Value};

use super::*;

static SPEC: LazyLock<Spec> = LazyLock::new(|| {
    let text = "
        event open(file: str, fd: i32)
        event close(fd: i32)
        event sample(value, weight: f64)
        event tick()
        event spawned(pid)";
    language::load_text("test.rv", text, &[]).unwrap_or_else(|error| panic!("{error}"))
});

/// What a reader made of a trace.
#[derive(Debug, Default)]
struct Reading {
    /// Each as `open("a", 3)@0.5 tid=1 pid=2`. One that is not declared has `?` for its name.
    records: Vec<String>,
    lines: Vec<u64>,
    /// As `line: cause`.
    error: Option<String>,
    census: Census,
}

/// A source that gives at most so many bytes at a time.
struct Trickle(io::Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(self.1 as u64).read(buffer)
    }
}

fn read_in_pieces(trace: &[u8], piece: usize) -> Reading {
    let mut reading = Reading::default();
    for batch in super::read(&SPEC, Trickle(io::Cursor::new(trace.into()), piece)).unwrap() {
        reading.records.extend(batch.records(0..batch.len()).map(|record| shown(&record)));
        reading.lines.extend(batch.records(0..batch.len()).filter_map(|record| record.origin));
        assert_eq!((batch.census.records, &reading.error), (reading.records.len() as u64, &None));
        reading.error = batch.failure.map(|bad| format!("{}: {}", bad.line, bad.fault));
        reading.census = batch.census;
    }
    reading
}

/// The result must not depend on how the bytes arrive.
fn read(trace: impl AsRef<[u8]>) -> Reading {
    let [whole, bytewise] = [usize::MAX, 1].map(|piece| read_in_pieces(trace.as_ref(), piece));
    assert_eq!(format!("{whole:?}"), format!("{bytewise:?}"), "{}", trace.as_ref().escape_ascii());
    whole
}

#[track_caller]
fn records(trace: impl AsRef<[u8]>) -> Vec<String> {
    let reading = read(&trace);
    assert_eq!(reading.error, None, "{}", trace.as_ref().escape_ascii());
    reading.records
}

#[track_caller]
fn assert_refused(trace: impl AsRef<[u8]>, start: &str) {
    let reading = read(&trace);
    assert!(reading.error.as_ref().is_some_and(|error| error.starts_with(start)), "not `{start}`: {reading:?}");
}

fn shown(record: &Record) -> String {
    let value = |value: &Value| match value {
        Value::Null => "null".into(),
        Value::Bool(truth) => truth.to_string(),
        Value::Signed(number) => number.to_string(),
        Value::Unsigned(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Text(text) => format!("{text:?}"),
    };
    let event = record.event.map(|id| &SPEC.events[id.0]);
    assert_eq!(record.arguments.len(), event.map_or(0, |event| event.parameters.len()));
    let arguments: Vec<_> = record.arguments.iter().map(value).collect();
    let mut shown = format!("{}({})", event.map_or("?", |event| &event.name), arguments.join(", "));
    shown.extend(record.time.map(|time| format!("@{}", Seconds(time))));
    shown.extend(record.thread.map(|tid| format!(" tid={tid}")));
    shown.extend(record.process.map(|pid| format!(" pid={pid}")));
    shown
}
