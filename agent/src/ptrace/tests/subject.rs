//! Runs a scene of `subject.c` under a supervisor of its own.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::procfs::{self, Memory};
use crate::ptrace::jump::Jump;
use crate::ptrace::{Breakpoint, Supervisor, Watcher, Watchpoint};
use crate::sys::process::{self, Change};
use crate::{Pid, Tid};

/// The program's file has no name, so nothing is left behind.
static PROGRAM: LazyLock<File> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/src/ptrace/tests/subject.c"), folder.path().join("a"));
    assert!(Command::new("cc").args(["-O1", "-w", "-pthread", source, "-o"]).arg(&program).status().unwrap().success());
    File::open(program).unwrap()
});

/// The order in which a cue gives addresses.
#[derive(Clone, Copy)]
pub enum Symbol {
    Site,
    Trampoline,
    Variables,
    OnRead,
    OnWrite,
    SleepingSite,
}

pub struct Subject {
    pub supervisor: Supervisor,
    pub pid: Pid,
    pub tid: Tid,
    pub memory: Memory,
    child: Child,
    addresses: Vec<u64>,
}

pub fn soon(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn read_cue(child: &mut Child) -> Vec<u64> {
    let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().expect("it ended early").unwrap();
    line.split(' ').map(|address| address.parse().unwrap()).collect()
}

impl Subject {
    /// Returns at the scene's first cue.
    pub fn start(scene: &str) -> Self {
        let program = procfs::path(Pid::own().leader(), &format!("fd/{}", std::os::fd::AsRawFd::as_raw_fd(&*PROGRAM)));
        let mut child = Command::new(program).arg(scene).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (addresses, pid, supervisor) = (read_cue(&mut child), Pid(child.id() as i32), Supervisor::default());
        supervisor.spare(pid);
        let tid = procfs::tasks(pid).find(|&tid| procfs::is_alive(tid)).unwrap();
        Self { supervisor, pid, tid, memory: Memory::open(tid).unwrap(), child, addresses }
    }

    /// As [`Self::start`], with a breakpoint on the site.
    pub fn probed(scene: &str) -> Self {
        let subject = Self::start(scene);
        subject.supervisor.set_breakpoints(subject.tid, &subject.memory, &[subject.breakpoint()]).unwrap();
        subject
    }

    pub fn address(&self, symbol: Symbol) -> u64 {
        self.addresses[symbol as usize]
    }

    pub fn breakpoint(&self) -> Breakpoint {
        Breakpoint {
            address: self.address(Symbol::Site),
            original: 0x55,
            trampoline: self.address(Symbol::Trampoline),
            gate: None,
        }
    }

    pub fn jump(&self, site: Symbol) -> bool {
        let (start, trampoline) = (self.address(site), self.address(Symbol::Trampoline));
        let [a, b, c, d] = (trampoline.wrapping_sub(start + 5) as u32).to_le_bytes();
        let jump = Jump { window: start..start + 5, bytes: vec![0xe9, a, b, c, d], trampoline };
        self.supervisor.add_jump(self.tid, &self.memory, jump).unwrap()
    }

    /// Watches some bytes at an offset into the variables.
    pub fn watch(&self, offset: u64, bytes: u8, reads: bool, writes: bool) -> bool {
        let (on_read, on_write) =
            (reads.then(|| self.address(Symbol::OnRead)), writes.then(|| self.address(Symbol::OnWrite)));
        let watchpoint =
            Watchpoint { address: self.address(Symbol::Variables) + offset, bytes, on_read, on_write, gate: None };
        let (tid, watcher) =
            (self.tid, || Watcher { unseen: Vec::new(), report: Box::new(|_, reason| panic!("{reason}")) });
        self.supervisor.traced(tid, move |tracer| tracer.watch(tid, watchpoint, watcher())).unwrap()
    }

    pub fn is_traced(&self) -> bool {
        procfs::tasks(self.pid).any(|thread| procfs::tracer(thread).is_some())
    }

    pub fn go_on(&mut self) {
        self.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
    }

    pub fn next_cue(&mut self) {
        self.go_on();
        read_cue(&mut self.child);
    }

    pub fn succeeds(mut self) {
        self.go_on();
        assert_eq!(self.end(), Change::Exited(0));
    }

    /// `Child::wait` would take stops from the tracer.
    pub fn end(&self) -> Change {
        soon(|| matches!(process::peek(self.pid), Some(Change::Exited(_) | Change::Killed(_))));
        process::peek(self.pid).unwrap()
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.supervisor.finish();
        process::reap(self.pid);
    }
}
