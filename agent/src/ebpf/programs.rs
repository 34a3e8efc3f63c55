//! The programs of a run. A module's are written and loaded once, whichever processes have it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use foldhash::HashMap;
use probes::bpf::{self, Anchor, Continuation, Program};
use probes::{Gate, Obstacle};

use super::loader::{Link, Loader, UprobeProgram};
use super::{EbpfError, Session};
use crate::kernel::Kernel;
use crate::modules::Prepared;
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
    /// The kernel's.
    pub links: Vec<Link>,
}

struct Loaded {
    prepared: Arc<Prepared>,
    number: u64,
    programs: Vec<WithSites>,
}

/// With their addresses and gates.
type WithSites = (UprobeProgram, Vec<(u64, Option<&'static Gate>)>);

impl Programs {
    pub fn new() -> Result<Self, EbpfError> {
        Ok(Self { loader: Loader::new()?, modules: HashMap::default(), last: KERNEL, links: Vec::new() })
    }

    pub fn probe_kernel(&mut self, session: &Session, kernel: Kernel) -> Result<Prepared, EbpfError> {
        let (plan, loaded) = (session.plan(), &kernel.module);
        let prepared = Prepared::of_kernel(plan, &kernel);
        let names: HashMap<_, _> = prepared.probes.found.iter().map(|found| (found.address, found)).collect();
        let programs =
            session.generate(|environment| prepared.probes.bpf.programs(environment, KERNEL, loaded.bias))?;
        for program in programs {
            let Program { anchor: Anchor::Addresses(addresses), elf, gates, .. } = &program else {
                self.at_tracepoint(session, &program)?;
                continue;
            };
            let own: Vec<_> = addresses.iter().map(|address| &*names[address].name).collect();
            let refusals = match self.loader.in_kernel(elf, &own) {
                Err(error) if own.len() > 1 => return Err(error),
                Err(error) => vec![(0, error)],
                Ok((link, refusals)) => {
                    self.links.push(session.sheddable.behind(gates[0], link));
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
        session.generate(bpf::housekeeping)?.iter().try_for_each(|program| self.at_tracepoint(session, program))
    }

    fn at_tracepoint(
        &mut self,
        session: &Session,
        Program { anchor, elf, gates, .. }: &Program,
    ) -> Result<(), EbpfError> {
        let Anchor::Named(name) = anchor else { unreachable!("only modules have variables") };
        let (link, refusals) = self.loader.in_kernel(elf, &[name])?;
        self.links.push(session.sheddable.behind(gates[0], link));
        refusals.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))
    }

    pub fn of_module(
        &mut self,
        session: &Session,
        prepared: &Arc<Prepared>,
    ) -> Result<(&mut Loader, &mut [WithSites]), EbpfError> {
        let key = Arc::as_ptr(prepared).addr();
        if !self.modules.contains_key(&key) {
            self.write(session, prepared)?;
        }
        Ok((&mut self.loader, self.modules.get_mut(&key).map_or(&mut [], |own| &mut own.programs)))
    }

    pub fn with_site(
        &mut self,
        Continuation { module, program, .. }: Continuation,
    ) -> Option<(&mut Loader, &mut UprobeProgram)> {
        let owner = self.modules.values_mut().find(|it| it.number == u64::from(module) && !it.programs.is_empty())?;
        Some((&mut self.loader, &mut owner.programs.get_mut(usize::from(program))?.0))
    }

    fn write(&mut self, session: &Session, prepared: &Arc<Prepared>) -> Result<(), EbpfError> {
        if session.follows && self.modules.len() >= MOST_KEPT && self.modules.len() == self.modules.capacity() {
            // The catalog has the other.
            self.modules.retain(|_, loaded| Arc::strong_count(&loaded.prepared) > 2);
        }
        let (number, mut programs) = (self.last + 1, Vec::new());
        for Program { anchor, elf, gates, .. } in session.generate(|it| prepared.probes.bpf.programs(it, number, 0))? {
            let Anchor::Addresses(addresses) = anchor else { unreachable!("a module has only instructions") };
            programs.push((UprobeProgram::new(elf), addresses.into_iter().zip(gates).collect()));
        }
        self.last += u64::from(!programs.is_empty());
        self.modules.insert(Arc::as_ptr(prepared).addr(), Loaded { prepared: prepared.clone(), number, programs });
        Ok(())
    }

    /// Lets the newest programs work too, unless the run has yet to begin or is over.
    pub fn arm(&self, session: &Session) {
        let _ = session.maps.shared().armed.fetch_update(SeqCst, SeqCst, |armed| (armed != 0).then_some(self.last));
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
        for Program { anchor, elf, gates, .. } in
            programs.into_iter().filter(|it| !it.gates[0].is_some_and(Gate::is_closed))
        {
            let Anchor::Variable(address, bytes, reads) = anchor else { unreachable!("they are watchpoints") };
            let threads: Vec<_> = procfs::tasks(pid).collect();
            match self.loader.watch(&elf, loaded.bias.wrapping_add(address), bytes, reads, &threads) {
                Ok(link) => links.push(session.sheddable.behind(gates[0], link)),
                Err(EbpfError::Unattached(_)) => {
                    for found in probes.watched_at(address) {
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
