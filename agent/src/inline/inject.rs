//! Puts the runtime into a program that has yet to run its first instruction.
//!
//! Whenever the agent dies on the way, the program goes on: through the bootstrap alone, or through a runtime that
//! finds nobody listening.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use abi::SPARE_BYTES;
use abi::arena::Header;
use abi::call::Settings;
use abi::own_calls::OwnCalls;
use abi::seccomp::Filters;
use probes::inline::Image;

use super::arena::Arena;
use super::attached::Ledger;
use super::seccomp;
use crate::error::Unwatchable;
use crate::procfs::{self, Maps, Memory};
use crate::run::Run;
use crate::sys::process;
use crate::sys::ptrace::{LONG_MODE, Registers, Tracee};
use crate::{Invocation, Tid};

/// The runtime in a family's memory.
#[derive(Clone)]
pub struct Runtime {
    pub base: u64,
    pub spare: Range<u64>,
    pub nonce: u64,
    /// The task that it was put into.
    pub first: Tid,
    /// The executable.
    pub program: PathBuf,
    pub invocation: Invocation,
    /// Only an attachment has changes to undo.
    pub ledger: Option<Ledger>,
    /// Whether the program had run before it came.
    pub was_running: bool,
}

/// `tracee` is stopped in `execve`. Once it is let go, the program starts through the runtime.
pub fn inject(tracee: &mut Tracee, inherited: Filters, run: &Run) -> Result<(Runtime, Arena), Unwatchable> {
    let (image, tid) = (Image::get(), tracee.pid().leader());
    let original = tracee.registers()?;
    require_watchable(tid, &original)?;
    let filters = seccomp::require(OwnCalls::OF_START, seccomp::of_new_program(*tracee, inherited)?)?;
    let memory = Memory::open(tid).map_err(Unwatchable::Sealed)?;
    let bootstrap = image.code_of("bootstrap");
    let vdso = Maps::read(tid)?.end_of_vdso();
    let vdso_end = vdso.filter(|_| process::has_segment_base_instructions()).ok_or(Unwatchable::OldSystem)?;
    let at = vdso_end - bootstrap.len() as u64;
    let borrowed = memory.read(at, bootstrap.len())?;
    memory.write(at, bootstrap).map_err(Unwatchable::Sealed)?;
    let (r12, r13, r14) = (SPARE_BYTES + image.size(), SPARE_BYTES + image.data_start(), size_of::<Header>() as u64);
    tracee.set_registers(&Registers { rip: at, r12, r13, r14, r15: original.rip, ..original })?;

    tracee.step_to_system_call()?;
    let spare = tracee.next_result()?;
    tracee.next_result()?;
    let descriptor = procfs::path(tid, &format!("fd/{}", tracee.next_result()?));
    let arena = Arena::new(File::options().read(true).write(true).open(descriptor)?, run.file_size_limit)?;
    seccomp::tell(filters, &arena.header().confinement);
    let settings = Settings {
        arena: tracee.next_result()?,
        entry: original.rip,
        nonce: RandomState::new().hash_one(tid),
        process: 0,
        is_spared: run.catalog.plan().spares_processes().into(),
        is_service: run.catalog.plan().keeps_pid().into(),
    };
    tracee.next_result()?;

    let base = spare + SPARE_BYTES;
    write_image(&memory, base, &settings)?;
    let program = fs::read_link(procfs::path(tid, "exe"))?;
    let invocation = run.invocation(tid, &program);

    start_through_runtime(*tracee, base, &original)?;
    memory.write(at, &borrowed)?;
    let (spare, nonce) = (spare..base, settings.nonce);
    Ok((Runtime { base, spare, nonce, first: tid, program, invocation, ledger: None, was_running: false }, arena))
}

pub fn require_watchable(tid: Tid, registers: &Registers) -> Result<(), Unwatchable> {
    if registers.cs != LONG_MODE {
        return Err(Unwatchable::Narrow);
    }
    procfs::require_own_ids().map_err(Unwatchable::Sealed)?;
    if process::is_privileged(&procfs::path(tid, "exe")).map_err(Unwatchable::Sealed)? {
        return Err(Unwatchable::Privileged);
    }
    Ok(())
}

pub fn write_image(memory: &Memory, base: u64, settings: &Settings) -> io::Result<()> {
    let image = Image::get();
    memory.write(base, &image.at(base))?;
    memory.write(base + image.offset_of("settings"), settings.words().map(u64::to_ne_bytes).as_flattened())
}

/// `original` is how the kernel would start the program.
pub fn start_through_runtime(tracee: Tracee, base: u64, original: &Registers) -> io::Result<()> {
    let [rip, nobody] = ["start", "retired"].map(|name| base + Image::get().offset_of(name));
    tracee.set_registers(&Registers { rip, rax: 0, fs_base: nobody, gs_base: nobody, ..*original })
}
