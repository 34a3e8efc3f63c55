//! One run of rvtrace, under limits.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::sys::signal::Signal;
use tempfile::NamedTempFile;

/// Seconds of processor time, and KiB of memory.
const LIMITS: &str = "ulimit -c 0; ulimit -S -t 10; ulimit -d 1048576";
/// For a hang that uses no processor.
const PATIENCE: Duration = Duration::from_secs(60);
const REFUSAL: i32 = 125;

pub enum Outcome {
    Read,
    Refused,
    Fault(String),
}

pub fn run(rvtrace: &Path, arguments: &str, input: &Path, folder: &Path) -> Result<Outcome> {
    let errors = NamedTempFile::new()?;
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("{LIMITS}; exec \"$0\" {}", arguments.replace("{}", "\"$1\"")));
    shell.args([rvtrace, input]).current_dir(folder).env_remove("LD_LIBRARY_PATH").env_remove("RUST_BACKTRACE");
    let mut child = shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&errors)?).spawn()?;
    let deadline = Instant::now() + PATIENCE;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        } else if Instant::now() > deadline {
            child.kill()?;
            child.wait()?;
            return Ok(Outcome::Fault("it waits for ever".into()));
        }
        thread::sleep(Duration::from_millis(2));
    };
    let errors = fs::read(errors)?;
    let errors = String::from_utf8_lossy(&errors);
    // A thread may panic, and the command still end well.
    let panic = errors.lines().find_map(|line| line.split_once(" panicked at ")).map(|(_, place)| place);
    Ok(match (panic, status.signal()) {
        (Some(place), _) => Outcome::Fault(format!("it panics at {}", place.trim_end_matches(':'))),
        _ if errors.contains("memory allocation of") => Outcome::Fault("it runs out of memory".into()),
        (_, Some(signal)) if signal == Signal::SIGXCPU as i32 => Outcome::Fault("it runs out of time".into()),
        (_, Some(_)) => Outcome::Fault(format!("it dies of {status}")),
        _ if status.code() == Some(REFUSAL) => Outcome::Refused,
        _ => Outcome::Read,
    })
}
