//! Following threads and processes, from the system calls that start and end them.

use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use abi::arena::Answer;
use abi::call::{Registers, syscall};
use abi::own_calls::OwnCall;
use abi::record::{HOLD_WORDS, Kind};

use crate::process::{self, LAYOUT, arena};
use crate::ring::Sender;
use crate::thread::{self, Thread};
use crate::{confinement, exec, locks, patience, readable, seen, service, sharing, signals, surroundings, sys, x86_64};

const CLONE_VM: u64 = 0x100;
const CLONE_VFORK: u64 = 0x4000;
const CLONE_THREAD: u64 = 0x1_0000;

/// What the `clone` in progress is making.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Cloning {
    Idle,
    /// A process with a copy of this memory.
    Fork,
    /// This block's thread. Its parent points GS here during the call, so that the child inherits the block.
    Unborn,
    /// A thread in this memory.
    Thread,
    /// A process that borrows this memory, and has left it by the time the call returns.
    Borrower,
    /// A process that a seccomp filter keeps from asking who it is.
    Unwatched,
}

pub extern "C" fn program_started() {
    process::prepare();
    process::renew();
    signals::program_started();
    // An `execve` by a later thread has ended the task that gave leave.
    service::admit_agent();
    let Some(thread) = thread::claim(process::new_thread_id()) else {
        process::count_lost_event();
        arena().forks_pending.fetch_sub(1, Release);
        return;
    };
    announce_process(thread);
    thread.start(sys::tid());
    arena().forks_pending.fetch_sub(1, Release);
    report_modules(thread);
}

pub fn announce_process(thread: &Thread) {
    let [pid, parent, layout] = [process::PID.load(Relaxed), sys::parent_pid(), LAYOUT.load(Relaxed)].map(u64::from);
    thread.send(Kind::ProcessStarted, &[pid, parent, layout, surroundings::now()]);
}

/// The loader has mapped or unmapped a library, and none of its code has run.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_modules_changed(registers: &Registers) {
    thread::with(registers.rsp, |thread| report_modules(thread));
}

fn report_modules(thread: &Thread) {
    let (tid, mut mapped) = (thread.tid.into(), 0);
    loop {
        match patience::ask(thread.sender(), Kind::ModulesChanged, &[tid, mapped]) {
            Some(Answer::Map { address, length }) => mapped = sys::map_code(address, length).unwrap_or(0),
            Some(Answer::Layout { number, has_unloaded }) => {
                readable::forget();
                // The next module may have locks and calls at the same addresses.
                if has_unloaded {
                    seen::Table::present().forget();
                }
                if surroundings::is_watched() {
                    signals::survive_watchpoints();
                }
                return LAYOUT.store(number, Relaxed);
            }
            Some(Answer::Proceed | Answer::Refuse { .. }) | None => return,
        }
    }
}

/// Finds the running thread's block when `inherited`, at which GS points, does not fit it.
#[cold]
pub fn adopt(inherited: &'static mut Thread) -> Option<&'static mut Thread> {
    if process::serial() == 0 {
        return forked(inherited);
    }
    let tid = sys::tid();
    if let Some(parent) = inherited.lender().filter(|parent| parent.tid == tid) {
        return Some(parent);
    }
    if matches!(inherited.cloning, Cloning::Unborn) {
        inherited.cloning = Cloning::Idle;
        inherited.start(tid);
    } else if inherited.id != 0 && inherited.tid == tid {
        inherited.thread_pointer = x86_64::thread_pointer();
    } else {
        // It came from a `clone` that has no probe.
        let thread = thread::claim(process::new_thread_id())?;
        thread.was_running = inherited.was_running;
        thread.start(tid);
        return Some(thread);
    }
    Some(inherited)
}

/// The running thread's tid, where a filter forbids the question. A new thread hears it from its parent.
#[cold]
pub fn known_tid() -> u32 {
    const MOST_NAPS: usize = 10_000;
    let is_own = |block: &&mut Thread| block.thread_pointer == x86_64::thread_pointer();
    let own = thread::current().filter(is_own).or_else(|| thread::current()?.lender().filter(is_own));
    let tid = own.map(|own| own.tid).or_else(|| {
        let unborn = thread::current().filter(|block| matches!(block.cloning, Cloning::Unborn))?;
        let told = || Some(unborn.born_as.load(Acquire)).filter(|&tid| tid != 0);
        sys::nap_until(MOST_NAPS, || told().is_some());
        told()
    });
    tid.unwrap_or_else(|| {
        confinement::miss(OwnCall::Tid);
        0
    })
}

/// A call that a new process needs, if a filter forbids one.
fn forbidden_to_children() -> Option<OwnCall> {
    [OwnCall::Pid, OwnCall::Tid].into_iter().find(|&call| !confinement::allows(call))
}

fn forked(thread: &'static mut Thread) -> Option<&'static mut Thread> {
    confinement::forked();
    if let Some(call) = forbidden_to_children() {
        confinement::miss(call);
        thread::retire();
        return None;
    }
    let was_expected = matches!(core::mem::replace(&mut thread.cloning, Cloning::Idle), Cloning::Fork);
    let ticket = thread.held.hash();
    if thread.thread_pointer != x86_64::thread_pointer() {
        thread.held.clear();
    }
    process::renew();
    process::THREADS_AT_FORK.store(thread::count(), Relaxed);
    service::admit_agent_to_fork();
    seen::forked();
    readable::forked();
    sharing::forked();
    let has_ring = thread.survive_fork().is_some();
    if has_ring {
        announce_process(thread);
        thread.send(Kind::Forked, &[ticket]);
        thread.start(sys::tid());
        patience::forked(thread.sender());
        sharing::disown_inherited(thread);
    }
    if was_expected {
        arena().forks_pending.fetch_sub(1, Release);
    }
    has_ring.then_some(thread)
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_before_syscall(registers: &Registers) {
    let flags = match registers.rax as u32 {
        syscall::CLONE => registers.rdi,
        // SAFETY: the kernel calls it readable.
        syscall::CLONE3 if sys::is_readable(registers.rdi) => unsafe { (registers.rdi as *const u64).read_unaligned() },
        syscall::VFORK => CLONE_VM | CLONE_VFORK,
        syscall::FORK => 0,
        syscall::EXECVE | syscall::EXECVEAT => return exec::before(registers),
        syscall::RT_SIGACTION => return signals::before_sigaction(registers),
        syscall::PRCTL | syscall::SECCOMP => return confinement::before(registers),
        _ => return,
    };
    let Some(parent) = thread::own() else { return };
    if let Some(call) = forbidden_to_children().filter(|_| flags & CLONE_THREAD == 0) {
        confinement::count_loss(call);
        parent.cloning = Cloning::Unwatched;
    } else if flags & CLONE_VM == 0 {
        arena().forks_pending.fetch_add(1, Relaxed);
        parent.cloning = Cloning::Fork;
        thread::with(registers.rsp, |thread| {
            thread.begin_segment();
            thread.send(Kind::Forking, &[thread.held.hash()]);
        });
    } else if let Some(child) = thread::claim(process::new_thread_id()) {
        thread::with(registers.rsp, |thread| {
            thread.send(Kind::Spawned, &[child.id.into()]);
            thread.begin_segment();
        });
        child.cloning = Cloning::Unborn;
        child.born_as.store(0, Relaxed);
        parent.cloning = if flags & CLONE_VFORK == 0 { Cloning::Thread } else { Cloning::Borrower };
        child.lender.store(parent, Relaxed);
        x86_64::set_current_block(child);
    }
}

/// Runs in the parent, and in the child if there is one.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_after_syscall(registers: &Registers) {
    let (in_child, failed) = (registers.rax == 0, (registers.rax as i64) < 0);
    let Some(current) = thread::current() else { return };
    confinement::after(current, registers);
    if in_child && matches!(current.cloning, Cloning::Unwatched) {
        return thread::retire();
    } else if in_child {
        thread::with(registers.rsp, |_| ());
        return;
    }
    let Some(parent) = current.lender().filter(|parent| parent.tid == sys::tid()) else {
        match core::mem::replace(&mut current.cloning, Cloning::Idle) {
            Cloning::Fork if failed => _ = arena().forks_pending.fetch_sub(1, Relaxed),
            Cloning::Fork => _ = thread::with(registers.rsp, |thread| thread.send(Kind::ChildBorn, &[registers.rax])),
            _ => {}
        }
        return;
    };
    x86_64::set_current_block(parent);
    let (child, made) = (current, core::mem::replace(&mut parent.cloning, Cloning::Idle));
    if (failed || matches!(made, Cloning::Borrower)) && child.id != 0 {
        let id = child.id;
        thread::with(registers.rsp, |thread| Sender { thread: id, ..thread.sender() }.send(Kind::ThreadEnded, &[0]));
        child.free();
        child.in_use.store(false, Release);
    }
    child.born_as.store(registers.rax as u32, Release);
    child.lender.store(null_mut(), Release);
}

pub extern "C" fn thread_exiting() {
    let Some(thread) = thread::own() else { return };
    crate::rust_locks::drop_stale(&thread.held, true);
    let held = if locks::may_be_misjudged() { 0 } else { locks::distinct(&thread.held).count() };
    if thread.is_named() || held > 0 {
        thread.send_name();
    }
    thread.sender().send_with(Kind::ThreadEnded, 1 + held * HOLD_WORDS, |record| {
        record.push(thread.thread_pointer);
        locks::push_holds(record, &thread.held, held);
    });
    thread.free();
}

fn synchronise(registers: &Registers, kind: Kind, value: u64) {
    thread::with(registers.rsp, |thread| {
        thread.send(kind, &[value]);
        thread.begin_segment();
    });
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_join(registers: &Registers, thread: u64) {
    synchronise(registers, Kind::Joined, thread);
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_arrive(registers: &Registers, barrier: u64) {
    thread::with(registers.rsp, |thread| sharing::catch_up(thread));
    synchronise(registers, Kind::Arrived, barrier);
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_depart(registers: &Registers, barrier: u64) {
    synchronise(registers, Kind::Departed, barrier);
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_await(registers: &Registers, child: u64) {
    synchronise(registers, Kind::Awaited, child);
}
