//! Decides what runs at which instruction of a module.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use abi::call::{Layout, Operation, REMEMBERED_VALUES};
use language::pointcut::{Expression, Moment};
use language::spec::{self, LockRole, OrderingRole};

use super::x86_64::{Body, Disassembly};
use super::{CLibrary, Obstacle, Refusal, Request};
use crate::plan::{Effect, Probe, arguments_on_return};
use crate::{LockKind, Plan, TargetId};

/// Probes that go in together or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Lock(LockKind),
    Ordering(TargetId),
    Loader,
    SystemCall(u64),
}

/// The groups that cannot go in. Never empty.
pub type Blocked = Vec<(Group, Refusal)>;

#[derive(Default)]
pub struct Sites {
    pub by_address: BTreeMap<u64, Site>,
    /// The code of the functions that take each kind of lock.
    pub bodies: BTreeMap<LockKind, Vec<Range<u64>>>,
    pub probed: BTreeSet<(TargetId, u64)>,
}

/// What runs before one instruction.
#[derive(Default)]
pub struct Site {
    /// As a function is entered here.
    pub entry: Vec<Step>,
    /// As a function returns here.
    pub exit: Vec<Step>,
    pub is_system_call: bool,
    /// The groups that need it, each with the function to name if it cannot be had.
    needed_by: BTreeSet<(Group, u64)>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Call(Call),
    /// Keeps arguments for the function's return.
    Remember(Kept),
    /// Makes the calls if the return is that of this function.
    Recall(Kept, Vec<Call>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kept {
    pub function: u64,
    pub arguments: Vec<u8>,
}

/// A call into the runtime, if the conditions hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Its name there.
    pub routine: &'static str,
    pub conditions: Vec<Expression>,
    pub value: Expression,
    pub operation: Operation,
}

impl Site {
    pub fn blocked_by(&self, obstacle: Obstacle) -> impl Iterator<Item = (Group, Refusal)> {
        self.needed_by.iter().map(move |&(group, address)| (group, Refusal { address, obstacle }))
    }
}

/// A function with the probes that match it.
struct Function<'a> {
    entry: u64,
    probes: Vec<&'a Probe>,
    body: Body,
}

pub fn find(plan: &Plan, code: &Disassembly, request: &Request, left_out: &BTreeSet<Group>) -> Result<Sites, Blocked> {
    let mut sites = Sites::default();
    let mut probes_at = BTreeMap::<u64, Vec<&Probe>>::new();
    for probe in plan.probes.iter().filter(|probe| !left_out.contains(&group_of(probe))) {
        for &(target, entry) in request.functions.range((probe.target, 0)..=(probe.target, u64::MAX)) {
            probes_at.entry(entry).or_default().push(probe);
            sites.probed.insert((target, entry));
        }
    }
    let functions: Vec<_> = probes_at.into_iter().map(|(entry, probes)| Function::new(code, entry, probes)).collect();
    let mut blocked = half_seen(plan, &functions, request);
    for (index, function) in functions.iter().enumerate() {
        let call = |probe: &Probe| function.call(probe, index as u16, &functions, request.c_library);
        if let Err(obstacle) = sites.add_function(function, call) {
            let returns = function.probes.iter().filter(|probe| probe.moment == Moment::Return);
            blocked.extend(returns.map(|probe| (group_of(probe), Refusal { address: function.entry, obstacle })));
        }
    }
    if let Some(hook) = request.loader_hook.filter(|_| !left_out.contains(&Group::Loader)) {
        sites.needed(hook, Group::Loader, hook).entry.push(Step::Call(Call::plain("modules_changed")));
    }
    if request.follows_system_calls {
        for at in code.lifecycle_system_calls(request.any_system_call) {
            if !left_out.contains(&Group::SystemCall(at)) {
                sites.needed(at, Group::SystemCall(at), at).is_system_call = true;
            }
        }
    }
    if blocked.is_empty() { Ok(sites) } else { Err(blocked) }
}

/// The groups of which some calls would go unseen.
fn half_seen(plan: &Plan, functions: &[Function], request: &Request) -> Blocked {
    let half = |probe: &Probe| match probe.effect {
        Effect::Lock(kind, _, LockRole::Release) => Some((kind, false)),
        _ => kind_taken(probe).map(|kind| (kind, true)),
    };
    let found = || functions.iter().flat_map(|function| function.probes.iter().map(|&probe| (function.entry, probe)));
    let mut missing: BTreeSet<_> =
        plan.probes.iter().filter(|probe| request.expected.contains(&probe.target)).filter_map(half).collect();
    found().filter_map(|(_, probe)| half(probe)).for_each(|present| _ = missing.remove(&present));
    let refusal = |(address, probe): (u64, &Probe)| {
        let is_unpaired = half(probe).is_some_and(|(kind, takes)| missing.contains(&(kind, !takes)));
        let obstacle = request.bypassed.get(&address).copied().or(is_unpaired.then_some(Obstacle::Unpaired))?;
        Some((group_of(probe), Refusal { address, obstacle }))
    };
    found().filter_map(refusal).collect()
}

fn group_of(probe: &Probe) -> Group {
    probe.effect.lock_kind().map_or(Group::Ordering(probe.target), Group::Lock)
}

/// The kind of lock that a probe takes, if it takes one.
fn kind_taken(probe: &Probe) -> Option<LockKind> {
    use LockRole::{Acquire, AcquireShared, TryAcquire, TryAcquireShared};
    match probe.effect {
        Effect::Lock(kind, _, Acquire | AcquireShared | TryAcquire | TryAcquireShared) => Some(kind),
        _ => None,
    }
}

impl Sites {
    fn needed(&mut self, at: u64, group: Group, function: u64) -> &mut Site {
        let site = self.by_address.entry(at).or_default();
        site.needed_by.insert((group, function));
        site
    }

    fn add_function(&mut self, function: &Function, call: impl Fn(&Probe) -> Option<Call>) -> Result<(), Obstacle> {
        let (entry, mut recalled) = (function.entry, Vec::new());
        for &probe in &function.probes {
            let (Some(call), group) = (call(probe), group_of(probe)) else { continue };
            if let Some(kind) = kind_taken(probe) {
                let bodies = self.bodies.entry(kind).or_default();
                function.body.regions.iter().for_each(|region| add_once(bodies, region.clone()));
            }
            let at_entry = &mut self.needed(entry, group, entry).entry;
            if probe.moment == Moment::Call {
                add_once(at_entry, Step::Call(call));
                continue;
            }
            let is_paired = matches!(probe.effect, Effect::AbandonCall(_));
            for &exit in function.body.exits()? {
                let at_exit = &mut self.needed(exit, group, entry).exit;
                if is_paired {
                    add_once(at_exit, Step::Call(call.clone()));
                }
            }
            if !is_paired {
                add_once(&mut recalled, call);
            }
        }
        if !recalled.is_empty() {
            let kept = Kept { function: entry, arguments: arguments_on_return(function.probes.iter().copied()) };
            if kept.arguments.len() > REMEMBERED_VALUES {
                return Err(Obstacle::TooManyArguments);
            }
            for &exit in function.body.exits()? {
                self.by_address.entry(exit).or_default().exit.push(Step::Recall(kept.clone(), recalled.clone()));
            }
            self.by_address.entry(entry).or_default().entry.push(Step::Remember(kept));
        }
        Ok(())
    }
}

/// Aliases and shared exits ask for the same thing more than once.
fn add_once<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

impl<'a> Function<'a> {
    fn new(code: &Disassembly, entry: u64, probes: Vec<&'a Probe>) -> Self {
        let is_needed = probes.iter().any(|probe| probe.moment == Moment::Return || kind_taken(probe).is_some());
        Self { entry, probes, body: if is_needed { code.body(entry) } else { Body::default() } }
    }

    fn has_role(&self, kind: LockKind, role: LockRole) -> bool {
        let has_it = |probe: &&Probe| matches!(probe.effect, Effect::Lock(own, _, does) if (own, does) == (kind, role));
        self.probes.iter().any(has_it)
    }

    /// `None` if another probe of the function does this one's work.
    fn call(&self, probe: &Probe, index: u16, all: &[Function], library: Option<CLibrary>) -> Option<Call> {
        let (routine, operation) = match probe.effect {
            Effect::Ordering(OrderingRole::Join) => ("join", Operation::NONE),
            Effect::Ordering(OrderingRole::Arrive) => ("arrive", Operation::NONE),
            Effect::Ordering(OrderingRole::Depart) => ("depart", Operation::NONE),
            Effect::AbandonCall(kind) => ("abandon_call", Operation::new(kind.0 as u8, Layout::Opaque, 0, 0)),
            Effect::Lock(kind, layout, role) => {
                let leads_here = |other: &Function| {
                    other.entry != self.entry
                        && other.body.destinations.contains(&self.entry)
                        && other.probes.iter().any(|probe| kind_taken(probe) == Some(kind))
                };
                let nests = if all.iter().any(leads_here) { Operation::NESTS } else { 0 };
                let (routine, flags) = match role {
                    LockRole::Acquire => ("acquire", nests | Operation::WAITS),
                    LockRole::AcquireShared => ("acquire", nests | Operation::WAITS | Operation::SHARED),
                    LockRole::TryAcquire => ("acquire", nests),
                    LockRole::TryAcquireShared => ("acquire", nests | Operation::SHARED),
                    LockRole::Abandon => ("abandon", 0),
                    LockRole::Release if self.has_role(kind, LockRole::Create) => ("release", Operation::MAY_CREATE),
                    LockRole::Release => ("release", 0),
                    LockRole::Create if self.has_role(kind, LockRole::Release) => return None,
                    LockRole::Create => ("create", 0),
                    LockRole::Destroy => ("destroy", 0),
                };
                (routine, Operation::new(kind.0 as u8, layout_in(library, layout), flags, index))
            }
        };
        Some(Call { routine, operation, conditions: probe.conditions.clone(), value: probe.value.clone() })
    }
}

fn layout_in(library: Option<CLibrary>, layout: Option<spec::Layout>) -> Layout {
    match library.zip(layout) {
        Some((CLibrary::Glibc, spec::Layout::PosixMutex)) => Layout::GlibcMutex,
        Some((CLibrary::Musl, spec::Layout::PosixMutex)) => Layout::MuslMutex,
        Some((_, spec::Layout::PosixRwlock)) => Layout::PosixRwlock,
        None => Layout::Opaque,
    }
}

impl Call {
    /// A call that needs only the registers.
    pub fn plain(routine: &'static str) -> Self {
        Self { routine, conditions: Vec::new(), value: Expression::Constant(0), operation: Operation::NONE }
    }
}
