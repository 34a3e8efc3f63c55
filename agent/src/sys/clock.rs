//! The clock that probes read too.

use std::sync::LazyLock;

/// Monotonic nanoseconds.
pub fn now() -> u64 {
    read(libc::CLOCK_MONOTONIC)
}

/// The nanoseconds for which this thread has run.
pub fn of_thread() -> u64 {
    read(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(clock, &raw mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Where `clock_gettime` is in the vDSO, which is the same for every 64-bit program.
pub fn offset_in_vdso() -> Option<u64> {
    static OFFSET: LazyLock<Option<u64>> = LazyLock::new(|| {
        // SAFETY: they only ask, about a library that is never unloaded.
        unsafe {
            let vdso = libc::dlopen(c"linux-vdso.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let function = (!vdso.is_null()).then(|| libc::dlsym(vdso, c"__vdso_clock_gettime".as_ptr()))?;
            (function.addr() as u64).checked_sub(libc::getauxval(libc::AT_SYSINFO_EHDR))
        }
    });
    *OFFSET
}
