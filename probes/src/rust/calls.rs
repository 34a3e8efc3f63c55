//! Finds the operations on locks in code that is not optimised, where each is a call with the lock as its first argument.

use std::collections::BTreeSet;

use language::spec::RustLock::{self, ParkingLotMutex, ParkingLotRwlock, StdMutex, StdRwlock};

use super::names::{self, RustNames};
use super::{
    DOWNGRADE, DOWNGRADE_TO_UPGRADABLE, DOWNGRADE_UPGRADABLE, Outcome, READ, READ_AGAIN, READ_UPGRADABLE, RELEASE,
    RELEASE_UPGRADABLE, Search, UPGRADE, Use, WRITE,
};
use crate::Fetch;
use crate::x86_64::Disassembly;
use crate::x86_64::flow::Flow;

/// What a method of a lock does, and whether it returns if it has.
fn meaning(kind: RustLock, method: &str) -> Option<(Use, bool)> {
    let attempt = method.strip_prefix("try_");
    let timed = attempt.and_then(|name| name.strip_suffix("_for").or_else(|| name.strip_suffix("_until")));
    let (recipe, may_wait) = match timed.or(attempt).unwrap_or(method) {
        "lock" | "write" | "lock_exclusive" => (WRITE, true),
        "read" | "lock_shared" => (READ, true),
        "lock_shared_recursive" => (READ_AGAIN, true),
        "lock_upgradable" => (READ_UPGRADABLE, true),
        "unlock" | "unlock_fair" | "read_unlock" | "write_unlock" | "drop" => (RELEASE, false),
        "unlock_shared" | "unlock_exclusive" | "unlock_exclusive_fair" => (RELEASE, false),
        "unlock_upgradable" | "unlock_upgradable_fair" => (RELEASE_UPGRADABLE, false),
        "upgrade" => (UPGRADE, false),
        "downgrade" => (DOWNGRADE, false),
        "downgrade_upgradable" => (DOWNGRADE_UPGRADABLE, false),
        "downgrade_to_upgradable" => (DOWNGRADE_TO_UPGRADABLE, false),
        _ => return None,
    };
    Some((Use { kind, recipe, waits: may_wait && attempt.is_some() == timed.is_some() }, attempt.is_some()))
}

/// Whether a function is a method of the bare lock, and not of the type that has the data too.
fn is_of_bare_lock(path: &str) -> bool {
    !path.trim_start_matches('<').starts_with("std::sync::")
}

/// What a call does that unlocks for a moment, whether or not it is optimised. It takes the lock again as any other.
fn bump(path: &str) -> Option<Use> {
    match names::method_of(path)? {
        (ParkingLotMutex, "bump_slow") => Some(Use::at_once(ParkingLotMutex, RELEASE)),
        (ParkingLotRwlock, "bump_exclusive_slow") => Some(Use::at_once(ParkingLotRwlock, RELEASE)),
        (ParkingLotRwlock, "bump_upgradable_slow") => Some(Use::at_once(ParkingLotRwlock, RELEASE_UPGRADABLE)),
        _ => None,
    }
}

pub fn is_always_a_site(path: &str) -> bool {
    bump(path).is_some()
}

/// The methods of bare locks that have no atomic instruction of their own, and the slots that point at them.
pub fn unoptimised_methods(code: &Disassembly, names: &RustNames) -> BTreeSet<u64> {
    let is_method = |path: &str| {
        is_of_bare_lock(path) && names::method_of(path).is_some_and(|(kind, method)| meaning(kind, method).is_some())
    };
    let is_unoptimised = |&address: &u64| {
        let listing =
            code.around(if code.has_code_at(address) { address } else { code.text.code_behind(address).unwrap_or(0) });
        listing.map(|listing| Search::new(code, names, Flow::new(listing))).is_some_and(|search| {
            search.indices().any(|index| names::atomic_operation(search.callee_path(index)).is_some())
        })
    };
    names.addresses(is_method).filter(is_unoptimised).collect()
}

impl Search<'_> {
    pub(super) fn calls(&mut self, unoptimised: &BTreeSet<u64>) {
        for index in self.indices() {
            let Some(callee) = self.callees[index] else { continue };
            let path = self.names.path(callee);
            let method = names::method_of(path).filter(|_| unoptimised.contains(&callee));
            let found = method.and_then(|(kind, method)| meaning(kind, method)).or(bump(path).map(|it| (it, false)));
            found.inspect(|&(found, may_fail)| self.add_call(index, found, may_fail.then_some(0)));
        }
        self.inlined_method();
    }

    /// Even without optimising, the methods of std's bare locks are inlined into those of the same names around them.
    fn inlined_method(&mut self) {
        let Some((kind @ (StdMutex | StdRwlock), method)) = names::method_of(self.path) else { return };
        let Some((found, may_fail)) = meaning(kind, method).filter(|_| !is_of_bare_lock(self.path)) else { return };
        // A guard also loads and stores what it knows of panics.
        let is_it = |name: &str| method != "drop" || name.ends_with("swap") || name.ends_with("sub");
        let first = self.indices().find(|&index| names::atomic_operation(self.callee_path(index)).is_some_and(is_it));
        // An atomic operation returns a `Result`, whose `Err` is 1.
        first.inspect(|&index| self.add_call(index, found, may_fail.then_some(1)));
    }

    fn add_call(&mut self, index: usize, found: Use, failure: Option<u64>) {
        let outcome =
            failure.map_or(Outcome::Certain(Some(index)), |failure| Outcome::Returned { call: index, failure });
        // An atomic operation only tries, and leaves the waiting to a later call.
        let slow = match names::atomic_operation(self.callee_path(index)) {
            Some(_) => self.indices().find(|&at| names::is_contended_path(self.callee_path(at))),
            None => Some(index),
        };
        self.add_use(index, found, &Fetch::Argument(0).into(), outcome, slow);
    }
}
