//! Writes findings for scripts, one object a line.

use monitor_core::Kind;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use symbols::NoLocation;

use super::finding::{Finding, Frame, ModuleAddress, Severity, Step, Unnamed};
use super::trail::SavedTrail;
use super::{Caveat, escape};
use crate::trace::Seconds;
use crate::triage::{Identity, Standing};

/// What a frame's `no_line` may be.
pub const NO_LINE: [(NoLocation, &str); 3] = [
    (NoLocation::NoDebugInfo, "no_debug_info"),
    (NoLocation::NotCovered, "not_covered"),
    (NoLocation::Damaged, "damaged"),
];

/// A trace may have millions, so these borrow where the rarer records build a [`Value`].
#[derive(Serialize)]
struct Violation<'a> {
    bindings: &'a Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<&'a Value>,
    event_index: Option<u64>,
    fingerprint: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    first_command: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    held: Vec<Witnessed<'a>>,
    help: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<Option<u64>>,
    message: &'a str,
    notes: &'a [String],
    pid: Option<i64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    prevented: bool,
    property: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    race: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    reactions: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    scenes: Vec<&'a str>,
    severity: Severity,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stands_for_more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    suppression: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trail: Option<&'a SavedTrail>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unnamed: Vec<Value>,
    witness: Vec<Witnessed<'a>>,
}

#[derive(Serialize)]
struct Witnessed<'a> {
    args: &'a Map<String, Value>,
    event: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<usize>,
    label: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<Option<u64>>,
    scene: usize,
    stack: Vec<Value>,
    thread: Option<u32>,
    thread_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticks: Option<i64>,
    tid: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Option<Box<RawValue>>>,
}

pub fn finding(finding: &Finding, Identity { fingerprint, standing }: &Identity) -> String {
    let scenes = finding.witness.iter().enumerate();
    let steps = scenes.flat_map(|(index, scene)| scene.steps.iter().map(move |it| step(it, index, finding)));
    let (kind, suppression) = match standing {
        _ if finding.extra.kind == Kind::Matched => ("match", None),
        Standing::New => ("violation", None),
        Standing::Known => ("known", None),
        Standing::Suppressed(rule) => ("suppressed", Some(rule.as_str())),
    };
    let (held, witness) = steps.partition(|step| finding.is_deadlock() && step.event == Step::HOLDS);
    let violation = Violation {
        bindings: &finding.bindings,
        command: finding.extra.commands.first().map(String::as_str),
        cycles: finding.extra.cycles.as_ref(),
        event_index: finding.event_index,
        fingerprint,
        first_command: finding.extra.is_of_first_command,
        held,
        help: finding.help.as_deref(),
        line: finding.in_trace.as_ref().map(|place| place.line),
        message: &finding.message,
        notes: &finding.notes,
        pid: finding.pid,
        prevented: finding.extra.kind == Kind::Prevented,
        property: &finding.property,
        race: finding.extra.is_race,
        reactions: &finding.extra.reactions,
        reason: finding.extra.reason,
        scenes: finding.witness.iter().map(|scene| scene.heading.as_str()).collect(),
        severity: finding.severity,
        stands_for_more: finding.extra.stands_for_more,
        suppression,
        trace: finding.in_trace.as_ref().map(|place| &*place.file),
        trail: finding.extra.trail.as_ref(),
        unnamed: finding.extra.unnamed.iter().map(unnamed).collect(),
        witness,
    };
    line(kind, &violation)
}

pub fn caveat(caveat: &Caveat) -> String {
    line("caveat", &json!({ "message": caveat.message, "help": caveat.help }))
}

pub fn remark(remark: &Caveat) -> String {
    line("remark", &json!({ "message": remark.message, "help": remark.help }))
}

/// Adds the lines of its text to the record of a summary.
pub fn with_text(record: &str, text: &str) -> String {
    let fields = record.trim_end().strip_suffix('}').expect("a record is an object");
    format!("{fields},\"text\":{}}}\n", json!(Vec::from_iter(text.lines())))
}

/// An object with a `type`, and then the fields of another.
pub fn line(kind: &str, fields: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Record<'a, T> {
        r#type: &'a str,
        #[serde(flatten)]
        fields: T,
    }
    escape::in_json(serde_json::to_string(&Record { r#type: kind, fields }).expect("every key is a string")) + "\n"
}

fn step<'a>(step: &'a Step, scene: usize, finding: &Finding) -> Witnessed<'a> {
    let is_in_file = finding.in_trace.is_some();
    let exactly = |time| RawValue::from_string(Seconds(time).to_string()).expect("it is a decimal number");
    Witnessed {
        args: &step.args,
        event: &step.event,
        focus: step.stack.focused().map(|_| step.stack.focus),
        label: &step.label,
        line: step.recorded.filter(|_| is_in_file).map(|recorded| recorded.line),
        scene,
        stack: step.stack.frames.iter().map(|shared| frame(shared)).collect(),
        thread: step.thread.as_ref().map(|thread| thread.number),
        thread_name: step.thread_name(),
        ticks: step.recorded.and_then(|recorded| recorded.ticks),
        tid: step.tid(),
        time: step.recorded.map(|recorded| recorded.time.map(exactly)).filter(|time| time.is_some() || !is_in_file),
    }
}

pub fn frame(frame: &Frame) -> Value {
    let location = frame.location.as_ref().ok();
    let mut fields = json!({
        "function": frame.function.as_ref().map(|function| &function.full),
        "name": frame.name(),
        "file": location.map(|location| location.file.to_string_lossy()),
        "line": location.map(|location| location.line),
        "column": location.and_then(|location| location.column),
        "library": frame.library,
    });
    if let Some((_, why)) = NO_LINE.into_iter().find(|(why, _)| frame.location == Err(*why)) {
        fields["no_line"] = why.into();
    }
    at(&frame.address, fields)
}

fn unnamed(Unnamed { phrase, value, kind, address, in_process, created_at }: &Unnamed) -> Value {
    let created_at = created_at.as_ref().map(|address| at(address, json!({})));
    let l = format!("{in_process:#x}");
    at(address, json!({ "phrase": phrase, "value": value, "kind": kind, "l": l, "created_at": created_at }))
}

/// Adds the fields of an address to an object.
fn at(address: &ModuleAddress, mut fields: Value) -> Value {
    fields["module"] = json!(address.module_name());
    fields["module_path"] = json!(address.module.as_deref().map(std::path::Path::to_string_lossy));
    fields["build_id"] = json!(address.build_id);
    fields["offset"] = format!("{:#x}", address.offset).into();
    fields
}
