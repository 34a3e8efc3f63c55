//! What to do at which moments of which functions, whatever the back end.

mod dormant;
mod early;
mod events;
mod following;
mod holds;
mod probe;
mod timing;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use abi::call::{MAX_LOCK_KINDS, Operation, REMEMBERED_VALUES};
use foldhash::HashMap;
use language::expression::{BuiltIn, Expression};
use language::pointcut::{Alternative, Moment, Period, Subject, Target};
use language::spec::{EventId, Layout, LockTraits, OrderingRole, RustLock, Spec};

use crate::{Budget, Shapes};
pub(crate) use events::Planned;
pub(crate) use probe::{Effect, Probe};
pub(crate) use timing::Timing;

/// An index into the spec's `locks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LockKind(pub u16);

/// An index into [`Plan::targets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub usize);

/// Why a spec cannot be probed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    /// Probes have a byte for the kind of a lock.
    #[error("the specs have {0} `lock` blocks, and one run can watch {MAX_LOCK_KINDS}")]
    TooManyLockTypes(usize),
    /// Arguments are kept from a function's entry for its return.
    #[error("the `return` pointcuts of `{0}` use more than {REMEMBERED_VALUES} of its arguments")]
    TooManyArguments(String),
    /// It has a pointcut or an option.
    #[error("only the eBPF back end can serve `{0}`")]
    NeedsEbpf(String),
    /// A profile of locks was asked for.
    #[error("`--profile-locks` needs a spec that watches locks")]
    NoLocksToProfile,
    /// It has what asks for that.
    #[error("{0} needs a thread to wait at its event, which the eBPF back end cannot do")]
    CannotHold(String),
}

/// A way to get control at a site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// A jump where there is room for one, and else a breakpoint.
    #[default]
    Auto,
    /// Only jumps.
    Inline,
    /// Only breakpoints.
    Ptrace,
    /// Programs in the kernel, which put nothing into a process.
    Ebpf,
}

/// Which processes a run is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// One, and those that it starts.
    #[default]
    Process,
    /// Those of a control group.
    Cgroup,
    /// All.
    System,
}

/// What a run asks of its probes, besides what its spec needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How they get control.
    pub backend: Backend,
    /// Every event has its time, and so a place in one order for the whole run.
    pub times: bool,
    /// Every event has its stack, even if no property could show it.
    pub stacks: bool,
    /// The processes are running already, and must outlive rvtrace whatever happens to it.
    pub attaches: bool,
    /// The program is a service that rvtrace becomes. It must outlive its watcher too, and never waits long for it.
    pub keeps_pid: bool,
    /// Which they are.
    pub reach: Reach,
    /// The agent is told of each wait for a lock, and each hold of one, that is longer than this.
    pub profiled: Option<Duration>,
}

/// What is wanted of the things that a target matches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// They get probes.
    pub probes: bool,
    /// Calls from their own module count, and so do the copies that the compiler made of them.
    pub copies: bool,
    /// The runtime must know where they are.
    pub extents: bool,
}

/// The probes of a spec.
#[derive(Debug, Default)]
pub struct Plan {
    targets: Vec<Target>,
    ids: HashMap<Target, TargetId>,
    needs: Vec<Needs>,
    lock_kinds: usize,
    /// By [`LockKind`].
    traits: Vec<LockTraits>,
    rust_locks: Vec<(LockKind, RustLock)>,
    options: Options,
    /// By [`EventId`].
    pub(crate) events: Vec<Planned>,
    /// Those of events are in the order of their declarations, and those of blocks in the order of their lines.
    pub(crate) probes: Vec<Probe>,
    /// The alternatives of `lock:held` and `lock:waited`, which the probes that time locks raise.
    pub(crate) timed: Vec<(Period, Probe)>,
    shapes: Shapes,
    reacts: bool,
    pub(crate) budget: Option<Arc<Budget>>,
}

impl Plan {
    /// Plans the probes of every event, and of every `lock` and `ordering` block.
    pub fn new(spec: &Spec, mut options: Options) -> Result<Self, PlanError> {
        if spec.locks.len() > MAX_LOCK_KINDS {
            return Err(PlanError::TooManyLockTypes(spec.locks.len()));
        }
        options.times |= spec.properties.iter().any(events::needs_times) || !spec.intervals.is_empty();
        let events = events::plan(spec, options);
        let mut plan = Self { lock_kinds: spec.locks.len(), options, events, ..Self::default() };
        for (kind, lock) in (0..).map(LockKind).zip(&spec.locks) {
            plan.traits.push(lock.traits);
            if let Some(Layout::Rust(which)) = lock.layout {
                plan.rust_locks.push((kind, which));
            }
            for operation in &lock.operations {
                plan.add(&operation.pointcut.alternatives, Effect::Lock(kind, lock.layout, operation.role));
            }
        }
        for operation in &spec.orderings {
            plan.add(&operation.pointcut.alternatives, Effect::Ordering(operation.role));
        }
        plan.probes = plan.probes.iter().flat_map(|probe| plan.with_early_try(probe)).collect();
        plan.pair_abandons();
        for (id, event) in (0..).map(EventId).zip(&spec.events) {
            event.pointcut.iter().for_each(|pointcut| plan.add(&pointcut.alternatives, Effect::Raise(id)));
        }
        plan.add_timing()?;
        plan.choose_backend()?;
        plan.check_arguments().map(|()| plan)
    }

    /// The sets of functions, variables and system calls to look for in each module.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// What is wanted of one.
    pub fn needs(&self, target: TargetId) -> Needs {
        self.needs[target.0]
    }

    /// Whether only bundled blocks name it.
    pub fn is_bundled(&self, target: TargetId) -> bool {
        let Needs { probes, copies, extents } = self.needs(target);
        let mut own = self.probes.iter().filter(|probe| probe.target == target);
        probes && !copies && !extents && own.all(|probe| probe.is_bundled && !matches!(probe.effect, Effect::Raise(_)))
    }

    /// The number of one of the spec's targets.
    pub fn id_of(&self, target: &Target) -> TargetId {
        self.ids[target]
    }

    /// The events that depend on a target's probes.
    pub fn events_of(&self, target: TargetId) -> BTreeSet<EventId> {
        self.probes.iter().filter(|probe| probe.target == target).flat_map(|probe| &probe.serves).copied().collect()
    }

    /// How many `lock` blocks there are.
    pub fn lock_kinds(&self) -> usize {
        self.lock_kinds
    }

    /// The options of one of them.
    pub(crate) fn traits(&self, kind: LockKind) -> LockTraits {
        self.traits[usize::from(kind.0)]
    }

    /// The blocks that are of Rust's locks.
    pub fn rust_locks(&self) -> &[(LockKind, RustLock)] {
        &self.rust_locks
    }

    /// What probes say that they destroy when all the locks of a granule end. It is a Rust lock, which no call destroys.
    pub(crate) fn end_of_granule(&self) -> Option<Operation> {
        self.rust_locks.first().map(|(kind, _)| Operation::new(kind.0 as u8, abi::call::Layout::Opaque, 0, 0))
    }

    /// Whether C++'s `operator delete` has probes. Other back ends stamp the locks that no call destroys.
    pub fn follows_deletes(&self) -> bool {
        self.backend() == Backend::Ebpf && self.end_of_granule().is_some()
    }

    /// Whether a block is of barriers, so that C++'s count too.
    pub fn has_barriers(&self) -> bool {
        self.probes.iter().any(|probe| probe.effect == Effect::Ordering(OrderingRole::Arrive))
    }

    /// How probes get control.
    pub fn backend(&self) -> Backend {
        self.options.backend
    }

    /// Which processes they are for.
    pub fn reach(&self) -> Reach {
        self.options.reach
    }

    /// Whether some are in the kernel's own code.
    pub fn has_kernel_probes(&self) -> bool {
        self.targets.iter().any(|target| self.is_in_kernel(target))
    }

    /// Whether some are in programs and their libraries.
    pub fn has_user_probes(&self) -> bool {
        self.targets.iter().any(|target| !self.is_in_kernel(target))
    }

    fn is_in_kernel(&self, target: &Target) -> bool {
        target.subject.is_in_kernel() || target.subject == Subject::SystemCall && self.reach() != Reach::Process
    }

    /// Whether a block is about programs, and not about the kernel.
    pub fn has_user_locks(&self) -> bool {
        self.probes
            .iter()
            .any(|probe| probe.effect.is_of_block() && !self.targets[probe.target.0].subject.is_in_kernel())
    }

    /// How many of the targets before this one have their calls counted for `depth`.
    pub(crate) fn rank_among_counted(&self, target: TargetId) -> usize {
        self.probes.iter().filter(|probe| probe.effect == Effect::Count && probe.target < target).count()
    }

    /// Whether the processes were running before the probes came.
    pub fn attaches(&self) -> bool {
        self.options.attaches
    }

    /// As [`Options::keeps_pid`].
    pub fn keeps_pid(&self) -> bool {
        self.options.keeps_pid
    }

    /// Whether the processes must run on whatever happens to rvtrace, and so lose events sooner than wait.
    pub fn spares_processes(&self) -> bool {
        self.attaches() || self.keeps_pid()
    }

    /// Whether breakpoints and watchpoints may be used. They need a tracer that lives as long as they do.
    pub fn may_trap(&self) -> bool {
        self.backend() == Backend::Ptrace || self.backend() == Backend::Auto && !self.spares_processes()
    }

    /// Whether events have times: if that was asked for, or a property has a time bound or spans processes.
    pub fn has_times(&self) -> bool {
        self.options.times
    }

    /// Whether some events come with the locks of their thread, and need the order of threads beside them.
    pub fn looks_for_races(&self) -> bool {
        self.events.iter().any(|event| event.flags & abi::event::Tag::WITH_HOLDS != 0)
    }

    /// Whether the runtime must be told of its [surroundings](abi::event::Surroundings).
    pub fn needs_surroundings(&self) -> bool {
        self.options.times
            || self.events.iter().any(|event| event.hold.may_refuse)
            || self.times_locks()
            || self.budget.is_some()
            || self.follows_unmapping()
            || self.probes.iter().any(Probe::needs_surroundings)
    }

    /// Whether probes read the program's memory, and so gain by knowing when its mappings change.
    pub(crate) fn follows_unmapping(&self) -> bool {
        // A call that orders threads costs much more than the kernel's reading.
        let gains = |probe: &Probe| probe.reads_memory() && !matches!(probe.effect, Effect::Ordering(_));
        matches!(self.backend(), Backend::Auto | Backend::Inline) && self.probes.iter().any(gains)
    }

    /// Whether threads run the runtime's code around the system calls that pointcuts name.
    pub(crate) fn patches_system_calls(&self) -> bool {
        self.backend() != Backend::Ebpf && self.targets.iter().any(|target| target.subject == Subject::SystemCall)
    }

    /// Whether a call may leave its function by a pointer, and need a probe at its return address.
    pub(crate) fn has_departures(&self) -> bool {
        self.probes.iter().any(|probe| probe.moment == Moment::Return && !probe.effect.is_of_block())
    }

    /// The shapes of the events that have been compiled so far.
    pub fn shapes(&self) -> &Shapes {
        &self.shapes
    }

    fn add(&mut self, alternatives: &[Alternative], effect: Effect) {
        let serves = if let Effect::Raise(event) = effect { vec![event] } else { Vec::new() };
        for alternative in alternatives {
            let Alternative { moment, target, from_outside, conditions, values, origin } = alternative.clone();
            // Every run looks for the bundled locks in every module, which must not cost it a look at debug information.
            let (is_bundled, copies) = (origin.bundled, !(from_outside || origin.bundled && effect.is_of_block()));
            // What is timed has no target of its own.
            let target = if alternative.period().is_some() { TargetId(0) } else { self.probed(&target, copies) };
            let serves = serves.clone();
            for expression in alternative.expressions() {
                expression.walk(&mut |part| {
                    if let Expression::BuiltIn(built_in, _) = part {
                        self.provide(built_in, &serves);
                    }
                });
            }
            let probe = Probe { target, moment, from_outside, is_bundled, conditions, values, effect, serves };
            match alternative.period() {
                Some(period) => self.timed.push((period, probe)),
                None => self.probes.push(probe),
            }
        }
    }

    fn probed(&mut self, target: &Target, copies: bool) -> TargetId {
        let target = self.target(target);
        self.needs[target.0].probes = true;
        self.needs[target.0].copies |= copies;
        target
    }

    fn provide(&mut self, built_in: &BuiltIn, serves: &[EventId]) {
        let Some(target) = built_in.target().map(|target| self.target(target)) else { return };
        let needs = &mut self.needs[target.0];
        if !matches!(built_in, BuiltIn::Depth { .. }) {
            return needs.extents = true;
        }
        (needs.probes, needs.copies) = (true, true);
        // Probes find the calls that began before they came by their frames.
        needs.extents |= self.options.attaches;
        match self.probes.iter_mut().find(|probe| (probe.target, probe.effect) == (target, Effect::Count)) {
            Some(probe) => probe.serves.extend(serves),
            None => self.probes.push(Probe {
                target,
                moment: Moment::Return,
                from_outside: false,
                is_bundled: false,
                conditions: Vec::new(),
                values: Vec::new(),
                effect: Effect::Count,
                serves: serves.into(),
            }),
        }
    }

    fn target(&mut self, target: &Target) -> TargetId {
        *self.ids.entry(target.clone()).or_insert_with(|| {
            self.targets.push(target.clone());
            self.needs.push(Needs::default());
            TargetId(self.targets.len() - 1)
        })
    }

    /// Only eBPF sees the kernel, or more than one tree of processes.
    fn choose_backend(&mut self) -> Result<(), PlanError> {
        let in_kernel = self.targets.iter().find(|target| target.subject.is_in_kernel());
        let reason = match self.reach() {
            Reach::Process => in_kernel.map(Target::to_string),
            Reach::Cgroup => Some("--cgroup".into()),
            Reach::System => Some("--system".into()),
        };
        match (reason, self.backend()) {
            (None, _) => {}
            (Some(_), Backend::Auto | Backend::Ebpf) => self.options.backend = Backend::Ebpf,
            (Some(reason), _) => return Err(PlanError::NeedsEbpf(reason)),
        }
        Ok(())
    }

    fn check_arguments(&self) -> Result<(), PlanError> {
        let mut kept = vec![BTreeSet::new(); self.targets.len()];
        for probe in self.probes.iter().filter(|probe| probe.moment == Moment::Return) {
            probe.walk(|part| {
                if let Expression::Argument(index, ty) = *part {
                    kept[probe.target.0].insert((index, ty.is_some_and(|ty| ty.is_float())));
                }
            });
        }
        let too_many = kept.iter().position(|kept| kept.len() > REMEMBERED_VALUES);
        too_many.map_or(Ok(()), |target| Err(PlanError::TooManyArguments(self.targets[target].to_string())))
    }
}
