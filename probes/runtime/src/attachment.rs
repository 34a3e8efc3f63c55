//! Coming into a process that is running. The agent has one thread run this while all others are stopped.

use core::arch::naked_asm;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use abi::call::Resident;
use abi::ledger::Mappings;
use abi::own_calls::OwnCall;

use crate::{lifecycle, process, signals, sys, thread};

const STACK_BYTES: usize = 8192;

#[repr(C, align(64))]
struct Stack([u8; STACK_BYTES]);

/// The thread's own may be nearly full.
static mut STACK: Stack = Stack([0; _]);

#[unsafe(export_name = "rvtrace_mappings")]
static MAPPINGS: Mappings = Mappings {
    count: AtomicU64::new(0),
    has_handler: AtomicU64::new(0),
    entries: [const { [AtomicU64::new(0), AtomicU64::new(0)] }; _],
};

/// Writes a new mapping down, for the next attachment to unmap.
pub fn note_mapping(address: u64, length: u64) {
    if process::is_spared()
        && let Some(entry) = MAPPINGS.entries.get(MAPPINGS.count.fetch_add(1, Relaxed) as usize)
    {
        entry[1].store(address, Relaxed);
        entry[0].store(length, Relaxed);
    }
}

pub fn note_handler() {
    MAPPINGS.has_handler.store(1, Relaxed);
}

/// Announces the process, and makes a block for each of its threads. Returns 0 if memory runs out.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_move_in(residents: *mut Resident, count: usize) -> u64 {
    process::prepare();
    process::renew();
    signals::attached();
    crate::sharing::attached();
    // SAFETY: the agent has written that many.
    let residents = unsafe { core::slice::from_raw_parts_mut(residents, count) };
    for (index, resident) in residents.iter_mut().enumerate() {
        let Some(thread) = thread::claim(process::new_thread_id()) else { return 0 };
        if index == 0 {
            lifecycle::announce_process(thread);
        }
        (thread.tid, thread.pid) = (resident.tid as u32, process::PID.load(Relaxed));
        (thread.thread_pointer, thread.was_running) = (resident.thread_pointer, true);
        thread.announce();
        resident.block = core::ptr::from_mut(thread) as u64;
    }
    1
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_map_data(length: usize) -> u64 {
    sys::map(length).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_map_code(at: u64, length: u64) -> u64 {
    sys::map_code(at, length).unwrap_or(0)
}

/// Calls the function in `rax`, and goes on at `r15`. Its last system call shows the agent the result, in `rbx`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn rvtrace_visit() -> ! {
    naked_asm!(
        "lea rsp, [rip + {stack} + {size} - 512]",
        "fxsave64 [rsp]",
        "call rax",
        "fxrstor64 [rsp]",
        "mov rbx, rax",
        "mov eax, {getpid}",
        "syscall",
        "rvtrace_visited: jmp r15",
        stack = sym STACK,
        size = const STACK_BYTES,
        getpid = const OwnCall::Pid.number(),
    )
}

/// The agent copies this into a process, and has a thread make system calls in it with all signals blocked. Should the
/// agent die, the thread finishes the errand and goes back to its own work. It uses no stack.
///
/// It is followed by the thread's own `rbx`, `rbp`, `r8`, `r9`, `r12` to `r15`, flags, `rsp`, signal mask, `rax`,
/// `rdi`, `rsi`, `rdx`, `r10`, `rcx`, `r11` and `rip`, and then by the arena's name.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn rvtrace_errand() -> ! {
    naked_asm!(
        // memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)
        "mov eax, 319; lea rdi, [rip + 3f + 152]; mov esi, 3; syscall",
        // mmap(0, rbx, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
        "mov r8, rax; mov eax, 9; xor edi, edi; mov edx, esi; mov rsi, rbx; mov r10d, 1; xor r9d, r9d; syscall",
        // close(descriptor)
        "mov eax, edx; mov rdi, r8; jmp 2f",
        // An entry of the ledger goes together with its mapping.
        "rvtrace_errand_strike: and qword ptr [rbx], 0",
        "rvtrace_errand_call: 2: syscall",
        "rvtrace_errand_done: lea rsp, [rip + 3f]",
        "pop rbx; pop rbp; pop r8; pop r9; pop r12; pop r13; pop r14; pop r15; popfq; pop rsp",
        // rt_sigprocmask(SIG_SETMASK, mask, 0, 8), without a change to the flags
        "rvtrace_errand_return: mov eax, 14; mov edi, 2; lea rsi, [rip + 3f + 80]; mov edx, 0; mov r10d, 8; syscall",
        "mov rax, [rip + 3f + 88]; mov rdi, [rip + 3f + 96]; mov rsi, [rip + 3f + 104]; mov rdx, [rip + 3f + 112]",
        "mov r10, [rip + 3f + 120]; mov rcx, [rip + 3f + 128]; mov r11, [rip + 3f + 136]",
        "jmp qword ptr [rip + 3f + 144]",
        "3:",
    )
}
