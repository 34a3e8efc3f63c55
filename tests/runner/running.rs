//! A program that runs before rvtrace does. It prints a line when it is ready, and exits with 0 when its input ends.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use libtest_mimic::Failed;

use crate::require;
use crate::sandbox::Sandbox;

const TIME_TO_END: Duration = Duration::from_secs(20);

pub struct Running(Child);

impl Running {
    pub fn start(sandbox: &Sandbox) -> Result<Self, Failed> {
        let mut command = Command::new(sandbox.path("app"));
        let mut program =
            Self(command.current_dir(sandbox.path("")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let mut line = String::new();
        BufReader::new(program.0.stdout.as_mut().unwrap()).read_line(&mut line)?;
        require(!line.is_empty(), || "it ended before it was ready".into()).map(|()| program)
    }

    pub fn pid(&self) -> String {
        self.0.id().to_string()
    }

    /// Requires that it runs, and that its code is byte for byte that of its files.
    pub fn require_intact(&mut self) -> Result<(), Failed> {
        let status = self.0.try_wait()?;
        require(status.is_none(), || format!("it has ended: {status:?}"))?;
        // The first thread may have ended.
        let tasks = fs::read_dir(format!("/proc/{}/task", self.pid()))?.flatten().map(|task| task.path());
        let mut views =
            tasks.filter_map(|it| fs::read_to_string(it.join("maps")).ok().zip(File::open(it.join("mem")).ok()));
        let (maps, memory) = views.find(|(maps, _)| !maps.is_empty()).ok_or("it has no memory")?;
        for fields in maps.lines().map(|line| Vec::from_iter(line.split_whitespace())) {
            let [range, "r-xp", offset, _, _, path] = fields[..] else { continue };
            let Ok(file) = fs::read(path) else { continue };
            let (start, end) = range.split_once('-').unwrap();
            let [start, end, offset] = [start, end, offset].map(|hex| usize::from_str_radix(hex, 16).unwrap());
            let original = &file[offset..file.len().min(offset + end - start)];
            let mut code = vec![0; original.len()];
            // A library may be unloaded meanwhile.
            let is_read = memory.read_exact_at(&mut code, start as u64).is_ok();
            require(!is_read || code == original, || format!("the code of {path} was not restored"))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), Failed> {
        drop(self.0.stdin.take());
        let start = Instant::now();
        while self.0.try_wait()?.is_none() && start.elapsed() < TIME_TO_END {
            std::thread::sleep(Duration::from_millis(5));
        }
        let status = self.0.try_wait()?.ok_or("it hangs after detaching")?;
        require(status.success(), || format!("after detaching, it ended with {status}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
