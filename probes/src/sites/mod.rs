//! Decides what runs at which instruction of a module.

mod actions;
mod barriers;
mod ends;
mod expand;
mod function;
mod holding;
mod locks;
mod own;
mod rust;
pub mod steps;
mod timing;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub use expand::expand;
pub use function::Function;
pub use locks::kind_taken;

use crate::plan::{Effect, Probe};
use crate::typing::Typing;
use crate::x86_64::Disassembly;
use crate::{EventId, Form, Found, LockKind, Moment, Obstacle, Plan, Refusal, Request, TargetId, Types};
use actions::Setting;
use locks::Blocks;
use steps::Step;

/// Probes that go in together or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Lock(LockKind),
    /// Those that time one kind of lock.
    Timing(LockKind),
    Ordering(TargetId),
    /// One probe of the plan on one thing that was found, by their indices.
    Alone(usize, usize),
    /// A place at which the locks in some memory end, or a scope of Rust's does.
    EndOfLocks(u64),
    /// One step of a C++ barrier, by an instruction of it.
    Barrier(u64),
    Loader,
    SystemCall(u64),
    /// The system calls that change mappings. They only save time, so they are not worth a breakpoint.
    Unmapping,
}

impl Group {
    /// Locks that are not watched cannot be timed.
    fn is_among(self, left_out: &BTreeSet<Self>) -> bool {
        left_out.contains(&self) || matches!(self, Self::Timing(kind) if left_out.contains(&Self::Lock(kind)))
    }
}

/// Why there is a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub group: Group,
    /// The index of what was found, and its moment, unless the site is for the runtime's own sake.
    pub of: Option<(usize, Moment)>,
}

/// What cannot go in. Never empty.
pub type Blocked = Vec<(Need, Obstacle)>;

#[derive(Default)]
pub struct Sites {
    pub by_address: BTreeMap<u64, Site>,
    /// By address.
    pub variables: BTreeMap<u64, Variable>,
    /// The code of the functions that take each kind of lock.
    pub bodies: BTreeMap<LockKind, Vec<Range<u64>>>,
    pub events: BTreeSet<EventId>,
    pub sees_unmapping: bool,
    /// The starts of the functions that operate on them.
    pub with_rust_locks: BTreeSet<u64>,
}

/// What runs before one instruction, in this order.
#[derive(Default)]
pub struct Site {
    /// As a function is entered here.
    pub entry: Vec<Step>,
    /// However control comes here. The flags and the red zone may be in use.
    pub before: Vec<Step>,
    /// As a function returns here.
    pub exit: Vec<Step>,
    /// Whether the runtime follows the system call that is made here.
    pub is_followed: bool,
    needed_by: BTreeSet<Need>,
}

/// What runs after an instruction has used a variable.
#[derive(Default)]
pub struct Variable {
    pub bytes: u8,
    pub on_read: Vec<Step>,
    pub on_write: Vec<Step>,
    needed_by: BTreeSet<Need>,
}

impl Variable {
    /// The processor cannot trap reads alone, so it takes a second debug register to tell them from writes.
    pub fn tells_reads_apart(&self) -> bool {
        !self.on_read.is_empty() && self.on_read != self.on_write
    }
}

impl Site {
    pub fn blocked_by(&self, obstacle: Obstacle) -> impl Iterator<Item = (Need, Obstacle)> {
        self.needed_by.iter().map(move |&need| (need, obstacle.clone()))
    }

    /// Whether it has no other purpose than its steps at an exit, or following a system call.
    pub fn is_plain(&self) -> bool {
        self.entry.is_empty() && self.before.is_empty()
    }
}

impl Sites {
    /// The index of what was found, the moment and the address of each probe.
    pub fn places(&self) -> impl Iterator<Item = (usize, Moment, u64)> {
        let in_code = self.by_address.iter().map(|(&address, site)| (address, &site.needed_by));
        let all = in_code.chain(self.variables.iter().map(|(&address, variable)| (address, &variable.needed_by)));
        all.flat_map(|(address, needs)| {
            let served: BTreeSet<_> = needs.iter().filter_map(|need| need.of).collect();
            served.into_iter().map(move |(found, moment)| (found, moment, address))
        })
    }

    fn needed(&mut self, at: u64, needs: impl IntoIterator<Item = Need>) -> &mut Site {
        let site = self.by_address.entry(at).or_default();
        site.needed_by.extend(needs);
        site
    }
}

/// One module's functions with their probes.
pub struct Finder<'a> {
    plan: &'a Plan,
    code: &'a Disassembly<'a>,
    types: &'a dyn Types,
    request: &'a Request,
    found: &'a [Found],
    /// In order of address.
    functions: Vec<Function<'a>>,
    rust: Result<Vec<crate::rust::Finding>, Obstacle>,
    barriers: Vec<crate::barriers::Finding>,
    deletes: Vec<crate::deletes::Finding>,
}

impl<'a> Finder<'a> {
    pub fn new(
        plan: &'a Plan,
        code: &'a Disassembly<'a>,
        types: &'a dyn Types,
        request: &'a Request,
        found: &'a [Found],
    ) -> Self {
        let rust = request.rust.as_ref().map_or(Ok(Vec::new()), |names| crate::rust::find(code, names, request));
        let barriers = request.barriers.iter().flat_map(|names| crate::barriers::find(code, names)).collect();
        let deletes = request.deallocators.iter().flat_map(|names| crate::deletes::find(code, names)).collect();
        Self { plan, code, types, request, found, functions: Function::all(plan, code, found), rust, barriers, deletes }
    }

    pub fn sites(&self, left_out: &BTreeSet<Group>) -> Result<Sites, Blocked> {
        let (mut sites, mut blocked) = (Sites::default(), Blocked::new());
        let (blocks, extent) = (Blocks::new(self.plan, self.request, &self.functions), self.code.extent());
        // Where calls share an exit, the last to be entered has the smallest body, and returns first.
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions
            .sort_by_key(|function| (matches!(function.found.form, Form::SystemCall(_)), function.body.regions.len()));
        for function in functions {
            let mut steps = Vec::new();
            for &(index, probe, found) in &function.matches {
                let need = Need { group: group_of(probe, index, found), of: Some((found, probe.moment)) };
                let (plan, types, found, targets) = (self.plan, self.types, &self.found[found], &function.targets);
                let may_peek = probe.only_peeks() && plan.backend() != crate::Backend::Ebpf;
                let typing = Typing { plan, types, found, moment: probe.moment, targets, may_peek };
                let is_apart = self.request.is_static && plan.targets()[probe.target.0].is_in_c_library();
                let setting = Setting { typing, function, blocks: &blocks, inside: (!is_apart).then_some(&extent) };
                match if need.group.is_among(left_out) { Ok(None) } else { setting.step(probe) } {
                    Ok(step) => steps.extend(step.map(|step| (probe, need, step))),
                    // A bundled block has a line for the variables of each C library.
                    Err(Obstacle::NoVariable(_)) if probe.is_bundled => {}
                    Err(obstacle) => blocked.push((need, obstacle)),
                }
            }
            function.place(steps, self, &mut sites, &mut blocked);
        }
        self.add_rust_sites(&mut sites, left_out, &mut blocked);
        self.add_barrier_sites(&mut sites, left_out);
        self.add_delete_sites(&mut sites, left_out);
        self.add_own_sites(&mut sites, left_out);
        if blocked.is_empty() { Ok(sites) } else { Err(blocked) }
    }

    /// Whether a user should hear that something is left out. Half of a bundled block is only a part of a library.
    pub fn is_news(&self, need: &Need, obstacle: &Obstacle) -> bool {
        match (need.group, obstacle) {
            (Group::Unmapping, _) => false,
            (Group::Lock(kind), Obstacle::Unpaired) => {
                !self.plan.probes.iter().any(|probe| probe.effect.lock_kind() == Some(kind) && probe.is_bundled)
            }
            _ => true,
        }
    }

    pub fn refusal(&self, need: &Need, obstacle: &Obstacle) -> Refusal {
        let name = match (need.of, need.group) {
            (Some((found, _)), _) => self.found[found].name.clone(),
            (None, Group::SystemCall(at)) => format!("the system call at {at:#x}"),
            (None, Group::Lock(kind) | Group::Timing(kind)) => self.rust_library(kind).into(),
            (None, Group::EndOfLocks(at)) => format!("the end of locks at {at:#x}"),
            (None, Group::Barrier(at)) => format!("the `std::barrier` at {at:#x}"),
            (None, _) => "the loader's notice of new libraries".into(),
        };
        if let Group::Timing(_) = need.group {
            return timing::refusal(self.plan, name, obstacle);
        }
        let events = if let Group::Alone(probe, _) = need.group { &self.plan.probes[probe].serves[..] } else { &[] };
        Refusal { name, obstacle: obstacle.clone(), events: events.iter().copied().collect() }
    }
}

fn group_of(probe: &Probe, index: usize, found: usize) -> Group {
    match probe.effect {
        Effect::Ordering(_) => Group::Ordering(probe.target),
        Effect::Time(kind, _) => Group::Timing(kind),
        effect => effect.lock_kind().map_or(Group::Alone(index, found), Group::Lock),
    }
}
