//! What the agent knows of a traced process.

use std::path::PathBuf;
use std::sync::Arc;

use crate::Invocation;

/// A process id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pid(pub i32);

impl Pid {
    pub(crate) fn own() -> Self {
        Self(std::process::id() as i32)
    }

    /// Whether the kernel kills rvtrace, and all else in its pid namespace, when this process ends.
    pub(crate) fn is_first_of_namespace(self) -> bool {
        self.0 == 1
    }

    /// Its first thread.
    pub(crate) fn leader(self) -> Tid {
        Tid(self.0)
    }
}

/// The kernel's id of a thread. The kernel reuses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tid(pub i32);

/// One program in one process: an `execve` ends it and starts another.
#[derive(Clone, Debug)]
pub struct Process {
    /// Its id.
    pub pid: Pid,
    /// The executable.
    pub program: PathBuf,
    /// How that was started.
    pub invocation: Invocation,
    /// Its modules at present. Keep a clone to resolve addresses later.
    pub layout: Arc<Layout>,
    /// Whether it, or the process that it was forked from, was running before rvtrace attached.
    pub was_running: bool,
}

impl Process {
    /// The present name of a thread, if it is still alive.
    pub fn thread_name(&self, tid: Tid) -> Option<String> {
        let name = std::fs::read(format!("/proc/{}/task/{}/comm", self.pid.0, tid.0)).ok()?;
        Some(String::from_utf8_lossy(name.strip_suffix(b"\n")?).into_owned())
    }
}

/// The modules of a process between two changes to them.
#[derive(Debug, Default, PartialEq)]
pub struct Layout {
    /// In order of address.
    pub modules: Vec<LoadedModule>,
}

impl Layout {
    /// The module that an address lies in, with the address as that module's file has it.
    pub fn locate(&self, address: u64) -> Option<(&LoadedModule, symbols::Address)> {
        let loaded =
            &self.modules[self.modules.partition_point(|loaded| loaded.range.start <= address).checked_sub(1)?];
        loaded.range.contains(&address).then(|| (loaded, symbols::Address(address.wrapping_sub(loaded.bias))))
    }

    /// The modules that a later layout has no more.
    pub fn unloaded_in<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = &'a LoadedModule> {
        self.modules.iter().filter(|&old| later.locate(old.range.start).is_none_or(|(new, _)| new != old))
    }
}

/// An executable or library in a process.
#[derive(Clone, Debug)]
pub struct LoadedModule {
    /// The file. All processes that map one file share this.
    pub module: Arc<symbols::Module>,
    /// What the loader added to the file's addresses.
    pub bias: u64,
    /// The addresses that it takes up, zero-filled data included.
    pub range: std::ops::Range<u64>,
}

impl PartialEq for LoadedModule {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.module, &other.module) && self.bias == other.bias
    }
}

/// How the launched program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with this status.
    Status(u8),
    /// This signal killed it.
    Killed(u8),
    /// Ctrl-C killed it.
    Interrupted,
}

impl Exit {
    /// The status as a shell shows it.
    pub fn status(self) -> u8 {
        match self {
            Self::Status(status) => status,
            Self::Killed(signal) => 128 + signal,
            Self::Interrupted => 128 + libc::SIGINT as u8,
        }
    }

    /// Ends this process as the program ended. A shell leaves a loop or script only if its child died of the Ctrl-C.
    pub fn imitate(self) -> ! {
        if self == Self::Interrupted {
            crate::sys::signal::suffer(libc::SIGINT);
        }
        std::process::exit(self.status().into())
    }
}
