//! What a run knows of a program that keeps its pid.

use std::collections::hash_map::Entry;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use abi::arena::Header;
use foldhash::HashMap;

use crate::mutex::lock;
use crate::{Pid, Tid, procfs};

pub struct Kept {
    pub pid: Pid,
    /// Whether Yama lets only ancestors trace a process, and whomever it names.
    needs_leave: bool,
    /// How many programs are watched in each process. Around an `execve` there are two.
    watched: Mutex<HashMap<Pid, u32>>,
}

impl Kept {
    pub fn new(pid: Pid) -> Self {
        Self { pid, needs_leave: procfs::yama_scope() == 1, watched: Mutex::default() }
    }

    /// Tells the runtime of a new family, which is in the task `first`.
    pub fn brief(&self, header: &Header, first: Tid) {
        header.kept_pid.store(if first == self.pid.leader() { self.pid.0 as u32 } else { 0 }, Relaxed);
        if self.needs_leave && !procfs::has_other_ids(first) {
            header.ptracer.store(Pid::own().0 as u32, Relaxed);
        }
    }

    pub fn started(&self, pid: Pid) {
        *lock(&self.watched).entry(pid).or_default() += 1;
    }

    pub fn ended(&self, pid: Pid) {
        if let Entry::Occupied(mut programs) = lock(&self.watched).entry(pid) {
            *programs.get_mut() -= 1;
            if *programs.get() == 0 {
                programs.remove();
            }
        }
    }

    /// Whether the run ends with this process, as far as is known so far.
    pub fn is_last(&self) -> bool {
        let others = || Vec::from_iter(lock(&self.watched).keys().copied().filter(|&pid| pid != self.pid));
        self.pid.is_first_of_namespace() || !others().into_iter().any(procfs::is_running)
    }

    /// Whether a task belongs to the service. A daemon has no ancestor to show that, but stays in the control group.
    pub fn has(&self, tid: Tid) -> bool {
        let own = Pid::own().leader();
        procfs::is_within(self.pid, tid) || tid != own && procfs::share_control_groups(tid, own)
    }
}
