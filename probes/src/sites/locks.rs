//! What the lines of `lock` and `ordering` blocks call in the runtime.

use std::collections::BTreeSet;

use abi::call::{Layout, Operation};
use language::pointcut::Moment;
use language::spec::{self, LockRole, OrderingRole};

use super::Function;
use crate::plan::{Effect, Probe};
use crate::{CLibrary, Form, LockKind, Obstacle, Plan, Request};

/// The kind of lock that a probe takes, if it takes one.
pub fn kind_taken(probe: &Probe) -> Option<LockKind> {
    use LockRole::{Acquire, AcquireShared, TryAcquire, TryAcquireShared};
    match probe.effect {
        Effect::Lock(kind, _, Acquire | AcquireShared | TryAcquire | TryAcquireShared) => Some(kind),
        _ => None,
    }
}

/// The kind of lock that a probe takes or releases, and whether it takes it.
fn half(probe: &Probe) -> Option<(LockKind, bool)> {
    match probe.effect {
        Effect::Lock(kind, _, LockRole::Release) => Some((kind, false)),
        _ => kind_taken(probe).map(|kind| (kind, true)),
    }
}

/// The functions of a module that blocks name.
pub struct Blocks<'a> {
    plan: &'a Plan,
    pub functions: Vec<&'a Function<'a>>,
    library: Option<CLibrary>,
    /// The halves that should match here, and do not.
    missing: BTreeSet<(LockKind, bool)>,
}

impl<'a> Blocks<'a> {
    pub fn new(plan: &'a Plan, request: &Request, all: &'a [Function<'a>]) -> Self {
        let functions: Vec<_> =
            all.iter().filter(|function| function.probes().any(|probe| probe.effect.is_of_block())).collect();
        let expected = plan.probes.iter().filter(|probe| request.expected.contains(&probe.target));
        let mut missing: BTreeSet<_> = expected.filter_map(half).collect();
        functions.iter().flat_map(|function| function.probes()).filter_map(half).for_each(|it| _ = missing.remove(&it));
        Self { plan, functions, library: request.c_library, missing }
    }

    /// The routine and operation for a probe; `None` if another probe does its work.
    pub fn call(&self, function: &Function, probe: &Probe) -> Result<Option<(&'static str, Operation)>, Obstacle> {
        match function.found.form {
            // A copy inside another probed function is a part of that one.
            Form::Inlined(host, _) if self.functions.iter().any(|other| other.is_at(host)) => return Ok(None),
            Form::Inlined(..) => return Err(Obstacle::Inlined),
            Form::Clone(_) => return Err(Obstacle::Cloned),
            _ if half(probe).is_some_and(|(kind, takes)| self.missing.contains(&(kind, !takes))) => {
                return Err(Obstacle::Unpaired);
            }
            _ => {}
        }
        Ok(match probe.effect {
            Effect::Ordering(OrderingRole::Join) => Some(("join", Operation::NONE)),
            Effect::Ordering(OrderingRole::Arrive) => Some(("arrive", Operation::NONE)),
            Effect::Ordering(OrderingRole::Depart) => Some(("depart", Operation::NONE)),
            Effect::Ordering(OrderingRole::Await) => Some(("await", Operation::NONE)),
            Effect::Ordering(OrderingRole::Share) => Some(("share", Operation::NONE)),
            Effect::Ordering(OrderingRole::Unshare) => Some(("unshare", Operation::NONE)),
            Effect::AbandonCall(kind) => Some(("abandon_call", Operation::new(kind.0 as u8, Layout::Opaque, 0, 0))),
            Effect::Lock(kind, layout, role) => self.operation(function, kind, role).map(|(routine, flags)| {
                let index = self.functions.partition_point(|other| other.found.address < function.found.address);
                (
                    routine_for(layout, routine),
                    Operation::new(kind.0 as u8, layout_in(self.library, layout), flags, index as u16),
                )
            }),
            Effect::Raise(_) | Effect::Count | Effect::Time(..) => None,
        })
    }

    fn operation(&self, function: &Function, kind: LockKind, role: LockRole) -> Option<(&'static str, u32)> {
        let entry = function.found.address;
        let leads_here = |other: &&Function| {
            !other.is_at(entry)
                && other.body.destinations.contains(&entry)
                && other.probes().any(|probe| kind_taken(probe) == Some(kind))
        };
        let has_role = |role| {
            function
                .probes()
                .any(|probe| matches!(probe.effect, Effect::Lock(own, _, does) if (own, does) == (kind, role)))
        };
        let nests = if self.functions.iter().any(leads_here) { Operation::NESTS } else { 0 };
        let traits = self.plan.traits(kind);
        let queues = if traits.prefers_writers { Operation::QUEUES } else { 0 };
        let waits = Operation::WAITS | queues | manner_of_waiting(function, kind);
        // The misuse of a wrapper is reported of the lock inside it.
        let lenient = if traits.is_lenient || traits.wraps.is_some() { Operation::LENIENT } else { 0 };
        Some(match role {
            LockRole::Acquire => ("acquire", nests | waits),
            LockRole::AcquireShared => ("acquire", nests | waits | Operation::SHARED),
            LockRole::TryAcquire => ("acquire", nests),
            LockRole::TryAcquireShared => ("acquire", nests | Operation::SHARED),
            LockRole::Abandon => ("abandon", 0),
            LockRole::Release if has_role(LockRole::Create) => ("release", Operation::MAY_CREATE),
            LockRole::Release => ("release", lenient),
            LockRole::Touch => ("touch", Operation::WAITS),
            LockRole::Create if has_role(LockRole::Release) => return None,
            LockRole::Create => ("create", 0),
            LockRole::Destroy => ("destroy", lenient),
        })
    }
}

fn routine_for(layout: Option<spec::Layout>, usual: &'static str) -> &'static str {
    match (layout.filter(|layout| layout.is_of_file()), usual) {
        (None, _) => usual,
        (Some(spec::Layout::File), "acquire") => "lock_file",
        (Some(_), "acquire") => "lock_range",
        (Some(_), _) => "unlock_file",
    }
}

/// The flags that say what it means that a thread is inside a function that waits for a lock.
fn manner_of_waiting(function: &Function, kind: LockKind) -> u32 {
    let own = function.probes().filter(|probe| probe.effect.lock_kind() == Some(kind));
    let flags = own.map(|probe| match (probe.effect, probe.moment) {
        (Effect::AbandonCall(_) | Effect::Lock(.., LockRole::Abandon), Moment::Return) => Operation::GIVES_UP,
        (Effect::Lock(.., LockRole::Release), Moment::Return) => Operation::RELEASES_LAST,
        (Effect::Lock(.., LockRole::Release), _) => Operation::RELEASES_FIRST,
        _ => 0,
    });
    flags.fold(0, |all, flag| all | flag)
}

fn layout_in(library: Option<CLibrary>, layout: Option<spec::Layout>) -> Layout {
    match library.zip(layout) {
        Some((CLibrary::Glibc, spec::Layout::PosixMutex)) => Layout::GlibcMutex,
        Some((CLibrary::Musl, spec::Layout::PosixMutex)) => Layout::MuslMutex,
        Some((_, spec::Layout::PosixRwlock)) => Layout::PosixRwlock,
        _ => Layout::Opaque,
    }
}
