//! Readies a stopped process for a new runtime: refuses it, or clears away what earlier attachments have left.

use std::io;

use super::frames::Context;
use super::frozen::Frozen;
use super::host;
use super::residue::{Residue, is_arena};
use crate::sys::process;
use crate::sys::ptrace::Registers;
use crate::{Layout, Pid, Unattachable, procfs};

/// The name of a launched program's arena, which has no ledger.
const LAUNCHED_ARENA: &str = "rvtrace";
/// How far from the stack pointer a return address may be while the thread is in the vDSO.
const VDSO_STACK_BYTES: usize = 256;

/// Returns the residues that no thread needs any longer, and that can be unmapped.
pub fn evict(frozen: &Frozen, pid: Pid, layout: &Layout) -> Result<Vec<Residue>, Unattachable> {
    let mut residues = Residue::all(&frozen.memory, &frozen.maps);
    refuse_the_unfit(frozen, pid, &residues)?;
    residues.iter().try_for_each(|residue| residue.undo(frozen))?;
    let errand = host::place(&frozen.maps)?;
    let is_ours = |address| errand.contains(&address) || residues.iter().any(|residue| residue.contains(address));
    let vdso = frozen.maps.iter().find(|mapping| mapping.path == "[vdso]").map(|it| it.range).unwrap_or_default();
    // The runtime calls the vDSO, and `__errno_location`, which has no frame.
    let is_called_by_ours = |context: &Context| {
        let length = match vdso.contains(&context.code()) {
            true => VDSO_STACK_BYTES,
            false if context.is_in_system_call() => return false,
            false => 8,
        };
        frozen.memory.read_up_to(context.stack, length).as_chunks().0.iter().any(|&it| is_ours(u64::from_ne_bytes(it)))
    };
    let mut inside =
        frozen.contexts.iter().filter(|it| is_ours(it.code()) || !residues.is_empty() && is_called_by_ours(it));
    if inside.any(|context| !context.is_stale(&frozen.memory, layout)) {
        return Err(Unattachable::Lingering);
    }
    forget_bases(frozen, is_ours)?;
    residues.retain(|residue| !(residue.has_handler && procfs::catches(frozen.tid(), libc::SIGTRAP)));
    Ok(residues)
}

fn refuse_the_unfit(frozen: &Frozen, pid: Pid, residues: &[Residue]) -> Result<(), Unattachable> {
    let uses_gs = |Context { registers: Registers { gs, gs_base, .. }, .. }: &Context| {
        *gs != 0 || *gs_base != 0 && !residues.iter().any(|residue| residue.contains(*gs_base))
    };
    let children = frozen.threads.0.iter().flat_map(|thread| procfs::children(thread.0));
    let mut relatives = children.chain(procfs::parent(pid.leader()));
    if residues.iter().any(|residue| residue.is_alive) {
        Err(Unattachable::Watched)
    } else if frozen.maps.iter().any(|mapping| is_arena(&mapping, LAUNCHED_ARENA)) {
        Err(Unattachable::Launched)
    } else if frozen.contexts.iter().any(uses_gs) {
        Err(Unattachable::UsesGs)
    } else if procfs::has_shadow_stack(frozen.tid()) {
        Err(Unattachable::ShadowStack)
    } else if let Some(other) = relatives.find(|other| process::share_memory(frozen.tid(), other.leader())) {
        Err(Unattachable::SharesMemory(other))
    } else {
        Ok(())
    }
}

fn forget_bases(frozen: &Frozen, is_ours: impl Fn(u64) -> bool) -> io::Result<()> {
    for Context { thread, registers, .. } in frozen.contexts.iter().filter(|context| context.is_own()) {
        if registers.gs_base != 0 {
            thread.set_gs_base(0)?;
        }
        if is_ours(registers.fs_base) {
            thread.set_fs_base(0)?;
        }
    }
    Ok(())
}
