//! Runs the example under rvtrace, and succeeds if its inversion is reported.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::build;

/// rvtrace's exit status after an error in the program.
pub const VIOLATION_STATUS: i32 = 66;

pub fn run() -> Result<()> {
    let rvtrace = build::rvtrace()?;
    // Beside rvtrace, so that it is there to try again.
    let bank = rvtrace.with_file_name("bank");
    build::c_program("examples/bank.c", &[], &bank)?;

    let [rvtrace, bank] = [&rvtrace, &bank].map(|path| path.strip_prefix(build::root()).unwrap_or(path));
    eprintln!("$ {} --spec locks.rv -- {}", rvtrace.display(), bank.display());
    let mut command = Command::new(build::root().join(rvtrace));
    command.args(["--spec", "locks.rv", "--"]).arg(bank).current_dir(build::root());
    let status = command.status().with_context(|| build::cannot_start(&command))?;
    ensure!(status.code() == Some(VIOLATION_STATUS), "rvtrace did not report the inversion ({status})");
    Ok(())
}
