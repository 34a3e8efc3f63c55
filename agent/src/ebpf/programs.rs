//! The programs of a run. A module's are written and loaded once, whichever processes have it.

use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use foldhash::HashMap;
use probes::bpf::{self, Anchor, Program, indexed};
use probes::{Obstacle, Way};
use symbols::{Address, Module};

use super::loader::{Link, Loader, UprobeProgram};
use super::{EbpfError, Session};
use crate::kernel::Kernel;
use crate::modules::Prepared;
use crate::sys::bpf::Uprobes;
use crate::{LoadedModule, Pid, procfs};

/// The number of the kernel's programs. Those of modules follow.
const KERNEL: u64 = 1;
/// Past this many modules, those that no process has are let go.
const MOST_KEPT: usize = 256;

pub struct Programs {
    pub loader: Loader,
    /// By the address of the module, which it keeps alive.
    modules: HashMap<usize, Loaded>,
    /// The highest number so far.
    pub last: u64,
    /// The kernel's links, and those for all processes.
    pub links: Vec<Link>,
    late: Vec<LateProbe>,
}

struct Loaded {
    prepared: Arc<Prepared>,
    number: u64,
    /// Each with the addresses of its sites.
    programs: Vec<(UprobeProgram, Vec<u64>)>,
}

/// A probe at a return address in one module, for calls that leave a function of another through a pointer.
#[derive(Clone)]
pub struct LateProbe {
    pub host: Arc<Prepared>,
    pub address: u64,
    /// The number of the function's module, and that of its program above that of the site.
    pub continuation: [u64; 2],
}

impl Programs {
    pub fn new() -> Result<Self, EbpfError> {
        Ok(Self {
            loader: Loader::new()?,
            modules: HashMap::default(),
            last: KERNEL,
            links: Vec::new(),
            late: Vec::new(),
        })
    }

    pub fn probe_kernel(&mut self, session: &Session, kernel: Kernel) -> Result<Prepared, EbpfError> {
        let (plan, loaded) = (session.plan(), &kernel.module);
        let prepared = Prepared::of_kernel(plan, &kernel);
        let names: HashMap<_, _> = prepared.probes.found.iter().map(|found| (found.address, found)).collect();
        let programs =
            session.generate(|environment| prepared.probes.bpf.programs(environment, KERNEL, loaded.bias))?;
        for Program { anchor, elf, .. } in programs {
            let Anchor::Addresses(addresses) = &anchor else {
                self.at_tracepoint(&anchor, &elf)?;
                continue;
            };
            let own: Vec<_> = addresses.iter().map(|address| &*names[address].name).collect();
            let refusals = match self.loader.in_kernel(&elf, &own) {
                Err(error) if own.len() > 1 => return Err(error),
                Err(error) => vec![(0, error)],
                Ok((link, refusals)) => {
                    self.links.push(link);
                    refusals
                }
            };
            for (index, error) in refusals {
                let events = plan.events_of(names[&addresses[index]].target);
                // Half of a lock's story gives false verdicts.
                if events.is_empty() {
                    return Err(EbpfError::Unattached(format!("`{}`: {error}", own[index])));
                }
                session.run.observer.notice(prepared.unprobed(
                    own[index],
                    Obstacle::Refused(error.to_string()),
                    events,
                ));
            }
        }
        Ok(prepared)
    }

    pub fn keep_house(&mut self, session: &Session) -> Result<(), EbpfError> {
        session
            .generate(bpf::housekeeping)?
            .iter()
            .try_for_each(|program| self.at_tracepoint(&program.anchor, &program.elf))
    }

    fn at_tracepoint(&mut self, anchor: &Anchor, elf: &[u8]) -> Result<(), EbpfError> {
        let Anchor::Named(name) = anchor else { unreachable!("only modules have variables") };
        let (link, refusals) = self.loader.in_kernel(elf, &[name])?;
        self.links.push(link);
        refusals.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Gives a module its uprobes, in one process or in all. The links of the former go to `links`.
    pub fn attach(
        &mut self,
        session: &Session,
        prepared: &Arc<Prepared>,
        pid: Pid,
        links: &mut Vec<Link>,
    ) -> Result<(), EbpfError> {
        let key = Arc::as_ptr(prepared).addr();
        let is_new = !self.modules.contains_key(&key);
        if is_new {
            self.load(session, prepared)?;
        }
        let (pid, links) = match session.follows {
            true => (pid.0 as u32, links),
            false if is_new => (0, &mut self.links),
            false => return Ok(()),
        };
        let mut added = Vec::new();
        let attached = self.modules[&key].programs.iter().try_for_each(|(program, sites)| {
            let semaphore =
                |&address| prepared.probes.bpf.semaphore(address).map_or(0, |it| offset_in(&prepared.module, it));
            let uprobes = Uprobes {
                offsets: sites.iter().map(|&address| offset_in(&prepared.module, address)).collect(),
                semaphores: sites.iter().map(semaphore).collect(),
                cookies: (0..sites.len() as u32).map(|site| indexed(pid, site)).collect(),
            };
            program.attach(&path_of(prepared), &uprobes, pid, &mut added)
        });
        // Some of a module's probes would tell half a story.
        if attached.is_ok() {
            links.append(&mut added)
        } else {
            super::closing::now(added)
        }
        self.arm(session);
        attached
    }

    fn load(&mut self, session: &Session, prepared: &Arc<Prepared>) -> Result<(), EbpfError> {
        if session.follows && self.modules.len() >= MOST_KEPT && self.modules.len() == self.modules.capacity() {
            // The catalog has the other.
            self.modules.retain(|_, loaded| Arc::strong_count(&loaded.prepared) > 2);
        }
        let (number, mut programs) = (self.last + 1, Vec::new());
        for Program { anchor, elf, .. } in session.generate(|it| prepared.probes.bpf.programs(it, number, 0))? {
            let Anchor::Addresses(addresses) = anchor else { unreachable!("a module has only instructions") };
            programs.push((self.loader.for_uprobes(&elf)?, addresses));
        }
        self.last += u64::from(!programs.is_empty());
        self.modules.insert(Arc::as_ptr(prepared).addr(), Loaded { prepared: prepared.clone(), number, programs });
        Ok(())
    }

    /// Lets the newest programs work too, unless the run has yet to begin or is over.
    fn arm(&self, session: &Session) {
        let _ = session.maps.shared().armed.fetch_update(SeqCst, SeqCst, |armed| (armed != 0).then_some(self.last));
    }

    /// Attaches a probe unless it is there already: for a process that has its own probes and links, or else for all.
    pub fn attach_late(
        &mut self,
        probe: LateProbe,
        pid: u32,
        own: Option<(&mut Vec<LateProbe>, &mut Vec<Link>)>,
    ) -> Result<(), EbpfError> {
        let (known, links) = own.unwrap_or((&mut self.late, &mut self.links));
        let LateProbe { ref host, address, continuation: continuation @ [number, site] } = probe;
        if known
            .iter()
            .any(|it| (it.address, it.continuation) == (address, continuation) && Arc::ptr_eq(&it.host, host))
        {
            return Ok(());
        }
        let owner = self.modules.values().find(|loaded| loaded.number == number && !loaded.programs.is_empty());
        let program = owner.and_then(|owner| owner.programs.get((site >> 32) as usize));
        let Some((program, _)) = program.filter(|_| bpf::takes_uprobe(host.module.bytes_from(Address(address)))) else {
            return Err(EbpfError::Unattached("it allows no uprobe on the instruction there".into()));
        };
        let (offsets, cookies) = (vec![offset_in(&host.module, address)], vec![indexed(pid, site as u32)]);
        program.attach(&path_of(host), &Uprobes { offsets, semaphores: vec![0], cookies }, pid, links)?;
        known.push(probe);
        Ok(())
    }

    /// Watches a module's variables in a process and its later forks, which have this `origin`.
    pub fn watch(
        &mut self,
        session: &Session,
        (prepared, loaded): (&Prepared, &LoadedModule),
        pid: Pid,
        origin: u64,
    ) -> Result<Vec<Link>, EbpfError> {
        let (probes, mut links) = (&prepared.probes, Vec::new());
        let programs =
            session.generate(|environment| probes.bpf.watchpoints(environment, KERNEL, loaded.bias, origin))?;
        for Program { anchor, elf, .. } in programs {
            let Anchor::Variable(address, bytes, reads) = anchor else { unreachable!("they are watchpoints") };
            let threads: Vec<_> = procfs::tasks(pid).collect();
            match self.loader.watch(&elf, loaded.bias.wrapping_add(address), bytes, reads, &threads) {
                Ok(link) => links.push(link),
                Err(EbpfError::Unattached(_)) => {
                    let watched = probes.probed.iter().filter(|it| (it.way, it.address) == (Way::Watchpoint, address));
                    for found in watched.map(|probed| &probes.found[probed.found]) {
                        let events = session.plan().events_of(found.target);
                        session.run.observer.notice(prepared.unprobed(&found.name, Obstacle::NoDebugRegister, events));
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(links)
    }
}

/// The file that was read, though another may have its name by now, or it may be in another mount namespace.
fn path_of(prepared: &Prepared) -> std::path::PathBuf {
    format!("/proc/self/fd/{}", prepared.file.as_ref().map_or(-1, AsRawFd::as_raw_fd)).into()
}

fn offset_in(module: &Module, address: u64) -> u64 {
    let segment = module.segments().iter().find(|it| address.wrapping_sub(it.address.0) < it.file_size);
    segment.map_or(0, |segment| address - segment.address.0 + segment.file_offset)
}
