//! Keeps up with the modules of one process, and gives each its uprobes.

mod succession;

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use abi::event::MOST_EXTENTS;
use probes::bpf::{self, Continuation, ProcessState};
use probes::{EventId, Obstacle};
use symbols::Address;

use super::loader::Link;
use super::uprobes::{self, LateProbe, Tie, UprobeSet};
use super::{EbpfError, Session, closing, semaphores};
use crate::modules::{self, Prepared};
use crate::mutex::lock;
use crate::procfs::{self, Mapping, Maps, Memory};
use crate::{Invocation, Layout, LoadedModule, Pid, Process, Tid};

/// One program in one process.
pub struct Watched {
    pid: Pid,
    program: PathBuf,
    invocation: Invocation,
    is_copy: bool,
    state: ProcessState,
    modules: Vec<Placed>,
    layout: Arc<Layout>,
    /// Empty if the agent does not follow processes.
    uprobes: UprobeSet,
    /// Whether none of its modules had probes before the last update.
    is_all_new: bool,
}

#[derive(Clone)]
struct Placed {
    loaded: LoadedModule,
    inode: u64,
    prepared: Arc<Prepared>,
    /// Its watchpoints, which forks inherit from the kernel.
    watchpoints: Arc<Vec<Link>>,
}

/// What the reader must know of a process.
pub struct Description {
    pub process: Process,
    pub is_copy: bool,
    /// Stands for the layout among the unwind rules.
    pub layout_number: u32,
    pub sites: Box<[EventId]>,
}

impl Watched {
    pub fn new(session: &Session, pid: Pid, was_running: bool) -> Self {
        Self::named(session, pid, was_running, &[])
    }

    /// `name` stands for the program of a process that is gone already.
    pub fn named(session: &Session, pid: Pid, was_running: bool, name: &[u8]) -> Self {
        let living = procfs::living_task(pid);
        let executable = living.and_then(|tid| std::fs::read_link(procfs::path(tid, "exe")).ok());
        let name =
            || Some(procfs::name(pid)).filter(|it| !it.is_empty()).unwrap_or(String::from_utf8_lossy(name).into());
        let program = executable.unwrap_or_else(|| name().into());
        let invocation = session.run.invocation(living.unwrap_or(pid.leader()), &program);
        let (origin, is_passed_over) = (session.new_number().into(), invocation.is_passed_over);
        let state = ProcessState { was_running, origin, is_passed_over, ..ProcessState::default() };
        // The first thread will do for as long as it lives.
        let tie = living.filter(|&tid| tid != pid.leader()).map_or(Tie::Process(pid), Tie::Thread);
        let (modules, uprobes) = (Vec::new(), UprobeSet::new(tie));
        let layout = Arc::new(Layout { modules: Vec::from_iter(session.kernel().map(|(loaded, _)| loaded.clone())) });
        Self { pid, program, invocation, is_copy: false, state, modules, layout, uprobes, is_all_new: true }
    }

    /// Takes over the uprobes of the program that the process ran before. If only one of the two is passed over, they
    /// are the wrong ones, and would fire beside its own.
    pub fn succeed(&mut self, earlier: &mut Self) {
        if self.invocation.is_passed_over == earlier.invocation.is_passed_over {
            std::mem::swap(&mut self.uprobes, &mut earlier.uprobes);
        } else {
            closing::now(earlier.take_links());
        }
    }

    pub fn is_tied_to_first_thread(&self) -> bool {
        self.uprobes.tie == Tie::Process(self.pid)
    }

    pub fn layout_number(&self) -> u32 {
        self.state.layout
    }

    /// Gives up all that keeps its probes in place.
    pub fn take_links(&mut self) -> Vec<Link> {
        let shared = self.modules.drain(..).filter(|placed| !placed.watchpoints.is_empty());
        shared.map(|placed| Box::new(placed.watchpoints) as Link).chain(self.uprobes.links.drain(..)).collect()
    }

    /// Catches up with what the process has mapped, and probes it.
    pub fn update(&mut self, session: &Session) -> io::Result<()> {
        self.scan(session)?;
        self.attach(session);
        self.publish(session)
    }

    /// The first half of an update.
    pub fn scan(&mut self, session: &Session) -> io::Result<()> {
        if self.invocation.is_passed_over && !session.follows {
            return Ok(());
        }
        // A thread may end meanwhile, and its process go on.
        let mut scans = procfs::living_tasks(self.pid).map(|tid| self.scan_through(session, tid));
        scans.find(|scan| !scan.as_ref().is_err_and(procfs::is_gone)).ok_or_else(procfs::gone)?
    }

    fn scan_through(&mut self, session: &Session, tid: Tid) -> io::Result<()> {
        let maps = Maps::read(tid)?;
        let code: Vec<_> = maps.iter().filter(|mapping| mapping.executable && mapping.inode != 0).collect();
        let gone = self.modules.extract_if(.., |placed| !code.iter().any(|mapping| placed.has(mapping)));
        let watched = gone.filter(|placed| !placed.watchpoints.is_empty());
        session.closing.later(watched.map(|placed| Box::new(placed.watchpoints) as Link).collect());
        for mapping in &code {
            if !self.modules.iter().any(|placed| placed.has(mapping)) {
                self.add(session, tid, mapping)?;
            }
        }
        if let Some(loader) = code.iter().find(|mapping| mapping.is_glibc_loader()) {
            self.state.loader = loader.range.clone();
        }
        let all = self.modules.iter().map(|placed| &placed.loaded).chain(session.kernel().map(|(loaded, _)| loaded));
        let mut layout = Layout { modules: all.cloned().collect() };
        layout.modules.sort_by_key(|loaded| loaded.range.start);
        if layout != *self.layout {
            (self.layout, self.state.layout) = (Arc::new(layout), session.new_number());
        }
        Ok(())
    }

    fn add(&mut self, session: &Session, tid: Tid, mapping: &Mapping) -> io::Result<()> {
        let run = &session.run;
        let prepared = match run.catalog.module_of(tid, mapping, self.invocation.is_passed_over) {
            Ok(prepared) => prepared,
            Err(_) if procfs::is_ending(tid) => return Err(procfs::gone()),
            Err(error) => {
                if session.has_uprobes() {
                    run.cannot_read(self.pid, mapping.path, &error);
                }
                None
            }
        };
        let Some((loaded, prepared)) = prepared.and_then(|it| Some((modules::place(&it.module, mapping)?, it))) else {
            return Ok(());
        };
        let mut watchpoints = Vec::new();
        if session.has_uprobes() {
            let is_patched = || Memory::open(tid).is_ok_and(|memory| uprobes::is_patched(&memory, &loaded, &prepared));
            if self.state.was_running && is_patched() && self.with_uprobes(session, |all| all.pass_over(&prepared)) {
                self.report(session, &prepared, &EbpfError::Patched(self.pid));
            }
            let watched = lock(&session.programs).watch(session, (&prepared, &loaded), self.pid, self.state.origin);
            watchpoints = watched.inspect_err(|error| self.report(session, &prepared, error)).unwrap_or_default();
            // Few of all the programs on a machine are meant.
            let is_meant =
                session.follows && session.plan().has_user_probes() && prepared.module.path() == self.program;
            if let Some((reason, help)) = prepared.blind_spot().filter(|_| is_meant) {
                run.unwatched(self.pid, &self.program, reason, help);
            }
        }
        self.modules.push(Placed { loaded, inode: mapping.inode, prepared, watchpoints: Arc::new(watchpoints) });
        Ok(())
    }

    fn with_uprobes<T>(&mut self, session: &Session, work: impl FnOnce(&mut UprobeSet) -> T) -> T {
        if session.follows { work(&mut self.uprobes) } else { work(&mut lock(&session.everywhere)) }
    }

    fn attach(&mut self, session: &Session) {
        self.is_all_new = true;
        for Placed { prepared, loaded, .. } in self.modules.clone().iter().filter(|_| session.has_uprobes()) {
            match self.with_uprobes(session, |all| all.attach(session, prepared)) {
                Ok(true) => prepared.notices(session.plan()).into_iter().for_each(|it| session.run.observer.notice(it)),
                Ok(false) => self.is_all_new = false,
                Err(error) => {
                    self.report(session, prepared, &error);
                    continue;
                }
            }
            if let Err(error) = semaphores::raise_missed(self.pid, loaded, prepared) {
                let error = EbpfError::Unattached(format!("a marker's semaphore cannot be written: {error}"));
                self.report(session, prepared, &error);
            }
        }
    }

    fn report(&self, session: &Session, prepared: &Prepared, error: &EbpfError) {
        let help = match self.uprobes.tie {
            _ if !session.follows => error.help(),
            _ if !procfs::is_running(self.pid) => return,
            Tie::Thread(tid) if procfs::is_ending(tid) => return,
            Tie::Thread(_) if crate::sys::process::identity().0 != 0 => {
                "the process's first thread has ended, and uprobes for the others take root or `CAP_SYS_ADMIN`".into()
            }
            _ => error.help(),
        };
        session.run.unwatched(self.pid, prepared.module.path(), error, help);
        if let (Some(first), false) = (prepared.probes.found.first(), prepared.probes.events.is_empty()) {
            session.run.observer.notice(prepared.unprobed(
                &first.name,
                Obstacle::Unwritten,
                prepared.probes.events.clone(),
            ));
        }
    }

    pub fn report_unreadable(&self, session: &Session, error: &io::Error) {
        let reason = format!("its libraries cannot be found: {error}");
        session.run.unwatched(self.pid, &self.program, reason, "run rvtrace as root, with `sudo`");
    }

    /// Puts a probe at a return address.
    pub fn probe_return_address(
        &mut self,
        session: &Session,
        at: u64,
        continuation: Continuation,
    ) -> Result<(), EbpfError> {
        let placed = self.modules.iter().find(|placed| placed.loaded.range.contains(&at));
        let placed = placed.ok_or_else(|| EbpfError::Unattached("the code there is in no file".into()))?;
        let probe =
            LateProbe { host: placed.prepared.clone(), address: at.wrapping_sub(placed.loaded.bias), continuation };
        self.with_uprobes(session, |all| all.attach_late(session, probe))
    }

    /// Tells the programs what they need to know of the process.
    fn publish(&mut self, session: &Session) -> io::Result<()> {
        let all = self.modules.iter().map(|placed| (&placed.loaded, &*placed.prepared)).chain(session.kernel());
        let mut extents: Vec<_> = all.flat_map(|(loaded, prepared)| prepared.extents_at(loaded.bias)).collect();
        if extents.len() > MOST_EXTENTS {
            session.run.has_too_many_extents(self.pid, &self.program);
            extents.truncate(MOST_EXTENTS);
        }
        self.state.has_own_allocator = self.modules.iter().any(|placed| placed.prepared.has_own_allocator());
        let errno = self.modules.iter().find_map(Placed::errno).unwrap_or_default();
        (self.state.extents, self.state.errno, self.state.tie) = (extents.len() as u64, errno, self.uprobes.tie.id());
        lock(&session.tables).describe(self.pid.0 as u32, &self.state, &extents)
    }

    pub fn describe(&self, session: &Session) -> Description {
        let all = self.modules.iter().map(|placed| &*placed.prepared).chain(session.kernel().map(|(_, it)| it));
        let sites: BTreeSet<_> = all.flat_map(|prepared| &prepared.probes.events).copied().collect();
        let (program, layout, was_running) = (self.program.clone(), self.layout.clone(), self.state.was_running);
        Description {
            process: Process { pid: self.pid, program, invocation: self.invocation.clone(), layout, was_running },
            is_copy: self.is_copy,
            layout_number: self.state.layout,
            sites: sites.into_iter().collect(),
        }
    }

    /// Whether it may have needed probes when it had none, not even one in its loader to make it wait.
    pub fn may_have_run_unprobed(&self) -> bool {
        !self.invocation.is_passed_over
            && self.is_all_new
            && !matches!(&self.modules[..], [only] if only.prepared.probes.probed.is_empty())
    }

    /// Whether probes can tell its threads from others. If not, that is reported.
    pub fn require_visible(&self, session: &Session) -> bool {
        let own = std::fs::metadata(procfs::path(self.pid.leader(), "ns/pid")).map(|namespace| namespace.ino());
        let is_hidden = session.pid_namespace.zip(own.ok()).is_some_and(|([_, wanted], own)| wanted != own);
        if is_hidden {
            let reason = "it is in a pid namespace below rvtrace's, which is not the machine's first";
            session.run.unwatched(
                self.pid,
                &self.program,
                reason,
                "run rvtrace outside the container, or use `--backend inline`",
            );
        }
        !is_hidden
    }
}

impl Placed {
    fn has(&self, mapping: &Mapping) -> bool {
        self.inode == mapping.inode && self.loaded.range.contains(&mapping.range.start)
    }

    fn errno(&self) -> Option<[u64; 2]> {
        let by_function =
            |at: u64| bpf::errno_place(self.loaded.module.bytes_from(Address(at)), at.wrapping_add(self.loaded.bias));
        self.prepared.errno_location.map(by_function).or(self.prepared.errno_offset.map(|offset| [offset as u64, 0]))
    }
}
