//! Reads a JSON report back. Every document is made from one, so a run and `rvtrace report` give the same.

use std::rc::Rc;

use agent::Tid;
use monitor_core::Kind;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use symbols::{FunctionName, Location, NoLocation};

use super::finding::{Extra, Finding, Frame, InTrace, ModuleAddress, Recorded, Scene, Severity, Stack, Step};
use super::{Caveat, ThreadRef};
use crate::trace;
use crate::triage::{Identity, Standing};

const REASONS: [&str; 4] = ["gate", "same_thread", "ordered", "class"];

/// A report, as `--format json` has it.
#[derive(Default)]
pub struct Saved {
    /// With the matches, and those that a baseline or a suppression excuses.
    pub findings: Vec<(Finding, Identity)>,
    pub caveats: Vec<Caveat>,
    pub remarks: Vec<Caveat>,
    /// The records of all other types but `event`, in order.
    pub others: Vec<Value>,
    /// `None` if the run did not get to its end.
    pub summary: Option<Value>,
}

#[derive(Deserialize)]
struct Typed {
    r#type: String,
}

#[derive(Deserialize)]
struct ShownBy {
    finding: usize,
    commands: Vec<String>,
    #[serde(default)]
    more: u64,
}

#[derive(Deserialize)]
struct Violation {
    property: String,
    severity: Severity,
    message: String,
    #[serde(default)]
    fingerprint: String,
    suppression: Option<String>,
    pid: Option<i64>,
    event_index: Option<u64>,
    trace: Option<String>,
    line: Option<u64>,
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
    command: Option<String>,
}

#[derive(Deserialize)]
struct Witnessed {
    event: String,
    #[serde(default)]
    args: Map<String, Value>,
    #[serde(default)]
    label: String,
    #[serde(default)]
    scene: usize,
    #[serde(default)]
    stack: Vec<SavedFrame>,
    #[serde(default)]
    focus: usize,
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
    module: Option<String>,
    offset: Option<String>,
    #[serde(default)]
    library: bool,
}

impl Saved {
    pub fn add(&mut self, record: &str) -> serde_json::Result<()> {
        let kind = serde_json::from_str::<Typed>(record)?.r#type;
        match kind.as_str() {
            "violation" | "match" | "known" | "suppressed" => {
                self.findings.push(serde_json::from_str::<Violation>(record)?.into_finding(&kind));
            }
            "shown_by" => {
                let ShownBy { finding, commands, more } = serde_json::from_str(record)?;
                if let Some((finding, _)) = self.findings.get_mut(finding.wrapping_sub(1)) {
                    (finding.extra.commands, finding.extra.more_commands) = (commands, more);
                }
            }
            "caveat" => self.caveats.push(serde_json::from_str(record)?),
            "remark" => self.remarks.push(serde_json::from_str(record)?),
            "summary" => self.summary = Some(serde_json::from_str(record)?),
            "event" => {}
            _ => self.others.push(serde_json::from_str(record)?),
        }
        Ok(())
    }
}

impl Violation {
    fn into_finding(self, record: &str) -> (Finding, Identity) {
        let mut witness = Vec::from_iter(self.scenes.into_iter().map(|heading| Scene { heading, steps: Vec::new() }));
        for step in self.held.into_iter().chain(self.witness) {
            if witness.is_empty() {
                witness.push(Scene { heading: String::new(), steps: Vec::new() });
            }
            let scene = step.scene.min(witness.len() - 1);
            witness[scene].steps.push(step.into_step(self.trace.is_some()));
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
            in_trace: self.trace.map(|file| InTrace { file: file.into(), line: self.line }),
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
                commands: Vec::from_iter(self.command),
                more_commands: 0,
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
            stack: Stack { focus: self.focus.min(frames.len().saturating_sub(1)), frames },
            recorded,
        }
    }
}

impl From<SavedFrame> for Frame {
    fn from(SavedFrame { function, name, file, line, column, module, offset, library }: SavedFrame) -> Self {
        let location = file.zip(line).map(|(file, line)| Location { file: file.into(), line, column });
        let offset = offset.and_then(|offset| u64::from_str_radix(offset.strip_prefix("0x")?, 16).ok());
        Self {
            function: function.map(|full| FunctionName { path: name.unwrap_or_else(|| full.clone()), full }),
            location: location.ok_or(NoLocation::NotRead),
            address: ModuleAddress { module: module.map(Into::into), offset: offset.unwrap_or(0) },
            library,
        }
    }
}

/// Tells a null from a field that is left out.
fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(field).map(Some)
}
