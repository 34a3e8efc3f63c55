//! A memcached on loopback, alone or as a service under rvtrace, with its clients.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use procfs::process::Process;

use super::load::Load;
use crate::build;

const PATIENCE: Duration = Duration::from_secs(10);

/// It is killed once it is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Server {
    running: Running,
    load: Load,
    pub process: Process,
}

/// What a stretch of load came to.
pub struct Turn {
    pub requests: u64,
    pub seconds: f64,
    /// The server's own, in seconds.
    pub cpu: f64,
}

impl Server {
    /// `launcher` is a command that runs its further arguments with its own pid.
    pub fn start(mut launcher: Command, log: &Path) -> Result<Self> {
        let port = free_port()?;
        launcher.args(["memcached", "--listen=127.0.0.1", "--threads=2", "--memory-limit=32", "--user=nobody"]);
        launcher.arg(format!("--port={port}")).env_remove("LD_LIBRARY_PATH").stderr(File::create(log)?);
        let running = Running(launcher.spawn().with_context(|| build::cannot_start(&launcher))?);
        let failure = || format!("memcached did not start:\n{}", fs::read_to_string(log).unwrap_or_default());
        let load = soon(|| Load::connect(port)).with_context(failure)?;
        Ok(Self { process: Process::new(running.0.id().cast_signed())?, running, load })
    }

    pub fn turn(&mut self, time: Duration) -> Result<Turn> {
        let (cpu_before, start) = (cpu(&self.process)?, Instant::now());
        let requests = self.load.apply(time)?;
        Ok(Turn { requests, seconds: start.elapsed().as_secs_f64(), cpu: cpu(&self.process)? - cpu_before })
    }

    pub fn stop(mut self) -> Result<()> {
        signal::kill(Pid::from_raw(self.process.pid), Signal::SIGTERM)?;
        let status = self.running.0.wait()?;
        ensure!(status.success(), "memcached ended with {status}");
        Ok(())
    }
}

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

pub fn soon<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(_) if start.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(20)),
            result => return result,
        }
    }
}

/// In seconds. The ticks of `stat` are too coarse for one turn.
fn cpu(process: &Process) -> Result<f64> {
    let times = process.tasks()?.map(|task| Ok(task?.schedstat()?.sum_exec_runtime));
    Ok(times.sum::<Result<u64>>()? as f64 / 1e9)
}
