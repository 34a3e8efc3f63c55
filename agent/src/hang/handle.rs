//! What can be done to a traced process.

use std::fs::File;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, io, thread};

use abi::hold::Context;

use super::{Inspector, core_file};
use crate::procfs::{self, gone};
use crate::sys::process::PidFd;
use crate::sys::ptrace::{Registers, ThreadState, Tracee};
use crate::{HeldThread, Pid, Tid};

/// For a signal that may have gone to another thread to take effect.
const GRACE: Duration = Duration::from_millis(50);
/// For the report and the collector, before rvtrace dies with a process that it kills.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// A traced process. It is held by a descriptor, so no later one with its pid is hit.
#[derive(Clone)]
pub struct ProcessHandle {
    /// Its id.
    pub pid: Pid,
    descriptor: Arc<io::Result<PidFd>>,
    inspector: Option<Inspector>,
}

impl ProcessHandle {
    pub(crate) fn new(pid: Pid, descriptor: io::Result<PidFd>, inspector: Option<Inspector>) -> Self {
        Self { pid, descriptor: Arc::new(descriptor), inspector }
    }

    /// Ends it with `SIGKILL`.
    pub fn kill(&self) -> io::Result<()> {
        if self.pid.is_first_of_namespace() { self.kill_from_within() } else { self.signal(libc::SIGKILL, None) }
    }

    /// The first process of our pid namespace ignores our `SIGKILL`, but not the kernel's as its tracer ends. Its
    /// death is ours too, so that comes once the run has ended, or has had time to.
    fn kill_from_within(&self) -> io::Result<()> {
        let (tid, (sender, seized)) = (procfs::living_task(self.pid).ok_or_else(gone)?, mpsc::channel());
        thread::Builder::new().spawn(move || {
            _ = sender.send(Tracee::seize_to_kill(tid).map(drop));
            thread::sleep(LAST_WORDS);
        })?;
        seized.recv().map_err(io::Error::other)??;
        self.inspector.iter().filter(|it| it.run.kept.is_some()).for_each(|it| it.run.begin_finishing());
        Ok(())
    }

    /// Sends it a signal. The `thread`, by the id that it knows itself by, takes that unless it has it blocked.
    pub fn signal(&self, signal: i32, thread: Option<Tid>) -> io::Result<()> {
        let process = self.living()?;
        let through_thread = thread.and_then(|own_id| self.thread(own_id)).and_then(|tid| {
            // If the id has been given to another since it was opened, the descriptor reaches nobody.
            let is_its_own = |_: &PidFd| procfs::process_of(tid) == Some(self.pid) && !process.has_ended();
            PidFd::open_thread(tid).ok().filter(is_its_own)
        });
        match through_thread {
            Some(descriptor) => descriptor.signal_process_by_thread(signal),
            // Before Linux 6.9 a thread has no descriptor.
            None => process.signal(signal).inspect(|()| thread.iter().for_each(|_| thread::sleep(GRACE))),
        }
    }

    /// Writes its memory and the registers of its threads as an ELF core file. It is stopped meanwhile. A `culprit`
    /// comes first, as it was at its event.
    pub fn write_core(&self, file: &File, culprit: Option<(Tid, &HeldThread)>) -> io::Result<()> {
        let (pid, file, descriptor) = (self.pid, file.try_clone()?, self.living()?.try_clone()?);
        let culprit = culprit.and_then(|(own_id, held)| Some((self.thread(own_id)?, *held.context())));
        self.inspector.as_ref().ok_or_else(gone)?.while_stopped(pid, None, move |threads| {
            let mut threads = threads.to_vec();
            if let Some((tid, context)) = culprit {
                threads.sort_by_key(|thread| thread.tid != tid);
                threads.iter_mut().filter(|thread| thread.tid == tid).for_each(|thread| rewind(thread, context));
            }
            if descriptor.has_ended() { Err(gone()) } else { core_file::write(&file, pid, &threads) }
        })?
    }

    fn thread(&self, own_id: Tid) -> Option<Tid> {
        procfs::tasks(self.pid).find(|&tid| procfs::own_id(tid) == Some(own_id))
    }

    fn living(&self) -> io::Result<&PidFd> {
        match &*self.descriptor {
            Ok(descriptor) if descriptor.has_ended() => Err(gone()),
            Ok(descriptor) => Ok(descriptor),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }
}

fn rewind(thread: &mut ThreadState, context: Context) {
    let [rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip] = context;
    let others = Registers { rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, rip, orig_rax: u64::MAX, ..thread.registers };
    thread.registers = Registers { r8, r9, r10, r11, r12, r13, r14, r15, ..others };
}

impl PartialEq for ProcessHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.descriptor, &other.descriptor)
    }
}

impl fmt::Debug for ProcessHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ProcessHandle({})", self.pid.0)
    }
}
