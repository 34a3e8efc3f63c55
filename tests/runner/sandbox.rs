//! A temporary folder in which commands run, with a time limit and with `rvtrace` on their path.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, iter};

use libtest_mimic::Failed;
use tempfile::{NamedTempFile, TempDir};

use crate::{TESTS, require};

const TIME_LIMIT: Duration = Duration::from_secs(90);

pub struct Sandbox(TempDir);

pub struct Outcome {
    /// As a shell gives it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Result<Self, Failed> {
        Ok(Self(TempDir::new()?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn run(&self, command: &[&str]) -> Result<Outcome, Failed> {
        let built = Path::new(env!("CARGO_BIN_EXE_rvtrace"));
        let binaries = env::var_os("RVTRACE").map_or(built.into(), PathBuf::from).with_file_name("");
        let path = env::join_paths(iter::once(binaries).chain(env::split_paths(&env::var("PATH")?)))?;
        // Files, because a stray process would hold a pipe open.
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let start = Instant::now();
        let status = Command::new("timeout")
            .args(["--signal=KILL", &TIME_LIMIT.as_secs().to_string()])
            .args(command)
            .current_dir(&self.0)
            .envs([("PATH", path), ("TESTS", TESTS.into()), ("EXAMPLES", built.with_file_name("examples").into())])
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .status()?;
        let text = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let status = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap();
        let outcome = Outcome { status, stdout: text(stdout)?, stderr: text(stderr)? };
        require(start.elapsed() < TIME_LIMIT, || format!("{command:?} timed out:\n{}", outcome.stderr))?;
        Ok(outcome)
    }

    /// Runs a command that must succeed.
    pub fn succeed(&self, command: &[&str]) -> Result<Outcome, Failed> {
        let outcome = self.run(command)?;
        require(outcome.status == 0, || format!("{command:?} ended with {}:\n{}", outcome.status, outcome.stderr))?;
        Ok(outcome)
    }
}
