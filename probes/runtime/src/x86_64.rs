//! The instructions that Rust has no words for.

use core::arch::{asm, naked_asm};
use core::hint::black_box;
use core::mem::offset_of;

use abi::call::{Settings, syscall};
use abi::own_calls::OwnCall;

use crate::thread::{RETIRED, Thread};
use crate::{confinement, lifecycle, process, sys};

/// Makes a system call.
///
/// # Safety
/// The arguments must be right for that call.
#[inline]
pub unsafe fn system_call(number: u32, [a, b, c, d, e, f]: [u64; 6]) -> i64 {
    let result;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("syscall", inlateout("rax") i64::from(number) => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    result
}

/// The thread pointer, which is also the thread's `pthread_t`.
#[inline]
pub fn thread_pointer() -> u64 {
    let base;
    // SAFETY: the agent checked that the kernel allows the instruction.
    unsafe { asm!("rdfsbase {}", out(reg) base, options(nostack, nomem, preserves_flags)) };
    base
}

/// The thread pointer as C libraries store it at its own address, which is much quicker to read.
#[inline]
pub fn stored_thread_pointer() -> u64 {
    let base;
    // SAFETY: the agent points FS at readable memory until the program sets it.
    unsafe { asm!("mov {}, fs:[0]", out(reg) base, options(nostack, readonly, preserves_flags)) };
    base
}

/// The block that this thread set or inherited.
#[inline]
pub fn current_block() -> *mut Thread {
    let block;
    // SAFETY: GS always points at a block, which starts with its own address.
    unsafe { asm!("mov {}, gs:[0]", out(reg) block, options(nostack, readonly, preserves_flags)) };
    block
}

/// Makes `block` this thread's, and that of the threads that it starts.
#[inline]
pub fn set_current_block(block: *mut Thread) {
    // SAFETY: only the runtime uses GS.
    unsafe { asm!("wrgsbase {}", in(reg) block, options(nostack, preserves_flags)) };
}

/// Starts to fetch a cache line that is about to be written.
#[inline(always)]
pub fn prepare_to_write<T>(place: &T) {
    // SAFETY: it changes nothing.
    unsafe { asm!("prefetchw [{}]", in(reg) place, options(nostack, readonly, preserves_flags)) };
}

/// Computes with floating-point numbers in the default mode. The program's may round otherwise or trap, and its flags
/// must stay as they are.
#[inline(always)]
pub fn in_default_float_mode<const N: usize>(operands: [u64; N], compute: impl FnOnce([u64; N]) -> u64) -> u64 {
    const DEFAULT: u32 = 0x1f80;
    let mut own = 0_u32;
    // SAFETY: both words are valid, and compiled code expects this mode.
    unsafe { asm!("stmxcsr [{}]; ldmxcsr [{}]", in(reg) &raw mut own, in(reg) &DEFAULT, options(nostack)) };
    // The compiler could otherwise move the computation past either change.
    let result = black_box(compute(black_box(operands)));
    // SAFETY: the runtime computes nothing more.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &own, options(nostack)) };
    result
}

/// Leaves a fast path for the full one. A fast path is never called: its code is copied into each probe, where this
/// instruction becomes a jump.
#[inline(always)]
pub fn give_up() -> ! {
    // SAFETY: never runs as it stands.
    unsafe { asm!("ud2", options(noreturn, nostack)) }
}

/// Makes room for the runtime and the arena, and then starts the program as if nothing had happened. The agent copies
/// it into a new program and watches its system calls, so the program runs whenever the agent may die.
///
/// It takes the size of the image in `r12`, that of its code in `r13`, that of the arena's header in `r14`, and the
/// program's first instruction in `r15`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn rvtrace_bootstrap() -> ! {
    naked_asm!(
        "push r15",
        "pushfq",
        // mmap(0, r12, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        "mov eax, 9; mov rsi, r12; mov dl, 5; mov r10b, 0x22; dec r8; syscall",
        // mprotect(data, r12 - r13, PROT_READ | PROT_WRITE)
        "lea rdi, [rax + r13]; mov eax, 10; sub rsi, r13; mov dl, 3; syscall",
        // memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)
        "mov eax, 319; lea rdi, [rip + 2f]; mov esi, edx; syscall",
        // mmap(0, r14, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
        "mov r8, rax; mov eax, 9; xor edi, edi; mov rsi, r14; mov r10b, 1; syscall",
        // close(descriptor)
        "mov eax, edx; mov rdi, r8; syscall",
        ".irp register, eax, ecx, edx, esi, edi, r8d, r10d, r11d, r12d, r13d, r14d, r15d",
        "xor \\register, \\register",
        ".endr",
        "popfq",
        "ret",
        "2: .asciz \"rvtrace\"",
    )
}

/// Where a new program starts. It leaves the registers as the kernel sets them: zero, but for `rsp`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn rvtrace_start() -> ! {
    naked_asm!(
        "pushfq",
        "push rax",
        "call {started}",
        "pop rax",
        ".irp register, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d",
        "xor \\register, \\register",
        ".endr",
        "popfq",
        "jmp qword ptr [rip + {settings} + {entry}]",
        started = sym lifecycle::program_started,
        settings = sym process::SETTINGS,
        entry = const offset_of!(Settings, entry),
    )
}

/// Stands in for the `exit` system call. By then a thread may have unmapped its stack, so this runs on one inside the
/// block, with signals blocked, and hands the block over only once it is off that stack.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn rvtrace_exit_thread() -> ! {
    static ALL_SIGNALS: u64 = u64::MAX;
    naked_asm!(
        "mov r12, rdi",
        "mov rbx, gs:[0]",
        "rdfsbase rax",
        "cmp rax, [rbx + {thread_pointer}]",
        "jne 2f",
        // A thread that may not block signals has not given up its stack either.
        "lea rsp, [rsp - 128]",
        "and rsp, -16",
        "bt qword ptr [rip + {forbidden}], {block_signals}",
        "jc 3f",
        "mov eax, {sigprocmask}",
        "xor edi, edi",
        "lea rsi, [rip + {all_signals}]",
        "xor edx, edx",
        "mov r10d, 8",
        "syscall",
        "lea rsp, [rbx + {block_size}]",
        "3: call {exiting}",
        "lea rax, [rip + {retired}]",
        "wrgsbase rax",
        "mov byte ptr [rbx + {in_use}], 0",
        "2: mov rdi, r12",
        "mov eax, {exit}",
        "syscall",
        "jmp 2b",
        thread_pointer = const offset_of!(Thread, thread_pointer),
        in_use = const offset_of!(Thread, in_use),
        block_size = const size_of::<Thread>(),
        forbidden = sym confinement::FILTERS,
        block_signals = const OwnCall::BlockSignals as u32,
        sigprocmask = const OwnCall::BlockSignals.number(),
        exit = const syscall::EXIT,
        all_signals = sym ALL_SIGNALS,
        exiting = sym lifecycle::thread_exiting,
        retired = sym RETIRED,
    )
}

/// Where the runtime's own signal handler returns to.
#[unsafe(naked)]
pub extern "C" fn end_handler() -> ! {
    naked_asm!("mov eax, {}", "syscall", const sys::RT_SIGRETURN)
}
