//! Maps the arena, the ledger and the runtime, in one stretch of memory that the arena's name gives away.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::atomic::Ordering::{Relaxed, Release};

use abi::SPARE_BYTES;
use abi::arena::Header;
use abi::call::Settings;
use abi::own_calls::OwnCalls;
use abi::seccomp::Filters;
use probes::inline::Image;

use super::host::Host;
use super::ledger::{LEDGER_BYTES, Ledger};
use crate::Tid;
use crate::error::Unwatchable;
use crate::inline::arena::Arena;
use crate::inline::inject::{self, Runtime};
use crate::inline::seccomp;
use crate::procfs::{self, Maps, Memory};
use crate::run::Run;
use crate::sys::ptrace::Tracee;

/// `entry` is the program's first instruction, if it has yet to run that.
pub fn furnish(
    host: &mut Host,
    (tid, memory): (Tid, &Memory),
    entry: Option<u64>,
    filters: Filters,
    run: &Run,
) -> io::Result<(Runtime, Arena)> {
    let (image, ledger) = (Image::get(), size_of::<Header>() as u64);
    let (spare, base) = (ledger + LEDGER_BYTES, ledger + LEDGER_BYTES + SPARE_BYTES);
    let (data, length) = (base + image.data_start(), base + image.size());
    let (start, file) = host.map_arena(length)?;
    let arena = Arena::new(file, run.file_size_limit)?;
    seccomp::tell(filters, &arena.header().confinement);
    let footprint = &arena.header().footprint;
    footprint.changes.store(ledger, Relaxed);
    footprint.mappings.store(base + image.offset_of("mappings"), Relaxed);
    footprint.length.store(length, Release);
    let private = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED) as u64;
    for (range, access) in [(ledger..data, libc::PROT_EXEC), (data..length, libc::PROT_WRITE)] {
        let access = (libc::PROT_READ | access) as u64;
        host.system_call(libc::SYS_mmap, [start + range.start, range.end - range.start, access, private])?;
    }
    let nonce = RandomState::new().hash_one(tid);
    let settings = Settings { arena: start, entry: entry.unwrap_or(0), nonce, process: 0, is_spared: 1, is_service: 0 };
    inject::write_image(memory, start + base, &settings)?;
    let program = fs::read_link(procfs::path(tid, "exe"))?;
    let runtime = Runtime {
        base: start + base,
        spare: start + spare..start + base,
        nonce,
        first: tid,
        invocation: run.invocation(tid, &program),
        program,
        ledger: Some(Ledger(start + ledger)),
        was_running: entry.is_none(),
    };
    Ok((runtime, arena))
}

/// As [`inject::inject`], for a program that an attached process starts.
pub fn inject_after_exec(tracee: &mut Tracee, inherited: Filters, run: &Run) -> Result<(Runtime, Arena), Unwatchable> {
    let (original, tid) = (tracee.registers()?, tracee.pid().leader());
    inject::require_watchable(tid, &original)?;
    let filters = seccomp::require(OwnCalls::OF_ATTACHMENT, seccomp::of_new_program(*tracee, inherited)?)?;
    let memory = Memory::open(tid).map_err(Unwatchable::Sealed)?;
    tracee.step_to_system_call()?;
    let mut host = Host::borrow(*tracee, &memory, &Maps::read(tid)?)?;
    let (runtime, arena) = furnish(&mut host, (tid, &memory), Some(original.rip), filters, run)?;
    drop(host);
    inject::start_through_runtime(*tracee, runtime.base, &original)?;
    Ok((runtime, arena))
}
