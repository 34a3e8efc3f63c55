//! The eBPF back end: programs in the kernel, and one ring from them to the agent. Nothing is put into a process.
//!
//! Where the agent *follows* processes, each has uprobes of its own and no other pays for them. A thread that is about to
//! fork, run another program or use a new library then asks the agent, which holds it by ptrace until the probes are in.
//! For the whole system a uprobe is in every process that has its file, and nothing is ever held.

mod closing;
mod error;
mod hold;
mod loader;
mod maps;
mod members;
mod programs;
mod reader;
mod requests;
mod semaphores;
mod shedding;
mod uprobes;
mod watched;

use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use closing::Closing;
pub use error::EbpfError;
use foldhash::HashMap;
use maps::Maps;
pub use maps::Tables;
pub use members::Cgroup;
use probes::bpf::{Environment, GenerateError, Map};
use probes::{Plan, Reach};
use programs::Programs;
use reader::{Message, Post};
use shedding::Sheddable;
use uprobes::{Tie, UprobeSet};
use watched::{Description, Watched};

use crate::error::Unwatchable;
use crate::kernel::{Btf, Kernel};
use crate::modules::Prepared;
use crate::mutex::lock;
use crate::run::Run;
use crate::sys::ptrace::{LONG_MODE, Tracee};
use crate::sys::{child, process};
use crate::{LoadedModule, Pid, procfs};

/// The inode of the machine's first pid namespace.
const FIRST_PID_NAMESPACE: u64 = 0xefff_fffc;

/// What all threads of the back end share.
pub struct Session {
    run: Arc<Run>,
    maps: Maps,
    btf: Btf,
    follows: bool,
    cgroup: Option<Cgroup>,
    pid_namespace: Option<[u64; 2]>,
    kernel: OnceLock<(LoadedModule, Prepared)>,
    /// One of these is locked first, then the next three in their order. None is while the reader is waited for.
    watched: Mutex<HashMap<Pid, Arc<Mutex<Watched>>>>,
    /// Empty if the agent follows processes.
    everywhere: Mutex<UprobeSet>,
    programs: Mutex<Programs>,
    tables: Arc<Mutex<Tables>>,
    closing: Closing,
    sheddable: Sheddable,
    post: Post,
    last_number: AtomicU32,
}

impl Session {
    /// Puts the kernel's probes in. None does anything until the session [begins](Self::begin).
    pub fn new(run: &Arc<Run>, cgroup: Option<Cgroup>) -> Result<Arc<Self>, EbpfError> {
        let (plan, programs) = (run.catalog.plan(), Programs::new()?);
        let (maps, btf) = std::thread::scope(|scope| {
            let _ = std::thread::Builder::new().spawn_scoped(scope, || run.catalog.anticipate());
            (Maps::new(plan), Btf::load())
        });
        let (maps, btf) = (maps.map_err(EbpfError::Refused)?, btf.map_err(EbpfError::Unreadable)?);
        let namespace = std::fs::metadata("/proc/self/ns/pid").ok().filter(|it| it.ino() != FIRST_PID_NAMESPACE);
        let (post, mailbox) = reader::post().map_err(EbpfError::Refused)?;
        let session = Arc::new(Self {
            run: run.clone(),
            tables: Arc::new(maps.tables().map_err(EbpfError::Refused)?.into()),
            maps,
            btf,
            follows: plan.reach() == Reach::Process || plan.reach() == Reach::Cgroup && plan.has_user_probes(),
            cgroup,
            pid_namespace: namespace.map(|namespace| [namespace.dev(), namespace.ino()]),
            kernel: OnceLock::new(),
            watched: Mutex::default(),
            everywhere: UprobeSet::new(Tie::Everyone).into(),
            programs: programs.into(),
            closing: Closing::default(),
            sheddable: Sheddable::default(),
            post,
            last_number: AtomicU32::new(0),
        });
        session.probe_kernel()?;
        session
            .spawn(Map::Events, move |session, ring| reader::serve(session, ring, &mailbox))
            .map_err(EbpfError::Refused)?;
        session.spawn(Map::Requests, requests::serve).map_err(EbpfError::Refused)?;
        Ok(session)
    }

    fn probe_kernel(&self) -> Result<(), EbpfError> {
        let (plan, mut programs) = (self.plan(), lock(&self.programs));
        if plan.has_kernel_probes() {
            let kernel = Kernel::search(plan, &self.btf).map_err(EbpfError::Unreadable)?;
            let (loaded, prepared) = (kernel.module.clone(), programs.probe_kernel(self, kernel)?);
            prepared.notices(plan).into_iter().for_each(|notice| self.run.observer.notice(notice));
            let _ = self.kernel.set((loaded, prepared));
        }
        if plan.has_kernel_probes() || plan.reach() != Reach::Process { programs.keep_house(self) } else { Ok(()) }
    }

    fn spawn(
        self: &Arc<Self>,
        ring: Map,
        work: impl FnOnce(&Arc<Self>, maps::Ring) + Send + 'static,
    ) -> io::Result<()> {
        let (session, ring) = (self.clone(), self.maps.ring(ring)?);
        std::thread::Builder::new().spawn(move || work(&session, ring)).map(drop)
    }

    /// Lets all probes work, from one moment on.
    pub fn begin(&self) {
        let programs = lock(&self.programs);
        self.maps.shared().armed.store(programs.last, SeqCst);
    }

    /// Watches a child that is stopped at the start of its program. `report` hears how that went before it runs.
    pub fn launched(&self, tracee: Tracee, report: impl FnOnce(Result<(), Unwatchable>)) {
        let adopt = || {
            let is_root = process::identity().0 == 0;
            match tracee.registers()?.cs {
                LONG_MODE if is_root || !process::is_privileged(&procfs::path(tracee.0, "exe"))? => {}
                LONG_MODE => return Err(Unwatchable::Privileged),
                _ => return Err(Unwatchable::Narrow),
            }
            self.begin();
            Ok(self.adopt(Watched::new(self, tracee.pid(), false))?)
        };
        report(adopt());
        tracee.detach(0);
    }

    /// Watches a process that is running already.
    pub fn join(&self, pid: Pid) -> io::Result<()> {
        const MOST_LOOKS: usize = 8;
        let mut watched = Watched::new(self, pid, true);
        if !watched.require_visible(self) {
            return Ok(());
        }
        // A program that is just starting loads more while its probes go in. The run hears nothing of a failure.
        for look in 0..MOST_LOOKS {
            let (before, is_amid_exec) = (watched.layout_number(), procfs::is_amid_exec(pid));
            watched.update(self)?;
            if is_amid_exec {
                std::thread::sleep(std::time::Duration::from_millis(1));
            } else if look > 0 && watched.layout_number() == before {
                break;
            }
        }
        self.post.tell(Message::Describe(self.keep(watched)));
        Ok(())
    }

    fn adopt(&self, mut watched: Watched) -> io::Result<()> {
        if !watched.require_visible(self) {
            return Ok(());
        }
        let updated = watched.update(self);
        self.post.tell(Message::Describe(self.keep(watched)));
        updated
    }

    /// Ends the run, once all that happened so far has been judged.
    pub fn stop(&self) {
        self.maps.shared().armed.store(0, SeqCst);
        self.post.tell(Message::Finish);
    }

    /// Takes the probes out, or has that done when rvtrace ends.
    pub fn detach(&self) {
        let all = std::mem::take(&mut *lock(&self.watched));
        let mut links: Vec<_> = all.values().flat_map(|watched| lock(watched).take_links()).collect();
        links.append(&mut lock(&self.everywhere).links);
        let mut programs = lock(&self.programs);
        links.extend(self.closing.take().into_iter().chain(programs.links.drain(..)));
        // Old kernels take seconds, and a program that has ended need not be waited for.
        let is_worth_waiting = self.plan().attaches() && programs.loader.has_links_of_many() && self.kernel().is_none();
        if is_worth_waiting || child::bequeath_kernel_objects().is_err() {
            closing::now(links)
        } else {
            std::mem::forget(links)
        }
    }

    fn plan(&self) -> &Plan {
        self.run.catalog.plan()
    }

    fn kernel(&self) -> Option<(&LoadedModule, &Prepared)> {
        self.kernel.get().map(|(loaded, prepared)| (loaded, prepared))
    }

    fn has_uprobes(&self) -> bool {
        self.follows || self.plan().has_user_probes()
    }

    /// One that is never 0, and that the run has not used.
    fn new_number(&self) -> u32 {
        self.last_number.fetch_add(1, Relaxed).wrapping_add(1).max(1)
    }

    fn generate<T>(&self, write: impl FnOnce(&Environment) -> Result<T, GenerateError>) -> Result<T, EbpfError> {
        Ok(write(&Environment {
            plan: self.plan(),
            maps: self.maps.descriptors(),
            member: &|path| self.btf.offset_of(path),
            epoch: self.run.outlet.epoch,
            own_pid: Pid::own().0 as u32,
            pid_namespace: self.pid_namespace,
            has_cgroup: self.cgroup.is_some(),
            follows: self.follows,
            is_selective: self.run.observer.choice().is_some(),
            may_slow: !self.plan().attaches(),
        })?)
    }

    fn find(&self, pid: Pid) -> Option<Arc<Mutex<Watched>>> {
        lock(&self.watched).get(&pid).cloned()
    }

    fn find_or_add(&self, pid: Pid, was_running: bool, name: &[u8]) -> Arc<Mutex<Watched>> {
        let new = || Arc::new(Mutex::new(Watched::named(self, pid, was_running, name)));
        lock(&self.watched).entry(pid).or_insert_with(new).clone()
    }

    fn keep(&self, watched: Watched) -> Description {
        let description = watched.describe(self);
        let replaced = lock(&self.watched).insert(description.process.pid, Arc::new(watched.into()));
        replaced.inspect(|replaced| self.closing.later(lock(replaced).take_links()));
        description
    }

    /// Catches up with a process, which may be one that the run has not heard of. It may have ended too, and left
    /// only its `name`.
    fn refresh(&self, pid: Pid, was_running: bool, name: &[u8]) -> Description {
        let watched = self.find_or_add(pid, was_running, name);
        let mut watched = lock(&watched);
        match watched.update(self) {
            Err(error) if self.has_uprobes() && !procfs::is_gone(&error) => watched.report_unreadable(self, &error),
            _ => {}
        }
        watched.describe(self)
    }

    /// Stops watching a process, and gives what was known of it.
    fn withdraw(&self, pid: Pid) -> Option<Arc<Mutex<Watched>>> {
        lock(&self.tables).withdraw(pid.0 as u32);
        lock(&self.watched).remove(&pid)
    }
}
