//! Reads a finding back from its record. What an earlier version did not write is made up for where it can be.

use std::rc::Rc;

use agent::Tid;
use monitor_core::Kind;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use symbols::{FunctionName, Location, NoLocation};

use crate::report::finding::{
    Extra, Finding, Frame, InTrace, ModuleAddress, Recorded, Scene, Severity, Stack, Step, Unnamed,
};
use crate::report::trail::SavedTrail;
use crate::report::{ThreadRef, call_site, json};
use crate::trace;
use crate::triage::{Identity, Standing};

const REASONS: [&str; 4] = ["gate", "same_thread", "ordered", "class"];

#[derive(Deserialize)]
pub struct Violation {
    property: String,
    severity: Severity,
    message: String,
    #[serde(default)]
    fingerprint: String,
    suppression: Option<String>,
    pid: Option<i64>,
    event_index: Option<u64>,
    trace: Option<String>,
    #[serde(default, deserialize_with = "present")]
    line: Option<Option<u64>>,
    #[serde(default)]
    bindings: Map<String, Value>,
    #[serde(default)]
    scenes: Vec<String>,
    #[serde(default)]
    held: Vec<Witnessed>,
    #[serde(default)]
    witness: Vec<Witnessed>,
    #[serde(default)]
    notes: Vec<String>,
    help: Option<String>,
    cycles: Option<Value>,
    reason: Option<String>,
    #[serde(default)]
    stands_for_more: bool,
    #[serde(default)]
    prevented: bool,
    #[serde(default)]
    race: bool,
    #[serde(default)]
    reactions: Vec<String>,
    trail: Option<SavedTrail>,
    command: Option<String>,
    #[serde(default)]
    first_command: bool,
    #[serde(default)]
    unnamed: Vec<SavedLock>,
}

#[derive(Deserialize)]
struct Witnessed {
    event: String,
    #[serde(default)]
    args: Map<String, Value>,
    #[serde(default)]
    label: String,
    scene: Option<usize>,
    #[serde(default)]
    stack: Vec<SavedFrame>,
    focus: Option<usize>,
    thread: Option<u32>,
    thread_name: Option<String>,
    tid: Option<i64>,
    line: Option<u64>,
    ticks: Option<i64>,
    #[serde(default, deserialize_with = "present")]
    time: Option<Box<RawValue>>,
}

/// A frame of a JSON record.
#[derive(Deserialize)]
pub struct SavedFrame {
    function: Option<String>,
    name: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    no_line: Option<String>,
    #[serde(flatten)]
    address: SavedAddress,
    #[serde(default)]
    library: bool,
}

#[derive(Deserialize)]
struct SavedLock {
    phrase: String,
    value: String,
    kind: String,
    #[serde(flatten)]
    address: SavedAddress,
    l: String,
    created_at: Option<SavedAddress>,
}

#[derive(Deserialize)]
struct SavedAddress {
    module: Option<String>,
    module_path: Option<String>,
    build_id: Option<String>,
    offset: Option<String>,
}

impl Violation {
    pub fn into_finding(self, record: &str) -> (Finding, Identity) {
        let mut witness = Vec::from_iter(self.scenes.into_iter().map(|heading| Scene { heading, steps: Vec::new() }));
        let trace = self.trace.or_else(|| self.line.map(|_| "the trace".into()));
        for step in self.held.into_iter().chain(self.witness) {
            let (scene, step) = (step.scene, step.into_step(trace.is_some()));
            let scene = scene.filter(|&scene| scene < witness.len()).unwrap_or_else(|| {
                let heading = step.thread.as_ref().map(ToString::to_string).unwrap_or_default();
                if witness.last().is_none_or(|last| last.heading != heading) {
                    witness.push(Scene { heading, steps: Vec::new() });
                }
                witness.len() - 1
            });
            witness[scene].steps.push(step);
        }
        let kind = match record {
            "match" => Kind::Matched,
            _ if self.prevented => Kind::Prevented,
            _ => Kind::Violated,
        };
        let standing = match record {
            "known" => Standing::Known,
            "suppressed" => Standing::Suppressed(self.suppression.unwrap_or_default()),
            _ => Standing::New,
        };
        let finding = Finding {
            property: self.property,
            severity: self.severity,
            message: self.message,
            pid: self.pid,
            event_index: self.event_index,
            in_trace: trace.map(|file| InTrace { file: file.into(), line: self.line.flatten() }),
            bindings: self.bindings,
            witness,
            notes: self.notes,
            help: self.help,
            extra: Extra {
                cycles: self.cycles,
                reason: REASONS.into_iter().find(|&reason| Some(reason) == self.reason.as_deref()),
                stands_for_more: self.stands_for_more,
                kind,
                is_race: self.race,
                reactions: self.reactions,
                trail: self.trail,
                commands: Vec::from_iter(self.command),
                more_commands: 0,
                is_of_first_command: self.first_command,
                unnamed: self.unnamed.into_iter().map(Into::into).collect(),
            },
        };
        (finding, Identity { fingerprint: self.fingerprint, standing })
    }
}

impl Witnessed {
    fn into_step(self, is_in_file: bool) -> Step {
        let tid = self.tid.and_then(|tid| tid.try_into().ok()).map(Tid);
        let recorded = (is_in_file || self.time.is_some()).then(|| Recorded {
            line: self.line,
            time: self.time.and_then(|time| trace::time(time.get())),
            ticks: self.ticks,
            tid: self.tid,
        });
        let frames = Vec::from_iter(self.stack.into_iter().map(|frame| Rc::new(frame.into())));
        Step {
            event: self.event,
            thread: self.thread.map(|number| ThreadRef { number, tid, name: self.thread_name }),
            args: self.args,
            label: self.label,
            stack: match self.focus.filter(|&focus| focus < frames.len()) {
                Some(focus) => Stack { frames, focus },
                None => call_site::innermost_own(frames),
            },
            recorded,
        }
    }
}

impl From<SavedFrame> for Frame {
    fn from(SavedFrame { function, name, file, line, column, no_line, address, library }: SavedFrame) -> Self {
        let location = file.zip(line).map(|(file, line)| Location { file: file.into(), line, column });
        let why = json::NO_LINE.into_iter().find(|&(_, word)| Some(word) == no_line.as_deref());
        Self {
            function: function.map(|full| FunctionName { path: name.unwrap_or_else(|| full.clone()), full }),
            location: location.ok_or(why.map_or(NoLocation::NotRead, |(why, _)| why)),
            address: address.into(),
            in_function: None,
            library,
        }
    }
}

impl From<SavedLock> for Unnamed {
    fn from(SavedLock { phrase, value, kind, address, l, created_at }: SavedLock) -> Self {
        let (address, created_at) = (address.into(), created_at.map(Into::into));
        Self { phrase, value, kind, address, in_process: number(&l), created_at }
    }
}

impl From<SavedAddress> for ModuleAddress {
    fn from(SavedAddress { module, module_path, build_id, offset }: SavedAddress) -> Self {
        Self { module: module_path.or(module).map(Into::into), build_id, offset: offset.as_deref().map_or(0, number) }
    }
}

fn number(hexadecimal: &str) -> u64 {
    u64::from_str_radix(hexadecimal.trim_start_matches("0x"), 16).unwrap_or(0)
}

/// Tells a null from a field that is left out.
fn present<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}
