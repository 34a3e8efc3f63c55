//! The time that each way to capture an event adds to a call of `xtask/events/sessions.c`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Tracer, uftrace};
use crate::bench::Bench;
use crate::bench::measure::{self, Run};
use crate::bench::report::{self, Report};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::build;

const ROUNDS: usize = 7;
const NATIVE_STEPS: u64 = 10_000_000;
const UFTRACE_STEPS: u64 = 2_000_000;

/// The targets are shares of what uftrace adds.
const CHECKED: Option<Target> = Some(Target { required: 1.0 / 5.0, aim: 1.0 / 10.0 });
const HARDER: Option<Target> = Some(Target { required: 1.0 / 3.0, aim: 1.0 / 5.0 });
const REJECTED: Option<Target> = Some(Target { required: 1.0 / 20.0, aim: 1.0 / 50.0 });

const EVERY_FUNCTION: &str = "^session_(open|send|close)$";
const RESULTS: &[&str] = &["-R", "^session_.*@retval"];

pub struct Capture {
    pub name: &'static str,
    spec: &'static str,
    probed: Probed,
    rvtrace: &'static [&'static str],
    uftrace: &'static [&'static str],
    threads: u64,
    /// Enough that what rvtrace adds stands out from the noise.
    steps: u64,
    target: Option<Target>,
}

#[derive(Clone, Copy, PartialEq)]
enum Probed {
    EveryCall,
    Sends,
    /// Of which only the planted one is an event.
    FilteredSends,
}

const PLAIN: Capture = Capture {
    name: "sliced",
    spec: "calls",
    probed: Probed::EveryCall,
    rvtrace: &[],
    uftrace: &[],
    threads: 1,
    steps: NATIVE_STEPS,
    target: None,
};
/// For what stops the thread at each event.
const SLOW: Capture = Capture { steps: 50_000, ..PLAIN };

pub const ALL: [Capture; 12] = [
    Capture { target: CHECKED, ..PLAIN },
    Capture { name: "result", spec: "result", uftrace: RESULTS, target: HARDER, ..PLAIN },
    Capture { name: "result_and_argument", spec: "result_and_argument", uftrace: RESULTS, target: HARDER, ..PLAIN },
    Capture { name: "two_threads", threads: 2, target: HARDER, ..PLAIN },
    Capture {
        name: "rejected",
        spec: "rejected",
        probed: Probed::FilteredSends,
        steps: 3 * NATIVE_STEPS,
        target: REJECTED,
        ..PLAIN
    },
    Capture {
        name: "string",
        spec: "string",
        probed: Probed::Sends,
        uftrace: &["-A", "session_send@arg2/s"],
        steps: UFTRACE_STEPS,
        ..PLAIN
    },
    Capture { name: "field", spec: "field", steps: UFTRACE_STEPS, ..PLAIN },
    Capture { name: "cflow", spec: "cflow", ..PLAIN },
    Capture { name: "record", rvtrace: &["--record", "recording"], steps: UFTRACE_STEPS, ..PLAIN },
    Capture { name: "enforced", spec: "enforced", ..SLOW },
    Capture { name: "breakpoint", rvtrace: &["--backend", "ptrace"], ..SLOW },
    Capture { name: "watchpoint", spec: "watchpoint", probed: Probed::Sends, ..SLOW },
];

/// Nanoseconds a probed call.
struct Sample {
    wall: f64,
    cpu: f64,
}

pub fn run(bench: &Bench, captures: &[&Capture]) -> Result<()> {
    let program = bench.scratch.path().join("sessions");
    build::c_program("xtask/events/sessions.c", &[], &program)?;
    let rounds = bench.rounds(ROUNDS);
    let mut costs = Table::new(["Event", "Native", "rvtrace adds", "Its CPU", "uftrace adds", "Its CPU"]);
    let mut ratios = Table::new(["Event", "rvtrace / uftrace", "Required", "Aim", "Verdict"]);
    for capture in captures {
        eprintln!("measuring {}", capture.name);
        let [native, rvtrace, uftrace] =
            interleave(rounds, &Tracer::ALL, |&tracer| capture.sample(bench, &program, tracer))
                .context(capture.name)?;
        let wall = |samples: &[Sample]| Estimate::of_pairs(samples, &native, |own, base| own.wall - base.wall);
        let cpu = |samples: &[Sample]| Estimate::of_pairs(samples, &native, |own, base| own.cpu - base.cpu);
        let alone = Estimate::of(native.iter().map(|sample| sample.wall));
        costs.row([&capture.name, &alone, &wall(&rvtrace), &cpu(&rvtrace), &wall(&uftrace), &cpu(&uftrace)]);
        if let Some(target) = &capture.target {
            let yardstick = wall(&uftrace).median;
            ensure!(yardstick > 0.0, "uftrace added no time to {}", capture.name);
            let ratio = Estimate::of_pairs(&rvtrace, &native, |own, base| (own.wall - base.wall) / yardstick);
            let [required, aim] = [target.required, target.aim].map(|share| format!("{share:.3}"));
            ratios.row([&capture.name, &format!("{ratio:.3}"), &required, &aim, &target.verdict(ratio)]);
        }
    }
    print!(
        "Nanoseconds for one probed call: median ± median deviation of {rounds} rounds. CPU is that of all processes.\n\
         A run with no steps is subtracted, which leaves out start-up and the report.\n\
         rvtrace counted every event and found the planted violation alone. uftrace recorded every call.\n\n{costs}"
    );
    if captures.iter().any(|capture| capture.target.is_some()) {
        print!("\n{ratios}");
    }
    Ok(())
}

impl Capture {
    fn sample(&self, bench: &Bench, program: &Path, tracer: Tracer) -> Result<Sample> {
        let steps = bench.size(match tracer {
            Tracer::Native => NATIVE_STEPS,
            Tracer::Rvtrace => self.steps,
            Tracer::Uftrace => UFTRACE_STEPS,
        });
        let (idle, idle_calls) = self.once(bench, program, tracer, 0)?;
        let (loaded, calls) = self.once(bench, program, tracer, steps)?;
        let per_call = 1e9 / (calls - idle_calls) as f64;
        Ok(Sample { wall: (loaded.wall - idle.wall) * per_call, cpu: (loaded.cpu - idle.cpu) * per_call })
    }

    /// A run that did the whole job, and how many probed calls it made.
    fn once(&self, bench: &Bench, program: &Path, tracer: Tracer, steps: u64) -> Result<(Run, u64)> {
        let sizes = [steps, self.threads].map(|size| size.to_string());
        let command = [program.as_os_str(), sizes[0].as_ref(), sizes[1].as_ref()];
        let (run, seen) = match tracer {
            Tracer::Native => (measure::time(Command::new(program).args(&sizes))?, 0),
            Tracer::Rvtrace => self.check(bench, &command)?,
            Tracer::Uftrace => {
                let functions = if self.probed == Probed::EveryCall { EVERY_FUNCTION } else { "^session_send$" };
                uftrace::record(bench, functions, self.uftrace, &command)?
            }
        };
        let mut counts = run.stdout.split_whitespace().flat_map(str::parse);
        let calls = counts.nth(usize::from(self.probed != Probed::EveryCall));
        let calls = calls.with_context(|| format!("the program did not finish ({}):\n{}", run.status, run.stderr))?;
        match tracer {
            Tracer::Native => {}
            Tracer::Rvtrace => {
                let events = if self.probed == Probed::FilteredSends { 1 } else { calls };
                ensure!(seen == events, "rvtrace counted {seen} of {events} events");
            }
            Tracer::Uftrace => ensure!(seen == calls, "uftrace recorded {seen} of {calls} calls"),
        }
        Ok((run, calls))
    }

    /// Runs a command under rvtrace. Also returns how many events there were.
    fn check(&self, bench: &Bench, command: &[&OsStr]) -> Result<(Run, u64)> {
        let folder = tempfile::tempdir_in(&bench.scratch)?;
        let mut rvtrace = Command::new(&bench.rvtrace);
        rvtrace.arg("--spec").arg(build::root().join(format!("xtask/events/{}.rv", self.spec))).args(self.rvtrace);
        let run = measure::time(rvtrace.args(report::options(bench)).arg("--").args(command).current_dir(&folder))?;
        let report = Report::take_planted(bench, &run)?;
        Ok((run, report.events))
    }
}
