//! What a program does for an agent that is not its ancestor, and that its supervisor does not wait for.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use abi::arena::Header;
use abi::call::{Registers, syscall};
use abi::record::Kind;

use crate::process::arena;
use crate::{losses, sys, thread};

/// A second, in waits for the agent.
const PATIENCE: usize = 20;
/// The agent lets go sooner, unless it is stopped.
const MOST_NAPS: usize = 1200;
const NAP: u64 = 5_000_000;

/// Whether the agent's pid means another process here. A fork inherits it.
static IS_IN_OTHER_NAMESPACE: AtomicBool = AtomicBool::new(false);

/// Yama's leave is for one process, so each must give its own.
pub fn admit_agent() {
    let agent = arena().ptracer.load(Relaxed);
    if agent != 0 && arena().agent_is_alive() && !IS_IN_OTHER_NAMESPACE.load(Relaxed) {
        sys::set_ptracer(agent);
    }
}

pub fn admit_agent_to_fork() {
    if arena().ptracer.load(Relaxed) != 0 {
        IS_IN_OTHER_NAMESPACE.fetch_or(sys::parent_pid() == 0, Relaxed);
        admit_agent();
    }
}

/// A child of `vfork` has given no leave so far.
pub fn admit_agent_for_exec() {
    if arena().ptracer.load(Relaxed) != 0 && sys::parent_pid() != 0 {
        admit_agent();
    }
}

/// The end of the first process may be the end of the agent too, so that gets time to finish its report.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_may_exit(registers: &Registers) {
    let header = arena();
    let is_awaited = || sys::pid() == header.kept_pid.load(Relaxed) && header.agent_is_alive();
    if registers.rax as u32 != syscall::EXIT_GROUP || !is_awaited() {
        return;
    }
    // Alone, the program would be gone before any handler could run.
    sys::block_all();
    thread::with(registers.rsp, |thread| {
        let sender = thread.sender();
        if losses::has_room(sender, 1) {
            sender.ask_with(Kind::Exiting, 1, PATIENCE, |record| record.push(sys::tid().into()));
        }
    });
    let holders = core::iter::repeat_with(|| header.exit_holder.load(Relaxed)).take(MOST_NAPS);
    for holder in holders.take_while(|&holder| Header::shows_life(holder)) {
        sys::wait_for(&header.exit_holder, holder, NAP);
    }
}
