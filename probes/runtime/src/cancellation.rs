//! Keeps the signal of glibc's `pthread_cancel` from acting on a thread that is inside a probe.
//!
//! Before 2.41 the thread unwinds from wherever the signal finds it near a system call. A probe has no unwind rules, so
//! its callers' destructors would be skipped. The runtime therefore sends the signal itself, with a handler in front of
//! the library's. That turns it away inside a probe, and the sender tries again.

use core::arch::naked_asm;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

use abi::call::Registers;
use abi::call::syscall::TGKILL;
use abi::own_calls::OwnCall;

use crate::{attachment, confinement, own_code, sys};

const SIGCANCEL: u64 = 32;
/// Each takes a nap. A thread that is being cancelled soon comes to rest in the library.
const MOST_TRIES: usize = 1000;
/// The thread may be stopped, or have the signal blocked as it ends.
const PATIENCE: u64 = 900_000_000;
/// No tid has these bits.
const TURNED_AWAY: u32 = 1 << 30;
const SETTLED: u32 = 1 << 31;

/// The thread to which the signal is on its way, with what has become of that, or 0. One sender has it at a time.
static TARGET: AtomicU32 = AtomicU32::new(0);
static LIBRARYS_HANDLER: AtomicU64 = AtomicU64::new(0);

/// Goes before a `syscall` that may be `tgkill`.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_may_cancel(registers: &mut Registers) {
    let (pid, tid) = (registers.rdi as u32, registers.rsi as u32);
    let cancels = registers.rax as u32 == TGKILL && u64::from(registers.rdx as u32) == SIGCANCEL;
    if !cancels || !confinement::allows(OwnCall::Yield) || pid != sys::pid() || tid == sys::tid() {
        return;
    }
    // The last sender may have been left behind by a fork, so this gives up waiting.
    sys::nap_until(MOST_TRIES, || TARGET.compare_exchange(0, SETTLED, SeqCst, SeqCst).is_ok());
    if intercept() && send(pid, tid) {
        // The library's own call now does nothing, and succeeds.
        registers.rax = OwnCall::Yield.number().into();
    }
    TARGET.store(0, SeqCst);
}

/// `false` if the library has no handler.
fn intercept() -> bool {
    let ([handler, flags, restorer, mask], own) = (sys::action(SIGCANCEL, None), on_cancel as *const () as u64);
    let has_handler = handler >= abi::PAGE as u64;
    if has_handler && handler != own {
        attachment::note_handler();
        LIBRARYS_HANDLER.store(handler, SeqCst);
        sys::action(SIGCANCEL, Some(&[own, flags, restorer, mask]));
    }
    has_handler
}

/// Says whether the library's handler gets the signal.
fn send(pid: u32, tid: u32) -> bool {
    for _ in 0..MOST_TRIES {
        TARGET.store(tid, SeqCst);
        if !sys::signal_thread(pid, tid, SIGCANCEL) {
            return false;
        }
        sys::wait_for(&TARGET, tid, PATIENCE);
        if TARGET.swap(SETTLED, SeqCst) != tid | TURNED_AWAY {
            return true;
        }
        sys::nap();
    }
    false
}

/// It jumps to the library's handler, so that no frame of its own is in the way of the unwinding.
#[unsafe(naked)]
extern "C" fn on_cancel() {
    naked_asm!(
        "push rdi; push rsi; push rdx",
        "mov rdi, rdx",
        "call {turns_away}",
        "pop rdx; pop rsi; pop rdi",
        "test al, al",
        "jnz 2f",
        "jmp qword ptr [rip + {handler}]",
        "2: ret",
        turns_away = sym turns_away,
        handler = sym LIBRARYS_HANDLER,
    )
}

/// `context` is the start of a `ucontext_t`, up to `rsp` and `rip`. Only a sender that still waits will try again.
extern "C" fn turns_away(context: &[u64; 22]) -> bool {
    let (&[.., stack, code], tid) = (context, sys::tid());
    if TARGET.load(Relaxed) != tid {
        return false;
    }
    let is_inside = own_code::is_running(code, stack);
    let is_heard = TARGET.compare_exchange(tid, tid | if is_inside { TURNED_AWAY } else { SETTLED }, SeqCst, SeqCst);
    sys::wake(&TARGET);
    is_inside && is_heard.is_ok()
}
