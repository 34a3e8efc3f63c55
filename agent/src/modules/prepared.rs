//! A module with its probes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use abi::event::Extent;
use foldhash::HashMap;
use probes::inline::LateProbe;
use probes::{Backend, Compiled, EventId, Found, Obstacle, Plan, Request, Subject, TargetId, Way};
use symbols::{Declarations, Module};

use super::declared::{Code, Declared};
use super::search::{Findings, is_go, is_static, search};
use crate::Notice;
use crate::kernel::Kernel;
use crate::mutex::lock;

type Late = Result<Arc<LateProbe>, Obstacle>;

/// A module with its probes.
pub struct Prepared {
    /// The file.
    pub module: Arc<Module>,
    /// Its probes.
    pub probes: Compiled,
    /// The file, kept open where uprobes must name it.
    pub(crate) file: Option<File>,
    extents: Vec<(TargetId, Range<u64>)>,
    pub(crate) errno_location: Option<u64>,
    pub(crate) errno_offset: Option<i64>,
    /// By the return address, and where the trampolines are.
    late: Mutex<HashMap<(u64, u64), Late>>,
    announced: AtomicBool,
    /// If it lacks the probes of [dormant](Plan::is_dormant) targets, the same module with them.
    awake: Option<OnceLock<Arc<Self>>>,
    wakes: OnceLock<bool>,
    has_own_allocator: OnceLock<bool>,
}

impl Prepared {
    /// Finds the plan's targets in a module, and compiles their probes.
    pub fn new(plan: &Plan, module: Arc<Module>) -> Self {
        Self::compile(plan, module, false)
    }

    fn compile(plan: &Plan, module: Arc<Module>, is_awake: bool) -> Self {
        let declarations = Declarations::new(module.clone());
        let Findings { request, extents, errno_location, errno_offset, has_dormant } =
            search(plan, &module, &declarations, is_awake);
        let probes = probes::compile(plan, &Code(&module), &Declared(&declarations), &request);
        Self {
            errno_location,
            errno_offset,
            awake: has_dormant.then(OnceLock::new),
            ..Self::of(module, probes, extents)
        }
    }

    /// One that has no [notices](Self::notices), since its probes are not those of the run's plan.
    pub(crate) fn silent(self) -> Self {
        Self { announced: true.into(), ..self }
    }

    /// The module with the probes that a program needs in it. Most modules are the same for all.
    pub fn for_program(self: Arc<Self>, plan: &Plan, program: impl FnOnce() -> Option<Arc<Self>>) -> Arc<Self> {
        let Some(awake) = self.awake.as_ref().filter(|_| program().is_some_and(|program| program.wakes(plan))) else {
            return self;
        };
        let file = || self.file.as_ref().and_then(|file| file.try_clone().ok());
        awake.get_or_init(|| Arc::new(Self { file: file(), ..Self::compile(plan, self.module.clone(), true) })).clone()
    }

    fn wakes(&self, plan: &Plan) -> bool {
        *self.wakes.get_or_init(|| {
            let (wakers, imported) = (plan.wakers(), self.module.imported());
            imported.flat_map(str::from_utf8).any(|name| wakers.iter().any(|waker| waker.matches(name)))
        })
    }

    /// Whether it has a `free` that takes the place of glibc's.
    pub(crate) fn has_own_allocator(&self) -> bool {
        *self.has_own_allocator.get_or_init(|| super::deletes::has_own_allocator(&self.module))
    }

    /// Compiles the probes of what was found in the kernel.
    pub fn of_kernel(plan: &Plan, kernel: &Kernel) -> Self {
        let (module, found) = (kernel.module.module.clone(), kernel.found.clone());
        let request = Request { found, is_kernel: true, ..Request::default() };
        let probes = probes::compile(plan, &Code(&module), kernel.types(), &request);
        Self::of(module, probes, kernel.extents.clone())
    }

    fn of(module: Arc<Module>, probes: Compiled, extents: Vec<(TargetId, Range<u64>)>) -> Self {
        let (file, errno_location, errno_offset, late, announced, awake, wakes, has_own_allocator) = Default::default();
        Self {
            module,
            probes,
            file,
            extents,
            errno_location,
            errno_offset,
            late,
            announced,
            awake,
            wakes,
            has_own_allocator,
        }
    }

    /// The functions and variables whose places probes must know, in a process that has the module at this bias.
    pub(crate) fn extents_at(&self, bias: u64) -> impl Iterator<Item = Extent> {
        self.extents
            .iter()
            .map(move |(target, at)| [target.0 as u64, bias.wrapping_add(at.start), bias.wrapping_add(at.end)])
    }

    /// The probe for a return address. `area` is where the module's trampolines are, less its bias.
    pub(crate) fn late_probe(&self, plan: &Plan, address: u64, area: u64) -> Late {
        let compile = || self.probes.late_probe(plan, &Code(&self.module), address, area).map(Arc::new);
        lock(&self.late).entry((address, area)).or_insert_with(compile).clone()
    }

    /// What to say once its probes are in a process. There is something to say the first time only.
    pub(crate) fn notices(&self, plan: &Plan) -> Vec<Notice> {
        if self.announced.swap(true, Relaxed) {
            return Vec::new();
        }
        let Compiled { found, probed, events, refusals, .. } = &self.probes;
        let matched = found.iter().map(|found| found.target).chain(self.extents.iter().map(|&(target, _)| target));
        let mut functions: BTreeMap<_, _> = matched.map(|target| (target, 0)).collect();
        let mut counted = BTreeSet::new();
        for Found { target, name, .. } in probed.iter().map(|probed| &found[probed.found]) {
            let is_new = counted.insert((plan.targets()[target.0].subject == Subject::SystemCall, name));
            *functions.entry(*target).or_default() += usize::from(is_new);
        }
        let (functions, events) = (functions.into_iter().collect(), events.iter().copied().collect());
        let unprobed =
            refusals.iter().map(|it| self.unprobed(&it.name, it.obstacle.clone(), it.events.iter().copied()));
        let trapping = self.trapping().filter(|_| plan.backend() == Backend::Auto);
        unprobed
            .chain(trapping)
            .chain([Notice::Probed {
                module: self.module.clone(),
                functions,
                with_rust_locks: self.probes.with_rust_locks,
                events,
            }])
            .collect()
    }

    pub(crate) fn unprobed(&self, name: &str, reason: Obstacle, events: impl IntoIterator<Item = EventId>) -> Notice {
        let module = self.module.path().into();
        Notice::Unprobed { module, function: name.into(), reason, events: events.into_iter().collect() }
    }

    fn trapping(&self) -> Option<Notice> {
        let trapping = self.probes.probed.iter().filter(|probed| probed.way != Way::Jump);
        let names: BTreeMap<_, _> =
            trapping.map(|probed| (&self.probes.found[probed.found].name, probed.way)).collect();
        let (&name, &way) = names.first_key_value()?;
        let reason = if way == Way::Watchpoint { "it takes a watchpoint".into() } else { Obstacle::NoRoom.to_string() };
        Some(Notice::Trapping {
            module: self.module.path().into(),
            name: name.clone(),
            reason,
            others: names.len() - 1,
        })
    }

    /// What cannot be seen of a process that runs this module as its program, and the cure.
    pub fn blind_spot(&self) -> Option<(&'static str, &'static str)> {
        let module = &self.module;
        if is_go(module) {
            Some(("Go's own locks and the programs that it starts cannot be seen", "use Go's race detector for those"))
        } else if is_static(module) && module.c_library().is_none() && !module.has_symbols() {
            Some((
                "it is static and stripped, so no function of it can be found",
                "keep its symbols, or install its debug file",
            ))
        } else {
            None
        }
    }
}
