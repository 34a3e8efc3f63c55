//! The functions of the C++ libraries that tell where barriers are used.

use std::collections::{BTreeMap, BTreeSet};

use BarrierRole::{Arrive, AwaitChange, Failure, Hash, Load, LoadByReference, Sleep, Store, Ticket, Wait};

use crate::x86_64::Disassembly;
use crate::x86_64::branches::mentions;

/// What a function has to do with barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierRole {
    /// The method that arrives.
    Arrive,
    /// The method that waits, or a template that is given its test.
    Wait,
    /// libstdc++ hashes the id of a thread that arrives.
    Hash,
    /// It takes a ticket. libc++'s has the phase as its second argument.
    Ticket,
    /// An atomic load of the byte that its argument points at, which only code that is not optimised calls.
    Load,
    /// Likewise, through an `atomic_ref`.
    LoadByReference,
    /// Likewise, a store of either sort.
    Store,
    /// It returns once the byte that its argument points at has changed.
    AwaitChange,
    /// A wait calls it between two polls.
    Sleep,
    /// It never returns, and unrelated code may follow its call.
    Failure,
}

/// Two parts of a symbol of namespace `std`. The first row that matches counts.
const FRAGMENTS: &[(BarrierRole, [&str; 2])] = &[
    (Ticket, ["__tree_barrier", "9_M_arrive"]),
    (Ticket, ["31__arrive_barrier_algorithm_base", ""]),
    (Ticket, ["17__barrier_phase_t", "23compare_exchange_strong"]),
    (Arrive, ["14__tree_barrier", "6arrive"]),
    (Arrive, ["14__barrier_base", "6arrive"]),
    // A copy that the compiler has made may have other arguments.
    (Wait, ["21__atomic_wait_addressISt17__barrier_phase_t", "."]),
    (AwaitChange, ["_ZSt21__atomic_wait_addressISt17__barrier_phase_t", ""]),
    (AwaitChange, ["13__atomic_baseIhLb0EE4wait", ""]),
    (Wait, ["14__tree_barrier", "4wait"]),
    (Wait, ["14__barrier_base", "4wait"]),
    (Hash, ["_ZSt11_Hash_bytes", ""]),
    (Hash, ["_ZNSt10_Hash_impl4hashI", ""]),
    (Hash, ["_ZNKSt4hashINSt6thread2idEEcl", ""]),
    (Load, ["13__atomic_baseIhLb0EE4load", ""]),
    (Load, ["17__barrier_phase_tLb0ELb0EE4load", ".isra"]),
    (LoadByReference, ["17__barrier_phase_t", "4load"]),
    (Store, ["13__atomic_baseIhLb0EE5store", ""]),
    (Store, ["17__barrier_phase_t", "5store"]),
    (Sleep, ["_ZNSt8__detail14__thread_yield", ""]),
    (Sleep, ["_ZNSt8__detail11__wait_", ""]),
    (Sleep, ["_ZNSt3__", "12steady_clock3now"]),
    (Sleep, ["_ZNSt3__", "20__libcpp_atomic_wait"]),
    (Sleep, ["_ZNSt3__", "26__atomic_wait_global_table"]),
    (Failure, ["__throw_", ""]),
    (Failure, ["_ZSt9terminatev", ""]),
    (Failure, ["__glibcxx_assert_fail", ""]),
];

impl BarrierRole {
    /// That of a symbol, which is not demangled.
    pub fn of(symbol: &[u8]) -> Option<Self> {
        match str::from_utf8(symbol).ok()? {
            "sched_yield" | "syscall" => Some(Sleep),
            "abort" | "__assert_fail" | "__cxa_throw" | "__stack_chk_fail" | "_Unwind_Resume" => Some(Failure),
            name if ["_ZSt", "_ZNSt", "_ZNKSt", "_ZZNKSt"].iter().any(|start| name.starts_with(start)) => {
                FRAGMENTS.iter().find(|(_, all)| all.iter().all(|it| name.contains(it))).map(|&(role, _)| role)
            }
            _ => None,
        }
    }
}

/// The roles in a module that may use barriers, by the addresses of functions and of the slots that point at them.
#[derive(Debug, Default)]
pub struct BarrierNames(pub BTreeMap<u64, BarrierRole>);

impl BarrierNames {
    /// With the entries of the procedure linkage table, which jump through the slots.
    pub(super) fn with_stubs(&self, code: &Disassembly) -> Self {
        // Before the jump's operand are its opcode, and perhaps a `bnd` prefix and an `endbr64`.
        const BYTES_BEFORE: [u64; 4] = [1, 2, 5, 6];
        let slots = BTreeSet::from_iter(self.0.keys().copied().filter(|&address| !code.has_code_at(address)));
        let starts = mentions(code, &slots).into_iter().flat_map(|at| BYTES_BEFORE.map(|it| at.wrapping_sub(it)));
        let stubs = starts.filter_map(|start| Some((start, self.role(code.slot_of_stub(start)?)?)));
        Self(stubs.chain(self.0.clone()).collect())
    }

    pub(super) fn role(&self, address: u64) -> Option<BarrierRole> {
        self.0.get(&address).copied()
    }

    pub(super) fn addresses(&self, roles: &[BarrierRole]) -> impl Iterator<Item = u64> {
        self.0.iter().filter(|(_, role)| roles.contains(role)).map(|(&address, _)| address)
    }
}
