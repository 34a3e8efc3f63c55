//! Runs a command and measures it together with every process that it starts.

use std::collections::HashMap;
use std::fs::{self, File};
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::sys::{prctl, wait};
use procfs::process::Process;
use tempfile::NamedTempFile;

use crate::build;

/// A command that has ended. Times are in seconds.
pub struct Run {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub wall: f64,
    pub cpu: f64,
}

pub fn time(command: &mut Command) -> Result<Run> {
    run(command, |child| Ok(child.wait()?))
}

/// Also returns the most bytes in use at once. Sampling slows the command, so the times mean little.
pub fn peak_memory(command: &mut Command) -> Result<(Run, u64)> {
    let mut peak = 0;
    let run = run(command, |child| {
        loop {
            peak = peak.max(descendants()?.iter().filter_map(proportional_set_size).sum());
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            thread::sleep(Duration::from_millis(1));
        }
    })?;
    Ok((run, peak))
}

fn run(command: &mut Command, finish: impl FnOnce(&mut Child) -> Result<ExitStatus>) -> Result<Run> {
    // Orphans become our children, so that their work is counted too.
    prctl::set_child_subreaper(true)?;
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    command.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
    // Cargo sets this for xtask, and it would slow every load of a library.
    command.env_remove("LD_LIBRARY_PATH");

    let (cpu_before, start) = (cpu_of_children()?, Instant::now());
    let status = finish(&mut command.spawn().with_context(|| build::cannot_start(command))?)?;
    let wall = start.elapsed().as_secs_f64();
    while wait::wait().is_ok() {}
    let cpu = cpu_of_children()? - cpu_before;

    let text = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Run { status, stdout: text(stdout)?, stderr: text(stderr)?, wall, cpu })
}

fn cpu_of_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

fn descendants() -> Result<Vec<Process>> {
    let mut children: HashMap<i32, Vec<Process>> = HashMap::new();
    // A process may end at any moment, so one that cannot be read is left out.
    for process in procfs::process::all_processes()?.flatten() {
        if let Ok(stat) = process.stat() {
            children.entry(stat.ppid).or_default().push(process);
        }
    }
    let (mut found, mut parents) = (Vec::new(), vec![process::id().cast_signed()]);
    while let Some(parent) = parents.pop() {
        for child in children.remove(&parent).unwrap_or_default() {
            parents.push(child.pid);
            found.push(child);
        }
    }
    Ok(found)
}

/// A page is divided among the processes that map it, so a sum counts it once.
fn proportional_set_size(process: &Process) -> Option<u64> {
    process.smaps_rollup().ok()?.memory_map_rollup.0.first()?.extension.map.get("Pss").copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    // One test, because these functions reap every child of the process.
    #[test]
    fn counts_the_work_and_memory_of_other_processes() {
        let shell = |script| {
            let mut command = Command::new("bash");
            command.args(["-c", script]);
            command
        };
        let orphan = time(&mut shell("(ulimit -t 1; while :; do :; done) & echo left; exit 3")).unwrap();
        assert_eq!((orphan.stdout.as_str(), orphan.status.code()), ("left\n", Some(3)));
        assert!(orphan.cpu > 0.5, "{}", orphan.cpu);

        // dd holds its buffer until the pipe closes.
        let (_, peak) = peak_memory(&mut shell("dd if=/dev/zero bs=32M count=1 | { head -c 1; sleep 0.5; }")).unwrap();
        assert!((32 << 20..48 << 20).contains(&peak), "{peak}");
    }
}
