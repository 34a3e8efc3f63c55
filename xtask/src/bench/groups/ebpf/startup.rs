//! The time that each tool takes to start.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::server::{Functions, Load};
use super::{Tool, attached, bpftrace, probes};
use crate::bench::report::Report;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};
use crate::build;

/// As a share of bpftrace's time.
const TIME: Target = Target::at_most(0.5);
const LIBC: &str = "libc.so.6";

pub struct Start {
    pub name: &'static str,
    rounds: usize,
    build: fn(&Bench) -> Result<PathBuf>,
    /// Gives seconds.
    sample: fn(&Bench, Tool, &Path) -> Result<f64>,
}

const ONE_EVENT: Start =
    Start { name: "one_event", rounds: 7, build: |bench| Functions::WithPrologue.build(bench), sample: one_event };

pub const ALL: [Start; 3] = [
    ONE_EVENT,
    Start { name: "first_event", sample: first_event, ..ONE_EVENT },
    Start { name: "locks", rounds: 3, build: build_with_own_libc, sample: locks },
];

pub fn run(bench: &Bench, starts: &[&Start]) -> Result<()> {
    let mut table = Table::new(["Start-up", "Rounds", "rvtrace", "bpftrace", "Ratio", "Verdict"]);
    for start in starts {
        eprintln!("measuring {}", start.name);
        let (rounds, program) = (bench.rounds(start.rounds), (start.build)(bench)?);
        let [rvtrace, bpftrace] =
            interleave(rounds, &Tool::BOTH, |&tool| (start.sample)(bench, tool, &program)).context(start.name)?;
        let cell = |samples: &[f64]| Estimate::of(samples.iter().map(|seconds| seconds * 1e3));
        let ratio = Estimate::of_pairs(&rvtrace, &bpftrace, |own, peer| own / peer);
        table.row([
            &start.name,
            &rounds,
            &cell(&rvtrace),
            &cell(&bpftrace),
            &format!("{ratio:.2}"),
            &TIME.verdict(ratio),
        ]);
    }
    print!(
        "\nMilliseconds from launch to exit, or for first_event to the first event of a running process: median ± median \
         deviation.\nrvtrace may take at most {} of bpftrace's time.\n\n{table}",
        TIME.required
    );
    Ok(())
}

fn one_event(bench: &Bench, tool: Tool, server: &Path) -> Result<f64> {
    Ok(probes::STRING.deliver(bench, tool, server, Load::NONE)?.0.wall)
}

fn first_event(bench: &Bench, tool: Tool, server: &Path) -> Result<f64> {
    let attachment = attached::run(bench, tool, server, Load::NONE)?;
    ensure!(attachment.is_whole, "{tool:?} lost events");
    Ok(attachment.first_event)
}

/// The copy lies beside the program, so that bpftrace's uprobes on it are in no other process.
fn build_with_own_libc(bench: &Bench) -> Result<PathBuf> {
    let program = bench.scratch.path().join("own_libc/one_lock");
    fs::create_dir(program.with_file_name(""))?;
    let libc = String::from_utf8(build::succeed(Command::new("cc").arg(format!("-print-file-name={LIBC}")))?)?;
    fs::copy(libc.trim(), program.with_file_name(LIBC))?;
    build::c_program("xtask/shapes/one_lock.c", &["-Wl,-rpath,$ORIGIN"], &program)?;
    Ok(program)
}

fn locks(bench: &Bench, tool: Tool, program: &Path) -> Result<f64> {
    // With no operations it only plants its inversion, which takes a mutex four times.
    let arguments = ["0", "1"].map(str::to_owned);
    let run = match tool {
        Tool::Rvtrace => {
            let run = measure::time(super::rvtrace(bench, "locks").arg("--").arg(program).args(arguments))?;
            let report = Report::take(bench, &run)?;
            let is_found = matches!(&report.errors[..], [error] if error["property"] == "lock_order");
            ensure!(is_found, "rvtrace must report the planted inversion alone, but found {:?}", report.messages());
            run
        }
        Tool::Bpftrace => {
            let spec = String::from_utf8(build::succeed(Command::new(&bench.rvtrace).args(["specs", "locks"]))?)?;
            let mut command = bpftrace::command(&script_like(&spec, &program.with_file_name(LIBC)));
            let (run, output) = bpftrace::launch(bench, &mut command, program, &arguments)?;
            ensure!(bpftrace::lines_of(&output, "pthread_mutex_lock uprobe ") >= 4, "bpftrace missed locks:\n{output}");
            run
        }
    };
    ensure!(run.stdout.trim() == "done", "the program did not finish under {tool:?} ({}):\n{}", run.status, run.stderr);
    Ok(run.wall)
}

/// A script with one probe for each call and each return that a spec names in libc.
fn script_like(spec: &str, libc: &Path) -> String {
    let kinds = [("call libc:", "uprobe", "arg0"), ("return libc:", "uretprobe", "retval")];
    let probes = kinds.into_iter().flat_map(|(pointcut, kind, value)| {
        let functions = spec.split(pointcut).skip(1).filter_map(|rest| Some(rest.split_once('(')?.0));
        functions.map(move |function| {
            bpftrace::probe(kind, libc, function, &bpftrace::print(&format!("{function} {kind}"), "%lx", value))
        })
    });
    probes.collect::<BTreeSet<_>>().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_that_a_spec_names_twice_is_probed_once() {
        let spec = "a = call libc:wait(_, m) | return libc:join(t) -> s\nb = call libc:wait(_, m)";
        let script = script_like(spec, Path::new("/own/libc"));
        let probes: Vec<_> = script.lines().filter_map(|line| line.split(' ').next()).collect();
        assert_eq!(probes, ["uprobe:/own/libc:wait", "uretprobe:/own/libc:join"]);
    }
}
