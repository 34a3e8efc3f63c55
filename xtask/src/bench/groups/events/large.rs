//! The time that finding a function adds to the start of a program with 100,000 of them, and debug information.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Tracer, uftrace};
use crate::bench::report::{self, Report};
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::target::Target;
use crate::bench::{Bench, measure};
use crate::build;

const ROUNDS: usize = 11;
/// In milliseconds.
const ADDED: Target = Target { required: 200.0, aim: 50.0 };

/// It has a thousand functions.
const UNIT: &str = "xtask/events/unit.c";
const UNITS: usize = 100;
const FIRST_UNIT: &[u8] = b"unit00";

pub struct Search {
    pub name: &'static str,
    /// As `cc -x` names it.
    language: &'static str,
    /// It matches the one function that the program calls.
    pattern: &'static str,
    /// The same, as uftrace has it.
    regex: &'static str,
}

pub const ALL: [Search; 4] = [
    Search { name: "start_c", language: "c", pattern: "server_unit42_handle_1234", regex: "server_unit42_handle_1234" },
    Search { name: "start_c_glob", language: "c", pattern: "\"*_handle_1234\"", regex: "_handle_1234$" },
    Search {
        name: "start_cpp",
        language: "c++",
        pattern: "server::unit42::handle_1234",
        regex: "server::unit42::handle_1234",
    },
    Search { name: "start_cpp_glob", language: "c++", pattern: "\"*::handle_1234\"", regex: "::handle_1234$" },
];

pub fn run(bench: &Bench, searches: &[&Search]) -> Result<()> {
    let rounds = bench.rounds(ROUNDS);
    let mut table = Table::new(["Search", "Pointcut", "Native", "rvtrace adds", "uftrace adds", "Verdict"]);
    for search in searches {
        eprintln!("measuring {}", search.name);
        let (program, spec) = (program(bench, search.language)?, bench.scratch.path().join("search.rv"));
        let event = format!("event handled(id) = call {}(id)", search.pattern);
        fs::write(
            &spec,
            format!("{event}\nproperty at_most_once {{ for each id  never handled(id); handled(id) }}\n"),
        )?;
        let [native, rvtrace, uftrace] =
            interleave(rounds, &Tracer::ALL, |&tracer| search.milliseconds(bench, &program, &spec, tracer))
                .context(search.name)?;
        let added = |samples: &[f64]| Estimate::of_pairs(samples, &native, |own, base| own - base);
        let (alone, pattern) = (Estimate::of(native.iter().copied()), format!("`{}`", search.pattern));
        table.row([
            &search.name,
            &pattern,
            &alone,
            &added(&rvtrace),
            &added(&uftrace),
            &ADDED.verdict(added(&rvtrace)),
        ]);
    }
    print!(
        "Milliseconds from launch to exit, with 100,000 functions: median ± median deviation of {rounds} rounds.\n\
         {} is required and the aim is {}. Both tracers saw the program's one call.\n\n{table}",
        ADDED.required, ADDED.aim
    );
    Ok(())
}

impl Search {
    fn milliseconds(&self, bench: &Bench, program: &Path, spec: &Path, tracer: Tracer) -> Result<f64> {
        let (run, calls) = match tracer {
            Tracer::Native => (measure::time(&mut Command::new(program))?, None),
            Tracer::Rvtrace => {
                let mut rvtrace = Command::new(&bench.rvtrace);
                let run =
                    measure::time(rvtrace.arg("--spec").arg(spec).args(report::options(bench)).arg("--").arg(program))?;
                let events = Report::take(bench, &run)?.events;
                (run, Some(events))
            }
            Tracer::Uftrace => {
                let (run, calls) = uftrace::record(bench, self.regex, &[], &[program.as_os_str()])?;
                (run, Some(calls))
            }
        };
        ensure!(run.status.success(), "the program failed ({}):\n{}", run.status, run.stderr);
        ensure!(calls.is_none_or(|calls| calls == 1), "{} calls were seen, not one", calls.unwrap_or_default());
        Ok(run.wall * 1e3)
    }
}

/// Builds the program, unless the one in the target folder is newer than its source.
fn program(bench: &Bench, language: &str) -> Result<PathBuf> {
    let folder = build::target_folder()?.join("bench");
    let program = folder.join(format!("large-{language}"));
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    if modified(&program) > modified(&build::root().join(UNIT)) {
        return Ok(program);
    }
    let cc = |flag: &str, output: &Path| {
        let mut cc = Command::new("cc");
        cc.args(["-O1", "-g", "-Wall", flag, "-x", language, UNIT, "-x", "none", "-o"]).arg(output);
        cc
    };
    let objects: Vec<_> = (0..UNITS).map(|unit| bench.scratch.path().join(format!("unit{unit:02}.o"))).collect();
    build::succeed(&mut cc("-c", &objects[0]))?;
    // Compiling them all would take minutes. A name of the same length moves nothing in the symbols or the DWARF.
    let mut object = fs::read(&objects[0])?;
    let places: Vec<_> = (0..object.len()).filter(|&at| object[at..].starts_with(FIRST_UNIT)).collect();
    for (unit, path) in objects.iter().enumerate() {
        let name = format!("unit{unit:02}");
        places.iter().for_each(|&at| object[at..][..FIRST_UNIT.len()].copy_from_slice(name.as_bytes()));
        fs::write(path, &object)?;
    }
    fs::create_dir_all(folder)?;
    let unfinished = program.with_extension("part");
    build::succeed(cc("-DMAIN", &unfinished).args(&objects))?;
    fs::rename(unfinished, &program)?;
    Ok(program)
}
