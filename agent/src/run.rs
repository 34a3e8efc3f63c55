//! What all threads of a run share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock};

use abi::event::MOST_EXTENTS;
use foldhash::HashMap;

use crate::budget::{Meter, Metered};
use crate::inline::Inbox;
use crate::launch::Kept;
use crate::modules::Catalog;
use crate::mutex::lock;
use crate::ptrace::Supervisor;
use crate::stream::Outlet;
use crate::{Observer, Pid, procfs};

pub struct Run {
    pub catalog: Catalog,
    pub observer: Arc<dyn Observer>,
    pub outlet: Outlet,
    /// Only if the overhead is limited.
    pub meter: Option<Arc<Meter>>,
    /// The largest file that this process may make, in bytes.
    pub file_size_limit: u64,
    /// Whether some process has started a pid namespace, and so may go by another id than the agent's for it.
    pub has_pid_namespaces: AtomicBool,
    pub supervisor: Supervisor,
    /// Whether the observer may hold threads up as they begin to wait for locks.
    pub pauses: bool,
    /// That of the program which was launched or attached to.
    pub first_command: OnceLock<Arc<str>>,
    /// The program, if it keeps its pid.
    pub kept: Option<Kept>,
    attached: OnceLock<Attached>,
    families: Mutex<Families>,
    family_left: Condvar,
}

/// The process that a run has attached to.
pub struct Attached {
    pub pid: Pid,
    /// Its pid namespace, if that is not the agent's.
    pub namespace: Option<PathBuf>,
}

#[derive(Default)]
struct Families {
    served: HashMap<u64, Arc<Inbox>>,
    last: u64,
    finishing: bool,
    survivors: Vec<Pid>,
}

/// Keeps [`Run::finish`] waiting until it is dropped.
pub struct Membership<'a>(&'a Run, u64);

impl Run {
    pub fn new(catalog: Catalog, observer: Arc<dyn Observer>, file_size_limit: u64) -> Self {
        let (has_pid_namespaces, supervisor, attached, families, family_left) = Default::default();
        let meter = catalog.plan().budget().map(|budget| Arc::new(Meter::new(budget, &observer)));
        let observer = meter.clone().map_or(observer, |meter| Arc::new(Metered::new(meter)));
        let outlet = Outlet::new(observer.clone(), catalog.plan().has_times());
        Self {
            catalog,
            observer,
            outlet,
            meter,
            file_size_limit,
            has_pid_namespaces,
            supervisor,
            pauses: false,
            first_command: OnceLock::new(),
            kept: None,
            attached,
            families,
            family_left,
        }
    }

    pub fn attach_to(&self, pid: Pid) {
        let tid = procfs::living_task(pid).filter(|&tid| procfs::has_other_ids(tid));
        let namespace = tid.and_then(|tid| std::fs::read_link(procfs::path(tid, "ns/pid")).ok());
        self.has_pid_namespaces.store(namespace.is_some(), Relaxed);
        let _ = self.attached.set(Attached { pid, namespace });
    }

    pub fn attached(&self) -> Option<&Attached> {
        self.attached.get()
    }

    /// A process was still watched when the run finished.
    pub fn note_survivor(&self, pid: Pid) {
        self.families().survivors.push(pid);
    }

    /// Those, and the one that the run has attached to.
    pub fn survivors(&self) -> Vec<Pid> {
        self.families().survivors.iter().copied().chain(self.attached().map(|attached| attached.pid)).collect()
    }

    /// Has a family told when the run finishes; `None` if it has.
    pub fn join(&self, inbox: Arc<Inbox>) -> Option<Membership<'_>> {
        let mut families = self.families();
        families.last += 1;
        let number = families.last;
        (!families.finishing).then(|| {
            if self.has_pulse() {
                inbox.beat();
            }
            families.served.insert(number, inbox);
            Membership(self, number)
        })
    }

    /// Whether processes go on while rvtrace is stopped. One with breakpoints could not.
    pub fn has_pulse(&self) -> bool {
        self.catalog.plan().spares_processes() && !self.catalog.plan().may_trap()
    }

    pub fn beat(&self) {
        self.families().served.values().for_each(|inbox| inbox.beat());
    }

    /// Has every family hand over what it has.
    pub fn hurry(&self) {
        self.families().served.values().for_each(|inbox| inbox.wake());
    }

    /// Waits until every family has handed over its last events.
    pub fn finish(&self) {
        self.begin_finishing();
        self.await_end();
    }

    pub fn begin_finishing(&self) {
        let mut families = self.families();
        families.finishing = true;
        families.served.values().for_each(|inbox| inbox.finish());
    }

    /// Waits until no family is left.
    pub fn await_end(&self) {
        drop(self.family_left.wait_while(self.families(), |families| !families.served.is_empty()));
    }

    pub fn has_too_many_extents(&self, pid: Pid, program: &Path) {
        let reason = format!("over {MOST_EXTENTS} of its functions and variables match a `caller` or `holding`");
        self.partly_watched(pid, program, reason, "name fewer there");
    }

    pub fn cannot_read(&self, pid: Pid, file: &Path, error: &io::Error) {
        let help = "keep it in place and readable while the program runs";
        self.unwatched(pid, file, format!("it cannot be read: {error}"), help);
    }

    fn families(&self) -> MutexGuard<'_, Families> {
        lock(&self.families)
    }
}

impl Drop for Membership<'_> {
    fn drop(&mut self) {
        self.0.families().served.remove(&self.1);
        self.0.family_left.notify_all();
    }
}
