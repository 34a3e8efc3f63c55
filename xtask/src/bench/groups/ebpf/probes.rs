//! The same probes on the server for both tools, and runs that must deliver every event.

use std::path::Path;

use anyhow::{Result, ensure};

use super::server::{Load, Tally};
use super::{Tool, bpftrace};
use crate::bench::Bench;
use crate::bench::measure::{self, Run};
use crate::bench::report::Report;

pub struct Probes {
    pub name: &'static str,
    spec: &'static str,
    /// From here on, the spec's events in bpftrace's terms.
    kind: &'static str,
    functions: &'static [&'static str],
    /// One that only the planted call passes.
    filter: Option<&'static str>,
    formats: &'static str,
    values: &'static str,
}

const SEND: &[&str] = &["session_send"];

pub const CALL: Probes = Probes {
    name: "call",
    spec: "events/calls.rv",
    kind: "uprobe",
    functions: &["session_open", "session_send", "session_close"],
    filter: None,
    formats: "%lx",
    values: "arg0",
};
pub const STRING: Probes = Probes {
    name: "string",
    spec: "ebpf/string.rv",
    functions: SEND,
    formats: "%lx %s",
    values: "arg0, str(arg1)",
    ..CALL
};

pub const ALL: [Probes; 4] = [
    CALL,
    Probes { name: "return", spec: "events/result.rv", kind: "uretprobe", formats: "%d", values: "retval", ..CALL },
    STRING,
    Probes {
        name: "rejected",
        spec: "events/rejected.rv",
        functions: SEND,
        filter: Some("/(int64)arg2 > 65536/"),
        formats: "%ld",
        values: "arg2",
        ..CALL
    },
];

impl Probes {
    /// How many calls met a probe.
    pub fn hits(&self, tally: &Tally) -> u64 {
        if self.functions == SEND { tally.sends } else { tally.calls }
    }

    fn events(&self, tally: &Tally) -> u64 {
        if self.filter.is_some() { 1 } else { self.hits(tally) }
    }

    pub fn printing_script(&self, server: &Path) -> String {
        self.script(server, |function| bpftrace::print(function, self.formats, self.values))
    }

    fn script(&self, server: &Path, action: impl Fn(&str) -> String) -> String {
        let body = |function| format!("{} {}", self.filter.unwrap_or_default(), action(function));
        self.functions.iter().map(|function| bpftrace::probe(self.kind, server, function, &body(function))).collect()
    }

    /// Launches the server under a tool that brings each event to user space.
    pub fn deliver(&self, bench: &Bench, tool: Tool, server: &Path, load: Load) -> Result<(Run, Tally)> {
        let (run, seen) = match tool {
            Tool::Rvtrace => {
                let run = measure::time(super::rvtrace(bench, self.spec).arg("--").arg(server).args(load.arguments()))?;
                let report = Report::take_planted(bench, &run)?;
                (run, report.events)
            }
            Tool::Bpftrace => {
                let mut command = bpftrace::command(&self.printing_script(server));
                command.envs((load.milliseconds > 0).then_some(bpftrace::LARGE_BUFFER));
                let (run, output) = bpftrace::launch(bench, &mut command, server, &load.arguments())?;
                (run, bpftrace::lines_of(&output, "session_"))
            }
        };
        let tally = Tally::parse(&run.stdout)?;
        ensure!(seen == self.events(&tally), "{tool:?} delivered {seen} of {} events", self.events(&tally));
        Ok((run, tally))
    }

    /// Launches the server under a bpftrace that only counts the events, in the kernel.
    pub fn count(&self, bench: &Bench, server: &Path, load: Load) -> Result<Tally> {
        let mut command = bpftrace::command(&self.script(server, |_| "{ @events = count(); }".to_owned()));
        let (run, output) = bpftrace::launch(bench, &mut command, server, &load.arguments())?;
        let tally = Tally::parse(&run.stdout)?;
        let events = self.events(&tally);
        ensure!(output.trim() == format!("@events: {events}"), "bpftrace counted {output:?} of {events} events");
        Ok(tally)
    }
}
