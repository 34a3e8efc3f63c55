//! The sites of Rust's locks, which are at instructions and not at functions.

use std::collections::BTreeSet;

use abi::call::{Layout, Operation};
use abi::rust::{LockWord, SCOPE};
use abi::timing::start;
use language::spec::RustLock;

use super::actions::Setting;
use super::ends::end_of_locks;
use super::locks::Blocks;
use super::steps::{self, AtInstruction, Call, Step};
use super::{Blocked, Finder, Function, Group, Need, Sites};
use crate::bpf::support;
use crate::plan::Timing;
use crate::rust::{Change, Deed, Finding};
use crate::typing::Typing;
use crate::{Backend, Form, Found, LockKind, Moment, Obstacle, Operator, Period, TargetId, Term};

impl Finder<'_> {
    pub(super) fn add_rust_sites(&self, sites: &mut Sites, left_out: &BTreeSet<Group>, blocked: &mut Blocked) {
        let watched = self.plan.rust_locks().iter().filter(|(kind, _)| !left_out.contains(&Group::Lock(*kind)));
        let watched: Vec<_> = watched.copied().collect();
        let need = |kind| Need { group: Group::Lock(kind), of: None };
        let findings = match &self.rust {
            Ok(findings) => findings,
            // Nothing shows whether the module has parking_lot too, so it is not spoken of.
            Err(obstacle) => {
                let of_std = watched.iter().filter(|&&(_, kind)| !is_of_parking_lot(kind));
                return blocked.extend(of_std.map(|&(kind, _)| (need(kind), obstacle.clone())));
            }
        };
        let Some(end_of_granule) = self.plan.end_of_granule().filter(|_| !watched.is_empty()) else { return };
        for Finding { address, deed, condition } in findings {
            let at_instruction = |routine, operation, operands| {
                let conditions = condition.iter().cloned().collect();
                Step::AtInstruction(AtInstruction { routine, conditions, operation, operands, address: *address })
            };
            let ordering = |routine, scope: &Term| {
                let value = scope.clone().with(Operator::BitOr, Term::Constant(SCOPE));
                Step::Call(Call { value, ..Call::plain(routine, 0) })
            };
            let alone = Need { group: Group::EndOfLocks(*address), of: None };
            let (need, step) = match deed {
                Deed::Lock { kind, change, lock, caller } => {
                    let Some(&(number, _)) = watched.iter().find(|(_, own)| own == kind) else { continue };
                    sites.with_rust_locks.extend(self.code.around(*address).map(|listing| listing.region.start));
                    let (routine, operation) = operation(number, *kind, *change);
                    (need(number), at_instruction(routine, operation, [lock.clone(), caller.clone()]))
                }
                Deed::Time { kind, timing, lock, caller } => {
                    let Some(&(number, _)) = watched.iter().find(|(_, own)| own == kind) else { continue };
                    let need = Need { group: Group::Timing(number), of: None };
                    let is_wanted = self.plan.times(Period::Hold) || matches!(timing, Timing::Ask | Timing::Got);
                    if !self.plan.times_locks() || !is_wanted || left_out.contains(&need.group) {
                        continue;
                    }
                    match self.timer(*address, (number, *timing), [lock, caller], condition) {
                        Ok(step) => {
                            sites.events.extend(self.plan.raised_at(*timing));
                            (need, step)
                        }
                        Err(obstacle) => {
                            blocked.push((need, obstacle));
                            continue;
                        }
                    }
                }
                Deed::End { start, bytes } => {
                    let routine = if bytes.is_some() { "end_locks_in" } else { "end_locks_in_chunk" };
                    (alone, end_of_locks(routine, end_of_granule, *address, start.clone(), bytes.clone()))
                }
                Deed::SpawnInScope(scope) => (alone, ordering("arrive", scope)),
                Deed::AwaitScope(scope) => (alone, ordering("join", scope)),
            };
            if left_out.contains(&need.group) {
                continue;
            }
            let site = &mut sites.needed(*address, [need]).before;
            match deed {
                // A failure is of the call before, and may have two holds to take back.
                Deed::Lock { change: Change::Abandon, .. } => site.insert(0, step),
                // A wait ends before that.
                Deed::Time { timing: Timing::Got, .. } => site.insert(0, step),
                _ => steps::add(site, step),
            }
        }
    }

    /// Events see the instruction as they do the start of an inlined function.
    fn timer(
        &self,
        address: u64,
        (kind, timing): (LockKind, Timing),
        [lock, caller]: [&Term; 2],
        condition: &Option<Term>,
    ) -> Result<Step, Obstacle> {
        let name = if timing == Timing::Release { "unlock" } else { "lock" }.into();
        let found = &Found { target: TargetId(0), address, name, form: Form::Inlined(address, Default::default()) };
        let (plan, types) = (self.plan, self.types);
        let typing = Typing { plan, types, found, moment: Moment::Call, targets: &[], may_peek: false };
        let (function, blocks) = (&Function::without_probes(found), &Blocks::new(plan, self.request, &[]));
        let how = Term::Constant(if timing == Timing::Ask { start::MAY_WAIT } else { start::HOLDS });
        let (operands, conditions) = ([lock.clone(), how, caller.clone()], condition.iter().cloned().collect());
        let step = Setting { typing, function, blocks, inside: None }.timer(kind, timing, operands, conditions)?;
        if plan.backend() == Backend::Ebpf { support::check(&step).map(|()| step) } else { Ok(step) }
    }

    /// What a user calls the library of one of Rust's locks.
    pub(super) fn rust_library(&self, kind: LockKind) -> &'static str {
        let is_it = |&(own, which): &(LockKind, RustLock)| own == kind && is_of_parking_lot(which);
        if self.plan.rust_locks().iter().any(is_it) { "parking_lot" } else { "std::sync" }
    }
}

fn is_of_parking_lot(kind: RustLock) -> bool {
    matches!(kind, RustLock::ParkingLotMutex | RustLock::ParkingLotRwlock)
}

fn operation(number: LockKind, kind: RustLock, change: Change) -> (&'static str, Operation) {
    let (routine, flags) = match change {
        Change::Take(flags) => ("acquire_at", flags),
        Change::Abandon => ("abandon_at", 0),
        Change::Release => ("release_at", 0),
    };
    let word = LockWord { is_byte: kind == RustLock::ParkingLotMutex, may_change_threads: is_of_parking_lot(kind) };
    (routine, Operation::new(number.0 as u8, Layout::Opaque, flags, word.as_function()))
}
