//! A violation as a log record, by OpenTelemetry's semantic conventions where they have a name.

use std::time::SystemTime;

use opentelemetry::logs::{self, AnyValue, LogRecord};
use opentelemetry_sdk::logs::SdkLogRecord;
use serde_json::{Map, Value, json};

use crate::report::{Finding, Severity, Stack, Step};

/// These bound the size of a record, and so of the queue.
const MOST_STEPS: usize = 16;
const MOST_FRAMES: usize = 32;
const MOST_CHARACTERS: usize = 8 << 10;

/// Without `has_values` it has only the message, and what is the same in every run of the code, beside ids.
pub fn of(finding: &Finding, fingerprint: &str, has_values: bool, mut record: SdkLogRecord) -> SdkLogRecord {
    let severity = match finding.severity {
        Severity::Error => logs::Severity::Error,
        Severity::Warning => logs::Severity::Warn,
        Severity::Note => logs::Severity::Info,
    };
    let now = SystemTime::now();
    record.set_event_name("rvtrace.violation");
    record.set_timestamp(now);
    record.set_observed_timestamp(now);
    record.set_severity_number(severity);
    record.set_severity_text(severity.name());
    record.set_body(text(&finding.message));
    record.add_attributes(present(attributes(finding, fingerprint, has_values)));
    record
}

fn attributes(finding: &Finding, fingerprint: &str, has_values: bool) -> Map<String, Value> {
    let steps = Vec::from_iter(finding.steps());
    let last = steps.iter().rfind(|step| step.stack.focused().is_some());
    let frame = last.and_then(|step| step.stack.focused());
    let location = frame.and_then(|frame| frame.location.as_ref().ok());
    let witness = steps[steps.len().saturating_sub(MOST_STEPS)..].iter().map(|it| step(it, has_values));
    let addresses = steps.iter().flat_map(|step| &step.stack.frames).map(|frame| &frame.address);
    let build_ids = addresses.filter_map(|it| Some((it.module_name()?.into_owned(), json!(it.build_id.as_ref()?))));
    let attributes = [
        ("rvtrace.property", json!(finding.property)),
        ("rvtrace.fingerprint", json!(fingerprint)),
        ("rvtrace.prevented", json!((finding.extra.kind == monitor_core::Kind::Prevented).then_some(true))),
        ("rvtrace.witness", witness.collect()),
        ("rvtrace.build_ids", Value::Object(build_ids.collect())),
        ("process.pid", json!(finding.pid)),
        ("thread.id", json!(last.and_then(|step| step.tid()))),
        ("code.function.name", json!(frame.and_then(|frame| frame.name()))),
        ("code.file.path", json!(location.map(|location| location.file.to_string_lossy()))),
        ("code.line.number", json!(location.map(|location| location.line))),
        ("code.column.number", json!(location.and_then(|location| location.column))),
        ("code.stacktrace", json!(last.and_then(|step| trace(&step.stack)))),
    ];
    let values = has_values.then(|| {
        [
            ("rvtrace.bindings", json!(finding.bindings)),
            ("process.command_line", json!(finding.extra.commands.first())),
            ("thread.name", json!(last.and_then(|step| step.thread_name()))),
        ]
    });
    attributes.into_iter().chain(values.into_iter().flatten()).map(|(key, value)| (key.into(), value)).collect()
}

fn step(step: &Step, has_values: bool) -> Value {
    json!({
        "event": step.event,
        "tid": step.tid(),
        "stacktrace": trace(&step.stack),
        "args": has_values.then_some(&step.args),
        "thread_name": step.thread_name().filter(|_| has_values),
    })
}

fn trace(stack: &Stack) -> Option<String> {
    let lines = Vec::from_iter(stack.frames.iter().skip(stack.focus).take(MOST_FRAMES).map(ToString::to_string));
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The fields that are not null.
fn present(fields: Map<String, Value>) -> impl Iterator<Item = (String, AnyValue)> {
    fields.into_iter().filter_map(|(key, value)| Some((key, convert(value)?)))
}

fn convert(value: Value) -> Option<AnyValue> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(truth) => truth.into(),
        Value::Number(number) if number.is_f64() => number.as_f64()?.into(),
        // OTLP has no unsigned integers.
        Value::Number(number) => number.as_i64().map_or_else(|| number.to_string().into(), AnyValue::Int),
        Value::String(string) => text(&string),
        Value::Array(values) => values.into_iter().filter_map(convert).collect(),
        Value::Object(fields) => present(fields).collect(),
    })
}

fn text(whole: &str) -> AnyValue {
    String::from_iter(whole.chars().take(MOST_CHARACTERS)).into()
}
