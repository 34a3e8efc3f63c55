//! The uprobes of one process, or of all.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;

use probes::Gate;
use probes::bpf::{self, indexed};
use symbols::{Address, Module};

use super::loader::Link;
use super::{EbpfError, Session, closing};
use crate::modules::Prepared;
use crate::mutex::lock;
use crate::procfs::Memory;
use crate::sys::bpf::Uprobes;
use crate::sys::process;
use crate::{LoadedModule, Pid, Tid};

/// Whose they are. The kernel finds a process's memory through one of its threads, which must be alive.
#[derive(Clone, Copy, PartialEq)]
pub enum Tie {
    Everyone,
    Process(Pid),
    /// In a process whose first thread has ended.
    Thread(Tid),
}

/// They stay when a process unloads a module or runs another program, since it is likely to load that again.
pub struct UprobeSet {
    pub tie: Tie,
    /// Those that have their probes, or will get none.
    modules: Vec<Arc<Prepared>>,
    pub late: Vec<LateProbe>,
    pub links: Vec<Link>,
}

/// A probe at a return address in one module, for calls that leave a function of another through a pointer.
#[derive(Clone)]
pub struct LateProbe {
    pub host: Arc<Prepared>,
    pub address: u64,
    pub continuation: bpf::Continuation,
}

impl Tie {
    /// As the kernel and the cookies have it.
    pub fn id(self) -> u32 {
        match self {
            Self::Everyone => 0,
            Self::Process(Pid(id)) | Self::Thread(Tid(id)) => id as u32,
        }
    }
}

impl UprobeSet {
    pub fn new(tie: Tie) -> Self {
        Self { tie, modules: Vec::new(), late: Vec::new(), links: Vec::new() }
    }

    /// Gives a module no probes from now on; `false` if it has them, or was passed over before.
    pub fn pass_over(&mut self, prepared: &Arc<Prepared>) -> bool {
        let is_new = !self.modules.iter().any(|known| Arc::ptr_eq(known, prepared));
        self.modules.extend(is_new.then(|| prepared.clone()));
        is_new
    }

    /// Returns whether the module's probes are new.
    pub fn attach(&mut self, session: &Session, prepared: &Arc<Prepared>) -> Result<bool, EbpfError> {
        if !self.pass_over(prepared) {
            return Ok(false);
        }
        let (mut programs, mut links, module) = (lock(&session.programs), Vec::new(), &prepared.module);
        require_spare_descriptors()?;
        let (loader, own) = programs.of_module(session, prepared)?;
        let attached = own.iter_mut().try_for_each(|(program, sites)| {
            let mut by_gate = BTreeMap::<_, (_, Uprobes)>::new();
            for (site, &(address, gate)) in (0..).zip(&*sites).filter(|(_, it)| !it.1.is_some_and(Gate::is_closed)) {
                let (_, uprobes) =
                    by_gate.entry(gate.map(|it| it.number)).or_insert_with(|| (gate, Uprobes::default()));
                uprobes.offsets.push(offset_in(module, address));
                uprobes.semaphores.push(prepared.probes.bpf.semaphore(address).map_or(0, |it| offset_in(module, it)));
                uprobes.cookies.push(indexed(self.tie.id(), site));
            }
            by_gate.into_values().try_for_each(|(gate, uprobes)| {
                let attach = |own: &mut _| loader.attach(program, &path_of(prepared), &uprobes, self.tie, own);
                session.sheddable.add_behind(gate, &mut links, attach)
            })
        });
        // Some of a module's probes would tell half a story.
        if attached.is_ok() {
            self.links.append(&mut links)
        } else {
            closing::now(links)
        }
        self.spare_agent();
        programs.arm(session);
        attached.map(|()| true)
    }

    pub fn attach_late(&mut self, session: &Session, probe: LateProbe) -> Result<(), EbpfError> {
        let LateProbe { ref host, address, continuation } = probe;
        let is_same = |it: &LateProbe| (it.address, it.continuation) == (address, continuation);
        if self.late.iter().any(|known| is_same(known) && Arc::ptr_eq(&known.host, host)) {
            return Ok(());
        }
        let (mut programs, is_probeable) =
            (lock(&session.programs), bpf::takes_uprobe(host.module.bytes_from(Address(address))));
        let Some((loader, program)) = programs.with_site(continuation).filter(|_| is_probeable) else {
            return Err(EbpfError::Unattached("it allows no uprobe on the instruction there".into()));
        };
        let (offsets, cookies) =
            (vec![offset_in(&host.module, address)], vec![indexed(self.tie.id(), continuation.site)]);
        let uprobes = Uprobes { offsets, semaphores: vec![0], cookies };
        let attach = |own: &mut _| loader.attach(program, &path_of(host), &uprobes, self.tie, own);
        session.sheddable.add_behind(session.plan().gate_of_late_uprobe(), &mut self.links, attach)?;
        self.late.push(probe);
        self.spare_agent();
        Ok(())
    }

    /// Takes the breakpoints out of rvtrace's own code. In Linux 6.1 a processor runs one uprobe at a time, so one
    /// there would keep the agent from answering a thread that waits in another.
    fn spare_agent(&self) {
        if self.tie == Tie::Everyone {
            process::reread_own_code();
        }
    }
}

/// Whether something has patched the code around a module's sites. A uprobe would then run the file's instruction in
/// the midst of others. Breakpoints do not count.
pub fn is_patched(memory: &Memory, loaded: &LoadedModule, prepared: &Prepared) -> bool {
    const INT3: u8 = 0xcc;
    const LONGEST_INSTRUCTION: usize = 15;
    const JUMP_BYTES: u64 = 5;
    prepared.probes.bpf.instructions().any(|site| {
        let bytes_from = |start| loaded.module.bytes_from(Address(start));
        let start = Some(site.saturating_sub(JUMP_BYTES)).filter(|&it| bytes_from(it).len() > 2 * JUMP_BYTES as usize);
        let start = start.unwrap_or(site);
        let present = memory.read_up_to(loaded.bias.wrapping_add(start), (site - start) as usize + LONGEST_INSTRUCTION);
        present.iter().zip(bytes_from(start)).any(|(&byte, &original)| byte != original && byte != INT3)
    })
}

/// The probes of each process take some, and those that are watched already must not run short.
pub fn require_spare_descriptors() -> Result<(), EbpfError> {
    const SPARE: usize = 32;
    let open = |any: File| (0..SPARE).map(|_| any.try_clone()).collect::<io::Result<Vec<_>>>();
    File::open("/").and_then(open).map(drop).map_err(|_| EbpfError::NoDescriptors)
}

/// The file that was read, though another may have its name by now, or it may be in another mount namespace.
fn path_of(prepared: &Prepared) -> PathBuf {
    format!("/proc/self/fd/{}", prepared.file.as_ref().map_or(-1, AsRawFd::as_raw_fd)).into()
}

pub fn offset_in(module: &Module, address: u64) -> u64 {
    let segment = module.segments().iter().find(|it| address.wrapping_sub(it.address.0) < it.file_size);
    segment.map_or(0, |segment| address - segment.address.0 + segment.file_offset)
}
