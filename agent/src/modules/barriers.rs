//! Gathers the names by which the C++ barriers of a module are found.

use probes::{BarrierNames, BarrierRole};
use symbols::{Module, NameStart};

use super::slots::with_slots;

const LIBCXX_TICKET: &[u8] = b"_ZNSt3__131__arrive_barrier_algorithm_base";
const HASH: &[u8] = b"_ZSt11_Hash_bytes";
/// libstdc++ keeps its tickets in such an array.
const ALIGNED_ARRAY: &[u8] = b"_ZnamSt11align_val_t";
/// The table that its atomic waits share.
const WAITERS: &[u8] = b"_ZZNSt8__detail18__waiter_pool_base6_S_for";
/// From version 16 on, it has that table and the futex calls in its shared library.
const NOTIFY: &[u8] = b"_ZNSt8__detail13__notify_impl";

/// `None` for a module that surely has no barrier, which costs little more than a look at its imports.
pub fn names(module: &Module) -> Option<BarrierNames> {
    may_have_barriers(module).then(|| BarrierNames(with_slots(module, BarrierRole::of)))
}

fn may_have_barriers(module: &Module) -> bool {
    let wanted = [LIBCXX_TICKET, HASH, ALIGNED_ARRAY, b"syscall", NOTIFY, b"__gxx_personality_v0"];
    let mut has = wanted.map(|_| false);
    for name in module.imported() {
        has.iter_mut().zip(wanted).for_each(|(has, it)| *has |= name.starts_with(it));
    }
    let [has_ticket, has_hash, has_array, has_futex, has_notify, imports_runtime] = has;
    has_ticket
        || has_hash && (has_futex || has_notify) && (has_array || has_waiters(module))
        || !imports_runtime && (has_futex || !module.needs_libraries()) && has_own_barriers(module)
}

/// For a module that may have a C++ library linked into it.
fn has_own_barriers(module: &Module) -> bool {
    let is_runtime = module.soname().is_some_and(|it| it.starts_with("libstdc++.") || it.starts_with("libc++."));
    if is_runtime || !module.has_section(".gcc_except_table") {
        return false;
    }
    let mut starts = [LIBCXX_TICKET, HASH, NOTIFY].map(|it| NameStart::from_le_bytes(std::array::from_fn(|at| it[at])));
    starts.sort_unstable();
    let defined = Vec::from_iter(module.functions_starting(&starts).map(|function| function.name));
    let has = |wanted| defined.iter().any(|name| name.starts_with(wanted));
    has(LIBCXX_TICKET) || has(HASH) && (has(NOTIFY) || has_waiters(module))
}

fn has_waiters(module: &Module) -> bool {
    module.variables().any(|variable| variable.name.starts_with(WAITERS))
}
