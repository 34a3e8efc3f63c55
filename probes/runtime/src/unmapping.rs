//! Brackets the system calls that can take readable memory away.

use abi::call::Registers;
use abi::call::syscall::{MMAP, OPEN, OPENAT, UNMAPPING};

use crate::{readable, thread};

/// Stands for them in the table of calls.
const KEY: u64 = 0;

#[unsafe(no_mangle)]
extern "C" fn rvtrace_may_unmap(registers: &Registers) {
    const MAP_FIXED: u64 = 0x10;
    const O_TRUNC: u64 = 0x200;
    let unmaps = match registers.rax as u32 {
        MMAP => registers.r10 & MAP_FIXED != 0,
        OPEN => registers.rsi & O_TRUNC != 0,
        OPENAT => registers.rdx & O_TRUNC != 0,
        number => UNMAPPING.contains(&number),
    };
    if unmaps {
        readable::before_change();
        thread::with(registers.rsp, |thread| thread.calls.open(registers.rsp, KEY, 0).is_some());
    }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_may_have_unmapped(registers: &Registers) {
    thread::with(registers.rsp, |thread| thread.calls.close(registers.rsp, KEY, |_| readable::after_change()));
}
