//! Writes findings for scripts, one object a line.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::finding::{Finding, Frame, Step};
use super::{Caveat, escape};

pub fn finding(finding: &Finding) -> String {
    let witness: Vec<_> = finding.witness.iter().flat_map(|scene| &scene.steps).map(step).collect();
    let mut fields = json!({
        "property": finding.property,
        "severity": finding.severity,
        "message": finding.message,
        "pid": finding.pid.map(|pid| pid.0),
        "event_index": finding.event_index,
        "bindings": finding.bindings,
        "witness": witness,
        "notes": finding.notes,
        "help": finding.help,
    });
    for (name, value) in &finding.extra {
        fields[name] = value.clone();
    }
    line("violation", &fields)
}

pub fn caveat(caveat: &Caveat) -> String {
    line("caveat", &json!({ "message": caveat.message, "help": caveat.help }))
}

/// An object with a `type`, and then `fields`.
pub fn line(kind: &str, fields: &Value) -> String {
    #[derive(Serialize)]
    struct Record<'a> {
        r#type: &'a str,
        #[serde(flatten)]
        fields: Option<&'a Map<String, Value>>,
    }
    let record = Record { r#type: kind, fields: fields.as_object() };
    escape::in_json(&serde_json::to_string(&record).expect("every key is a string")) + "\n"
}

fn step(step: &Step) -> Value {
    let thread = step.thread.as_ref();
    json!({
        "event": step.event,
        "tid": thread.and_then(|thread| thread.tid).map(|tid| tid.0),
        "thread": thread.map(|thread| thread.number),
        "thread_name": thread.and_then(|thread| thread.name.as_ref()),
        "args": step.args,
        "label": step.label,
        "stack": step.stack.frames.iter().map(|shared| frame(shared)).collect::<Vec<_>>(),
    })
}

fn frame(frame: &Frame) -> Value {
    let location = frame.location.as_ref().ok();
    json!({
        "function": frame.function.as_ref().map(|function| &function.full),
        "file": location.map(|location| location.file.to_string_lossy()),
        "line": location.map(|location| location.line),
        "column": location.and_then(|location| location.column),
        "module": frame.address.module_name(),
        "offset": format!("{:#x}", frame.address.offset),
        "library": frame.library,
    })
}
