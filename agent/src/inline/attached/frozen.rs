//! Stops all threads of a process, as far as may be without their noticing.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::frames::{self, Context};
use crate::error::Unwatchable;
use crate::procfs::{self, Maps, Memory};
use crate::ptrace::{avoid_restart, hidden_interruption};
use crate::sys::process::{self, Change, Haste};
use crate::sys::ptrace::{Stop, Tracee, Until};
use crate::{Pid, Tid};

/// A thread may wait in `vfork`, or for a disk. All others are stopped meanwhile.
const PATIENCE: Duration = Duration::from_millis(500);
/// A thread that has stopped may never run again, if its control group is frozen.
const LONGEST_VISIT: Duration = Duration::from_secs(20);
const NAP: Duration = Duration::from_micros(50);

/// They go on when this is dropped. After an error some are still seized, until the calling thread ends.
pub struct Frozen {
    pub memory: Memory,
    pub maps: Maps,
    /// Where each thread goes on, and where its signal handlers return to.
    pub contexts: Vec<Context>,
    /// Oldest first, and never empty.
    pub threads: Stopped,
}

pub struct Stopped(pub Vec<Tracee>, #[expect(dead_code, reason = "it acts when dropped")] Haste);

impl Frozen {
    pub fn new(pid: Pid) -> Result<Self, Unwatchable> {
        let threads = stop_threads(pid, |_| true)?;
        let tid = threads.0.first().ok_or_else(procfs::gone)?.0;
        let (memory, maps) = (Memory::open(tid).map_err(Unwatchable::Sealed)?, Maps::read(tid)?);
        let contexts = frames::contexts(&threads.0, &memory, &maps)?;
        Ok(Self { memory, maps, contexts, threads })
    }

    /// A thread through which `/proc` tells of the process.
    pub fn tid(&self) -> Tid {
        self.threads.0[0].0
    }

    /// As dropping it does, but with an error if the process has been killed.
    pub fn thaw(mut self) -> io::Result<()> {
        self.threads.0.drain(..).try_for_each(|tracee| tracee.try_detach(0))
    }

    /// Has each context go on where `to` says, if it says anything.
    pub fn redirect(&self, mut to: impl FnMut(&Context) -> Option<u64>) -> io::Result<()> {
        self.contexts.iter().try_for_each(|it| to(it).map_or(Ok(()), |address| it.jump(&self.memory, address)))
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        self.0.iter().for_each(|tracee| tracee.detach(0));
    }
}

pub fn stop_threads(pid: Pid, is_wanted: impl Fn(Tid) -> bool) -> Result<Stopped, Unwatchable> {
    let (mut stopped, mut ranks, start) = (Stopped(Vec::new(), Haste::new()), HashMap::default(), Instant::now());
    // A thread that was still running may have started another.
    loop {
        let mut running = Vec::new();
        for tid in procfs::tasks(pid) {
            if ranks.contains_key(&tid) || !is_wanted(tid) {
                continue;
            }
            ranks.insert(tid, ranks.len());
            match Tracee::seize(tid) {
                Ok(tracee) => running.push(tracee),
                Err(_) if !procfs::is_alive(tid) => {}
                Err(error) => return Err(Unwatchable::Ptrace(error)),
            }
        }
        if running.is_empty() {
            // Reports number threads in this order, which must not depend on which stopped first.
            stopped.0.sort_by_key(|tracee| ranks.get(&tracee.0).copied());
            return Ok(stopped);
        }
        running.retain(|tracee| tracee.interrupt().is_ok());
        let mut quiet_rounds = 0;
        while !running.is_empty() {
            let before = running.len();
            running.retain(|&tracee| match has_stopped(tracee) {
                Ok(false) => true,
                has_stopped => {
                    stopped.0.extend(has_stopped.ok().map(|_| tracee));
                    false
                }
            });
            if running.len() == before {
                quiet_rounds += 1;
                // A leader that has exited before its threads neither stops nor is reported.
                running.retain(|tracee| quiet_rounds < 8 || tracee.pid() != pid || procfs::is_alive(tracee.0));
                if start.elapsed() > PATIENCE {
                    return Err(Unwatchable::Unstoppable);
                }
                std::thread::sleep(NAP);
            }
        }
    }
}

/// An error if the thread has ended. A stop is not taken, since its signal would then die with rvtrace.
fn has_stopped(tracee: Tracee) -> io::Result<bool> {
    let status = match process::peek_tracee(tracee.0)? {
        None => return Ok(false),
        Some(Change::Trapped(status)) => status,
        Some(_) => {
            process::reap_if_ended(tracee.0);
            return Err(procfs::gone());
        }
    };
    let registers = tracee.registers()?;
    avoid_restart(tracee, &registers)?;
    if let Some(registers) = hidden_interruption(&registers) {
        tracee.set_registers(&registers)?;
    }
    let signal = match Stop::of(status) {
        Stop::Pause | Stop::Group(_) => return Ok(true),
        Stop::Signal(signal) => signal,
        _ => 0,
    };
    tracee.interrupt().and_then(|()| tracee.resume(Until::Exec, signal)).map(|()| false)
}

/// Runs work that freezes a process on a thread of its own, whose end lets go of all that it has seized.
pub fn visit<T: Send + 'static>(pid: Pid, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Unwatchable> {
    let (sender, result) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(work()).is_ok())?;
    await_visit(pid, &result)
}

/// Seizing waits for an `execve` to end, which waits for the threads that were seized before it to be reaped.
pub fn await_visit<T>(pid: Pid, result: &Receiver<T>) -> Result<T, Unwatchable> {
    let start = Instant::now();
    loop {
        match result.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) if start.elapsed() < LONGEST_VISIT => {
                procfs::tasks(pid).filter(|&tid| !procfs::is_alive(tid)).for_each(process::reap_if_ended);
            }
            result => return result.or(Err(Unwatchable::Unstoppable)),
        }
    }
}
