//! Follows the program's signal actions, and keeps the traps of breakpoints and watchpoints from changing them.

use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use abi::call::Registers;
use abi::own_calls::OwnCall;

use crate::sys::{self, Action};
use crate::{attachment, confinement, process, thread, x86_64};

const SIGTRAP: u64 = 5;
const DEFAULT: u64 = 0;
const IGNORE: u64 = 1;
const SA_RESETHAND: u64 = 0x8000_0000;

static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
/// The action that `SIGTRAP` should have.
static ON_TRAP: [AtomicU64; 4] = [const { AtomicU64::new(DEFAULT) }; _];

/// Whether the program has ever set a handler.
pub fn has_handlers() -> bool {
    HAS_HANDLERS.load(Relaxed)
}

/// A new program may have inherited an ignored signal.
pub fn program_started() {
    expect_on_trap(sys::action(SIGTRAP, None));
}

/// A running one may have set any handler.
pub fn attached() {
    program_started();
    HAS_HANDLERS.store(true, Relaxed);
}

fn expect_on_trap(action: Action) {
    ON_TRAP.iter().zip(action).for_each(|(kept, word)| kept.store(word, Relaxed));
}

pub fn before_sigaction(registers: &Registers) {
    let (at, is_of_trap) = (registers.rsi, registers.rdi as u32 as u64 == SIGTRAP);
    if !is_of_trap && !confinement::allows(OwnCall::TestPage) {
        return HAS_HANDLERS.store(true, Relaxed);
    }
    if !sys::is_readable(at) || !sys::is_readable(at.wrapping_add(size_of::<Action>() as u64 - 1)) {
        return;
    }
    // SAFETY: the kernel calls it readable.
    let action = unsafe { (at as *const Action).read_unaligned() };
    HAS_HANDLERS.fetch_or(action[0] > IGNORE, Relaxed);
    // A child of `vfork` shares this memory, but not the actions.
    if is_of_trap && thread::own().is_some_and(|thread| thread.pid == process::PID.load(Relaxed)) {
        expect_on_trap(action);
    }
}

/// A trap while `SIGTRAP` is blocked or ignored makes the kernel unblock it and forget its action, even if the
/// tracer then takes the signal away.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_trapped(_: &Registers) {
    let action @ [handler, flags, ..] = ON_TRAP.each_ref().map(|word| word.load(Relaxed));
    if handler != DEFAULT && flags & SA_RESETHAND == 0 && sys::action(SIGTRAP, None)[0] == DEFAULT {
        // Ignoring it again would discard the traps that other threads have pending.
        sys::action(SIGTRAP, Some(&if handler == IGNORE { own_action(do_nothing) } else { action }));
        if handler != IGNORE && handler != on_trap as *const () as u64 {
            sys::block(SIGTRAP);
        }
    }
}

/// Debug registers stay set if the agent dies, and their traps would then kill the program.
pub fn survive_watchpoints() {
    if ON_TRAP[0].load(Relaxed) == DEFAULT {
        sys::action(SIGTRAP, Some(&own_action(on_trap)));
        expect_on_trap(own_action(on_trap));
    }
}

fn own_action(handler: extern "C" fn(i32, &[i32; 3])) -> Action {
    const SA_SIGINFO_RESTORER_RESTART: u64 = 0x1400_0004;
    attachment::note_handler();
    [handler as *const () as u64, SA_SIGINFO_RESTORER_RESTART, x86_64::end_handler as *const () as u64, 0]
}

extern "C" fn do_nothing(_: i32, _: &[i32; 3]) {}

/// `information` is the start of a `siginfo_t`.
extern "C" fn on_trap(_: i32, information: &[i32; 3]) {
    const TRAP_HWBKPT: i32 = 4;
    if information[2] != TRAP_HWBKPT {
        sys::action(SIGTRAP, Some(&[DEFAULT; 4]));
        sys::raise(SIGTRAP);
    }
}
