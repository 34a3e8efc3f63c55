//! Following threads and processes.

use abi::call::syscall;

use super::{holds, marks, memory, ring, rust_locks, thread};
use crate::bpf::code::{Code, Helper, Operand, Place, Value, values};
use crate::bpf::layout::{HEIR, IDS, LOADED, RECORD, SEGMENT, TIE};
use crate::bpf::{Ask, Map, Realm, Said};

const CLONE_THREAD: u64 = 0x1_0000;
/// Where `struct clone_args` has the stack, its size and the thread pointer.
const STACK_OFFSET: u64 = 40;
const STACK_SIZE_OFFSET: u64 = 48;
const TLS_OFFSET: u64 = 56;
/// `clone` is told only the top of a stack, and more than this could be another thread's.
const LEAST_STACK_BYTES: u64 = 8 << 10;
/// Thread-local variables lie between the top of the stack and the thread pointer, if that is no further.
const MOST_THREAD_LOCAL_BYTES: u64 = 64 << 10;

/// Before a system call that may start or end a task, given its number and its first, second and fifth arguments.
pub fn before_system_call(code: &mut Code, [number, first, second, fifth]: [Place; 4]) {
    let is = |wanted: u32| number.bytes(0, 4).is(u64::from(wanted));
    code.when(is(syscall::EXIT), |code| code.perform(exit, []));
    let (stack, stack_bytes) = (code.variable(second - LEAST_STACK_BYTES), code.variable(LEAST_STACK_BYTES));
    code.when(is(syscall::CLONE3), |code| {
        for (into, offset) in [(stack, STACK_OFFSET), (stack_bytes, STACK_SIZE_OFFSET), (fifth, TLS_OFFSET), (first, 0)]
        {
            code.perform(memory::load, values![first + offset, 8]);
            code.set(into, LOADED);
        }
    });
    let is_clone = || is(syscall::CLONE).or(is(syscall::CLONE3));
    code.when(is_clone().and(first & CLONE_THREAD), |code| {
        if let Some(operation) = code.environment.plan.end_of_granule() {
            let has_own_variables = (fifth - stack - stack_bytes).below(MOST_THREAD_LOCAL_BYTES);
            code.when(has_own_variables, |code| code.set(stack_bytes, fifth - stack));
            code.perform(marks::end_locks_in, values![stack, u64::from(operation.0) << 32, stack_bytes]);
        }
        ring::send(code, Said::Spawned, values![fifth]);
        thread::begin_segment(code);
        code.give(0);
    });
    if code.environment.follows {
        let is_fork = is_clone().or(is(syscall::FORK)).or(is(syscall::VFORK));
        code.when(is_fork, |code| {
            thread::begin_segment(code);
            if code.environment.plan.has_user_locks() {
                ring::send(code, Said::Forking, values![SEGMENT]);
            }
            ring::insist(code, values![Ask::Fork as u64, SEGMENT, 0, 0]);
        });
        code.when(is(syscall::EXECVE), |code| ring::insist(code, values![Ask::Exec as u64, first, 0, 0]));
        code.when(is(syscall::EXECVEAT), |code| ring::insist(code, values![Ask::Exec as u64, second, 0, 0]));
    }
}

fn exit(code: &mut Code, []: [Place; 0]) {
    code.when(u64::from(code.environment.follows), |code| {
        let process = thread::process(code);
        let is = |role| process.field(role).is(thread::tid());
        let is_tied = process.differs_from(0).and(is(TIE).or(is(HEIR)));
        code.when(is_tied, |code| ring::insist(code, values![Ask::Successor as u64, 0, 0, 0]));
    });
    if !code.environment.plan.rust_locks().is_empty() {
        code.perform(rust_locks::drop_stale, values![u64::MAX, 1]);
    }
    let pointer = thread::thread_pointer(code);
    ring::begin_with(code, Said::ThreadEnded, values![pointer, 0]);
    let held = code.call(holds::send_all, []);
    code.set(RECORD.word(3), held);
    code.perform(ring::finish, []);
    code.perform(holds::truncate, values![0]);
    let ids = code.keep(IDS);
    forget_thread(code, ids);
}

/// Nothing may use the thread's block after this.
fn forget_thread(code: &mut Code, ids: Place) {
    for realm in [Realm::User, Realm::Kernel] {
        code.remove(Map::Texts, &[ids << 32 | realm as u64]);
    }
    code.remove(Map::Threads, &values![ids]);
}

/// Sends a record for a thread that may have no block.
fn send_for(code: &mut Code, said: Said, ids: Place, words: [Value; 2], flags: u64) {
    let record = code.slots(4);
    ring::write_prefix(code, record, said as u64, ids);
    code.set_all(record.word(2), words);
    let failure = code.helper(Helper::RingOutput, values![Map::Events, record.address(), 4 * 8, flags]);
    code.when(failure.and(u64::from(said == Said::Exec)), ring::count_loss);
}

/// For `sched_process_free`, which comes after the last that a task does in the kernel, and runs on another.
pub fn task_freed(code: &mut Code, task: Place) {
    let [pid, ids] = ["task_struct.tgid", "task_struct.pid"].map(|id| memory::follow(code, task, &[id], 4));
    code.set(ids, pid << 32 | ids);
    let block = code.look_up(Map::Threads, &values![ids]);
    code.give_if(block.is(0), 0);
    send_for(code, Said::ThreadEnded, ids, values![0, 0], ring::NO_WAKING);
    forget_thread(code, ids);
}

/// For `sched_process_exec`, in a process that the agent does not follow.
pub fn program_replaced(code: &mut Code, ids: Place) {
    let pid = code.keep(ids >> 32);
    if code.environment.follows {
        let process = code.look_up(Map::Processes, &values![pid]);
        code.give_if(process, 0);
    }
    code.remove(Map::Processes, &values![pid]);
    let block = code.look_up(Map::Threads, &values![ids]);
    code.when(block, |code| {
        // It still holds the kernel's locks that the `execve` took.
        code.set(block.field(IDS.index()), 0);
        code.set(block.field(holds::count(Realm::User).index()), 0);
    });
    let [first, second] = thread::name(code);
    send_for(code, Said::Exec, ids, values![first, second], ring::WAKING);
}
