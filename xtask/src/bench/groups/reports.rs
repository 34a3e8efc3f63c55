//! A program with many findings, through each back end, each format and each file that a run saves.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Group;
use crate::bench::statistics::{Estimate, interleave};
use crate::bench::table::Table;
use crate::bench::{Bench, measure};
use crate::build;

pub const GROUP: Group = Group {
    name: "reports",
    title: "Many findings",
    benchmarks: || Ok(JOBS.map(|(name, _)| name.to_owned()).into()),
    run,
};

const INVERSIONS: u64 = 1000;
const ROUNDS: usize = 5;
const SAVE: &str = "--format json --output run.json --record run.rvt --save-graph run.graph -- ./plain";
/// Each writes a file `out`, which must name every lock.
const JOBS: [(&str, &str); 14] = [
    ("text", "--output out -- ./plain"),
    ("json", "--format json --output out -- ./plain"),
    ("sarif", "--format sarif --output out -- ./plain"),
    ("junit", "--format junit --output out -- ./plain"),
    ("html", "--format html --output out -- ./plain"),
    ("ptrace", "--backend ptrace --output out -- ./plain"),
    ("ebpf", "--backend ebpf --output out -- ./plain"),
    ("recording", "check --spec locks --output out run.rvt"),
    ("export", "export --output out run.rvt"),
    ("report", "report --output out run.json"),
    ("merge", "report --format json --output out run.json run.json run.json run.json"),
    ("graph", "graph --output out run.graph"),
    ("dot", "graph --format dot --output out run.graph"),
    ("baseline", "--format json --baseline run.baseline --output out -- ./plain"),
];

struct Case {
    folder: PathBuf,
    inversions: u64,
}

fn run(bench: &Bench, names: &[String]) -> Result<()> {
    let inversions = bench.size(INVERSIONS);
    let (small, large) = (Case::prepare(bench, inversions / 10)?, Case::prepare(bench, inversions)?);
    let mut table = Table::new(["Job", "A tenth", "All", "Against a tenth", "ThreadSanitizer", "Time, against it"]);
    for (name, arguments) in JOBS.iter().filter(|(name, _)| names.iter().any(|chosen| chosen == name)) {
        if *name == "ebpf" && !nix::unistd::geteuid().is_root() {
            println!("`ebpf` is skipped, since it needs root.");
            continue;
        }
        let [tenth, all, theirs] = interleave(bench.rounds(ROUNDS), &[Some(&small), Some(&large), None], |case| {
            case.map_or_else(|| large.sanitized(), |case| case.time(bench, arguments))
        })?;
        let [growth, ratio] = [&tenth, &theirs].map(|other| Estimate::of_pairs(&all, other, |all, other| all / other));
        let [tenth, all, theirs] = [tenth, all, theirs].map(|times| format!("{:.0}", Estimate::of(times)));
        table.row([name, &tenth, &all, &growth, &theirs, &format!("{ratio:.2}")]);
    }
    print!("Milliseconds for a program with {inversions} inversions, each at its own lines.\n\n{table}");
    Ok(())
}

impl Case {
    fn prepare(bench: &Bench, inversions: u64) -> Result<Self> {
        let case = Self { folder: bench.scratch.path().join(format!("inversions{inversions}")), inversions };
        fs::create_dir(&case.folder)?;
        let source = case.folder.join("inversions.c");
        fs::write(&source, program(inversions)?)?;
        build::c_program(&source.to_string_lossy(), &[], &case.folder.join("plain"))?;
        build::c_program(&source.to_string_lossy(), &["-fsanitize=thread"], &case.folder.join("sanitized"))?;
        case.start(&bench.rvtrace, SAVE)?;
        case.start(&bench.rvtrace, "--save-baseline run.baseline -- ./plain")?;
        Ok(case)
    }

    fn start(&self, program: &Path, arguments: &str) -> Result<measure::Run> {
        measure::time(Command::new(program).args(arguments.split_whitespace()).current_dir(&self.folder))
    }

    fn time(&self, bench: &Bench, arguments: &str) -> Result<f64> {
        let (run, out) = (self.start(&bench.rvtrace, arguments)?, self.folder.join("out"));
        let written = String::from_utf8_lossy(&fs::read(&out).unwrap_or_default()).into_owned();
        let lacking = (0..self.inversions).find(|number| !written.contains(&format!("first_{number}_")));
        ensure!(lacking.is_none(), "`rvtrace {arguments}` lacks the inversion {lacking:?}:\n{}", run.stderr);
        fs::remove_file(out)?;
        Ok(run.wall * 1e3)
    }

    fn sanitized(&self) -> Result<f64> {
        let run = self.start(&self.folder.join("sanitized"), "")?;
        ensure!(run.stderr.contains("lock-order-inversion"), "ThreadSanitizer found nothing:\n{}", run.stderr);
        Ok(run.wall * 1e3)
    }
}

/// One thread takes each pair of locks in one order. Another then takes them in the other, after a flag that is no order.
fn program(inversions: u64) -> Result<String> {
    let mut source = "#include <pthread.h>\n#include <sched.h>\n_Atomic int turn;\n".to_owned();
    let mut calls = [String::new(), String::new()];
    for number in 0..inversions {
        let (first, second) = (format!("first_{number}_lock"), format!("second_{number}_lock"));
        writeln!(source, "pthread_mutex_t {first}, {second};")?;
        for (side, (outer, inner)) in [(&first, &second), (&second, &first)].into_iter().enumerate() {
            writeln!(source, "__attribute__((noinline)) void take_{side}_{number}(void) {{")?;
            writeln!(source, "    pthread_mutex_lock(&{outer});\n    pthread_mutex_lock(&{inner});")?;
            writeln!(source, "    pthread_mutex_unlock(&{inner});\n    pthread_mutex_unlock(&{outer});\n}}")?;
            writeln!(calls[side], "    take_{side}_{number}();")?;
        }
    }
    let [one, other] = calls;
    writeln!(source, "void *work(void *unused) {{\n{one}    turn = 1;\n    return unused;\n}}")?;
    writeln!(source, "int main(void) {{\n    pthread_t thread;\n    pthread_create(&thread, 0, work, 0);")?;
    writeln!(source, "    while (!turn) sched_yield();\n{other}    pthread_join(thread, 0);\n}}")?;
    Ok(source)
}
