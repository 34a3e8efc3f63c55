//! Writes a line for each event of a run. `rvtrace check` reads the JSON back.

use std::fmt::Write;
use std::sync::Arc;

use agent::{Pid, Program, Tid};
use language::spec::{EventId, Spec};
use language::value::Literal;
use monitor_core::{BlindSpot, Derived, Record, Time, Value};
use serde_json::json;

use super::values::{for_scripts, literal, show};
use super::{Format, escape, json};
use crate::trace::Seconds;

/// Lines that have yet to be written.
pub struct EventLines {
    spec: Arc<Spec>,
    format: Format,
    /// For each event, its name and then those of its parameters, in JSON.
    quoted: Vec<Vec<String>>,
    text: String,
    /// How many of the lines are events.
    events: u64,
}

impl EventLines {
    pub fn new(spec: Arc<Spec>, format: Format) -> Self {
        let quoted = spec.events.iter().map(|event| {
            let names = [&event.name].into_iter().chain(event.parameters.iter().map(|parameter| &parameter.name));
            names.map(|name| json!(name).to_string()).collect()
        });
        Self { quoted: quoted.collect(), spec, format, text: String::new(), events: 0 }
    }

    pub fn event<'a>(
        &mut self,
        id: EventId,
        values: impl Iterator<Item = Value<'a>>,
        (pid, tid): (Pid, Tid),
        time: Time,
    ) {
        self.record(id, values.map(literal), (Some(pid.0.into()), Some(tid.0.into())), Some(time));
    }

    /// One of a trace file, which may lack its process, its thread and its time.
    pub fn recorded(&mut self, id: EventId, Record { arguments, time, thread, process, .. }: &Record<'_>) {
        self.record(id, arguments.iter().copied().map(literal), (*process, *thread), *time);
    }

    pub fn derived(&mut self, Derived { event, arguments, time, thread, .. }: Derived, pid: Option<i64>) {
        self.record(event, arguments.into_iter(), (pid, thread), time);
    }

    fn record(
        &mut self,
        id: EventId,
        values: impl Iterator<Item = Literal>,
        (pid, tid): (Option<i64>, Option<i64>),
        time: Option<Time>,
    ) {
        let (event, start, text) = (&self.spec.events[id.0], self.text.len(), &mut self.text);
        let arguments = event.parameters.iter().zip(values).enumerate();
        match self.format {
            Format::Json => {
                let names = &self.quoted[id.0];
                text.extend([r#"{"type":"event","event":"#, &names[0], r#","args":{"#]);
                for (index, (parameter, value)) in arguments {
                    text.extend([if index == 0 { "" } else { "," }, &names[1 + index], ":"]);
                    _ = write!(text, "{}", for_scripts(value, parameter.ty));
                }
                text.push('}');
                _ = tid.map(|tid| write!(text, r#","tid":{tid}"#));
                _ = pid.map(|pid| write!(text, r#","pid":{pid}"#));
                _ = time.map(|time| write!(text, r#","time":{}"#, Seconds(time)));
                text.push_str(if event.derivation.is_some() { r#","derived":true}"# } else { "}" });
            }
            Format::Text => {
                begin(text, pid, time);
                _ = tid.map(|tid| write!(text, "tid {tid}  "));
                text.extend([if event.derivation.is_some() { "derived " } else { "" }, &event.name, "("]);
                for (index, (parameter, value)) in arguments {
                    text.extend([if index == 0 { "" } else { ", " }, &parameter.name, " = "]);
                    show(&value, parameter.ty, text);
                }
                text.push(')');
            }
        }
        self.end(start);
    }

    /// For `startup` and `shutdown`, which are of no thread.
    pub fn lifecycle(&mut self, id: EventId, Program { pid, path, .. }: &Program, time: Time) {
        let (start, text) = (self.text.len(), &mut self.text);
        _ = match self.format {
            Format::Json => write!(
                text,
                r#"{{"type":"event","event":{},"args":{{}},"tid":null,"pid":{},"time":{},"program":{}}}"#,
                self.quoted[id.0][0],
                pid.0,
                Seconds(time),
                json!(path.to_string_lossy()),
            ),
            Format::Text => {
                begin(text, Some(pid.0.into()), Some(time));
                write!(text, "{} of {}", self.spec.events[id.0].name, path.display())
            }
        };
        self.end(start);
    }

    /// Only JSON has these, so that it is judged as the run was.
    pub fn blind_spot(&mut self, spot: &BlindSpot, missing: Option<u64>, pid_of: impl Fn(i64) -> Option<Pid>) {
        let pid = |process: &Option<i64>| process.and_then(&pid_of).map(|pid| pid.0);
        let names = |events: &[EventId]| Vec::from_iter(events.iter().map(|id| &self.spec.events[id.0].name));
        let mut fields = match spot {
            _ if self.format == Format::Text => return,
            BlindSpot::Absent { process, events } => {
                json!({ "kind": "absent", "pid": pid(process), "events": names(events) })
            }
            BlindSpot::Gap { process } => json!({ "kind": "gap", "pid": pid(process) }),
            BlindSpot::UnknownPast { process } => json!({ "kind": "unknown_past", "pid": pid(process) }),
            BlindSpot::Unseen(events) => json!({ "kind": "unseen", "events": names(events) }),
        };
        missing.into_iter().for_each(|events| fields["missing"] = events.into());
        self.text += &json::line("blind_spot", &fields);
    }

    /// In bytes.
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn take(&mut self) -> String {
        self.events = 0;
        std::mem::take(&mut self.text)
    }

    /// Forgets the lines, and says how many were events.
    pub fn discard(&mut self) -> u64 {
        self.text.clear();
        std::mem::take(&mut self.events)
    }

    /// Has a check of the lines judge nothing from here on.
    pub fn lose_sight_of_all(&mut self) {
        self.blind_spot(&BlindSpot::Unseen((0..self.spec.events.len()).map(EventId).collect()), None, |_| None);
    }

    /// Ends the line that starts here.
    fn end(&mut self, start: usize) {
        if !self.text.as_bytes()[start..].iter().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(byte)) {
            let line = self.text.split_off(start);
            self.text += &if self.format == Format::Json { escape::in_json(line) } else { escape::for_terminal(&line) };
        }
        self.text.push('\n');
        self.events += 1;
    }
}

fn begin(text: &mut String, pid: Option<i64>, time: Option<Time>) {
    if let Some(Time(nanoseconds)) = time {
        let (sign, micros) = (if nanoseconds < 0 { "-" } else { "" }, nanoseconds.unsigned_abs() / 1000);
        _ = write!(text, "{sign}{:3}.{:06} s  ", micros / 1_000_000, micros % 1_000_000);
    }
    _ = pid.map(|pid| write!(text, "pid {pid}  "));
}
